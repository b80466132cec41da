//! Readies the machine IR for a back end that keeps words whole and has registers with byte halves.
//!
//! Indices come to count bytes. A shift by a byte or more becomes work on the halves, and a word
//! that is only put together to be taken apart again is passed by.

use rustc_hash::FxHashMap;

use crate::mir::builder::Builder;
use crate::mir::{Alu, Element, Index, Op, Place, Program, Shift, Src, Var, WideOp, Width, one};

pub fn keep_words(program: &mut Program) {
    for function in &mut program.functions {
        let out = Builder::new(&mut program.vars, function, function.blocks.len());
        let mut rewriter = Rewriter { out, halves: Default::default(), doubled: Default::default() };
        for (id, block) in function.blocks.iter_enumerated() {
            rewriter.out.current = id;
            rewriter.doubled.clear();
            for inst in &block.insts {
                rewriter.out.location = inst.location;
                rewriter.operation(inst.op.clone());
            }
            rewriter.out.location = block.location;
            rewriter.out.finish(block.exit.clone());
        }
        function.blocks = rewriter.out.blocks;
    }
}

struct Rewriter<'a> {
    out: Builder<'a>,
    /// The temporaries that are made of two bytes, low first.
    halves: FxHashMap<Var, [Src; 2]>,
    /// The indices that have been doubled since the last call or border, and in which width.
    doubled: FxHashMap<(Var, Width), Var>,
}

impl Rewriter<'_> {
    fn operation(&mut self, op: Op) {
        match op {
            Op::Move { dst, src } => {
                let dst = dst[0].element().map_or(dst[0], |element| Place::Element(self.in_bytes(element)));
                let src = src[0].element().map_or(src[0], |element| Src::Element(self.in_bytes(element)));
                self.out.push(Op::copy(dst, src));
            }
            Op::Shift { shift, dst, src, count: count @ 8.. } => {
                self.long_shift(shift, dst[0], src[0], count - 8)
            }
            Op::Binary { alu: Alu::Add, dst, left, right } if left == right => {
                let dst = dst.iter().filter_map(|place| place.var()).collect();
                self.out.push(Op::Shift { shift: Shift::Left, dst, src: left, count: 1 });
            }
            Op::Wide { op: WideOp::Concat, dst, args } => self.concat(dst, [args[0], args[1]]),
            Op::Wide { op: WideOp::Low, dst, args } => {
                let low = self.half(args[0], 0);
                self.out.push(Op::copy(Place::Var(dst), low));
            }
            Op::Call(_) => {
                self.doubled.clear();
                self.out.push(op);
            }
            _ => self.out.push(op),
        }
    }

    fn concat(&mut self, dst: Var, halves: [Src; 2]) {
        self.halves.insert(dst, halves);
        self.out.push(Op::Wide { op: WideOp::Concat, dst, args: halves.into() });
    }

    fn half(&mut self, word: Src, half: usize) -> Src {
        match word.var().and_then(|var| self.halves.get(&var)) {
            Some(halves) => halves[half],
            None => self.out.wide([WideOp::Low, WideOp::High][half], Width::Byte, &[word]),
        }
    }

    /// Shifts a word by a byte and `more` bits.
    fn long_shift(&mut self, shift: Shift, dst: Var, word: Src, more: u8) {
        let half = self.half(word, usize::from(shift != Shift::Left));
        let moved = if more == 0 { half } else { self.out.shift(shift, half, more) };
        match shift {
            Shift::Left | Shift::LeftIntoCarry => self.concat(dst, [Src::Const(0), moved]),
            Shift::Right | Shift::RightIntoCarry => self.concat(dst, [moved, Src::Const(0)]),
            Shift::Signed => self.out.push(Op::Wide { op: WideOp::SignExtend, dst, args: one(moved) }),
        }
    }

    fn in_bytes(&mut self, element: Element) -> Element {
        let array = &self.out.vars[element.array];
        let (width, size) = (array.width, array.size() as i32);
        let offset = element.offset * width.bytes() as i32;
        let Index::Var(index) = element.index else { return Element { offset, ..element } };
        let index = match self.halves.get(&index) {
            Some(&[Src::Var(low), Src::Const(0)]) => low,
            _ => index,
        };
        let index = match width {
            Width::Byte => index,
            Width::Word => self
                .double(index, if size - offset <= 256 { self.out.vars[index].width } else { Width::Word }),
        };
        Element { index: Index::Var(index), offset, ..element }
    }

    fn double(&mut self, index: Var, width: Width) -> Var {
        let out = &mut self.out;
        *self.doubled.entry((index, width)).or_insert_with(|| {
            let mut value = Src::Var(index);
            if out.width(value) != width {
                value = out.wide(WideOp::Concat, width, &[value, Src::Const(0)]);
            }
            out.shift(Shift::Left, value, 1).var().expect("a result is a variable")
        })
    }
}
