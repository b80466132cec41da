//! Addresses whose writes go to the host, and not to the board.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// Is given the address and the byte. An error stops the run as a [`FaultKind::Board`](crate::FaultKind).
type Listener = dyn Fn(u16, u8) -> Result<(), String> + Send + Sync;

/// Whatever is at the addresses can still be read and run.
#[derive(Clone)]
pub struct Tap {
    pub addresses: Range<u32>,
    pub listener: Arc<Listener>,
}

impl fmt::Debug for Tap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Tap").field("addresses", &self.addresses).finish_non_exhaustive()
    }
}
