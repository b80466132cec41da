//! What the selector claims about the places where paths meet. The checker assumes a claim at its own
//! place, and proves it on every way there.

use ply8_isa::Places;

use crate::code::Label;
use crate::mir::{BlockId, Var};

#[derive(Clone, Default)]
pub struct Invariants {
    /// The entry, and then the blocks that are jumped to. Every other block has one predecessor.
    pub joins: Vec<Join>,
    pub exit: Invariant,
}

impl Invariants {
    pub fn entry(&self) -> &Invariant {
        &self.joins[0].invariant
    }
}

#[derive(Clone)]
pub struct Join {
    pub block: BlockId,
    pub label: Label,
    pub invariant: Invariant,
}

/// Besides this, every live variable that is not stale is in its home, and live variables that
/// share a home are equal.
#[derive(Clone, Default)]
pub struct Invariant {
    /// Constants come first, then variables.
    pub claims: Vec<Claim>,
    pub stale: Vec<Var>,
}

#[derive(Clone, Copy)]
pub enum Claim {
    /// The registers hold `base`, plus `index` if there is one, as far as they have bits for it.
    Sum {
        places: Places,
        base: u16,
        index: Option<Var>,
    },
    /// One byte of a word register whose halves have no names is a constant.
    Half {
        places: Places,
        is_high: bool,
        byte: u8,
    },
    Var {
        places: Places,
        var: Var,
    },
    /// The zero and sign flags describe the variable.
    Signs(Var),
}

impl Claim {
    pub fn constant(places: Places, base: u16) -> Self {
        Claim::Sum { places, base, index: None }
    }

    pub fn var(self) -> Option<Var> {
        match self {
            Claim::Sum { index, .. } => index,
            Claim::Half { .. } => None,
            Claim::Var { var, .. } | Claim::Signs(var) => Some(var),
        }
    }
}
