//! Places constant tables in ROM, packed from the start of the largest free range.

use std::ops::Range;

use index_vec::IndexVec;

use super::arrays::accesses;
use super::{OVERFLOW, Space, Usage, within_page};
use crate::backend::TablePlacement;
use crate::mir::{Address, Memory, Program, Var};
use crate::weights::BYTE;

/// Small functions fill the gap before a table at a page start well enough if there are this many
/// bytes of them for each gap.
const FILLER_FOR_A_GAP: u32 = 600;
/// A page start that leaves a gap must save at least this much, to pay for what stays unfilled.
const WORTH_A_GAP: f64 = 16.0 * BYTE as f64;

/// Functions up to this size can fill the gaps between tables.
const SMALL_FUNCTION: u32 = 150;

/// A table that does not fit gets no address. The linker finds none either, and reports it.
pub fn place(
    program: &Program,
    usage: &Usage,
    rom: &[Range<Address>],
    placement: TablePlacement,
    for_speed: bool,
    functions: &[u32],
    homes: &mut IndexVec<Var, Address>,
) {
    let accesses = accesses(program);
    let is_table =
        |var: &Var| program.vars[*var].array().is_some_and(|array| matches!(array.memory, Memory::Rom(_)));
    let (pinned, mut tables): (Vec<Var>, Vec<Var>) =
        program.vars.indices().filter(is_table).partition(|&var| program.vars[var].pin.is_some());
    let size = |var: Var| program.vars[var].size();
    let mut space = Space::new(rom);
    pinned.iter().for_each(|&var| space.remove(homes[var]..homes[var] + size(var)));
    let largest = space.ranges().iter().rev().max_by_key(|range| range.len()).cloned().unwrap_or(0..0);

    if placement == TablePlacement::BestAtPageStart {
        let dense =
            tables.iter().map(|&var| size(var)).filter(|&size| size <= 256).sum::<u32>().div_ceil(256);
        let filler: u32 = functions.iter().filter(|&&size| size <= SMALL_FUNCTION).sum();
        // A speed build may leave gaps in half of the ROM that it has no other use for.
        let needed = functions.iter().copied().chain(tables.iter().map(|&var| size(var))).sum();
        let spare_pages = if for_speed { (largest.len() as u32).saturating_sub(needed) / 512 } else { 0 };
        let first = largest.start.next_multiple_of(256);
        let dense = if first == largest.start || filler >= FILLER_FOR_A_GAP { dense } else { 0 };
        tables.sort_by(|&one, &other| usage[other].total_cmp(&usage[one]));
        tables.retain(|&var| {
            let wanted = accesses[var].indexed
                && size(var) <= 256
                && program.vars[var].array().is_some_and(|array| array.align.is_none());
            let pages =
                dense + if usage[var] > WORTH_A_GAP { filler / FILLER_FOR_A_GAP + spare_pages } else { 0 };
            let at = wanted
                .then(|| {
                    space.take(size(var), |at| at % 256 == 0 && (first..first + 256 * pages).contains(&at))
                })
                .flatten();
            at.map(|at| homes[var] = at).is_none()
        });
    }
    let keeps_in_page = placement == TablePlacement::BestAtPageStart
        || placement == TablePlacement::FasterInPage && for_speed;
    tables.sort_by_key(|&var| (accesses[var].lead > 0, !accesses[var].indexed, std::cmp::Reverse(size(var))));
    for var in tables {
        let (len, align) = (size(var), program.vars[var].array().and_then(|array| array.align).unwrap_or(1));
        let in_page = keeps_in_page && accesses[var].indexed && len <= 256;
        let aligned = |at: Address| at.is_multiple_of(align);
        let best = |at: Address| aligned(at) && largest.contains(&at) && (!in_page || within_page(at, len));
        homes[var] = space.take(len, best).or_else(|| space.take(len, aligned)).unwrap_or(OVERFLOW);
    }
}
