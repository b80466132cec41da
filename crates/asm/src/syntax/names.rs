//! Interned words. What a word can mean is worked out once, when it is first seen.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::raw_bytes::RawBytes;
use crate::cpus::{InstructionSet, Mnemonic, Register};
use crate::dialects::{LexerRules, MacroStyle, Rules};
use crate::directives::Directive;
use crate::preprocessor::TokenFunction;
use crate::value::Operator;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name(u32);

impl Name {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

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
    /// Its place in `Names::texts`.
    text: Range<u32>,
    /// The name under which a macro is kept: this one or, since dasm's ignore case, its lower-case twin.
    pub as_macro: Name,
    pub operation: Option<Operation>,
    pub register: Option<Register>,
    pub operator: Option<Operator>,
    pub function: Option<TokenFunction>,
    pub locality: Locality,
}

impl Word {
    pub fn is_instruction(&self) -> bool {
        matches!(self.operation, Some(Operation::Instruction(_)))
    }

    pub fn directive(&self) -> Option<Directive> {
        let Operation::Directive(directive) = self.operation? else { return None };
        Some(directive)
    }
}

pub struct Names {
    pub rules: &'static Rules,
    /// The dialect's, as far as the source has not changed them.
    pub lexer_rules: LexerRules,
    pub raw_bytes: RawBytes,
    directives: FxHashMap<&'static str, Directive>,
    pub instructions: &'static InstructionSet,
    words: Vec<Word>,
    /// The words, end to end.
    texts: String,
    /// Words of up to 16 bytes as numbers, which are much quicker to hash and compare than strings.
    short: FxHashMap<(u64, u64), Name>,
    long: FxHashMap<Box<str>, Name>,
}

impl Names {
    pub fn new(instructions: &'static InstructionSet, rules: &'static Rules, capacity: usize) -> Names {
        Names {
            rules,
            raw_bytes: RawBytes::default(),
            directives: Directive::spellings(rules).collect(),
            instructions,
            lexer_rules: rules.lexer,
            words: Vec::with_capacity(capacity),
            texts: String::with_capacity(8 * capacity),
            short: FxHashMap::with_capacity_and_hasher(capacity, Default::default()),
            long: FxHashMap::default(),
        }
    }

    pub fn intern(&mut self, text: &str) -> Name {
        self.find(text).unwrap_or_else(|| self.add(text))
    }

    fn find(&self, text: &str) -> Option<Name> {
        match packed(text) {
            Some(key) => self.short.get(&key).copied(),
            None => self.long.get(text).copied(),
        }
    }

    fn enter(&mut self, text: &str, name: Name) -> Name {
        match packed(text) {
            Some(key) => self.short.insert(key, name),
            None => self.long.insert(text.into(), name),
        };
        name
    }

    /// The word in the first `length` bytes, if it is short and has been seen. A quick way round `intern`.
    pub fn find_short(&self, bytes: &[u8], length: usize) -> Option<Name> {
        let window = u128::from_le_bytes(*bytes.first_chunk()?);
        let word = window & u128::MAX >> (8 * 16usize.checked_sub(length)?);
        self.short.get(&(word as u64, (word >> 64) as u64)).copied()
    }

    #[cold]
    fn add(&mut self, text: &str) -> Name {
        // A name that has several spellings is shown in its first.
        let canonical = self.rules.symbols.canonical.map(|canonical| canonical(text));
        if let Some(known) = canonical.as_deref().and_then(|canonical| self.find(canonical)) {
            return self.enter(text, known);
        }
        let has_capitals = text.bytes().any(|byte| byte.is_ascii_uppercase());
        let lower = if has_capitals { Cow::Owned(text.to_ascii_lowercase()) } else { Cow::Borrowed(text) };
        let twin = (self.rules.macros == MacroStyle::Dasm && has_capitals).then(|| self.intern(&lower));
        let name = Name(self.words.len() as u32);

        let keyword = Some(canonical.as_deref().unwrap_or(&lower)).filter(|word| may_be_keyword(word));
        let operation = |word| match self.instructions.mnemonic(word) {
            Some(mnemonic) => Some(Operation::Instruction(mnemonic)),
            None => self.directive(word).map(Operation::Directive),
        };
        let word = Word {
            text: self.texts.len() as u32..(self.texts.len() + text.len()) as u32,
            as_macro: twin.unwrap_or(name),
            operation: keyword.and_then(operation),
            register: keyword.and_then(|word| self.instructions.register(word)),
            operator: keyword.filter(|_| self.rules.expressions.has_word_operators).and_then(Operator::named),
            function: keyword.and_then(|word| TokenFunction::named(word, self.rules.macros)),
            locality: (self.rules.symbols.locality)(text),
        };
        self.texts += text;
        self.words.push(word);
        if let Some(canonical) = &canonical {
            self.enter(canonical, name);
        }
        self.enter(text, name)
    }

    /// The directive that a lower-case word is. A spelling without a dot is also taken with one.
    fn directive(&self, word: &str) -> Option<Directive> {
        self.directives.get(word).or_else(|| self.directives.get(word.strip_prefix('.')?)).copied()
    }

    /// The bytes that a quoted token stands for.
    pub fn string_bytes(&self, quoted: &str) -> Vec<u8> {
        (self.lexer_rules.unquote)(&self.raw_bytes.restore(quoted))
    }

    pub fn text(&self, name: Name) -> &str {
        &self.texts[self[name].text.start as usize..self[name].text.end as usize]
    }
}

/// Spares most labels the search of five tables. Only directives such as `.p02` have two digits.
fn may_be_keyword(word: &str) -> bool {
    word.starts_with('.')
        || word.starts_with("macexp")
        || (!word.contains('_') && word.bytes().filter(u8::is_ascii_digit).count() < 2)
}

fn packed(text: &str) -> Option<(u64, u64)> {
    let number = |bytes: &[u8]| bytes.iter().rfold(0, |number, &byte| (number << 8) | u64::from(byte));
    let (head, tail) = text.as_bytes().split_at(text.len().min(8));
    (tail.len() <= 8).then(|| (number(head), number(tail)))
}

impl std::ops::Index<Name> for Names {
    type Output = Word;

    fn index(&self, name: Name) -> &Word {
        &self.words[name.index()]
    }
}
