//! Flattens a program into one list of steps whose operands are all cells.

use std::ops::Range;

use index_vec::IndexVec;
use ply8_source::Span;
use rustc_hash::FxHashMap;

use super::memory::{Memory, Slot};
use crate::{
    BinaryOp, BlockId, Cond, Edge, Element, Fault, Function, FunctionId, Inst, ObjectId, Op, Operand,
    Program, Space, Storage, Terminator, Ty, UnaryOp,
};

/// A place in the list of steps. While decoding it is the number of a label.
pub(super) type Target = u32;

/// An element whose index is in a cell.
#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    /// The first cell of the object, or the first address of the device.
    pub base: u32,
    pub len: u32,
    pub index: Slot,
    pub offset: i32,
}

/// The commonest operations have steps of their own, which saves a second dispatch.
#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    Copy {
        to: Slot,
        from: Slot,
    },
    Add {
        to: Slot,
        left: Slot,
        right: Slot,
        mask: u32,
    },
    And {
        to: Slot,
        left: Slot,
        right: Slot,
    },
    Unary {
        op: UnaryOp,
        types: (Ty, Ty),
        to: Slot,
        from: Slot,
    },
    Binary {
        op: BinaryOp,
        ty: Ty,
        to: Slot,
        left: Slot,
        right: Slot,
    },
    Compare {
        cond: Cond,
        ty: Ty,
        to: Slot,
        left: Slot,
        right: Slot,
    },
    Load {
        to: Slot,
        access: Access,
    },
    Store {
        from: Slot,
        access: Access,
    },
    Read {
        space: Space,
        to: Slot,
        access: Access,
    },
    Write {
        space: Space,
        from: Slot,
        access: Access,
    },
    Forget {
        object: ObjectId,
        ty: Ty,
    },
    CheckBelow {
        fault: Fault,
        left: Slot,
        right: Slot,
    },
    Check {
        fault: Fault,
        cond: Cond,
        ty: Ty,
        left: Slot,
        right: Slot,
    },
    Call {
        site: u32,
    },
    CallHost {
        site: u32,
    },
    Return {
        list: u32,
    },
    Jump(Target),
    IfEqual {
        left: Slot,
        right: Slot,
        then: Target,
        otherwise: Target,
    },
    /// `flip` is the sign bit for a signed test, and zero for an unsigned one.
    IfLess {
        left: Slot,
        right: Slot,
        flip: u32,
        then: Target,
        otherwise: Target,
    },
    Switch {
        value: Slot,
        table: u32,
        default: Target,
    },
    Count(u32),
    Unreachable,
}

#[derive(Clone, Debug)]
pub(super) struct CallSite {
    pub callee: FunctionId,
    pub args: Vec<Slot>,
    pub results: Vec<Slot>,
}

#[derive(Clone, Debug)]
pub(super) struct Routine {
    pub name: String,
    pub entry: Target,
    /// The cells of its values.
    pub frame: Range<usize>,
    pub params: Vec<(Slot, Ty)>,
    pub results: Vec<Ty>,
    pub max_depth: u32,
    /// The numbers of its blocks' counters.
    pub counters: Range<usize>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Code {
    pub steps: Vec<Step>,
    pub spans: Vec<Span>,
    pub routines: IndexVec<FunctionId, Routine>,
    pub sites: Vec<CallSite>,
    /// The results of each return.
    pub lists: Vec<Vec<Slot>>,
    /// The cases of each switch, sorted.
    pub tables: Vec<Vec<(u32, Target)>>,
}

pub(super) fn decode(program: &Program, memory: &mut Memory, count_blocks: bool) -> Code {
    let mut code = Code::default();
    let mut constants = FxHashMap::default();
    for function in &program.functions {
        let start = memory.cells.len();
        memory.cells.resize(start + function.types.len(), 0);
        let counters = code.routines.last().map_or(0, |routine| routine.counters.end);
        code.routines.push(Routine {
            name: function.name.clone(),
            entry: code.steps.len() as Target,
            frame: start..memory.cells.len(),
            params: function.params().iter().map(|&v| (start as Slot + v.raw(), function.types[v])).collect(),
            results: function.results.clone(),
            max_depth: function.max_depth.unwrap_or(u32::MAX),
            counters: counters..counters + function.blocks.len(),
        });
        let decoder = Decoder {
            program,
            function,
            memory,
            code: &mut code,
            constants: &mut constants,
            frame: start as Slot,
            labels: vec![0; function.blocks.len()],
            detours: Vec::new(),
            span: function.span,
        };
        decoder.run(count_blocks.then_some(counters as u32));
    }
    code
}

struct Decoder<'a> {
    program: &'a Program,
    function: &'a Function,
    memory: &'a mut Memory,
    code: &'a mut Code,
    constants: &'a mut FxHashMap<u32, Slot>,
    frame: Slot,
    /// The place of each block, and then of each detour.
    labels: Vec<Target>,
    /// Edges that need steps of their own, to copy arguments or (with `None`) to trap.
    detours: Vec<(Target, Option<&'a Edge>)>,
    span: Span,
}

impl<'a> Decoder<'a> {
    fn run(mut self, counters: Option<u32>) {
        let (first_step, first_table) = (self.code.steps.len(), self.code.tables.len());
        for (id, block) in self.function.blocks.iter_enumerated() {
            self.labels[id.index()] = self.code.steps.len() as Target;
            if let Some(first) = counters {
                self.emit(Step::Count(first + id.raw()));
            }
            block.insts.iter().for_each(|inst| self.inst(inst));
            self.span = block.location.span;
            self.terminator(id, &block.terminator);
            for (label, edge) in std::mem::take(&mut self.detours) {
                self.labels[label as usize] = self.code.steps.len() as Target;
                match edge {
                    Some(edge) => self.jump(edge, None),
                    None => self.emit(Step::Unreachable),
                }
            }
        }
        let resolve = |target: &mut Target| *target = self.labels[*target as usize];
        for step in &mut self.code.steps[first_step..] {
            match step {
                Step::Jump(target) | Step::Switch { default: target, .. } => resolve(target),
                Step::IfEqual { then, otherwise, .. } | Step::IfLess { then, otherwise, .. } => {
                    resolve(then);
                    resolve(otherwise);
                }
                _ => {}
            }
        }
        self.code.tables[first_table..].iter_mut().flatten().for_each(|(_, target)| resolve(target));
    }

    fn emit(&mut self, step: Step) {
        self.code.steps.push(step);
        self.code.spans.push(self.span);
    }

    fn slot(&mut self, operand: Operand) -> Slot {
        match operand {
            Operand::Value(value) => self.frame + value.raw(),
            Operand::Const(_, bits) => {
                *self.constants.entry(bits).or_insert_with(|| self.memory.add_cell(bits))
            }
        }
    }

    fn slots(&mut self, operands: impl IntoIterator<Item = Operand>) -> Vec<Slot> {
        operands.into_iter().map(|operand| self.slot(operand)).collect()
    }

    fn inst(&mut self, inst: &Inst) {
        self.span = inst.location.span;
        let function = self.function;
        let results = self.slots(inst.results.iter().map(|&value| value.into()));
        let operands = self.slots(inst.op.operands());
        let [to, left, right] =
            [results.first(), operands.first(), operands.get(1)].map(|slot| *slot.unwrap_or(&0));
        let ty = inst.op.operands().next().map_or(Ty::I8, |first| function.type_of(first));
        let step = match inst.op {
            Op::Unary(op, _) => {
                Step::Unary { op, types: (ty, function.types[inst.results[0]]), to, from: left }
            }
            Op::Binary(BinaryOp::Add, ..) => Step::Add { to, left, right, mask: ty.mask() },
            Op::Binary(BinaryOp::And, ..) => Step::And { to, left, right },
            Op::Binary(op, ..) => Step::Binary { op, ty, to, left, right },
            Op::Compare(cond, ..) => Step::Compare { cond, ty, to, left, right },
            Op::Load(element) => match self.access(element) {
                (Some(space), access) => Step::Read { space, to, access },
                (None, access) => match element.number().filter(|&number| number < access.len) {
                    Some(number) => Step::Copy { to, from: access.base + number },
                    None => Step::Load { to, access },
                },
            },
            Op::Store(element, _) => match self.access(element) {
                (Some(space), access) => Step::Write { space, from: right, access },
                (None, access) => Step::Store { from: right, access },
            },
            Op::Forget(object) => Step::Forget { object, ty: self.program.objects[object].element },
            Op::AddressOf(object) => {
                let address = self.memory.address(self.program, object);
                Step::Copy { to, from: self.slot(Operand::int(Ty::I16, address)) }
            }
            Op::Check(fault, Cond::ULt, ..) => Step::CheckBelow { fault, left, right },
            Op::Check(fault, cond, ..) => Step::Check { fault, cond, ty, left, right },
            Op::Call(callee, _) => {
                let site = self.code.sites.len() as u32;
                self.code.sites.push(CallSite { callee, args: operands, results });
                if self.program.functions[callee].is_extern() {
                    Step::CallHost { site }
                } else {
                    Step::Call { site }
                }
            }
        };
        self.emit(step);
    }

    fn access(&mut self, element: Element) -> (Option<Space>, Access) {
        let object = &self.program.objects[element.object];
        let (space, base) = match object.storage {
            Storage::Device(space) => (Some(space), self.memory.address(self.program, element.object)),
            _ => (None, self.memory.places[element.object].start as u32),
        };
        (space, Access { base, len: object.len, index: self.slot(element.index), offset: element.offset })
    }

    fn terminator(&mut self, block: BlockId, terminator: &'a Terminator) {
        let step = match terminator {
            Terminator::Jump(edge) => return self.jump(edge, Some(block + 1)),
            Terminator::Branch { cond, left, right, then, otherwise } => {
                let flip = if cond.is_signed() { self.function.type_of(*left).sign_bit() } else { 0 };
                let (mut left, mut right) = (self.slot(*left), self.slot(*right));
                let (mut then, mut otherwise) = (self.target(Some(then)), self.target(Some(otherwise)));
                if matches!(cond.unsigned(), Cond::UGt | Cond::ULe) {
                    std::mem::swap(&mut left, &mut right);
                }
                if matches!(cond.unsigned(), Cond::Ne | Cond::UGe | Cond::ULe) {
                    std::mem::swap(&mut then, &mut otherwise);
                }
                match cond.is_equality() {
                    true => Step::IfEqual { left, right, then, otherwise },
                    false => Step::IfLess { left, right, flip, then, otherwise },
                }
            }
            Terminator::Switch { value, arms, default } => {
                let mut cases = Vec::new();
                for (values, edge) in arms {
                    let target = self.target(Some(edge));
                    cases.extend(values.iter().map(|&case| (case, target)));
                }
                cases.sort_unstable();
                self.code.tables.push(cases);
                let table = self.code.tables.len() as u32 - 1;
                Step::Switch { value: self.slot(*value), table, default: self.target(default.as_ref()) }
            }
            Terminator::Return(values) => {
                let slots = self.slots(values.iter().copied());
                self.code.lists.push(slots);
                Step::Return { list: self.code.lists.len() as u32 - 1 }
            }
            Terminator::Unreachable => Step::Unreachable,
        };
        self.emit(step);
    }

    fn target(&mut self, edge: Option<&'a Edge>) -> Target {
        if let Some(edge) = edge.filter(|edge| edge.args.is_empty()) {
            return edge.block.raw();
        }
        let label = self.labels.len() as Target;
        self.labels.push(0);
        self.detours.push((label, edge));
        label
    }

    /// Copies the arguments as if all at once, and goes to the block unless it comes next.
    fn jump(&mut self, edge: &Edge, next: Option<BlockId>) {
        let params = self.slots(self.function.blocks[edge.block].params.iter().map(|&param| param.into()));
        let mut args = self.slots(edge.args.iter().copied());
        for (number, arg) in args.iter_mut().enumerate() {
            if params[..number].contains(arg) {
                let from = std::mem::replace(arg, self.memory.add_cell(0));
                self.emit(Step::Copy { to: *arg, from });
            }
        }
        for (to, from) in params.into_iter().zip(args).filter(|(to, from)| to != from) {
            self.emit(Step::Copy { to, from });
        }
        if next != Some(edge.block) {
            self.emit(Step::Jump(edge.block.raw()));
        }
    }
}

/// The steps that it takes to leave a block by one of its edges. Each instruction and each return is one step.
pub fn steps_along(function: &Function, block: BlockId, edge: &Edge) -> u32 {
    let params = &function.blocks[edge.block].params;
    let copies = |(number, arg): (usize, &Operand)| match arg.as_value() {
        Some(value) if params[..number].contains(&value) => 2,
        value => u32::from(value != Some(params[number])),
    };
    let jumps = match function.blocks[block].terminator {
        Terminator::Jump(_) => u32::from(edge.block != block + 1),
        _ => 1 + u32::from(!edge.args.is_empty()),
    };
    jumps + edge.args.iter().enumerate().map(copies).sum::<u32>()
}
