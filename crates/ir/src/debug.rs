//! What ties code to its source: places, chains of inlined calls, and the variables behind values.
//!
//! None of it has any bearing on the code that is made. Where a pass cannot keep it true, it drops it.

use std::fmt::{self, Display};

use index_vec::{IndexVec, define_index_type};
use ply8_source::Span;

use crate::Value;

define_index_type! { pub struct VariableId = u32; }
define_index_type! { pub struct InlinedCallId = u32; }

/// Where an instruction comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    /// The innermost call that was inlined to bring the code here.
    pub inlined_at: Option<InlinedCallId>,
    pub span: Span,
    /// The instruction also does the work of one from another place.
    pub is_shared: bool,
}

impl Location {
    pub const NONE: Location = Location { inlined_at: None, span: Span::NONE, is_shared: false };

    /// For an instruction that stands for this one and another.
    pub fn merged(self, other: Location) -> Location {
        Location { is_shared: self.is_shared || self != other, ..self }
    }
}

impl From<Span> for Location {
    fn from(span: Span) -> Location {
        Location { span, ..Location::NONE }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct InlinedCall {
    /// The callee's name in the source.
    pub callee: String,
    /// Where the callee is declared.
    pub declared: Span,
    pub call: Location,
}

/// A scalar or an array of the source. Each field of a struct is one of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct SourceVariable {
    /// As in `best` or `best.from`. That of a global or an array has its module or function before it.
    pub name: String,
    pub declared: Span,
    /// The text in which the name of a local or a parameter can be used.
    pub scope: Option<Span>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DebugInfo {
    pub variables: IndexVec<VariableId, SourceVariable>,
    pub inlined_calls: IndexVec<InlinedCallId, InlinedCall>,
}

impl DebugInfo {
    /// The calls that were inlined to bring code to a location, innermost first.
    pub fn chain(&self, location: Location) -> impl Iterator<Item = &InlinedCall> {
        let call = |location: Location| location.inlined_at.map(|id| &self.inlined_calls[id]);
        std::iter::successors(call(location), move |inner| call(inner.call))
    }

    /// As in `reads x, y; writes x`. Empty if there is nothing to say.
    pub fn describe(&self, accesses: impl Iterator<Item = (Access, VariableId)> + Clone) -> String {
        let list = |verb: &str, wanted: Access| {
            let mut names: Vec<&str> = Vec::new();
            for (_, id) in accesses.clone().filter(|&(access, _)| access == wanted) {
                let name = self.variables[id].name.as_str();
                names.extend((!names.contains(&name)).then_some(name));
            }
            (!names.is_empty()).then(|| format!("{verb} {}", names.join(", ")))
        };
        let lists = [list("reads", Access::Read), list("writes", Access::Write)];
        lists.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }

    /// A comment for the end of a line of intermediate code, with the innermost inlined function.
    pub fn comment(
        &self,
        location: Location,
        accesses: impl Iterator<Item = (Access, VariableId)> + Clone,
    ) -> impl Display {
        let callee = self.chain(location).next().map(|call| format!("inlined from {}", call.callee));
        let parts: Vec<String> = [self.describe(accesses)].into_iter().chain(callee).collect();
        fmt::from_fn(move |f| {
            let mut parts = parts.iter().filter(|part| !part.is_empty());
            parts.next().into_iter().try_for_each(|first| write!(f, "  ; {first}"))?;
            parts.try_for_each(|part| write!(f, "; {part}"))
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    Write,
}

/// The bytes of a variable from one on, low first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct VariablePart {
    pub variable: VariableId,
    pub byte: u8,
}

impl VariablePart {
    pub fn whole(variable: VariableId) -> Self {
        VariablePart { variable, byte: 0 }
    }

    pub fn after(self, bytes: u8) -> Self {
        VariablePart { byte: self.byte + bytes, ..self }
    }
}

/// A place at which the source reads a value from a variable, or writes it to one.
///
/// A value outlives the time for which a variable holds it: after `let old = x; x += 1`, the first value
/// of `x` is only that of `old`. So a name is tied to the mention, not to the value as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mention {
    pub value: Value,
    pub access: Access,
    /// The name that is read, or the assignment. `None` for a parameter of a block or a function
    /// that stands for the variable: whatever is passed to it is written there.
    pub location: Option<Location>,
    pub part: VariablePart,
}

/// Those of one function, in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mentions(Vec<Mention>);

impl Mentions {
    pub fn iter(&self) -> impl Iterator<Item = Mention> {
        self.0.iter().copied()
    }

    pub fn of(&self, value: Value) -> &[Mention] {
        let rest = &self.0[self.0.partition_point(|mention| mention.value < value)..];
        &rest[..rest.partition_point(|mention| mention.value == value)]
    }

    /// Takes constant time for each if they are in order, and of values newer than all others.
    pub fn extend(&mut self, more: impl IntoIterator<Item = Mention>) {
        let seam = self.0.len().saturating_sub(1);
        self.0.extend(more);
        if !self.0[seam..].is_sorted() {
            self.0.sort();
        }
    }

    /// Gives a new value the mentions of an old one.
    pub fn copy(&mut self, old: Value, new: Value) {
        let copies: Vec<Mention> =
            self.of(old).iter().map(|&mention| Mention { value: new, ..mention }).collect();
        self.extend(copies);
    }

    /// Changes each mention, or drops it.
    pub fn update(&mut self, mut change: impl FnMut(Mention) -> Option<Mention>) {
        self.0.retain_mut(|mention| change(*mention).map(|changed| *mention = changed).is_some());
        self.0.sort();
    }

    /// The variable from which an instruction gets an operand: one that its own text reads it from.
    pub fn read(&self, value: Value, at: Location) -> Option<VariablePart> {
        let start = Location { span: Span { end: 0, ..at.span }, ..at };
        let mentions = self.of(value);
        let first =
            mentions.partition_point(|each| (each.access, each.location) < (Access::Read, Some(start)));
        let mention = mentions.get(first).filter(|mention| mention.access == Access::Read)?;
        encloses(at, mention.location?).then_some(mention.part)
    }

    /// The variable to which an instruction gives its result, or an edge its argument for a parameter:
    /// one whose assignment it is part of.
    pub fn written(&self, value: Value, at: Location) -> Option<VariablePart> {
        let mut writes = self.of(value).iter().rev().take_while(|mention| mention.access == Access::Write);
        let mention =
            writes.find(|mention| mention.location.map_or(!at.is_shared, |outer| encloses(outer, at)))?;
        Some(mention.part)
    }
}

fn encloses(outer: Location, inner: Location) -> bool {
    outer.inlined_at == inner.inlined_at
        && outer.span.contains(inner.span)
        && !outer.is_shared
        && !inner.is_shared
}
