//! The 8086's instructions, in nasm's syntax.

mod choose;
mod later;
mod operand;

use arrayvec::ArrayVec;
use ply8_isa::{Cpu, Decoded, FieldKind, Form};

use self::choose::{Choice, Chooser, Mismatch, is_signed_byte};
use self::operand::{Operand, What};
use super::{DisassemblyStyle, Mnemonic, OperandSyntax, Shape};
use crate::emitter::Emitter;
use crate::evaluator::Evaluator;
use crate::statement::Statement;
use crate::syntax::{Kind, Line, Names, Operation};
use crate::value::Value;
use crate::{Dialect, Result};

pub struct I8086;

/// One of each kind at most, in the order in which nasm writes them: `wait`, a repeat, `lock` and a segment.
#[derive(Default)]
struct Prefixes([Option<u8>; 4]);

impl Prefixes {
    /// Adds `name` if it is a prefix.
    fn add(&mut self, name: &str, place: Line) -> Result<bool> {
        let (kind, name) = match name {
            "wait" => (0, name),
            "rep" | "repe" => (1, "rep"),
            "repne" => (1, name),
            "lock" => (2, name),
            "es" | "cs" | "ss" | "ds" => (3, name),
            _ => return Ok(false),
        };
        let byte = Cpu::I8086.form(name).expect("each prefix has a row").template[0];
        match self.0[kind].replace(byte) {
            Some(earlier) if earlier != byte => Err(place.error("this conflicts with an earlier prefix")),
            _ => Ok(true),
        }
    }

    fn bytes(&self) -> ArrayVec<u8, 4> {
        self.0.into_iter().flatten().collect()
    }
}

impl OperandSyntax for I8086 {
    fn names(&self) -> &'static [&'static str] {
        &["8086", "8088"]
    }

    fn dialect(&self, _: &str) -> Dialect {
        Dialect::Nasm
    }

    fn assemble(
        &self,
        emitter: &mut Emitter,
        eval: &mut Evaluator,
        mut mnemonic: Mnemonic,
        statement: &Statement,
    ) -> Result<()> {
        let (mut statement, mut prefixes) = (*statement, Prefixes::default());
        let set = eval.names.instructions;
        while prefixes.add(set.forms(mnemonic)[0].mnemonic(), statement.head)? {
            statement.head = statement.operands.take(1);
            mnemonic = match statement.head.peek() {
                Kind::Name(word)
                    if let Some(Operation::Instruction(next)) = { eval.names[word].operation } =>
                {
                    next
                }
                Kind::End => {
                    emitter.output.emit(&prefixes.bytes());
                    return Ok(());
                }
                _ => {
                    let refusal = later::refusal(&statement.head.text().to_ascii_lowercase());
                    return Err(refusal.map_or_else(
                        || statement.head.expected("an instruction"),
                        |it| statement.head.error(it),
                    ));
                }
            };
        }
        let name = set.forms(mnemonic)[0].mnemonic();
        let (mut rest, mut operands) = (statement.operands, Vec::new());
        while !rest.is_empty() {
            rest.take((!operands.is_empty()).into());
            let operand = Operand::read(eval, rest.take_operand())?;
            if let What::Memory(address) = operand.what {
                prefixes.add(address.segment.unwrap_or(""), operand.place)?;
            }
            operands.push(operand);
        }
        if name == "imul" && operands.len() > 1 {
            return Err(statement.operands.error("`imul` with several operands needs an 80186 or later"));
        }
        let (prefixes, here) = (prefixes.bytes(), emitter.output.here());
        let at = Value { number: here.number + prefixes.len() as i64, ..here };
        let choice = match operands.len() {
            0..=2 => Chooser { emitter, eval, mnemonic: name }.choose(&operands, at),
            _ => Err(Mismatch::NoSuchForm),
        };
        let choice = choice.map_err(|mismatch| match mismatch {
            Mismatch::NoSuchForm => emitter.no_such_form(eval, mnemonic, &statement),
            Mismatch::Because(error) => error,
        })?;
        emitter.output.emit(&prefixes);
        if choice.form.mnemonic() != name {
            // Opposite conditions differ in the lowest bit.
            emitter.output.emit(&[set.forms(mnemonic)[0].template[0] ^ 1, choice.form.size]);
        }
        emit(emitter, eval, choice);
        Ok(())
    }

    /// Only for the names of the registers. `assemble` finds the forms by their syntax.
    fn is_indexed(&self, form: &Form) -> bool {
        !form.syntax.contains([',', '[', '{']) && !form.syntax.starts_with("rep")
    }

    fn shape(&self, _: Line, _: &Names) -> Shape {
        Shape::Number
    }

    fn other_mnemonics(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("sal", "shl"),
            ("xlat", "xlatb"),
            ("repz", "rep"),
            ("repnz", "repne"),
            ("fwait", "wait"),
            ("retn", "ret"),
            ("retw", "ret"),
            ("retnw", "ret"),
            ("retfw", "retf"),
            ("iretw", "iret"),
            ("pushfw", "pushf"),
            ("popfw", "popf"),
        ]
    }

    fn refusal(&self, word: &str) -> Option<String> {
        later::refusal(word)
    }

    fn far_branch_help(&self) -> &'static str {
        "without `short`, a jump reaches any address; `loop` and `jcxz` must branch to a `jmp`"
    }

    /// Says the size of each field that nasm would otherwise choose differently.
    fn spell(&self, decoded: &Decoded, operands: &[String], is_label: bool) -> Option<String> {
        let form = decoded.form;
        if !form.is_preferred() {
            return None;
        }
        let (mut operands, mut displacement_size) = (operands.to_vec(), "");
        for (position, (field, &value)) in form.fields.iter().zip(&decoded.operands).enumerate() {
            let is_displacement = position == 0 && form.syntax.contains("+{");
            let keyword = match field.kind {
                FieldKind::Displacement if value == 0 && !form.syntax.contains("[bp+{") => {
                    displacement_size = "byte ";
                    ""
                }
                FieldKind::Word if is_signed_byte(value) && is_displacement => {
                    displacement_size = "word ";
                    ""
                }
                FieldKind::Word if is_signed_byte(value) && position + 1 == form.fields.len() => {
                    let extended =
                        form.syntax.strip_suffix("{nn}").map(|start| format!("{start}byte {{sn}}"));
                    if extended.is_some_and(|syntax| Cpu::I8086.form(&syntax).is_some()) {
                        "strict word "
                    } else {
                        ""
                    }
                }
                FieldKind::Relative16 if form.mnemonic() == "jmp" => "near ",
                FieldKind::Relative if !is_label && (0x70..0x80).contains(&form.template[0]) => "short ",
                _ => "",
            };
            operands[position].insert_str(0, keyword);
        }
        Some(form.display(&operands).replacen('[', &format!("[{displacement_size}"), 1))
    }

    fn disassembly_style(&self) -> DisassemblyStyle {
        DisassemblyStyle {
            preamble: "        cpu 8086\n",
            hex: "0x",
            equals: "equ",
            origin: |address, is_first| match is_first {
                true => format!("org {address}"),
                false => format!("section at{address} start={address} align=1"),
            },
            ..DisassemblyStyle::USUAL
        }
    }
}

fn emit(emitter: &mut Emitter, eval: &mut Evaluator, Choice { form, values }: Choice) {
    let mut bytes = form.template;
    for (field, (value, place)) in form.fields.iter().zip(values) {
        emitter.store_wrapping(eval, field.kind, value, field.offset.into(), &mut bytes, place);
    }
    emitter.output.emit(&bytes[..form.size.into()]);
}
