//! The values of expressions, and the operators on them.

use crate::dialects::Rules;
use crate::link_time::LinkTime;
use crate::symbols::SymbolId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    /// The value itself, or its offset from `base`.
    pub number: i64,
    pub base: Base,
    /// Whether it depends on a symbol that is defined further down. ca65 never takes those as zero page.
    pub forward: bool,
    /// Whether it comes from a bitwise not. `~$80` is a byte, although -129 is not.
    pub inverted: bool,
    /// Whether it is an address that ca65 leaves to ld65, and so never takes as zero page.
    pub is_absolute: bool,
    pub labels: Labels,
}

/// The labels that a value adds up. With none it is a plain number, which the difference of two is too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Labels {
    count: i8,
    section: u16,
    /// Where the section lay in the pass that defined them.
    section_address: u16,
}

impl Labels {
    pub const NONE: Labels = Labels { count: 0, section: 0, section_address: 0 };

    pub fn one_in(section: u32, section_address: u32) -> Labels {
        Labels { count: 1, section: section as u16, section_address: section_address as u16 }
    }

    /// How far the section moved between the passes that two of its labels come from.
    fn drift(self, right: Labels) -> i64 {
        let is_pair = (self.count, right.count, self.section) == (1, 1, right.section);
        if is_pair { i64::from(self.section_address) - i64::from(right.section_address) } else { 0 }
    }

    pub fn share_section(self, other: Labels) -> bool {
        (self.count, self.section) == (other.count, other.section)
    }

    fn combine(self, operator: Binary, right: Labels) -> Labels {
        let count = match operator {
            Binary::Add => self.count.wrapping_add(right.count),
            Binary::Subtract => self.count.wrapping_sub(right.count),
            _ => 0,
        };
        if count == 0 { Labels::NONE } else { Labels { count, ..if self.count == 0 { right } else { self } } }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Constant,
    /// A later pass will know it, or an error has been reported.
    Unknown,
    /// The linker will know it.
    Relocatable(Target, Part),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Section(u32),
    Import(SymbolId),
    /// One of those in `LinkTime`.
    Formula(u32),
}

/// Which bits of an address are meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Whole,
    Low,
    High,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Unary(Unary),
    Binary(Binary),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Plus,
    Negate,
    Invert,
    Not,
    Low,
    High,
    Bank,
    LowWord,
    HighWord,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    BitAnd,
    BitXor,
    BitOr,
    And,
    Xor,
    Or,
    /// dasm's `a ? b`: `b` if `a` holds, else 0.
    Guard,
    /// These take all 64 bits as a number without a sign.
    UnsignedDivide,
    UnsignedRemainder,
    UnsignedShiftRight,
    Power,
    /// `a` with its lowest `b` bits in reverse order.
    Mirror,
    /// To the left, or by a negative count to the right.
    Shift,
}

impl Operator {
    /// The operator that a lower-case word stands for.
    pub fn named(word: &str) -> Option<Operator> {
        use Binary::*;

        // MRAS writes `.and.`.
        let binary = match word.strip_prefix('.').and_then(|word| word.strip_suffix('.')).unwrap_or(word) {
            "low" => return Some(Operator::Unary(Unary::Low)),
            "high" => return Some(Operator::Unary(Unary::High)),
            "not" | ".bitnot" => return Some(Operator::Unary(Unary::Invert)),
            ".not" => return Some(Operator::Unary(Unary::Not)),
            "mod" | ".mod" => Remainder,
            "shl" | ".shl" => ShiftLeft,
            "shr" | ".shr" => ShiftRight,
            "lt" => Less,
            "le" => LessOrEqual,
            "gt" => Greater,
            "ge" => GreaterOrEqual,
            "eq" => Equal,
            "ne" => NotEqual,
            "and" | ".bitand" => BitAnd,
            "xor" | ".bitxor" => BitXor,
            "or" | ".bitor" => BitOr,
            ".and" => And,
            ".xor" => Xor,
            ".or" => Or,
            _ => return None,
        };
        Some(Operator::Binary(binary))
    }
}

pub const NOT_LINKABLE: &str = "the linker cannot compute this from an address that is not yet fixed";

impl Value {
    pub const UNKNOWN: Value = Value { base: Base::Unknown, ..Value::constant(0) };

    pub const fn constant(number: i64) -> Value {
        Value {
            number,
            base: Base::Constant,
            forward: false,
            inverted: false,
            is_absolute: false,
            labels: Labels::NONE,
        }
    }

    pub fn relative_to(target: Target, number: i64) -> Value {
        Value { base: Base::Relocatable(target, Part::Whole), ..Value::constant(number) }
    }

    pub fn as_constant(self) -> Option<i64> {
        (self.base == Base::Constant).then_some(self.number)
    }

    /// A constant that is no address.
    pub fn as_number(self) -> Option<i64> {
        self.as_constant().filter(|_| self.labels == Labels::NONE)
    }

    pub fn unary(self, operator: Unary, rules: &Rules) -> Result<Value, &'static str> {
        let n = self.number;
        let forward = self.forward && !matches!(operator, Unary::Low | Unary::High | Unary::Bank);
        let number = match (operator, self.base) {
            (Unary::Plus, _) | (_, Base::Unknown) => return Ok(Value { forward, ..self }),
            (Unary::Low, Base::Relocatable(..)) => return self.select(Part::Low),
            (Unary::High, Base::Relocatable(..)) => return self.select(Part::High),
            (_, Base::Relocatable(..)) => return Err(NOT_LINKABLE),
            (Unary::Negate, _) => n.wrapping_neg(),
            (Unary::Invert, _) => !n,
            (Unary::Not, _) => i64::from(!is_true(n, rules)) * rules.expressions.truth,
            (Unary::Low, _) => n & 0xff,
            (Unary::High, _) => (n >> 8) & 0xff,
            (Unary::Bank, _) => (n >> 16) & 0xff,
            (Unary::LowWord, _) => n & 0xffff,
            (Unary::HighWord, _) => (n >> 16) & 0xffff,
        };
        Ok(Value { forward, inverted: operator == Unary::Invert, ..Value::constant(number) })
    }

    fn select(self, part: Part) -> Result<Value, &'static str> {
        match self.base {
            Base::Relocatable(target, Part::Whole) => {
                Ok(Value { base: Base::Relocatable(target, part), ..Value::constant(self.number) })
            }
            _ if part == Part::Low => Ok(self),
            _ => Err(NOT_LINKABLE),
        }
    }

    pub fn binary(self, operator: Binary, right: Value, rules: &Rules) -> Result<Value, &'static str> {
        use Base::{Constant, Relocatable, Unknown};
        use Binary::*;
        let (a, b) = (self.number, right.number);
        let (number, base) = match (self.base, operator, right.base) {
            (Unknown, ..) | (.., Unknown) => (0, Unknown),
            (Constant, Subtract, Constant) => {
                (a.saturating_sub(b).saturating_sub(self.labels.drift(right.labels)), Constant)
            }
            (Constant, _, Constant) => (arithmetic(a, operator, b, rules)?, Constant),
            (base @ Relocatable(_, Part::Whole), Add | Subtract, Constant)
            | (Constant, Add, base @ Relocatable(_, Part::Whole)) => {
                (arithmetic(a, operator, b, rules)?, base)
            }
            (Relocatable(_, Part::Whole), _, other)
                if other == self.base && (operator == Subtract || operator.compares()) =>
            {
                (arithmetic(a, operator, b, rules)?, Constant)
            }
            (_, _, Constant) => {
                return match (operator, b) {
                    (BitAnd, 255) | (Remainder | UnsignedRemainder, 256) => self.select(Part::Low),
                    (ShiftRight | UnsignedShiftRight, 8) | (Divide | UnsignedDivide, 256) => {
                        self.select(Part::High)
                    }
                    _ => Err(NOT_LINKABLE),
                };
            }
            _ => return Err(NOT_LINKABLE),
        };
        let labels = self.labels.combine(operator, right.labels);
        let inverted = (self.inverted || right.inverted) && matches!(operator, BitAnd | BitXor | BitOr | Add);
        let is_absolute = if operator == Subtract {
            self.is_absolute != right.is_absolute
        } else {
            self.is_absolute || right.is_absolute
        };
        Ok(Value { number, base, forward: self.forward || right.forward, inverted, is_absolute, labels })
    }
}

impl Binary {
    pub fn compares(self) -> bool {
        use Binary::*;
        matches!(self, Less | LessOrEqual | Greater | GreaterOrEqual | Equal | NotEqual)
    }
}

/// pasmo has no negative numbers: in comparisons, division and right shifts, -1 is $FFFF.
fn narrow(number: i64, rules: &Rules) -> i64 {
    if rules.expressions.is_unsigned && number < 0 { number & 0xffff } else { number }
}

pub fn is_true(number: i64, rules: &Rules) -> bool {
    narrow(number, rules) != 0
}

fn arithmetic(a: i64, operator: Binary, b: i64, rules: &Rules) -> Result<i64, &'static str> {
    use Binary::*;
    let (x, y) = (narrow(a, rules), narrow(b, rules));
    let truth = |holds: bool| i64::from(holds) * rules.expressions.truth;
    Ok(match operator {
        Divide | Remainder | UnsignedDivide | UnsignedRemainder if y == 0 => return Err("division by zero"),
        ShiftLeft | ShiftRight | UnsignedShiftRight if b < 0 => {
            return Err("a shift count cannot be negative");
        }
        Power | Mirror if b < 0 => return Err("this operator takes no negative count"),
        Power => a.saturating_pow(b.min(64 + b % 2) as u32),
        Mirror => (0..b.min(32)).fold(a >> b.min(32), |mirrored, bit| (mirrored << 1) | ((a >> bit) & 1)),
        Shift if b < 0 => x >> b.unsigned_abs().min(63),
        Shift => a.saturating_mul(1 << b.min(62)),
        Multiply => a.saturating_mul(b),
        Divide => x.wrapping_div(y),
        Remainder => x.wrapping_rem(y),
        Add => a.saturating_add(b),
        Subtract => a.saturating_sub(b),
        ShiftLeft => a.saturating_mul(1 << b.min(62)),
        ShiftRight => x >> b.min(63),
        UnsignedDivide => (a as u64 / b as u64) as i64,
        UnsignedRemainder => (a as u64 % b as u64) as i64,
        UnsignedShiftRight => (a as u64 >> b.min(63)) as i64,
        Less => truth(x < y),
        LessOrEqual => truth(x <= y),
        Greater => truth(x > y),
        GreaterOrEqual => truth(x >= y),
        Equal => truth(x == y),
        NotEqual => truth(x != y),
        BitAnd => a & b,
        BitXor => a ^ b,
        BitOr => a | b,
        And => truth(x != 0 && y != 0),
        Xor => truth((x != 0) != (y != 0)),
        Or => truth(x != 0 || y != 0),
        Guard => b * i64::from(x != 0),
    })
}

/// One step of an expression in postfix order.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    Value(Value),
    /// A symbol whose value may still change in this pass.
    Symbol(SymbolId),
    Apply(Operator),
    /// `a ? b : c`
    Choose,
}

/// The value of well-formed `steps`. `stack` is only scratch space.
pub fn evaluate(
    steps: &[Step],
    rules: &Rules,
    stack: &mut Vec<Value>,
    link_time: &mut LinkTime,
    value_of: impl Fn(SymbolId) -> Value,
) -> Result<Value, &'static str> {
    stack.clear();
    let pop = |stack: &mut Vec<Value>| stack.pop().expect("the parser gives each operator its operands");
    for step in steps {
        let value = match *step {
            Step::Value(value) => value,
            Step::Symbol(symbol) => value_of(symbol),
            Step::Apply(Operator::Unary(operator)) => {
                let value = pop(stack);
                value.unary(operator, rules).or_else(|_| link_time.unary(operator, value))?
            }
            Step::Choose => {
                let (otherwise, then, condition) = (pop(stack), pop(stack), pop(stack));
                match condition.base {
                    Base::Constant if is_true(condition.number, rules) => then,
                    Base::Constant => otherwise,
                    Base::Unknown => condition,
                    Base::Relocatable(..) => return Err(NOT_LINKABLE),
                }
            }
            Step::Apply(Operator::Binary(operator)) => {
                let (right, left) = (pop(stack), pop(stack));
                match left.binary(operator, right, rules) {
                    Err(NOT_LINKABLE) => link_time.binary(left, operator, right)?,
                    outcome => outcome?,
                }
            }
        };
        stack.push(value);
    }
    Ok(pop(stack))
}
