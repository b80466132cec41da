//! The machine IR's side: what its operations and tests mean, as terms.

use ply8_isa::semantics::{Operator, Space, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::terms::Terms;
use crate::mir::{
    Alu, Condition, Element, Flag, Index, Memory, Op, Place, SCRATCHPAD, Shift, Src, Test, Var, WideOp,
};
use crate::select::Context;

/// The state of the machine IR at one point of a path.
#[derive(Clone, Default)]
pub struct Variables<'a> {
    pub values: FxHashMap<Var, Value<'a>>,
    pub pushed: Vec<Value<'a>>,
    /// Where this call has to return to, on a CPU with a link register.
    pub return_address: Option<Value<'a>>,
    flags: Option<Flags<'a>>,
}

/// What has left flags for a [`Test::Flag`].
#[derive(Clone, Copy)]
enum Flags<'a> {
    Probe { byte: Value<'a>, probe: usize, operand: u8 },
    Carry(Value<'a>),
}

/// A byte of an array that one operation reads or writes. The selector keeps no element from one
/// operation to the next, so the byte starts out unknown.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    pub element: Element,
    pub space: Space,
    pub address: Value<'a>,
    /// The machine IR promises that this bit is set.
    pub in_bounds: Value<'a>,
    /// What it holds now on the machine.
    pub contents: Value<'a>,
    /// What it must hold afterwards, if it is written.
    pub wanted: Option<Value<'a>>,
    /// How many loads and stores the operation asks for, and how many the machine has made.
    pub asked: [u32; 2],
    pub made: [u32; 2],
}

impl<'a> Access<'a> {
    pub fn load(&mut self) -> Value<'a> {
        self.made[0] += 1;
        self.contents
    }

    pub fn store(&mut self, byte: Value<'a>) {
        self.made[1] += 1;
        self.contents = byte;
    }
}

pub type Results<'a> = SmallVec<[(Var, Value<'a>); 2]>;

/// Works out one operation or test.
pub struct Meaning<'a, 'b> {
    pub context: &'a Context<'a>,
    pub terms: &'a Terms,
    pub variables: &'b mut Variables<'a>,
    pub accesses: &'b mut Vec<Access<'a>>,
}

impl<'a> Meaning<'a, '_> {
    /// The new values of the variables that an operation writes. A call is its caller's business.
    pub fn operation(&mut self, op: &Op) -> Result<Results<'a>, String> {
        let value = match op {
            Op::Move { src, .. } => self.value(src),
            // The first element stands for all. Their number is checked apart.
            Op::Repeat { src, .. } => self.source(*src),
            Op::Binary { alu, left, right, .. } => {
                let (left, right) = (self.value(left), self.value(right));
                match alu {
                    Alu::Add => left + right,
                    Alu::Sub => left - right,
                    Alu::And => left & right,
                    Alu::Or => left | right,
                    Alu::Xor => left ^ right,
                }
            }
            Op::Shift { shift, src, count, .. } => {
                let value = self.value(src);
                match shift {
                    Shift::LeftIntoCarry => self.variables.flags = Some(Flags::Carry(value.sign())),
                    Shift::RightIntoCarry => self.variables.flags = Some(Flags::Carry(value.resize(1))),
                    Shift::Left | Shift::Right | Shift::Signed => {}
                }
                match shift {
                    Shift::Left | Shift::LeftIntoCarry => value.shift_left(*count),
                    Shift::Right | Shift::RightIntoCarry | Shift::Signed => {
                        value.shift_right(*count, *shift == Shift::Signed)
                    }
                }
            }
            Op::Wide { op, args, .. } => self.wide(*op, args),
            Op::Pop(_) => self.variables.pushed.pop().ok_or("a pop has no push in its block")?,
            Op::SaveLink(_) => self.variables.return_address.ok_or("the return address is saved too late")?,
            Op::Push(src) => {
                let value = self.value(src);
                self.variables.pushed.push(value);
                return Ok(Results::new());
            }
            Op::SetUpAddress(element) => {
                self.access(*element);
                return Ok(Results::new());
            }
            Op::SetUpIndex(_) | Op::Forget(_) | Op::Call(_) | Op::Interrupts(_) | Op::Clobber(_) => {
                return Ok(Results::new());
            }
        };
        let (mut results, mut low) = (Results::new(), 0);
        for place in op.places() {
            let bits = 8 * Src::from(place).width(&self.context.program.vars).bytes() as u8;
            let part = value.extract(low, bits);
            match place {
                Place::Var(var) => results.push((var, part)),
                Place::Element(element) => {
                    for (byte, wanted) in self.bytes(element).zip(part.bytes()) {
                        let access = self.access(byte);
                        (access.wanted, access.asked[1]) = (Some(wanted), access.asked[1] + 1);
                    }
                }
            }
            low += bits;
        }
        Ok(results)
    }

    fn wide(&mut self, op: WideOp, args: &[Src]) -> Value<'a> {
        let (left, mut right) = (self.source(args[0]), || self.source(args[1]));
        // A division is spelled as a CPU's is, with a dividend of double width.
        let divide = |operator, divisor: Value<'a>| {
            left.resize(2 * left.bits).binary(operator, divisor.resize(2 * left.bits)).resize(left.bits)
        };
        match op {
            WideOp::Low => left.extract(0, 8),
            WideOp::High => left.extract(8, 8),
            WideOp::Concat => left.concat(right()),
            WideOp::SignExtend => left.extend(16, true),
            WideOp::Multiply => left.binary(Operator::Mul, right()),
            WideOp::Quotient => divide(Operator::Quotient { signed: false }, right()),
            WideOp::Remainder => divide(Operator::Remainder { signed: false }, right()),
            WideOp::Shift(Shift::Left | Shift::LeftIntoCarry) => {
                left.binary(Operator::ShiftLeft, right().resize(left.bits))
            }
            WideOp::Shift(shift) => left
                .binary(Operator::ShiftRight { signed: shift == Shift::Signed }, right().resize(left.bits)),
        }
    }

    /// The bit that says whether a test holds.
    pub fn test(&mut self, test: &Test) -> Result<Value<'a>, String> {
        Ok(match test {
            Test::Equal(left, right) => self.source(*left).equals(self.source(*right)),
            Test::Below(left, right) => self.value(left).below(self.value(right)),
            Test::Less(left, right) => self.value(left).less(self.value(right)),
            Test::Negative(src) => self.source(*src).sign(),
            Test::Disjoint(left, right) => (self.source(*left) & self.source(*right)).equals(0),
            &Test::Probe { src, probe, operand, condition } => {
                self.variables.flags = Some(Flags::Probe { byte: self.source(src), probe, operand });
                self.flag(condition).ok_or("a probe does not set the flag that is tested")?
            }
            Test::Table { .. } => return Err("a branch stands for a jump through a table".into()),
            Test::Flag(condition) => {
                self.flag(*condition).ok_or("nothing has set the flag that is tested")?
            }
        })
    }

    fn flag(&self, condition: Condition) -> Option<Value<'a>> {
        let flag = match self.variables.flags? {
            Flags::Carry(bit) => Some(bit).filter(|_| condition.flag == Flag::Carry)?,
            // Lowering has gone by the probe's table, so that is its meaning.
            Flags::Probe { byte, probe, operand } => {
                let table = self.context.backend.probes()[probe].flags;
                let outcome = |byte| {
                    table(byte, operand)
                        .get(condition.flag as usize)?
                        .map(|set| self.terms.constant(1, set.into()))
                };
                let mut cases: Vec<Value> = (0..=255).map(outcome).collect::<Option<_>>()?;
                for bit in (0..8).map(|bit| byte.bit(bit)) {
                    cases = cases.chunks(2).map(|pair| bit.select(pair[1], pair[0])).collect();
                }
                cases[0]
            }
        };
        Some(if condition.set { flag } else { !flag })
    }

    /// The parts of a value, low first.
    pub fn value(&mut self, parts: &[Src]) -> Value<'a> {
        parts.iter().map(|&part| self.source(part)).reduce(Value::concat).expect("a value has a part")
    }

    fn source(&mut self, src: Src) -> Value<'a> {
        match src {
            Src::Const(value) => self.terms.constant(8, value.into()),
            Src::AddressByte(array, byte) => {
                self.terms.constant(8, self.context.plan.homes[array] >> (8 * byte))
            }
            Src::Word(value) => self.terms.constant(16, value.into()),
            Src::Address(array) => self.terms.constant(16, self.context.plan.homes[array]),
            Src::Var(var) => self.variable(var),
            Src::Element(element) => {
                let bytes = self.bytes(element).map(|byte| {
                    let access = self.access(byte);
                    access.asked[0] += 1;
                    access.contents
                });
                bytes.reduce(Value::concat).expect("an element has a byte")
            }
        }
    }

    /// A variable that liveness has wrongly given up has a value that is nowhere on the machine.
    pub fn variable(&mut self, var: Var) -> Value<'a> {
        *self.variables.values.entry(var).or_insert_with(|| self.terms.unknown(bits(self.context, var)))
    }

    fn bytes(&self, element: Element) -> impl Iterator<Item = Element> + use<> {
        let width = self.context.program.vars[element.array].width;
        (0..width.bytes() as i32).map(move |byte| Element { offset: element.offset + byte, ..element })
    }

    fn access(&mut self, element: Element) -> &mut Access<'a> {
        if let Some(known) = self.accesses.iter().position(|access| access.element == element) {
            return &mut self.accesses[known];
        }
        let index = match element.index {
            Index::None => self.terms.constant(8, 0),
            Index::Var(var) => self.variable(var),
            Index::Pair(low, high) => self.variable(low).concat(self.variable(high)),
            Index::Based { index, .. } => self.variable(index),
        };
        let (array, home) =
            (&self.context.program.vars[element.array], self.context.plan.homes[element.array]);
        let (space, start) = match array.array().map(|array| &array.memory) {
            Some(Memory::Device(ply8_ir::Space::Port)) => (Space::Ports, home),
            _ if home >= SCRATCHPAD => (Space::Scratchpad, home - SCRATCHPAD),
            _ => (Space::Memory, home),
        };
        let below = |limit: i32| match u32::try_from(limit) {
            Ok(limit) if limit >> index.bits == 0 => index.below(limit),
            _ => self.terms.constant(1, (limit > 0).into()),
        };
        let (address, in_bounds) = match element.index {
            Index::Based { pointer, .. } => {
                let byte = |offset| Src::Element(Element { array: pointer, index: Index::None, offset });
                (self.value(&[byte(0), byte(1)]) + index.resize(16), self.terms.constant(1, 1))
            }
            _ => (
                index.resize(16) + start.wrapping_add_signed(element.offset),
                !below(-element.offset) & below(array.size() as i32 - element.offset),
            ),
        };
        self.accesses.push_mut(Access {
            element,
            space,
            address,
            in_bounds,
            contents: self.terms.unknown(8),
            wanted: None,
            asked: [0; 2],
            made: [0; 2],
        })
    }
}

/// The width of a scalar.
pub fn bits(context: &Context, var: Var) -> u8 {
    8 * context.program.vars[var].size() as u8
}
