//! Interned words. What a word can mean is worked out once, when it is first seen.

use std::rc::Rc;

use ply8_isa::Cpu;
use rustc_hash::FxHashMap;

use crate::Dialect;
use crate::directives::Directive;
use crate::instructions::{InstructionSet, Mnemonic, Register};
use crate::rewrite::TokenFunction;
use crate::value::Operator;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name(u32);

/// What a word does at the head of a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Instruction(Mnemonic),
    Directive(Directive),
    Macro(Name),
}

/// How far a symbol of this name is seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Locality {
    /// In its scope and those inside it.
    Scope,
    /// Up to the next ordinary label.
    Label,
    /// In one dasm `subroutine` or macro call.
    Subroutine,
}

pub struct Word {
    pub text: Rc<str>,
    pub operation: Option<Operation>,
    pub register: Option<Register>,
    pub operator: Option<Operator>,
    pub function: Option<TokenFunction>,
    pub locality: Locality,
}

pub struct Names {
    pub dialect: Dialect,
    pub instructions: &'static InstructionSet,
    words: Vec<Word>,
    by_text: FxHashMap<Rc<str>, Name>,
}

impl Names {
    pub fn new(cpu: Cpu, dialect: Dialect) -> Names {
        Names {
            dialect,
            instructions: InstructionSet::of(cpu),
            words: Vec::new(),
            by_text: FxHashMap::default(),
        }
    }

    pub fn intern(&mut self, text: &str) -> Name {
        if let Some(&name) = self.by_text.get(text) {
            return name;
        }
        let lower = text.to_ascii_lowercase();
        let instruction = self.instructions.mnemonic(&lower).map(Operation::Instruction);
        let locality = match (text.as_bytes().first(), self.dialect) {
            (Some(b'.'), Dialect::Dasm) => Locality::Subroutine,
            (Some(b'.' | b'@'), _) => Locality::Label,
            (_, Dialect::Dasm) if text.ends_with('$') => Locality::Label,
            _ => Locality::Scope,
        };
        let word = Word {
            text: text.into(),
            operation: instruction
                .or_else(|| Directive::named(&lower, self.dialect).map(Operation::Directive)),
            register: self.instructions.register(&lower),
            operator: Operator::named(&lower, self.dialect),
            function: TokenFunction::named(&lower).filter(|_| self.dialect == Dialect::Ca65),
            locality,
        };
        let name = Name(self.words.len() as u32);
        self.by_text.insert(word.text.clone(), name);
        self.words.push(word);
        name
    }

    pub fn text(&self, name: Name) -> &str {
        &self[name].text
    }
}

impl std::ops::Index<Name> for Names {
    type Output = Word;

    fn index(&self, name: Name) -> &Word {
        &self.words[name.0 as usize]
    }
}
