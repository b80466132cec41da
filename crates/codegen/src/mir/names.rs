//! Which source variables the operations of a function read and write.
//!
//! Coalescing gives one variable of the machine IR many roles, so a name holds only for the operations
//! at one location. Where two of those disagree about a variable, it has no name there.

use ply8_ir::{Access, Location, VariablePart};

use super::Var;

/// What the operations at a location mean by a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name {
    pub location: Location,
    pub access: Access,
    pub var: Var,
    /// `None` for a value that the source does not name.
    pub part: Option<VariablePart>,
}

#[derive(Default)]
pub struct Names {
    all: Vec<Name>,
    /// Operations that have become operands of others: their own locations, and those others'.
    fused: Vec<[Location; 2]>,
}

impl Names {
    pub fn add(&mut self, name: Name) {
        self.all.push(name);
    }

    pub fn fuse(&mut self, from: Location, into: Location) {
        self.fused.push([from, into]);
    }

    /// Hands the names of each variable to its parts, low first. A word has two if it is split.
    pub fn rename<I: IntoIterator<Item = Option<Var>>>(&mut self, parts: impl Fn(Var) -> I) {
        let renamed = |name: Name| {
            let part = move |(var, byte): (Option<Var>, u8)| {
                Some(Name { var: var?, part: name.part.map(|part| part.after(byte)), ..name })
            };
            parts(name.var).into_iter().zip(0..2).filter_map(part)
        };
        self.all = self.all.iter().copied().flat_map(renamed).collect();
    }

    /// Leaves only the names that are beyond doubt. It must come before [`Names::at`].
    pub fn settle(&mut self) {
        self.all.sort_unstable();
        let inherited = |&[from, into]: &[Location; 2]| {
            let reads = self.at(from).iter().filter(|name| name.access == Access::Read);
            reads.map(move |&name| Name { location: into, ..name })
        };
        let inherited: Vec<Name> = self.fused.iter().flat_map(inherited).collect();
        self.all.extend(inherited);
        self.all.retain(|name| !name.location.is_shared);
        self.all.sort();
        self.all.dedup();
        let key = |name: &Name| (name.location, name.access, name.var);
        let certain =
            |alike: &[Name]| if let [only @ Name { part: Some(_), .. }] = *alike { Some(only) } else { None };
        self.all = self.all.chunk_by(|one, next| key(one) == key(next)).filter_map(certain).collect();
    }

    pub fn at(&self, location: Location) -> &[Name] {
        let rest = &self.all[self.all.partition_point(|name| name.location < location)..];
        &rest[..rest.iter().take_while(|name| name.location == location).count()]
    }
}
