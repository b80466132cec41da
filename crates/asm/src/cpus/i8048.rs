//! Intel's syntax for the 8048, and its two banks of program memory.

use ply8_isa::FieldKind;
use ply8_source::Diagnostic;

use super::{Mnemonic, OperandSyntax, Shape};
use crate::dialects::{Rival, asl};
use crate::emitter::Emitter;
use crate::evaluator::Evaluator;
use crate::statement::Statement;
use crate::syntax::{Kind, Line, Names};
use crate::{Dialect, Result};

const SELECT_BANK: [u8; 2] = [0xe5, 0xf5];

pub struct I8048;

/// `jmp` and `call` have no bit 11: `sel mb` gives it.
#[derive(Default)]
pub struct Banks {
    /// By the last `sel mb` above.
    selected: Option<usize>,
    /// By AS's `assume mb:`.
    assumed: Option<usize>,
}

impl Banks {
    /// `assume mb:0`, `mb:1` or `mb:nothing`.
    pub fn assume(&mut self, eval: &mut Evaluator, line: &mut Line) -> Result<()> {
        if !line.first().text().eq_ignore_ascii_case("mb") {
            return Err(line.expected("`mb`"));
        }
        line.take(1);
        line.expect(b':')?;
        self.assumed = None;
        if line.text().eq_ignore_ascii_case("nothing") {
            line.take(1);
        } else {
            self.assumed = Some(eval.bounded(line, "a bank", 0, 1)? as usize);
        }
        Ok(())
    }
}

impl OperandSyntax for I8048 {
    fn names(&self) -> &'static [&'static str] {
        &["8048", "8035", "8039", "8049", "80c39", "80c48"]
    }

    fn dialect(&self, _: &str) -> Dialect {
        Dialect::Zilog
    }

    fn other_dialects(&self) -> &'static [Dialect] {
        &[Dialect::As]
    }

    fn rivals(&self) -> &'static [Rival] {
        &[Rival { assembler: "AS", rules: &asl::RULES, only: None }]
    }

    fn assemble(
        &self,
        emitter: &mut Emitter,
        eval: &mut Evaluator,
        mnemonic: Mnemonic,
        statement: &Statement,
    ) -> Result<()> {
        let first_form = eval.names.instructions.forms(mnemonic)[0];
        if first_form.fields.first().is_some_and(|field| field.kind == FieldKind::InBank) {
            cross_banks(emitter, eval, statement.operands);
        }
        let opcode = emitter.instruction(eval, mnemonic, statement)?.template[0];
        let selected = &mut emitter.modes.banks.selected;
        *selected = SELECT_BANK.iter().position(|&select| select == opcode).or(*selected);
        Ok(())
    }

    fn shape(&self, operand: Line, _: &Names) -> Shape {
        if operand.peek() == Kind::Mark(b'#') { Shape::Immediate } else { Shape::Number }
    }
}

/// Sees to it that a jump to the other bank does not silently stay in this one.
fn cross_banks(emitter: &mut Emitter, eval: &mut Evaluator, target: Line) {
    let bank_of = |address: i64| usize::from(address & 0x800 != 0);
    let Some(wanted) = eval.preview(target).map(bank_of) else { return };
    let Some(own) = emitter.output.here().as_constant().map(bank_of) else { return };
    let Banks { selected, assumed } = emitter.modes.banks;
    match assumed {
        Some(assumed) if assumed != wanted => {
            eval.report(target.error(format!("this lies in bank {wanted}, but bank {assumed} is assumed")));
        }
        None if own != wanted && eval.rules.addressing.selects_banks => {
            emitter.output.emit(&[SELECT_BANK[wanted]])
        }
        None if own != wanted && selected != Some(wanted) => {
            let warning = Diagnostic::warning(format!(
                "this lies in bank {wanted}, which no `sel mb{wanted}` above selects"
            ));
            eval.report(
                warning.at(target.span()).help("AS adds that instruction itself, and so does `--dialect as`"),
            );
        }
        _ => {}
    }
}
