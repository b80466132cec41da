//! Cartridge, disk, tape and ROM-set formats.
//!
//! Every writer takes a [`Memory`], and every reader gives one back. The readers are strict: they check the
//! lengths, sums and allocation maps that lenient loaders skip, because the bundled machines boot through them.
//! [`Format`] covers the single-file formats; each chip of a ROM set is a [`Memory::window`].
//!
//! Internal to ply8: this API may change in any release.

pub mod c128;
pub mod cas;
pub mod cmd;
pub mod com;
pub mod crt;
mod cursor;
pub mod d64;
pub mod fat12;
mod format;
pub mod hex;
pub mod ibm3740;
pub mod jv1;
mod memory;
pub mod prg;
pub mod stand_ins;
pub mod videopac;

pub use format::Format;
pub use memory::{Memory, Segment};

/// Why an image could not be written or read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The program or file cannot be expressed in the format.
    #[error("{0}")]
    Unfit(String),
    /// The bytes are not a sound image.
    #[error("at offset {offset:#x}: {cause}")]
    Malformed { offset: usize, cause: String },
}

pub type Result<T> = std::result::Result<T, Error>;

/// A named file on a disk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub name: String,
    pub bytes: Vec<u8>,
}

fn unfit<T>(cause: impl Into<String>) -> Result<T> {
    Err(Error::Unfit(cause.into()))
}

fn malformed<T>(offset: usize, cause: impl Into<String>) -> Result<T> {
    Err(Error::Malformed { offset, cause: cause.into() })
}

/// Refuses a disk image that is not exactly `size` bytes long.
fn expect_size(image: &[u8], size: usize) -> Result<()> {
    if image.len() == size {
        return Ok(());
    }
    malformed(image.len().min(size), format!("the image has {} bytes; it must have {size}", image.len()))
}

/// As much of `name` as every machine can show and type: up to `width` capitals and digits, a letter first.
fn plain_name(name: &str, width: usize) -> String {
    let kept = name.chars().filter(char::is_ascii_alphanumeric).skip_while(char::is_ascii_digit).take(width);
    let name = kept.collect::<String>().to_ascii_uppercase();
    if name.is_empty() { "CHESS".into() } else { name }
}

fn padded<const N: usize>(text: &str, fill: u8) -> [u8; N] {
    std::array::from_fn(|i| text.as_bytes().get(i).copied().unwrap_or(fill))
}

fn byte_sum(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |sum, &byte| sum.wrapping_add(byte))
}
