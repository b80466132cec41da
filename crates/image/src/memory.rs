//! A program as the bytes it puts into a 64 KB address space.

use crate::{Result, unfit};

const ADDRESS_SPACE: usize = 0x1_0000;

/// A run of bytes at an address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    pub address: u16,
    pub bytes: Vec<u8>,
}

impl Segment {
    /// One past the last address.
    pub fn end(&self) -> usize {
        usize::from(self.address) + self.bytes.len()
    }
}

/// What an image loads and where it starts. There is at least one byte; segments ascend and never touch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Memory {
    segments: Vec<Segment>,
    entry: u16,
}

impl Memory {
    /// Sorts and joins `segments`, which must not overlap. Without an `entry`, the lowest address is taken.
    pub fn new(segments: impl IntoIterator<Item = Segment>, entry: Option<u16>) -> Result<Self> {
        let mut sorted: Vec<_> = segments.into_iter().filter(|segment| !segment.bytes.is_empty()).collect();
        sorted.sort_by_key(|segment| segment.address);
        let mut segments: Vec<Segment> = Vec::new();
        for segment in sorted {
            let address = usize::from(segment.address);
            if segment.end() > ADDRESS_SPACE {
                let excess = segment.end() - ADDRESS_SPACE;
                return unfit(format!("the bytes at {address:#06x} run {excess} past the last address"));
            }
            match segments.last_mut() {
                Some(last) if last.end() > address => {
                    return unfit(format!("address {address:#06x} is loaded twice"));
                }
                Some(last) if last.end() == address => last.bytes.extend(segment.bytes),
                _ => segments.push(segment),
            }
        }
        let Some(first) = segments.first() else { return unfit("the program has no bytes") };
        Ok(Self { entry: entry.unwrap_or(first.address), segments })
    }

    /// One run of bytes, entered at its first.
    pub fn at(address: u16, bytes: impl Into<Vec<u8>>) -> Result<Self> {
        Self::new([Segment { address, bytes: bytes.into() }], None)
    }

    pub fn with_entry(self, entry: u16) -> Self {
        Self { entry, ..self }
    }

    pub fn segments(&self) -> &[Segment] {
        &self.segments
    }

    pub fn entry(&self) -> u16 {
        self.entry
    }

    /// The lowest address.
    pub fn start(&self) -> u16 {
        self.segments[0].address
    }

    /// One past the highest address.
    pub fn end(&self) -> usize {
        self.segments[self.segments.len() - 1].end()
    }

    /// Every byte with its address, in ascending order.
    pub fn bytes(&self) -> impl Iterator<Item = (u16, u8)> {
        self.segments
            .iter()
            .flat_map(|segment| (segment.address..=u16::MAX).zip(segment.bytes.iter().copied()))
    }

    /// The `size` bytes from `address` on, with `fill` wherever the program has none.
    pub fn window(&self, address: u16, size: usize, fill: u8) -> Vec<u8> {
        let mut window = vec![fill; size];
        for (at, byte) in self.bytes() {
            if let Some(slot) = at.checked_sub(address).and_then(|offset| window.get_mut(usize::from(offset)))
            {
                *slot = byte;
            }
        }
        window
    }

    /// The bytes from the lowest to the highest address, with `fill` in the gaps.
    pub fn flatten(&self, fill: u8) -> Vec<u8> {
        self.window(self.start(), self.end() - usize::from(self.start()), fill)
    }

    /// The program cut into records of at most `size` bytes.
    pub(crate) fn records(&self, size: usize) -> impl Iterator<Item = (u16, &[u8])> {
        let segments = self.segments.iter();
        segments.flat_map(move |it| (it.address..=u16::MAX).step_by(size).zip(it.bytes.chunks(size)))
    }
}
