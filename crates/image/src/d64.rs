//! The Commodore 1541's disk of 35 tracks.
//!
//! Files and the directory are chains: a sector's first two bytes name the next. Track 18 holds the directory
//! and the allocation map, which must mark exactly the sectors that some chain uses.

use std::collections::BTreeSet;

use crate::{File, Result, expect_size, malformed, padded, plain_name, unfit};

const SECTOR: usize = 256;
const PAYLOAD: usize = SECTOR - 2;
const SIZE: usize = 683 * SECTOR;
const TRACKS: u8 = 35;
const DIRECTORY_TRACK: u8 = 18;
const MAP: Place = Place { track: DIRECTORY_TRACK, sector: 0 };
/// The link to the directory, and the format's letter.
const MAP_HEADER: [u8; 4] = [DIRECTORY_TRACK, 1, b'A', 0];
/// A C128 reads this sector at reset, and obeys it if it has the mark.
const BOOT: Place = Place { track: 1, sector: 0 };
pub(crate) const BOOT_MARK: &[u8] = b"CBM";
const LABEL: usize = 0x90;
const ENTRY: usize = 32;
const CLOSED_PROGRAM: u8 = 0x82;
const PAD: u8 = 0xa0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    track: u8,
    sector: u8,
}

impl Place {
    fn offset(self) -> usize {
        let before: usize = (1..self.track).map(|track| usize::from(sectors_on(track))).sum();
        (before + usize::from(self.sector)) * SECTOR
    }
}

fn sectors_on(track: u8) -> u8 {
    match track {
        1..=17 => 21,
        18..=24 => 19,
        25..=30 => 18,
        31..=TRACKS => 17,
        _ => 0,
    }
}

/// A track's sectors, `step` apart, so that the drive has time to hand over one before the next comes round.
fn interleaved(track: u8, first: u8, step: u8) -> impl Iterator<Item = Place> {
    let count = sectors_on(track);
    let mut seen = (1u32 << first) - 1;
    let mut sector = first;
    (first..count).map(move |_| {
        while seen >> sector & 1 == 1 {
            sector = (sector + 1) % count;
        }
        seen |= 1 << sector;
        let place = Place { track, sector };
        sector = (sector + step) % count;
        place
    })
}

/// For each track, the number of free sectors and a bit for each.
fn allocation_map(used: &BTreeSet<Place>) -> Vec<u8> {
    let row = |track| {
        let free = (0..sectors_on(track)).filter(|&sector| !used.contains(&Place { track, sector }));
        let bits: u32 = free.map(|sector| 1 << sector).sum();
        (bits << 8 | bits.count_ones()).to_le_bytes()
    };
    (1..=TRACKS).flat_map(row).collect()
}

/// Writes `files` as programs on a disk called `label`.
pub fn write(label: &str, files: &[File]) -> Result<Vec<u8>> {
    write_booting(label, files, None)
}

pub(crate) fn write_booting(label: &str, files: &[File], boot_sector: Option<&[u8]>) -> Result<Vec<u8>> {
    let tracks = (1..DIRECTORY_TRACK).rev().chain(DIRECTORY_TRACK + 1..=TRACKS);
    let mut places: Vec<_> = tracks.flat_map(|track| interleaved(track, 0, 10)).collect();
    places.retain(|&place| boot_sector.is_none() || place != BOOT);
    let directory_places: Vec<_> = interleaved(DIRECTORY_TRACK, 1, 3).collect();
    let needed: usize = files.iter().map(|file| sectors_for(&file.bytes)).sum();
    if needed > places.len() {
        return unfit(format!("the files need {needed} sectors; the disk has {}", places.len()));
    }
    let most_files = directory_places.len() * SECTOR / ENTRY;
    if files.len() > most_files {
        return unfit(format!("there are {} files; the directory holds {most_files}", files.len()));
    }

    let mut disk = vec![0; SIZE];
    let mut used = BTreeSet::from([MAP]);
    if let Some(sector) = boot_sector {
        disk[..sector.len()].copy_from_slice(sector);
        used.insert(BOOT);
    }
    let mut free = &places[..];
    let mut entries = Vec::new();
    for (index, file) in files.iter().enumerate() {
        if !(1..=16).contains(&file.name.len()) || !file.name.bytes().all(allowed_in_name) {
            return unfit(format!("{:?} is no 1541 name: up to 16 capitals, digits and signs", file.name));
        }
        if files[..index].iter().any(|other| other.name == file.name) {
            return unfit(format!("two files are named {}", file.name));
        }
        let (chain, rest) = free.split_at(sectors_for(&file.bytes));
        free = rest;
        write_chain(&mut disk, &mut used, chain, &file.bytes);
        entries.extend([0, 0, CLOSED_PROGRAM, chain[0].track, chain[0].sector]);
        entries.extend(padded::<16>(&file.name, PAD));
        entries.extend([0; 9]);
        entries.extend((chain.len() as u16).to_le_bytes());
    }
    // A directory sector's link takes the place of its first entry's two unused bytes.
    entries.resize(entries.len().max(1).next_multiple_of(SECTOR), 0);
    let directory: Vec<u8> = entries.chunks(SECTOR).flat_map(|sector| &sector[2..]).copied().collect();
    write_chain(&mut disk, &mut used, &directory_places[..sectors_for(&directory)], &directory);

    let label = padded::<18>(&plain_name(label, 16), PAD);
    let map = [&MAP_HEADER[..], &allocation_map(&used), &label, b"P8\xa02A", &[PAD; 4]].concat();
    disk[MAP.offset()..][..map.len()].copy_from_slice(&map);
    Ok(disk)
}

fn allowed_in_name(byte: u8) -> bool {
    (b' '..=b'Z').contains(&byte) && !b"\"*,:=?".contains(&byte)
}

fn sectors_for(bytes: &[u8]) -> usize {
    bytes.len().div_ceil(PAYLOAD).max(1)
}

fn write_chain(disk: &mut [u8], used: &mut BTreeSet<Place>, chain: &[Place], mut bytes: &[u8]) {
    for (index, place) in chain.iter().enumerate() {
        let (part, rest) = bytes.split_at(bytes.len().min(PAYLOAD));
        bytes = rest;
        // The last sector gives the index of its last byte instead of a link.
        let link = chain.get(index + 1).map_or([0, part.len() as u8 + 1], |next| [next.track, next.sector]);
        disk[place.offset()..][..2 + part.len()].copy_from_slice(&[&link, part].concat());
        used.insert(*place);
    }
}

/// The programs on the disk, in the directory's order.
pub fn read(disk: &[u8]) -> Result<Vec<File>> {
    expect_size(disk, SIZE)?;
    let map = MAP.offset();
    if disk[map..][..3] != MAP_HEADER[..3] {
        return malformed(map, "track 18 does not begin with the header of a 1541 disk");
    }
    let mut used = BTreeSet::from([MAP]);
    let mut files = Vec::new();
    for entry in entries(follow_chain(disk, &mut used, map)?) {
        match disk[entry + 2] {
            0 => {}
            CLOSED_PROGRAM => files.push(read_file(disk, &mut used, entry)?),
            other => return malformed(entry + 2, format!("file type {other:#04x} is not a closed program")),
        }
    }
    used.extend(boot_sector(disk).map(|_| BOOT));
    let found = &disk[map + MAP_HEADER.len()..map + LABEL];
    if let Some(index) = allocation_map(&used).iter().zip(found).position(|(a, b)| a != b) {
        let cause = format!("the allocation map of track {} disagrees with the chains", index / 4 + 1);
        return malformed(map + MAP_HEADER.len() + index, cause);
    }
    Ok(files)
}

/// The program of this name, or else the first, as a drive would find it: whatever else is on the disk, and
/// however it is mapped.
pub fn load(disk: &[u8], name: Option<&[u8]>) -> Result<Vec<u8>> {
    /// The bit of a file's type that guards it against deleting.
    const LOCKED: u8 = 0x40;
    // Some images have further tracks, or a byte of status for each sector.
    expect_size(&disk[..disk.len().min(SIZE)], SIZE)?;
    let directory = follow_chain(disk, &mut BTreeSet::new(), MAP.offset())?;
    let is_wanted = |&entry: &usize| {
        disk[entry + 2] & !LOCKED == CLOSED_PROGRAM && name.is_none_or(|name| name == name_at(disk, entry))
    };
    let Some(entry) = entries(directory).find(is_wanted) else {
        let name = name.map(|name| format!(" {:?}", String::from_utf8_lossy(name)));
        return unfit(format!("the disk holds no program{}", name.unwrap_or_default()));
    };
    contents(disk, follow_chain(disk, &mut BTreeSet::new(), entry + 3)?)
}

pub(crate) fn boot_sector(disk: &[u8]) -> Option<&[u8]> {
    disk.get(..SECTOR).filter(|sector| sector.starts_with(BOOT_MARK))
}

/// The offsets of the entries in the directory's sectors.
fn entries(directory: Vec<usize>) -> impl Iterator<Item = usize> {
    directory.into_iter().flat_map(|sector| (sector..sector + SECTOR).step_by(ENTRY))
}

fn name_at(disk: &[u8], entry: usize) -> &[u8] {
    disk[entry + 5..][..16].split(|&byte| byte == PAD).next().unwrap_or_default()
}

fn read_file(disk: &[u8], used: &mut BTreeSet<Place>, entry: usize) -> Result<File> {
    let name: String = name_at(disk, entry).iter().map(|&byte| char::from(byte)).collect();
    let chain = follow_chain(disk, used, entry + 3)?;
    let listed = usize::from(u16::from_le_bytes([disk[entry + 30], disk[entry + 31]]));
    if listed != chain.len() || listed == 0 {
        return malformed(
            entry + 30,
            format!("{name:?} is listed with {listed} sectors and has {}", chain.len()),
        );
    }
    Ok(File { name, bytes: contents(disk, chain)? })
}

fn contents(disk: &[u8], chain: Vec<usize>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for sector in chain {
        let last = if disk[sector] == 0 { usize::from(disk[sector + 1]) } else { SECTOR - 1 };
        if last == 0 {
            return malformed(sector + 1, "the last sector of a file ends inside its link");
        }
        bytes.extend(&disk[sector + 2..sector + last + 1]);
    }
    Ok(bytes)
}

/// The offsets of the sectors that the link at offset `link` leads through.
fn follow_chain(disk: &[u8], used: &mut BTreeSet<Place>, mut link: usize) -> Result<Vec<usize>> {
    let mut chain = Vec::new();
    while disk[link] != 0 {
        let (track, sector) = (disk[link], disk[link + 1]);
        if sector >= sectors_on(track) {
            return malformed(link, format!("the disk has no track {track}, sector {sector}"));
        }
        let place = Place { track, sector };
        if !used.insert(place) {
            return malformed(link, format!("track {track}, sector {sector} is used twice"));
        }
        link = place.offset();
        chain.push(link);
    }
    Ok(chain)
}
