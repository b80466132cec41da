mod damage;
mod disks;
mod outside;
mod programs;
mod videopac;

use ply8_image::{File, Format, Memory};

fn noise(length: usize) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(length as u64);
    (0..length).map(|_| rng.u8(..)).collect()
}

/// `length` bytes of noise where `format` wants a program.
fn sample(format: Format, length: usize) -> Memory {
    match format {
        Format::Bin => Memory::at(0, noise(length)),
        Format::Hex | Format::Com | Format::CpmDisk | Format::PcDisk => Memory::at(0x100, noise(length)),
        Format::Cmd | Format::Cas | Format::Jv1 => Memory::at(0x5200, noise(length)),
        Format::Prg | Format::D64 => Memory::at(0x80d, noise(length)),
        Format::C128Prg | Format::C128Disk | Format::C128Crt => Memory::at(0x1c0d, noise(length)),
        Format::Crt => Memory::at(0x8000, [&b"\x00\x80\x00\x80\xc3\xc2\xcd80"[..], &noise(length)].concat()),
    }
    .unwrap()
}

/// Files called `F0`, `F1` and so on, of the given lengths.
fn files(lengths: impl IntoIterator<Item = usize>) -> Vec<File> {
    let file = |(index, length)| File { name: format!("F{index}"), bytes: noise(length) };
    lengths.into_iter().enumerate().map(file).collect()
}

#[track_caller]
fn assert_refused<T>(result: ply8_image::Result<T>, cause: &str) {
    let message = result.err().expect("it was accepted").to_string();
    assert!(message.contains(cause), "{message:?} does not mention {cause:?}");
}
