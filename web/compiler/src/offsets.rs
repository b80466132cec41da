//! Between the compiler's offsets, in bytes, and the page's, in UTF-16 units.

/// Both offsets of the end of each character that is not ASCII.
pub struct Offsets(Vec<(usize, usize)>);

impl Offsets {
    pub fn new(text: &str) -> Self {
        let ends = text.chars().scan((0, 0), |end, c| {
            *end = (end.0 + c.len_utf8(), end.1 + c.len_utf16());
            Some((!c.is_ascii()).then_some(*end))
        });
        Offsets([(0, 0)].into_iter().chain(ends.flatten()).collect())
    }

    pub fn units(&self, offset: usize) -> usize {
        let (bytes, units) = self.0[self.0.partition_point(|end| end.0 <= offset) - 1];
        units + (offset - bytes)
    }

    pub fn bytes(&self, offset: usize) -> usize {
        let (bytes, units) = self.0[self.0.partition_point(|end| end.1 <= offset) - 1];
        bytes + (offset - units)
    }
}
