//! IX, where it is dedicated to one variable: it holds that variable plus the address of a page. Short arrays within
//! 128 bytes of that address then need no other register.

use super::memory::{Operand, constant_word};
use super::{PAIRS, Z80};
use crate::mir::{Address, Element, Index, Src, Var};
use crate::prepare::dedicated_index::LONGEST_ARRAY;
use crate::select::{Emitter, Try};
use crate::storage::{ArrayBlock, DedicatedIndex, Layout, Space, within_page};

const REACH: Address = 128;

/// Places the variable's arrays round the page boundary that has most room, hottest first. But a page for each, with
/// the variable in L, is as short and faster.
pub fn place_arrays(layout: &mut Layout, index: Var) -> Option<DedicatedIndex> {
    let is_wanted = |array: &ArrayBlock| array.index == Some(index) && array.len <= LONGEST_ARRAY;
    let arrays = layout.arrays.iter().filter(|array| is_wanted(array)).count() as u32;
    if !layout.tight && arrays <= layout.ram.free_bytes() / 256 {
        return None;
    }
    let room = |ram: &Space, base: Address| ram.free_within(base - REACH..base + REACH);
    let base = (1..256).map(|page| page << 8).max_by_key(|&base| room(&layout.ram, base)).unwrap_or(256);
    let dedicated = DedicatedIndex { var: index, base };
    layout.place_hottest(|array, ram| {
        is_wanted(array).then_some(())?;
        ram.take(array.len, |at| dedicated.displacement(at).is_some() && within_page(at, array.len))
    });
    Some(dedicated)
}

/// The element as an operand, if IX reaches it.
pub fn operand(m: &Emitter, element: Element) -> Option<Operand> {
    let dedicated = m.plan().dedicated_index.filter(|it| element.index == Index::Var(it.var))?;
    let displacement = dedicated.displacement(m.base(element)).filter(|_| !m.is_port(element))?;
    Some(Operand::AtIx(displacement.into(), element.array))
}

impl Z80 {
    /// No documented instruction loads half of IX, so the value goes by way of the stack.
    pub(super) fn set_up_index(&self, m: &mut Emitter, index: Src) -> Try {
        let Some(dedicated) = m.plan().dedicated_index else { return Some(()) };
        let address = [index, constant_word(dedicated.base)[1]];
        let pair = self.pair_for(m, None, Some(address), &PAIRS)?;
        self.load_pair(m, pair, address)?;
        m.emit(self.forms.pair(pair).push)?;
        m.emit(self.forms.pop_ix)
    }
}
