//! Seeded damage to sound images. No reader may panic, and those with checksums or lengths must notice.

use ply8_image::{Error, Format};

use crate::sample;

#[test]
fn no_damage_makes_a_reader_panic() {
    for format in Format::ALL {
        let image = format.write("x", &sample(format, 700)).unwrap();
        // Most of a disk is blank and most of a program is opaque: aim at the starts of sectors in use.
        let in_use = |&at: &usize| image[at..].iter().take(8).any(|&byte| byte != 0 && byte != 0xe5);
        let headers: Vec<_> = (0..image.len()).step_by(128).filter(in_use).collect();
        let mut rng = fastrand::Rng::with_seed(1);
        let mut refused = 0;
        for _ in 0..std::env::var("PLY8_MUTATIONS").map_or(1500, |rounds| rounds.parse().unwrap()) {
            let mut image = image.clone();
            for _ in 0..rng.usize(1..6) {
                let at = (headers[rng.usize(..headers.len())] + rng.usize(..96)) % image.len();
                image[at] = [0, 1, 18, 0xff, rng.u8(..)][rng.usize(..5)];
            }
            if rng.u8(..8) == 0 {
                image.resize(rng.usize(..2) * rng.usize(..image.len() + 9), 0);
            }
            if let Err(error) = format.read(&image) {
                refused += 1;
                assert!(!matches!(error, Error::Malformed { offset, .. } if offset > image.len()), "{error}");
            }
        }
        assert!(refused > 0, "{format:?} accepted everything");
    }
}

#[test]
fn an_image_that_records_its_length_is_refused_when_cut_short() {
    use Format::*;
    for format in [Hex, CpmDisk, Cmd, Cas, Jv1, D64, Crt, PcDisk, C128Disk, C128Crt] {
        let image = format.write("x", &sample(format, 300)).unwrap();
        let end = if format == Hex { image.trim_ascii_end().len() } else { image.len() };
        for length in (0..end).rev().take(600) {
            assert!(format.read(&image[..length]).is_err(), "{format:?} cut to {length} bytes");
        }
    }
}

#[test]
fn a_changed_bit_never_gets_past_a_checksum() {
    for format in [Format::Hex, Format::Cas] {
        let memory = sample(format, 300);
        let mut image = format.write("x", &memory).unwrap();
        for bit in 0..image.len() * 8 {
            image[bit / 8] ^= 1 << (bit % 8);
            assert!(!format.read(&image).is_ok_and(|back| back.segments() != memory.segments()), "bit {bit}");
            image[bit / 8] ^= 1 << (bit % 8);
        }
    }
}
