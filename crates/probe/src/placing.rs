//! Turns the calls of probes into writes that an emulator can see.
//!
//! The first address takes the arguments, a byte at a time. A write to any later one names a site by the
//! address and the byte, and that takes its arguments off the end of the bytes so far. So an interrupt
//! handler's probes may come in the middle of another.
//!
//! Not every CPU has a stack to read, and the code generator may turn calls into jumps. So the calls that can
//! lead to a failure are sites too.

use std::ops::Range;

use ply8_ir::analysis::CallGraph;
use ply8_ir::{
    BinaryOp, Builder, Element, FunctionId, Inst, Object, ObjectId, Op, Operand, Program, Space, Storage, Ty,
    UnaryOp,
};
use ply8_source::Span;

use crate::{Probe, Probes};

/// Where the probes of a compiled program are.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sites {
    /// Empty if there is no site.
    pub addresses: Range<u32>,
    pub(crate) all: Vec<Site>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Site {
    pub kind: SiteKind,
    pub function: FunctionId,
    /// Its place, and those of the calls that were inlined to bring it into the function.
    pub places: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum SiteKind {
    Probe {
        number: usize,
        arguments: Vec<Ty>,
    },
    Call(FunctionId),
    /// From the recursive call at this site. Other returns show by the next site of the caller.
    Return(usize),
}

/// For a program that has been optimised, so that inlined calls cost nothing. The addresses end at `end`.
pub fn place(program: &mut Program, probes: &Probes, end: u32) -> Sites {
    if probes.is_empty() {
        return Sites::default();
    }
    let calls = CallGraph::new(program);
    let numbers: Vec<_> = program.functions.iter().map(|it| Probes::number_of(&it.name)).collect();
    let may_fail = may_fail(&calls, &numbers, probes);
    let mut placer = Placer { device: program.objects.next_idx(), sites: Vec::new() };
    for (id, function) in program.functions.iter_mut_enumerated() {
        for block in function.blocks.indices() {
            for inst in std::mem::take(&mut function.blocks[block].insts) {
                let mut builder = Builder { function, block, location: inst.location };
                let site = |kind| {
                    let inlined = program.debug.chain(inst.location).map(|call| call.call.span);
                    let places = [inst.location.span].into_iter().chain(inlined);
                    Site { kind, function: id, places: places.filter(|&span| span != Span::NONE).collect() }
                };
                let keep = |builder: &mut Builder, inst: &Inst| {
                    builder.function.blocks[block].insts.push(inst.clone())
                };
                match inst.op {
                    Op::Call(callee, ref operands) if let Some(number) = numbers[callee.index()] => {
                        let arguments = operands.iter().map(|&it| placer.send(&mut builder, it)).collect();
                        placer.signal(&mut builder, site(SiteKind::Probe { number, arguments }));
                    }
                    Op::Call(callee, _) if may_fail[callee.index()] => {
                        let call = placer.signal(&mut builder, site(SiteKind::Call(callee)));
                        keep(&mut builder, &inst);
                        if calls.is_recursive_call(id, callee) {
                            placer.signal(&mut builder, site(SiteKind::Return(call)));
                        }
                    }
                    _ => keep(&mut builder, &inst),
                }
            }
        }
    }
    let len = 1 + placer.sites.len().div_ceil(256) as u32;
    let start = end.saturating_sub(len);
    program.objects.push(Object {
        name: "ply_probe".to_owned(),
        element: Ty::I8,
        len,
        initial: Vec::new(),
        storage: Storage::Device(Space::Memory),
        at: Some(start as u16),
        align: None,
        span: Span::NONE,
    });
    Sites { addresses: start..start + len, all: placer.sites }
}

/// For each function, whether a failure in a call of it needs to know the caller.
fn may_fail(calls: &CallGraph, numbers: &[Option<usize>], probes: &Probes) -> Vec<bool> {
    let is_failure =
        |number: &Option<usize>| number.is_some_and(|it| matches!(probes[it], Probe::Failure(_)));
    let mut fails: Vec<bool> = numbers.iter().map(is_failure).collect();
    // Where every function reports itself, the calls are known.
    if probes.iter().any(|probe| matches!(probe, Probe::Enter(_))) {
        return fails;
    }
    let mut pending: Vec<usize> = (0..fails.len()).filter(|&function| fails[function]).collect();
    while let Some(function) = pending.pop() {
        let callers = calls.callers(function.into()).iter().map(|caller| caller.index());
        pending.extend(callers.filter(|&caller| !std::mem::replace(&mut fails[caller], true)));
    }
    fails
}

struct Placer {
    device: ObjectId,
    sites: Vec<Site>,
}

impl Placer {
    /// Low byte first.
    fn send(&self, builder: &mut Builder, operand: Operand) -> Ty {
        let ty = builder.function.type_of(operand);
        for shift in (0..ty.bits()).step_by(8) {
            let byte = match operand {
                Operand::Const(_, bits) => Operand::int(Ty::I8, bits >> shift),
                _ if ty == Ty::I8 => operand,
                _ if shift == 0 => builder.unary(UnaryOp::Resize, Ty::I8, operand),
                _ => {
                    let shifted = builder.immediate(BinaryOp::UShr, operand, shift);
                    builder.unary(UnaryOp::Resize, Ty::I8, shifted)
                }
            };
            builder.store(Element::fixed(self.device, 0), byte);
        }
        ty
    }

    /// Gives the site's number.
    fn signal(&mut self, builder: &mut Builder, site: Site) -> usize {
        let number = self.sites.len() as u32;
        self.sites.push(site);
        builder.store(Element::fixed(self.device, 1 + number / 256), Operand::int(Ty::I8, number % 256));
        number as usize
    }
}
