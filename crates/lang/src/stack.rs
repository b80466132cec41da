//! The passes recurse as deeply as the source nests, which is more than a usual stack allows. So each
//! cycle of calls with large frames passes through [`ensure`], which continues on the heap if it must.

/// Enough for the walks that do not ask: those of one type or expression, with small frames, and drops.
const HEADROOM: usize = 512 << 10;
const SEGMENT: usize = 2 << 20;

#[inline]
pub fn ensure<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(HEADROOM, SEGMENT, work)
}
