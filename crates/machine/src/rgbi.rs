//! The sixteen colours of an RGBI monitor.

/// From the bits for intensity, red, green and blue. The monitor turns dark yellow into brown.
pub(crate) fn rgbi(index: u8) -> [u8; 3] {
    let [red, green, blue] = [2, 1, 0].map(|bit| (index >> bit & 1) * 0xaa + (index >> 3) * 0x55);
    [red, if index == 6 { 0x55 } else { green }, blue]
}
