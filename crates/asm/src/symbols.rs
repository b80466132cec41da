//! The symbol table, which lasts from pass to pass.
//!
//! A symbol that is used ahead of its definition gives the value it had at the end of the last pass, and is
//! marked. A pass is final when every marked symbol ends with that same value. Scopes are symbols too, so a
//! forward reference to one settles in the same way.

use ply8_source::Span;
use rustc_hash::FxHashMap;

use crate::dialects::Rules;
use crate::link_time::LinkTime;
use crate::syntax::{Locality, Name, Names};
use crate::value::{Base, Step, Target, Value, evaluate};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolId(u32);

/// What identifies a symbol. A scope of `None` is the outermost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    InScope(Option<SymbolId>, Name),
    AfterLabel(Option<SymbolId>, Name),
    /// Its value is the number of the only `AfterLabel` symbol of this name, or unknown if there are several.
    OnlyLocal(Name),
    /// In the n-th subroutine, macro call or `proc` of the pass.
    InBlock(u32, Name),
    /// The n-th `:` of the pass.
    Anonymous(u32),
    /// The n-th `-`, or the n-th `+`, of AS.
    Signed(u8, u32),
    Scope(Option<SymbolId>, Name),
    /// The n-th block of the pass, as a scope without a name.
    UnnamedScope(u32),
    /// The size of a label's data, a scope or a structure.
    SizeOf(SymbolId),
    /// The bank of a label's memory area.
    BankOf(SymbolId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// An address in the section of this number.
    Label(u32),
    Constant,
    /// It may be defined again.
    Variable,
    Import,
}

#[derive(Clone, Copy, Debug)]
pub struct Definition {
    pub value: Value,
    pub role: Role,
    pub span: Span,
}

pub struct Symbol {
    pub key: Key,
    /// In this pass, so far.
    pub definition: Option<Definition>,
    /// At the end of the last pass. Most sources need only one, so this takes no room until then.
    previous: Option<Box<Value>>,
    rarities: Option<Box<Rarities>>,
    /// Whether the formula gave a forward value where it stands. One under `<` does not.
    pub has_forward_formula: bool,
    /// How often it was looked up ahead of its definition, and how often just for its value in an expression.
    early_uses: u32,
    pub early_uses_in_expressions: u32,
    /// Whether an expression above has used it.
    pub is_used: bool,
    pub exported: bool,
    /// Whether it is an import unless it is defined (`global`).
    pub may_import: bool,
    pub zero_page: bool,
}

/// What few symbols have. It is kept apart, since touching fresh memory is much of the assembler's time.
#[derive(Default)]
struct Rarities {
    formula: Option<Box<[Step]>>,
    text: Option<Box<[u8]>>,
}

/// Where in the source the pass is, as far as names go.
#[derive(Default)]
pub struct Context {
    /// The open scopes, outermost first.
    pub scopes: Vec<SymbolId>,
    pub last_label: Option<SymbolId>,
    pub subroutine: u32,
    /// The names that an open `proc` has declared `local`, with its number.
    pub locals: Vec<(Name, u32)>,
    /// How many subroutines, macro calls and other blocks have begun.
    pub blocks: u32,
    pub anonymous_labels: u32,
    /// How many `-` and `+` labels have been defined.
    pub signed_labels: [u32; 2],
    /// The open macro calls and repeats whose labels are their own, outermost first, each with the last label before it.
    pub expansions: Vec<(SymbolId, Option<SymbolId>)>,
    /// What AS's `public` and `global` have declared.
    pub published: Vec<Published>,
}

/// A name that is defined in an outer scope.
pub struct Published {
    pub name: Name,
    pub from: Option<SymbolId>,
    pub to: Option<SymbolId>,
    /// The name that it has there, if it stays in its own scope too.
    pub alias: Option<Name>,
}

pub struct Symbols {
    symbols: Vec<Symbol>,
    /// The symbols of the outermost scope, by their names. Nearly all are there.
    outermost: Vec<Option<SymbolId>>,
    others: FxHashMap<Key, Option<SymbolId>>,
}

impl Context {
    pub fn scope(&self) -> Option<SymbolId> {
        self.scopes.last().copied()
    }

    pub fn new_block(&mut self) -> u32 {
        self.blocks += 1;
        self.blocks
    }

    /// Ends all but the first `remaining` of the expansions.
    pub fn close_expansions(&mut self, remaining: usize) {
        if let Some((_, label_before)) = self.expansions.drain(remaining..).next() {
            self.last_label = label_before;
        }
    }

    pub fn publication(&self, name: Name) -> Option<&Published> {
        self.published.iter().rfind(|published| published.name == name && published.from == self.scope())
    }

    /// The symbol that a label of this name would make here.
    pub fn label_key(&self, name: Name, names: &Names) -> Key {
        match (self.key(name, names), self.expansions.last()) {
            (Key::InScope(..), Some(&(expansion, _))) => Key::InScope(Some(expansion), name),
            (key, _) => key,
        }
    }

    /// The symbol that defining `name` here would make.
    pub fn key(&self, name: Name, names: &Names) -> Key {
        if let Some(&(_, block)) = self.locals.iter().rfind(|(local, _)| *local == name) {
            return Key::InBlock(block, name);
        }
        match names[name].locality {
            Locality::Scope => Key::InScope(
                self.publication(name).filter(|it| it.alias.is_none()).map_or(self.scope(), |it| it.to),
                name,
            ),
            Locality::Label => Key::AfterLabel(self.last_label, name),
            Locality::Subroutine => Key::InBlock(self.subroutine, name),
        }
    }
}

impl Symbol {
    pub fn value(&self) -> Option<Value> {
        self.definition.map(|definition| definition.value)
    }

    fn previous(&self) -> Option<Value> {
        self.previous.as_deref().copied()
    }

    /// How to compute a constant that was defined ahead of its ingredients.
    pub fn formula(&self) -> Option<&[Step]> {
        self.rarities.as_ref()?.formula.as_deref()
    }

    pub fn set_formula(&mut self, steps: &[Step]) {
        self.rarities.get_or_insert_default().formula = Some(steps.into());
    }

    /// The string that it was defined as, which a data list takes in place of its number.
    pub fn text(&self) -> Option<&[u8]> {
        self.rarities.as_ref()?.text.as_deref()
    }

    pub fn set_text(&mut self, text: Option<Vec<u8>>) {
        if text.is_some() || self.rarities.is_some() {
            self.rarities.get_or_insert_default().text = text.map(Into::into);
        }
    }

    /// Whether it is defined above or, as far as is known, below.
    pub fn exists(&self) -> bool {
        self.definition.is_some() || self.previous.is_some()
    }
}

impl Symbols {
    pub fn with_capacity(capacity: usize) -> Symbols {
        let (symbols, outermost) = (Vec::with_capacity(capacity), Vec::with_capacity(capacity));
        Symbols { symbols, outermost, others: FxHashMap::default() }
    }

    pub fn id(&mut self, key: Key) -> SymbolId {
        let slot = match key {
            Key::InScope(None, name) => {
                self.outermost.resize(self.outermost.len().max(name.index() + 1), None);
                &mut self.outermost[name.index()]
            }
            _ => self.others.entry(key).or_default(),
        };
        *slot.get_or_insert_with(|| {
            self.symbols.push(Symbol {
                key,
                definition: None,
                previous: None,
                rarities: None,
                has_forward_formula: false,
                early_uses: 0,
                early_uses_in_expressions: 0,
                is_used: false,
                exported: false,
                may_import: false,
                zero_page: false,
            });
            SymbolId(self.symbols.len() as u32 - 1)
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = (SymbolId, &Symbol)> {
        (0..).map(SymbolId).zip(&self.symbols)
    }

    /// The symbol for `key`, noted as used.
    pub fn refer(&mut self, key: Key) -> SymbolId {
        let id = self.id(key);
        self[id].early_uses += u32::from(self[id].definition.is_none());
        id
    }

    /// The symbol in the innermost of `scopes` that has one for `key`; failing that, in the outermost.
    pub fn search(&mut self, scopes: &[SymbolId], key: impl Fn(Option<SymbolId>) -> Key) -> SymbolId {
        for &scope in scopes.iter().rev() {
            let id = self.refer(key(Some(scope)));
            if self[id].exists() {
                return id;
            }
        }
        self.refer(key(None))
    }

    /// The symbol that `name` means here.
    pub fn look_up(&mut self, name: Name, context: &Context, names: &Names) -> SymbolId {
        let mut own_key = context.key(name, names);
        for &(expansion, label_before) in context.expansions.iter().rev() {
            let is_local = matches!(own_key, Key::AfterLabel(..));
            let id = self.refer(if is_local { own_key } else { Key::InScope(Some(expansion), name) });
            if self[id].exists() {
                return id;
            }
            if is_local {
                own_key = Key::AfterLabel(label_before, name);
            }
        }
        match own_key {
            Key::InScope(..) => self.search(&context.scopes, |scope| Key::InScope(scope, name)),
            key => {
                let id = self.refer(key);
                if self[id].exists() || !names.rules.symbols.sees_lone_locals {
                    return id;
                }

                let only = self.id(Key::OnlyLocal(name));
                self[only].early_uses += 1;
                let found = self[only].previous().and_then(Value::as_constant);
                found.map_or(id, |number| self.refer(self[SymbolId(number as u32)].key))
            }
        }
    }

    /// Whether `name` has been defined above. This never calls for another pass.
    pub fn defined_so_far(&mut self, name: Name, context: &Context, names: &Names) -> bool {
        let outer =
            context.scopes.iter().copied().map(Some).chain([None]).map(|scope| Key::InScope(scope, name));
        let mut keys = outer.chain([context.key(name, names), context.label_key(name, names)]);
        keys.any(|key| {
            let id = self.id(key);
            self[id].definition.is_some()
        })
    }

    /// Gives the earlier definition if this one conflicts with it.
    pub fn define(&mut self, id: SymbolId, definition: Definition) -> Result<(), Definition> {
        if let Some(earlier) = self[id].definition {
            let repeats = earlier.role == definition.role
                && match definition.role {
                    Role::Variable | Role::Import => true,
                    Role::Constant => {
                        earlier.value.base == definition.value.base
                            && earlier.value.number == definition.value.number
                    }
                    Role::Label(_) => false,
                };
            if !repeats {
                return Err(earlier);
            }
        }
        if let Key::AfterLabel(_, name) = self[id].key {
            let (only, own) = (self.id(Key::OnlyLocal(name)), Value::constant(id.0.into()));
            let value =
                if self[only].value().is_none_or(|value| value == own) { own } else { Value::UNKNOWN };
            self[only].definition = Some(Definition { value, ..definition });
        }
        self[id].definition =
            Some(Definition { value: Value { forward: false, ..definition.value }, ..definition });
        Ok(())
    }

    /// The best value known at this point of the pass.
    pub fn value(&self, id: SymbolId) -> Value {
        let symbol = &self[id];
        let is_below = |id: SymbolId| self[id].definition.is_none() && !self[id].zero_page;
        let waits = |part: SymbolId| is_below(part) || self[part].has_forward_formula;
        let mut steps = symbol.formula().into_iter().flatten().filter(|_| symbol.has_forward_formula);
        let forward = is_below(id) || steps.any(|step| matches!(*step, Step::Symbol(part) if waits(part)));
        Value { forward, ..symbol.value().or(symbol.previous()).unwrap_or(Value::UNKNOWN) }
    }

    /// Ends a pass, and gives a symbol that was used with a value other than its final one.
    pub fn finish_pass(&mut self, rules: &Rules, link_time: &mut LinkTime) -> Option<SymbolId> {
        for (index, symbol) in self.symbols.iter_mut().enumerate() {
            if symbol.may_import && symbol.definition.is_none() {
                let value = Value::relative_to(Target::Import(SymbolId(index as u32)), 0);
                symbol.definition = Some(Definition { value, role: Role::Import, span: Span::NONE });
            }

            if let (true, None, Some(value)) =
                (rules.symbols.outlive_pass, symbol.definition, symbol.previous())
            {
                symbol.definition = Some(Definition { value, role: Role::Constant, span: Span::NONE });
            }
        }
        let corrected = self.recompute_formulas(rules, link_time);
        let changed =
            self.iter().find(|(_, symbol)| symbol.early_uses > 0 && symbol.value() != symbol.previous());
        changed.map(|(id, _)| id).or(corrected)
    }

    /// After the first pass: whether every formula has a value, and no symbol that turned out to exist was
    /// looked for early other than by an expression.
    pub fn only_expressions_looked_ahead(&self) -> bool {
        self.symbols.iter().all(|symbol| match symbol.value() {
            Some(value) => {
                value.base != Base::Unknown && symbol.early_uses <= symbol.early_uses_in_expressions
            }
            None => true,
        })
    }

    pub fn start_pass(&mut self) {
        for symbol in &mut self.symbols {
            symbol.previous = symbol.value().map(Box::new);
            (symbol.definition, symbol.early_uses, symbol.is_used, symbol.exported) = (None, 0, false, false);
            symbol.rarities.iter_mut().for_each(|rarities| rarities.formula = None);
        }
    }

    /// Computes each formula after its ingredients, so that a chain of forward `equ`s of any length takes
    /// one pass. Gives a symbol whose value this changed.
    fn recompute_formulas(&mut self, rules: &Rules, link_time: &mut LinkTime) -> Option<SymbolId> {
        let mut corrected = None;
        let mut stack = Vec::new();
        for id in self.formula_order().0 {
            let steps = self[id].formula().unwrap_or_default();
            let value_of = |part: SymbolId| self[part].value().unwrap_or(Value::UNKNOWN);
            let value = evaluate(steps, rules, &mut stack, link_time, value_of).unwrap_or(Value::UNKNOWN);
            if let Some(definition) = &mut self[id].definition {
                let value = Value { forward: false, ..value };
                if std::mem::replace(&mut definition.value, value) != value {
                    corrected = Some(id);
                }
            }
        }
        corrected
    }

    /// The symbols with formulas, each after its ingredients, and the first cycle among them.
    pub fn formula_order(&self) -> (Vec<SymbolId>, Vec<SymbolId>) {
        #[derive(Clone, Copy, PartialEq)]
        enum State {
            New,
            Open,
            Done,
        }
        let mut states = vec![State::New; self.symbols.len()];
        let (mut order, mut cycle) = (Vec::new(), Vec::new());
        let steps_of = |id: SymbolId| self[id].formula().unwrap_or_default().iter();
        for (root, _) in self.iter().filter(|(_, symbol)| symbol.formula().is_some()) {
            let mut path = vec![(root, steps_of(root))];
            while let Some((id, steps)) = path.last_mut().filter(|_| states[root.0 as usize] != State::Done) {
                states[id.0 as usize] = State::Open;
                match steps.next() {
                    Some(&Step::Symbol(part)) if self[part].formula().is_some() => {
                        match states[part.0 as usize] {
                            State::New => path.push((part, steps_of(part))),
                            State::Open if cycle.is_empty() => {
                                cycle = path.iter().map(|&(id, _)| id).skip_while(|&id| id != part).collect();
                            }
                            _ => {}
                        }
                    }
                    Some(_) => {}
                    None => {
                        states[id.0 as usize] = State::Done;
                        order.push(*id);
                        path.pop();
                    }
                }
            }
        }
        (order, cycle)
    }

    /// The name with those of its scopes or its label: `outer::inner`, `label.local`.
    pub fn full_name(&self, id: SymbolId, names: &Names) -> String {
        match self[id].key {
            Key::InScope(Some(scope), name) | Key::Scope(Some(scope), name) => {
                format!("{}::{}", self.full_name(scope, names), names.text(name))
            }
            Key::AfterLabel(Some(label), name) => self.full_name(label, names) + names.text(name),
            Key::InScope(_, name)
            | Key::Scope(_, name)
            | Key::AfterLabel(_, name)
            | Key::InBlock(_, name)
            | Key::OnlyLocal(name) => names.text(name).to_owned(),
            Key::Anonymous(_) => ":".to_owned(),
            Key::Signed(sign, _) => char::from(sign).into(),
            Key::BankOf(of) => format!(".bank({})", self.full_name(of, names)),
            Key::UnnamedScope(_) => String::new(),
            Key::SizeOf(of) => format!(".sizeof({})", self.full_name(of, names)),
        }
    }
}

impl std::ops::Index<SymbolId> for Symbols {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id.0 as usize]
    }
}

impl std::ops::IndexMut<SymbolId> for Symbols {
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.symbols[id.0 as usize]
    }
}
