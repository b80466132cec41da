//! One operand, as nasm writes it: `ax`, `word [es:bx+si+table]`, `strict word 5`, `short next`, `0:start`.

use ply8_isa::i8086::{BYTE_REGISTERS, SEGMENT_REGISTERS, WORD_REGISTERS};

use super::later;
use crate::evaluator::Evaluator;
use crate::syntax::{Kind, Line};
use crate::value::{Binary, Value};
use crate::{Result, limits};

#[derive(Clone, Copy, PartialEq)]
pub enum Size {
    Byte,
    Word,
    Dword,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Distance {
    Short,
    Near,
    Far,
}

#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub what: What,
    /// A register's own, or that of a keyword.
    pub size: Option<Size>,
    pub distance: Option<Distance>,
    pub is_strict: bool,
    pub place: Line<'a>,
}

#[derive(Clone, Copy)]
pub enum What {
    Register(&'static str),
    Memory(Address),
    Number(Value),
    Far { segment: Value, offset: Value },
}

#[derive(Clone, Copy)]
pub struct Address {
    pub segment: Option<&'static str>,
    /// BX or BP.
    pub base: Option<&'static str>,
    /// SI or DI.
    pub index: Option<&'static str>,
    pub displacement: Value,
    /// From `[byte ...]` or `[word ...]`.
    pub displacement_size: Option<Size>,
}

impl Address {
    pub fn direct(displacement: Value) -> Address {
        Address { segment: None, base: None, index: None, displacement, displacement_size: None }
    }
}

impl Size {
    pub fn keyword(self) -> &'static str {
        match self {
            Size::Byte => "byte",
            Size::Word => "word",
            Size::Dword => "dword",
        }
    }
}

impl<'a> Operand<'a> {
    pub fn read(eval: &mut Evaluator, place: Line<'a>) -> Result<Operand<'a>> {
        let what = What::Number(Value::UNKNOWN);
        let mut operand = Operand { what, size: None, distance: None, is_strict: false, place };
        let mut rest = place;
        operand.read_keywords(&mut rest)?;
        refuse_later_registers(eval, rest)?;
        let colon = position_of(b':', rest).filter(|_| position_of(b'?', rest).is_none());
        operand.what = if position_of(b'[', rest).is_some() {
            let segment = read_segment(&mut rest);
            operand.read_keywords(&mut rest)?;
            What::Memory(read_address(eval, rest, segment)?)
        } else if let (Some((name, size)), 1) = (register(rest), rest.tokens.len()) {
            if operand.size.replace(size).is_some_and(|written| written != size) {
                return Err(place.error(format!("`{name}` is a {}", size.keyword())));
            }
            What::Register(name)
        } else if has_register(rest) {
            return Err(place.error("a register cannot be part of a value").help("an address goes in `[ ]`"));
        } else if let Some(colon) = colon {
            let segment = eval.whole_expression(rest.take(colon))?;
            rest.take(1);
            operand.read_keywords(&mut rest)?;
            What::Far { segment, offset: eval.whole_expression(rest)? }
        } else {
            What::Number(eval.whole_expression(rest)?)
        };
        Ok(operand)
    }

    /// A keyword with nothing after it is a symbol.
    fn read_keywords(&mut self, line: &mut Line) -> Result<()> {
        while matches!(line.peek(), Kind::Name(_)) && line.tokens.len() > 1 {
            let word = line.first();
            match word.text().to_ascii_lowercase().as_str() {
                "byte" => self.size = Some(Size::Byte),
                "word" => self.size = Some(Size::Word),
                "dword" => self.size = Some(Size::Dword),
                "short" => self.distance = Some(Distance::Short),
                "near" => self.distance = Some(Distance::Near),
                "far" => self.distance = Some(Distance::Far),
                "strict" => self.is_strict = true,
                "ptr" | "offset" if matches!(line.peek_at(1), Kind::Name(_)) || self.size.is_some() => {
                    let error = word.error(format!("`{}` is MASM's syntax, which is not read", word.text()));
                    return Err(
                        error.help("nasm writes `word [name]` for the contents, and `name` for the address")
                    );
                }
                _ => break,
            }
            line.take(1);
        }
        Ok(())
    }
}

/// The register that `line` begins with, by its name in the table.
fn register(line: Line) -> Option<(&'static str, Size)> {
    let word = line.text_of(line.tokens.first()?);
    let find = |registers: &[(&'static str, _)], size| {
        registers.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)).map(|&(name, _)| (name, size))
    };
    find(&WORD_REGISTERS, Size::Word)
        .or_else(|| find(&BYTE_REGISTERS, Size::Byte))
        .or_else(|| find(&SEGMENT_REGISTERS, Size::Word))
}

fn each_token(line: Line<'_>) -> impl Iterator<Item = Line<'_>> {
    (0..line.tokens.len()).map(move |position| line.part(position..position + 1))
}

fn position_of(mark: u8, line: Line) -> Option<usize> {
    line.tokens.iter().position(|token| token.kind == Kind::Mark(mark))
}

fn has_register(line: Line) -> bool {
    each_token(line).any(|token| register(token).is_some())
}

fn refuse_later_registers(eval: &mut Evaluator, line: Line) -> Result<()> {
    for token in each_token(line) {
        if let Kind::Name(name) = token.peek()
            && token.text().len() <= 3
            && later::is_register(token.text())
            && !eval.symbol_exists(name)
        {
            return Err(token.error(format!("`{}` needs an 80386, and this is for the 8086", token.text())));
        }
    }
    Ok(())
}

/// Reads `es:` and the like.
fn read_segment(line: &mut Line) -> Option<&'static str> {
    let (name, _) = register(*line).filter(|_| line.peek_at(1) == Kind::Mark(b':'))?;
    SEGMENT_REGISTERS.iter().find(|(segment, _)| *segment == name)?;
    line.take(2);
    Some(name)
}

/// `[bx+si+2]`, or in pieces that add up, `2[bx][si]`.
fn read_address(eval: &mut Evaluator, mut line: Line, segment: Option<&'static str>) -> Result<Address> {
    let mut address = Address { segment, ..Address::direct(Value::constant(0)) };
    let outside = position_of(b'[', line).unwrap_or(0);
    let is_one_piece = line.inside(b'[').is_some();
    if outside > 0 {
        add_terms(eval, line.take(outside), Binary::Add, &mut address, 0)?;
    }
    while line.peek() == Kind::Mark(b'[') {
        let close = line.closing_bracket(0).filter(|&close| line.peek_at(close) == Kind::Mark(b']'));
        let close = close.ok_or_else(|| line.error("this `[` has no `]`"))?;
        let mut inside = line.take(close + 1).part(1..close);
        loop {
            let word = inside.part(0..inside.tokens.len().saturating_sub(1).min(1)).text();
            if let Some(size) =
                [Size::Byte, Size::Word].into_iter().find(|it| it.keyword().eq_ignore_ascii_case(word))
            {
                address.displacement_size = Some(size);
                inside.take(1);
            } else if let Some(segment) = read_segment(&mut inside) {
                address.segment = Some(segment);
            } else {
                break;
            }
        }
        add_terms(eval, inside, Binary::Add, &mut address, 0)?;
    }
    if !is_one_piece || address.base.or(address.index).is_some() {
        // The displacement is more than the last expression that was read, so that cannot be patched in.
        eval.forbid_patch();
    }
    line.expect_end().map(|()| address)
}

/// Adds or subtracts a sum that may hold registers.
fn add_terms(
    eval: &mut Evaluator,
    sum: Line,
    sign: Binary,
    address: &mut Address,
    depth: usize,
) -> Result<()> {
    if !has_register(sum) {
        let value = eval.whole_expression(sum)?;
        let total = address.displacement.binary(sign, value, eval.rules);
        address.displacement = total.map_err(|fault| sum.error(fault))?;
        return Ok(());
    }
    let (mut rest, mut term_sign) = (sum, sign);
    loop {
        let term = take_term(&mut rest);
        let count = term.tokens.len();
        let slot = match register(term).filter(|_| count == 1 && term_sign == Binary::Add) {
            Some((name @ ("bx" | "bp"), _)) => Some((&mut address.base, name)),
            Some((name @ ("si" | "di"), _)) => Some((&mut address.index, name)),
            _ => None,
        };
        match slot {
            Some((slot @ None, name)) => *slot = Some(name),
            _ if !has_register(term) => add_terms(eval, term, term_sign, address, depth)?,
            _ if let Some(inner) = term.inside(b'(').filter(|_| depth < limits::EXPRESSION_DEPTH) => {
                add_terms(eval, inner, term_sign, address, depth + 1)?
            }
            _ => {
                let error = sum.error("the 8086 has no such address");
                return Err(error.note("an address adds up `bx` or `bp`, `si` or `di`, and a number"));
            }
        }
        term_sign = match (rest.take(1).peek(), sign) {
            (Kind::End, _) => return Ok(()),
            (Kind::Mark(b'+'), _) => sign,
            (_, Binary::Add) => Binary::Subtract,
            _ => Binary::Add,
        };
    }
}

/// Reads up to the next `+` or `-` that follows a value, outside brackets.
fn take_term<'a>(line: &mut Line<'a>) -> Line<'a> {
    let (mut position, mut after_value) = (0, false);
    loop {
        match line.peek_at(position) {
            Kind::Mark(b'+' | b'-') if after_value => break,
            Kind::End => break,
            Kind::Mark(b'(') => {
                (position, after_value) = (line.closing_bracket(position).unwrap_or(line.tokens.len()), true)
            }
            kind => {
                after_value =
                    matches!(kind, Kind::Name(_) | Kind::Number(_) | Kind::Quoted | Kind::Mark(b'$'))
            }
        }
        position += 1;
    }
    line.take(position)
}
