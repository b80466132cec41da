//! The expressions of `print`, `watch` and conditions: those of Ply without calls, and `$register`.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_while1};
use nom::character::complete::{anychar, multispace0, one_of};
use nom::combinator::{opt, recognize};
use nom::multi::{many0, separated_list1};
use nom::sequence::{delimited, terminated};
use nom::{IResult, Parser};
use ply8_ir::{BinaryOp, Cond, Ty};
use ply8_probe::{Int, Type};

use crate::scope::{Scope, unsigned};
use crate::value::{Cell, Missing, Place, Value};

/// It bounds the nesting too.
const MOST_TOKENS: usize = 200;
/// From loosest to tightest.
const OPERATORS: [&[&str]; 9] = [
    &["||"],
    &["&&"],
    &["==", "!=", "<", "<=", ">", ">="],
    &["|"],
    &["^"],
    &["&"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

#[derive(Clone)]
pub struct Expression {
    pub text: String,
    tokens: Vec<String>,
}

fn token(input: &str) -> IResult<&str, &str> {
    let word = || take_while1(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let pair = alt((
        tag("||"),
        tag("&&"),
        tag("<<"),
        tag(">>"),
        tag("..="),
        tag(".."),
        recognize((one_of("=!<>"), tag("="))),
    ));
    let path = recognize((opt(tag("$")), separated_list1(tag("::"), word())));
    let character = recognize(delimited(tag("'"), anychar, tag("'")));
    terminated(alt((path, character, pair, recognize(one_of("+-*/%&|^!<>()[].")))), multispace0).parse(input)
}

impl Expression {
    pub fn parse(text: &str) -> Result<Expression, String> {
        let text = text.trim();
        let (rest, tokens) = many0(token).parse(text).map_err(|error| error.to_string())?;
        match rest.chars().next() {
            Some('=') => Err("the debugger cannot assign; `==` compares".to_owned()),
            Some(stray) => Err(format!("`{stray}` has no meaning in an expression")),
            None if tokens.is_empty() => Err("this needs an expression".to_owned()),
            None if tokens.len() > MOST_TOKENS => {
                Err(format!("an expression has at most {MOST_TOKENS} words and signs"))
            }
            None => Ok(Expression {
                text: text.to_owned(),
                tokens: tokens.into_iter().map(str::to_owned).collect(),
            }),
        }
    }

    pub fn evaluate<'a>(&self, scope: &Scope<'_, 'a>) -> Result<Value<'a>, String> {
        let mut evaluator = Evaluator { rest: &self.tokens, scope, is_skipping: false };
        let operand = evaluator.binary(0)?;
        match evaluator.rest.first() {
            Some(token) => Err(format!("`{token}` is not expected here")),
            None => operand.settled(None),
        }
    }
}

/// A literal takes the type of what it meets, as in Ply.
enum Operand<'a> {
    Literal(i64),
    Typed(Value<'a>),
}

impl<'a> Operand<'a> {
    fn settled(self, like: Option<&Type>) -> Result<Value<'a>, String> {
        let number = match self {
            Operand::Typed(value) => return Ok(value),
            Operand::Literal(number) => number,
        };
        let signed = |width| Type::Int(Int { width, is_signed: true });
        let usual = [unsigned(Ty::I8), signed(Ty::I8), unsigned(Ty::I16), signed(Ty::I16), unsigned(Ty::I32)];
        let bits = |ty: &Type| {
            ty.repr()
                .and_then(|int| Some(number as u32 & int.width.mask()).filter(|&it| int.value(it) == number))
        };
        let found = like.map_or(&usual[..], std::slice::from_ref).iter().find_map(|ty| Some((ty, bits(ty)?)));
        let wanted = || like.map_or("any type".to_owned(), |ty| format!("`{ty}`"));
        found
            .map(|(ty, bits)| Value::scalar(ty.clone(), Ok(bits)))
            .ok_or_else(|| format!("{number} does not fit {}", wanted()))
    }
}

struct Evaluator<'e, 's, 'a> {
    rest: &'e [String],
    scope: &'e Scope<'s, 'a>,
    /// After an `&&` or `||` that is decided, a bad index is no error.
    is_skipping: bool,
}

type Evaluated<'a> = Result<Operand<'a>, String>;

impl<'e, 'a> Evaluator<'e, '_, 'a> {
    fn take(&mut self, wanted: &[&str]) -> Option<&'e str> {
        let (first, rest) = self.rest.split_first().filter(|(first, _)| wanted.contains(&first.as_str()))?;
        self.rest = rest;
        Some(first)
    }

    fn next(&mut self) -> Result<&'e str, String> {
        self.rest
            .split_off_first()
            .map(String::as_str)
            .ok_or_else(|| "the expression ends too soon".to_owned())
    }

    fn expect(&mut self, closing: &str) -> Result<(), String> {
        self.take(&[closing]).map(drop).ok_or_else(|| format!("a `{closing}` is missing"))
    }

    fn scalar(&self, value: &Value) -> Result<(Int, Cell), String> {
        let int = value.ty.repr().ok_or_else(|| format!("this needs a number, not a `{}`", value.ty))?;
        Ok((int, value.cell(self.scope.memory)))
    }

    fn binary(&mut self, level: usize) -> Evaluated<'a> {
        let Some(operators) = OPERATORS.get(level) else { return self.cast() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = self.take(operators) {
            let decisive = Ok(u32::from(operator == "||"));
            let is_decided =
                level < 2 && matches!(&left, Operand::Typed(it) if self.scalar(it)?.1 == decisive);
            let outer = self.is_skipping;
            self.is_skipping |= is_decided;
            let right = self.binary(level + 1)?;
            self.is_skipping = outer;
            if !is_decided {
                left = self.apply(operator, left, right)?;
            }
        }
        Ok(left)
    }

    fn apply(&self, operator: &str, left: Operand<'a>, right: Operand<'a>) -> Evaluated<'a> {
        let is_shift = matches!(operator, "<<" | ">>");
        let (left, right) = match (left, right) {
            (Operand::Literal(left), Operand::Literal(right))
                if let Some(number) = exact(operator, left, right) =>
            {
                return Ok(Operand::Literal(number));
            }
            (left, right) if is_shift => (left.settled(None)?, right.settled(None)?),
            (Operand::Typed(left), right) => (left.clone(), right.settled(Some(&left.ty))?),
            (left, Operand::Typed(right)) => (left.settled(Some(&right.ty))?, right),
            (left, right) => {
                (left.settled(Some(&unsigned(Ty::I32)))?, right.settled(Some(&unsigned(Ty::I32)))?)
            }
        };
        let ((int, one), (other_int, other)) = (self.scalar(&left)?, self.scalar(&right)?);
        if int != other_int && !is_shift {
            return Err(format!(
                "`{operator}` has a `{}` and a `{}`; convert one with `as`",
                left.ty, right.ty
            ));
        }
        let both = one.and_then(|one| Ok((one, other?)));
        let compare = |signed: Cond| {
            let cond = if int.is_signed { signed } else { signed.unsigned() };
            Ok(Operand::Typed(Value::scalar(
                Type::Bool,
                both.map(|(one, other)| cond.holds(int.width, one, other).into()),
            )))
        };
        let by_sign = |signed, unsigned| if int.is_signed { signed } else { unsigned };
        let op = match operator {
            "==" => return compare(Cond::Eq),
            "!=" => return compare(Cond::Ne),
            "<" => return compare(Cond::SLt),
            "<=" => return compare(Cond::SLe),
            ">" => return compare(Cond::SGt),
            ">=" => return compare(Cond::SGe),
            "+" => BinaryOp::Add,
            "-" => BinaryOp::Sub,
            "*" => BinaryOp::Mul,
            "/" => by_sign(BinaryOp::SDiv, BinaryOp::UDiv),
            "%" => by_sign(BinaryOp::SRem, BinaryOp::URem),
            "<<" => BinaryOp::Shl,
            ">>" => by_sign(BinaryOp::SShr, BinaryOp::UShr),
            "&" | "&&" => BinaryOp::And,
            "|" | "||" => BinaryOp::Or,
            _ => BinaryOp::Xor,
        };
        let result =
            both.map(|(one, other)| op.apply(int.width, one, if is_shift { other.min(255) } else { other }));
        Ok(Operand::Typed(Value::scalar(
            if left.ty == Type::Bool { Type::Bool } else { Type::Int(int) },
            result,
        )))
    }

    fn cast(&mut self) -> Evaluated<'a> {
        let mut operand = self.unary()?;
        while self.take(&["as"]).is_some() {
            let name = self.next()?;
            let ty = self.scope.type_named(name).ok_or_else(|| format!("nothing can be cast to `{name}`"))?;
            let (from, cell) = self.scalar(&operand.settled(None)?)?;
            let mask = ty.repr().map_or(0, |int| int.width.mask());
            operand = Operand::Typed(Value::scalar(ty, cell.map(|bits| from.value(bits) as u32 & mask)));
        }
        Ok(operand)
    }

    fn unary(&mut self) -> Evaluated<'a> {
        let Some(operator) = self.take(&["-", "!", "*"]) else { return self.postfix() };
        match (operator, self.unary()?) {
            ("*", loan) => Ok(loan),
            ("-", operand) => self.apply("-", Operand::Literal(0), operand),
            (_, operand) => {
                let value = operand.settled(None)?;
                let (int, cell) = self.scalar(&value)?;
                let ones = if value.ty == Type::Bool { 1 } else { int.width.mask() };
                Ok(Operand::Typed(Value::scalar(value.ty, cell.map(|bits| bits ^ ones))))
            }
        }
    }

    fn postfix(&mut self) -> Evaluated<'a> {
        let mut operand = self.atom()?;
        while let Some(opening) = self.take(&[".", "[", "("]) {
            let value = operand.settled(None)?;
            operand = match opening {
                "." => self.member(&value)?,
                "[" => Operand::Typed(self.index(&value)?),
                _ => return Err("the debugger cannot call functions".to_owned()),
            };
        }
        Ok(operand)
    }

    fn member(&mut self, value: &Value<'a>) -> Evaluated<'a> {
        let (name, fields) = (self.next()?, value.ty.fields());
        if let ("len", Some((_, len))) = (name, value.elements()) {
            self.expect("(").and_then(|()| self.expect(")"))?;
            return Ok(len.map_or_else(
                |_| Operand::Typed(Value::scalar(unsigned(Ty::I16), len)),
                |len| Operand::Literal(len.into()),
            ));
        }
        let unknown = || {
            let names: Vec<&str> = fields.iter().map(|field| field.name.as_str()).collect();
            let known =
                if names.is_empty() { String::new() } else { format!("; it has {}", names.join(", ")) };
            format!("`{}` has no field `{name}`{known}", value.ty)
        };
        let number = fields.iter().position(|field| field.name == name).ok_or_else(unknown)?;
        Ok(Operand::Typed(value.field(number, self.scope.memory)))
    }

    /// An element, or a range of them.
    fn index(&mut self, array: &Value<'a>) -> Result<Value<'a>, String> {
        let (element, len) = array.elements().ok_or_else(|| format!("a `{}` has no elements", array.ty))?;
        let start = self.bound()?;
        let range =
            self.take(&["..", "..="]).map(|dots| Ok::<_, String>((dots, self.bound()?))).transpose()?;
        self.expect("]")?;
        let (start, end, ty) = match (start, range) {
            (None, None) => return Err("the index is missing".to_owned()),
            (Some(index), None) => (index, index.map(|it| it + 1), element.clone()),
            (start, Some((dots, end))) => {
                let end = end.map_or(len.map(i64::from), |end| end.map(|end| end + i64::from(dots == "..=")));
                (start.unwrap_or(Ok(0)), end, Type::Slice(element.clone().into()))
            }
        };
        let missing = |missing| Ok(Value::new(ty.clone(), Place::Missing(missing), Some(1)));
        match (start, end, len) {
            (Err(it), ..) | (_, Err(it), _) | (.., Err(it)) => missing(it),
            (Ok(start), Ok(end), Ok(len)) if 0 <= start && start <= end && end <= len.into() => match range {
                Some(_) => Ok(array.slice(start as u32, (end - start) as u32)),
                None => Ok(array.element(start as u32)),
            },
            _ if self.is_skipping => missing(Missing::OutOfBounds),
            (Ok(start), Ok(end), Ok(len)) if range.is_some() => {
                Err(format!("{start}..{end} is out of bounds: the length is {len}"))
            }
            (Ok(index), _, Ok(len)) => Err(format!("index {index} is out of bounds: the length is {len}")),
        }
    }

    fn bound(&mut self) -> Result<Option<Result<i64, Missing>>, String> {
        if self.rest.first().is_some_and(|token| matches!(token.as_str(), "]" | ".." | "..=")) {
            return Ok(None);
        }
        let index = self.binary(0)?.settled(None)?;
        self.scalar(&index).map(|(int, cell)| Some(cell.map(|bits| int.value(bits))))
    }

    fn atom(&mut self) -> Evaluated<'a> {
        let token = self.next()?;
        Ok(match token.as_bytes() {
            b"(" => {
                let inner = self.binary(0)?;
                self.expect(")")?;
                inner
            }
            b"true" | b"false" => Operand::Typed(Value::scalar(Type::Bool, Ok((token == "true").into()))),
            &[b'\'', character, b'\''] => Operand::Literal(character.into()),
            [b'$', ..] => Operand::Typed(self.scope.register(&token[1..])?),
            [b'0'..=b'9', ..] => {
                Operand::Literal(number(token).ok_or_else(|| format!("`{token}` is no number"))?.into())
            }
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => Operand::Typed(self.scope.look_up(token)?),
            _ => return Err(format!("`{token}` is not expected here")),
        })
    }
}

pub fn number(text: &str) -> Option<u32> {
    let digits = text.replace('_', "");
    let prefixed = [("0x", 16), ("$", 16), ("0b", 2), ("0o", 8)]
        .into_iter()
        .find_map(|(it, radix)| Some((digits.strip_prefix(it)?, radix)));
    let (digits, radix) = prefixed.unwrap_or((&digits, 10));
    u32::from_str_radix(digits, radix).ok()
}

/// Arithmetic on two literals, which does not wrap.
fn exact(operator: &str, left: i64, right: i64) -> Option<i64> {
    match operator {
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "/" => left.checked_div(right),
        "%" => left.checked_rem(right),
        "<<" => left.checked_mul(1 << u8::try_from(right).ok().filter(|&count| count <= 32)?),
        ">>" => left.checked_shr(right.try_into().ok()?),
        "&" => Some(left & right),
        "|" => Some(left | right),
        "^" => Some(left ^ right),
        _ => None,
    }
}
