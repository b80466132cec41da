//! Reads the writes that [`place`](crate::place) has put in a program.

use ply8_ir::FunctionId;
use ply8_source::Span;

use crate::Sites;
use crate::placing::SiteKind;

/// A program that has run wild may write arguments without end.
const MOST_PENDING: usize = 1 << 16;

/// A probe that the program has reached.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// Its number.
    pub probe: usize,
    pub arguments: Vec<u32>,
}

#[derive(Default)]
pub struct Decoder {
    pending: Vec<u8>,
    /// The sites of the calls under way, outermost first. Some after those may have returned.
    calls: Vec<usize>,
    /// The site of the last event.
    last: usize,
}

impl Decoder {
    /// Takes a write to one of the sites' addresses.
    pub fn write(&mut self, sites: &Sites, address: u16, byte: u8) -> Option<Event> {
        let Some(high) = (u32::from(address) - sites.addresses.start).checked_sub(1) else {
            self.pending.extend((self.pending.len() < MOST_PENDING).then_some(byte));
            return None;
        };
        let number = high as usize * 256 + usize::from(byte);
        let site = sites.all.get(number)?;
        match site.kind {
            SiteKind::Probe { number: probe, ref arguments } => {
                let count: u32 = arguments.iter().map(|ty| ty.bytes()).sum();
                let mut bytes = self.pending.drain(self.pending.len().checked_sub(count as usize)?..);
                let mut take = |count| {
                    (0..count).zip(&mut bytes).fold(0, |all, (at, byte)| all | u32::from(byte) << (8 * at))
                };
                self.last = number;
                return Some(Event {
                    probe,
                    arguments: arguments.iter().map(|ty| take(ty.bytes())).collect(),
                });
            }
            SiteKind::Call(_) => {
                let kept = match self.call_of(sites, site.function, self.calls.len()) {
                    Some(entered) => Some(entered + 1),
                    // It is `main`, or assembly or an interrupt has entered it.
                    None => self.calls.iter().position(|&call| sites.all[call].function == site.function),
                };
                self.calls.truncate(kept.unwrap_or(self.calls.len()));
                self.calls.push(number);
            }
            SiteKind::Return(call) => self.calls.truncate(self.calls.iter().rposition(|&it| it == call)?),
        }
        None
    }

    /// The place of the last event, which is a failure, and those of the calls that led there.
    pub fn places(&self, sites: &Sites) -> Vec<Span> {
        let (mut site, mut below) = (&sites.all[self.last], self.calls.len());
        let mut places = site.places.clone();
        while let Some(call) = self.call_of(sites, site.function, below) {
            (site, below) = (&sites.all[self.calls[call]], call);
            places.extend(&site.places);
        }
        places
    }

    /// The last of the first so many calls that entered a function.
    fn call_of(&self, sites: &Sites, function: FunctionId, count: usize) -> Option<usize> {
        self.calls[..count].iter().rposition(|&call| sites.all[call].kind == SiteKind::Call(function))
    }
}
