//! From operands to a row of the table, as nasm chooses it.
//!
//! The operands are spelled in the table's syntax and looked up. A number takes the shortest field that
//! holds it, but an address always takes a word, so that code keeps its size wherever it lies.

use arrayvec::ArrayVec;
use ply8_isa::{Cpu, Form};
use ply8_source::Diagnostic;

use super::operand::{Address, Distance, Operand, Size, What};
use crate::emitter::Emitter;
use crate::evaluator::Evaluator;
use crate::syntax::Line;
use crate::value::{Base, Binary, Value};

pub struct Choice<'a> {
    pub form: &'static Form,
    /// One for each field.
    pub values: ArrayVec<(Value, Line<'a>), 2>,
}

/// Why no row fits.
pub enum Mismatch {
    NoSuchForm,
    Because(Diagnostic),
}

pub struct Chooser<'c> {
    pub emitter: &'c mut Emitter,
    pub eval: &'c mut Evaluator,
    pub mnemonic: &'static str,
}

fn find(mnemonic: &str, operands: &[&str]) -> Option<&'static Form> {
    Cpu::I8086.form(format!("{mnemonic} {}", operands.join(",")).trim_end())
}

/// A plain number that a byte gives when extended by its sign.
pub fn is_signed_byte(number: i64) -> bool {
    i8::try_from(number as i16).is_ok()
}

fn is_shift(mnemonic: &str) -> bool {
    matches!(mnemonic, "rol" | "ror" | "rcl" | "rcr" | "shl" | "shr" | "sar")
}

impl Chooser<'_> {
    /// `at` is where the instruction will lie, after its prefixes.
    pub fn choose<'a>(&mut self, operands: &[Operand<'a>], at: Value) -> Result<Choice<'a>, Mismatch> {
        let mut values = ArrayVec::new();
        let form = match *operands {
            [Operand { what: What::Far { segment, offset }, place, size: None | Some(Size::Word), .. }] => {
                values.extend([(segment, place), (offset, place)]);
                find(self.mnemonic, &["{nn}:{nn}"])
            }
            [operand @ Operand { what: What::Number(target), .. }] if self.is_jump() => {
                values.push((target, operand.place));
                self.jump(operand, target, at)
            }
            _ => self.general(operands, &mut values)?,
        };
        Ok(Choice { form: form.ok_or(Mismatch::NoSuchForm)?, values })
    }

    fn is_jump(&self) -> bool {
        self.mnemonic.starts_with('j') || self.mnemonic.starts_with("loop") || self.mnemonic == "call"
    }

    /// A conditional jump that does not reach gives `jmp`, which the caller puts a short jump around.
    fn jump(&mut self, operand: Operand, target: Value, at: Value) -> Option<&'static Form> {
        let is_near = match (operand.distance, operand.size) {
            (Some(Distance::Far), _) | (_, Some(Size::Dword)) => return None,
            (Some(Distance::Short), _) | (_, Some(Size::Byte)) => false,
            (Some(Distance::Near), _) | (_, Some(Size::Word)) => true,
            _ if self.mnemonic == "call" || (self.mnemonic == "jmp" && operand.is_strict) => true,
            _ if self.mnemonic.starts_with("loop") || self.mnemonic == "jcxz" => false,
            _ => {
                let distance = target.binary(Binary::Subtract, at, self.eval.rules).ok();
                let reaches =
                    distance.is_some_and(|distance| is_signed_byte(distance.number.wrapping_sub(2)));
                self.needs_long(target, reaches && target.labels.share_section(at.labels))
            }
        };
        match (self.mnemonic, is_near) {
            ("jmp", false) => find("jmp", &["short {rel}"]),
            (_, false) => find(self.mnemonic, &["{rel}"]),
            ("call", true) => find("call", &["{rel16}"]),
            (name, true) => find("jmp", &["{rel16}"]).filter(|_| name.starts_with('j') && name != "jcxz"),
        }
    }

    /// While a value is unknown, the short form is assumed.
    fn needs_long(&mut self, value: Value, fits: bool) -> bool {
        self.eval.forbid_patch();
        self.emitter.sizes.choose_long(value.base != Base::Unknown && !fits)
    }

    fn needs_word(&mut self, value: Value) -> bool {
        self.needs_long(value, value.as_number().is_some_and(is_signed_byte))
    }

    fn general<'a>(
        &mut self,
        operands: &[Operand<'a>],
        values: &mut ArrayVec<(Value, Line<'a>), 2>,
    ) -> Result<Option<&'static Form>, Mismatch> {
        let mut texts = ArrayVec::<String, 2>::new();
        let (mut memory, mut number) = (None, None);
        for (position, operand) in operands.iter().enumerate() {
            texts.push(match operand.what {
                What::Register(name) => name.to_owned(),
                What::Memory(address) => {
                    memory = Some(position);
                    self.address(address, operand.place, values)
                }
                What::Number(value) if self.mnemonic == "lea" => {
                    self.address(Address::direct(value), operand.place, values)
                }
                What::Number(value) if is_shift(self.mnemonic) && position == 1 => {
                    self.eval.forbid_patch();
                    if value.base != Base::Unknown && value.as_constant() != Some(1) {
                        let error = operand.place.error("a shift by a number other than 1 needs an 80186");
                        return Err(Mismatch::Because(
                            error.help("put the count in `cl`, or shift several times"),
                        ));
                    }
                    "1".to_owned()
                }
                What::Number(value) if number.is_none() => {
                    number = Some((position, value));
                    values.push((value, operand.place));
                    String::new()
                }
                What::Number(_) | What::Far { .. } => return Ok(None),
            });
        }
        if let Some(position) = memory {
            let Some(keyword) = self.size_keyword(operands, position)? else { return Ok(None) };
            texts[position] = format!("{keyword} {}", texts[position]).trim_start().to_owned();
        }
        let mut texts: ArrayVec<&str, 2> = texts.iter().map(String::as_str).collect();
        let Some((position, value)) = number else { return Ok(find(self.mnemonic, &texts)) };
        let mnemonic = self.mnemonic;
        let mut with = |placeholder| {
            texts[position] = placeholder;
            find(mnemonic, &texts)
        };
        let Operand { size, is_strict, place, .. } = operands[position];
        let form = match (size, with("byte {sn}")) {
            (Some(Size::Byte), extended) => extended.or_else(|| with("{n}")),
            (Some(Size::Dword), _) => None,
            (_, Some(extended)) if !is_strict && !self.needs_word(value) => Some(extended),
            (Some(Size::Word), _) => with("{nn}"),
            (None, _) => with("{n}").or_else(|| with("{nn}")),
        };
        if form.is_none() && matches!(mnemonic, "push" | "imul") {
            let error =
                place.error(format!("`{mnemonic}` with a number needs an 80186, and this is for the 8086"));
            return Err(Mismatch::Because(error.help("put the number in a register first")));
        }
        Ok(form)
    }

    /// What the table writes before the memory operand. `None` if the sizes disagree.
    fn size_keyword(&self, operands: &[Operand], position: usize) -> Result<Option<&'static str>, Mismatch> {
        let own = operands[position];
        let other = operands.get(1 - position).filter(|_| !is_shift(self.mnemonic));
        let size = match (self.mnemonic, other) {
            ("lea" | "lds" | "les", _) => return Ok(Some("")),
            ("call" | "jmp", _) if own.distance == Some(Distance::Far) => return Ok(Some("far")),
            ("call" | "jmp" | "push" | "pop", _) => own.size.or(Some(Size::Word)),
            (_, Some(Operand { what: What::Register(_), size, .. })) => {
                return Ok((own.size.is_none() || own.size == *size).then_some(""));
            }
            (_, Some(Operand { what: What::Memory(_), .. })) => return Ok(None),
            (_, other) => own.size.or(other.and_then(|number| number.size)),
        };
        let unsized_error = || {
            own.place.error("the size of this operand is not given").help("put `byte` or `word` before it")
        };
        size.map(|size| Some(size.keyword())).ok_or_else(|| Mismatch::Because(unsized_error()))
    }

    fn address<'a>(
        &mut self,
        address: Address,
        place: Line<'a>,
        values: &mut ArrayVec<(Value, Line<'a>), 2>,
    ) -> String {
        let Address { base, index, displacement, displacement_size, .. } = address;
        let mut terms: ArrayVec<&str, 3> = base.into_iter().chain(index).collect();
        let field = match displacement_size {
            _ if terms.is_empty() => Some("{nn}"),
            Some(Size::Byte) => Some("{d}"),
            Some(_) => Some("{nn}"),
            None => {
                let is_zero = displacement.as_number().is_some_and(|number| number as u16 == 0);
                let needs_byte = self.needs_long(displacement, is_zero) || terms[..] == ["bp"];
                // Unlike any other field, nasm starts this one long.
                if self.needs_word(displacement) || displacement.base == Base::Unknown {
                    Some("{nn}")
                } else {
                    needs_byte.then_some("{d}")
                }
            }
        };
        terms.extend(field);
        values.extend(field.map(|_| (displacement, place)));
        format!("[{}]", terms.join("+"))
    }
}
