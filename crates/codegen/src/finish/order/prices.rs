//! What leaving a block costs, by how far each successor is: next, near or far.

use arrayvec::ArrayVec;
use ply8_isa::Form;

use crate::backend::{Backend, Reach};
use crate::code::{Block, Exit, Label};
use crate::finish::relax::STRIDE;
use crate::mir::{Condition, Flag};
use crate::weights::{Cost, Weight};

/// A relative branch is taken to reach this far, which leaves a little for growth.
pub const REACH: i32 = 122;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Price {
    pub cost: Cost,
    pub bytes: i32,
}

impl std::ops::Add for Price {
    type Output = Price;

    fn add(self, other: Price) -> Price {
        Price { cost: self.cost + other.cost, bytes: self.bytes + other.bytes }
    }
}

pub struct Side {
    pub to: Label,

    /// The branch, if this side takes it and the other falls through: near, and far.
    branch: [Price; 2],
    /// A jump of its own: near, and far.
    jump: [Price; 2],
    /// The cost of each further reach of a branch, where no long jump can be used.
    island: Cost,
}

impl Side {
    pub fn near_jump(&self) -> Cost {
        self.jump[0].cost
    }

    /// What being far adds to the branch.
    pub fn penalty(&self) -> Cost {
        self.branch[1].cost - self.branch[0].cost
    }
}

pub struct Prices {
    pub sides: ArrayVec<Side, 2>,
}

impl Prices {
    pub fn of(block: &Block, backend: &dyn Backend, needs_islands: impl Fn(Label) -> bool) -> Self {
        let mut jumps = backend.facts().jump;
        let long = jumps.far.expect("every CPU has an absolute jump");
        // A branch that is sure to be taken may stand for a short jump.
        if block.known_condition.is_some() || matches!(block.exit, Exit::Branch { .. }) {
            jumps.near = jumps.near.or(backend.branch(Flag::Zero.is(true)).near);
        }
        let forms = |reach: Reach, taken: Weight, passed: Weight| {
            let price = |bytes: u8, cycles_taken, cycles| Price {
                cost: taken.cost(bytes, cycles_taken) + passed.cost(0, cycles),
                bytes: bytes.into(),
            };
            let plain = |form: &Form| price(form.size, form.cycles_taken, form.cycles);
            let hop =
                |near: &Form| price(near.size + long.size, near.cycles + long.cycles, near.cycles_taken);
            let far = reach.far.map_or_else(|| hop(reach.shortest()), plain);
            [reach.near.map_or(far, plain).min(far), far]
        };
        let side = |to, condition: Option<Condition>, share: f64| {
            let (taken, passed) = (block.weight.times(share), block.weight.times(1.0 - share));
            let (jump, near) = (forms(jumps, taken, Weight(0.0)), jumps.shortest());
            Side {
                to,

                jump,
                island: if needs_islands(to) { taken.cost(near.size, near.cycles) } else { 0 },
                branch: condition.map_or(jump, |condition| forms(backend.branch(condition), taken, passed)),
            }
        };
        let sides = match block.exit {
            Exit::Jump(to) => [side(to, None, 1.0)].into_iter().collect(),
            Exit::Branch { condition, then, otherwise, chance } => {
                [side(then, Some(condition), chance), side(otherwise, Some(condition), 1.0 - chance)].into()
            }
            Exit::Stop | Exit::Table { .. } => ArrayVec::new(),
        };
        Prices { sides }
    }

    /// `distance` is in bytes, from the end of the block.
    #[inline]
    pub fn leaving(&self, next: Option<Label>, distance: impl Fn(Label) -> i32) -> Price {
        // The side with the branch, and with a jump if it does not fall through.
        let both = |side: &Side| {
            let distance = distance(side.to);
            let islands = Price { cost: side.island * Cost::from((distance / STRIDE - 1).max(0)), bytes: 0 };
            let far = usize::from(distance > REACH);
            (
                side.branch[far] + islands,
                if Some(side.to) == next { Price::default() } else { side.jump[far] + islands },
            )
        };
        match &self.sides[..] {
            [only] => both(only).1,
            [one, other] => {
                let (one, other) = (both(one), both(other));
                (one.0 + other.1).min(other.0 + one.1)
            }
            _ => Price::default(),
        }
    }
}
