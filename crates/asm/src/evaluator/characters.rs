//! Strings and characters, and the tables that translate them.

use rustc_hash::FxHashMap;

use super::Evaluator;
use crate::dialects::MacroStyle;
use crate::syntax::{Kind, Line};
use crate::value::Value;
use crate::{Result, limits};

/// What differs from ASCII. `None` for a character that the source has forbidden.
type Table = FxHashMap<u8, Option<u8>>;

/// ca65's `.charmap`, and AS's `charset` and `codepage`.
#[derive(Default)]
pub struct CharacterMaps {
    current: Table,
    /// The name of the current code page; empty for the standard one.
    name: String,
    others: FxHashMap<String, Table>,
    saved: Vec<(String, Table)>,
}

impl CharacterMaps {
    pub fn translate(&self, byte: u8) -> Option<u8> {
        self.current.get(&byte).copied().unwrap_or(Some(byte))
    }

    pub fn push(&mut self, head: Line) -> Result<()> {
        if self.saved.len() >= limits::NESTING {
            return Err(limits::passed(head.span(), format!("{} saved tables", self.saved.len())));
        }
        self.saved.push((self.name.clone(), self.current.clone()));
        Ok(())
    }

    pub fn pop(&mut self, head: Line) -> Result<()> {
        let (name, table) = self.saved.pop().ok_or_else(|| head.error("nothing has been saved"))?;
        self.others
            .insert(std::mem::replace(&mut self.name, name), std::mem::replace(&mut self.current, table));
        Ok(())
    }

    /// `codepage name[,model]`. A new page starts as a copy of its model, or of the current one.
    pub fn switch(&mut self, line: &mut Line) -> Result<()> {
        let read = |line: &mut Line| {
            let word = *line;
            line.name().map(|_| {
                Some(line.since(word).text().to_ascii_lowercase())
                    .filter(|name| name != "standard")
                    .unwrap_or_default()
            })
        };
        let name = read(line)?;
        let model = if line.eat(b',') { read(line)? } else { self.name.clone() };
        self.others.insert(self.name.clone(), self.current.clone());
        let table = self.others.get(&name).or(self.others.get(&model));
        self.current = table.ok_or_else(|| line.error(format!("there is no code page `{model}`")))?.clone();
        self.name = name;
        Ok(())
    }
}

impl Evaluator {
    pub(super) fn characters(&mut self, token: Line) -> Result<Value> {
        let bytes = self.encoded_string(token);
        let rules = &self.rules.expressions;
        let shortest =
            usize::from(!rules.packs_high_first && !matches!(self.rules.macros, MacroStyle::Zmac { .. }));
        let lengths = shortest..=rules.longest_string;
        if !lengths.contains(&bytes.len()) {
            return Err(token.error(format!("a string of {} bytes is not a number", bytes.len())));
        }
        Ok(self.packed(&bytes))
    }

    /// Characters as one number.
    pub fn packed(&self, bytes: &[u8]) -> Value {
        let add = |number: i64, &byte: &u8| (number << 8) | i64::from(byte);
        Value::constant(if self.rules.expressions.packs_high_first {
            bytes.iter().fold(0, add)
        } else {
            bytes.iter().rfold(0, add)
        })
    }

    /// The string that the next operand is: a quoted one, a symbol defined as one, or dasm's `[number]d`.
    pub fn string_operand(&mut self, mut line: Line) -> Option<Vec<u8>> {
        if !matches!(line.peek(), Kind::Quoted | Kind::Name(_) | Kind::Mark(b'[')) {
            return None;
        }
        let operand = line.take_operand();
        let count = operand.tokens.len();
        match operand.peek() {
            Kind::Quoted if count == 1 => Some(self.encoded_string(operand)),
            Kind::Name(name) if count == 1 => {
                let id = self.symbols.look_up(name, &self.context, &self.names);
                // If it is no string it is read as an expression, and a patch checks that it does not become one.
                self.symbols[id].early_uses_in_expressions +=
                    u32::from(self.symbols[id].definition.is_none());
                self.symbols[id].text().map(<[u8]>::to_vec)
            }
            Kind::Mark(b'[') if self.rules.expressions.has_loose_lists && operand.text().ends_with("]d") => {
                let number = self.whole_expression(operand.part(0..count - 1)).ok()?;
                Some(number.number.to_string().into_bytes())
            }
            _ => None,
        }
    }

    /// The bytes of a quoted token, translated.
    pub fn encoded_string(&mut self, token: Line) -> Vec<u8> {
        let mut bytes = self.names.string_bytes(token.text());
        self.compare_string(token, &bytes);
        if self.characters.current.is_empty() {
            return bytes;
        }
        for byte in &mut bytes {
            match self.characters.translate(*byte) {
                Some(code) => *byte = code,
                None => {
                    self.report(token.error(format!("the character set has no `{}`", byte.escape_ascii())))
                }
            }
        }
        bytes
    }

    fn character_code(&mut self, line: &mut Line) -> Result<u8> {
        Ok(self.bounded(line, "a character code", 0, 255)? as u8)
    }

    /// `.charmap from,to`
    pub fn map_character(&mut self, line: &mut Line) -> Result<()> {
        let from = self.character_code(line)?;
        line.expect(b',')?;
        let to = self.character_code(line)?;
        self.characters.current.insert(from, Some(to));
        Ok(())
    }

    /// `charset`, `charset first[,last],[code]` or `charset first,"codes"`.
    pub fn character_set(&mut self, line: &mut Line) -> Result<()> {
        if line.is_empty() {
            self.characters.current.clear();
            return Ok(());
        }
        let first = self.character_code(line)?;
        line.expect(b',')?;
        if line.tokens.len() == 1 && line.text().starts_with('"') && line.peek() == Kind::Quoted {
            let codes = self.names.string_bytes(line.take(1).text());
            self.characters.current.extend((first..=u8::MAX).zip(codes.into_iter().map(Some)));
            return Ok(());
        }
        let mut optional_code =
            |line: &mut Line| (!line.is_empty()).then(|| self.character_code(line)).transpose();
        let second = optional_code(line)?;
        let (last, code) =
            if line.eat(b',') { (second.unwrap_or(first), optional_code(line)?) } else { (first, second) };
        let entries = (first..=last).map(|from| (from, code.map(|code| code.wrapping_add(from - first))));
        self.characters.current.extend(entries);
        Ok(())
    }
}
