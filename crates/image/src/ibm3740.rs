//! CP/M on the 8-inch IBM 3740 disk, the one format that all its machines share.
//!
//! After two system tracks, left blank, the disk is a row of 1 KB blocks whose records are skewed round each
//! track. The first two blocks are the directory, with one entry for every 16 KB (an extent) of a file.

use crate::{File, Result, expect_size, malformed, padded, unfit};

/// The unit in which CP/M reads and writes.
pub const RECORD: usize = 128;
/// Ends a text file, and pads the last record of any file.
pub const END_OF_TEXT: u8 = 0x1a;

const SKEW: [usize; 26] =
    [1, 7, 13, 19, 25, 5, 11, 17, 23, 3, 9, 15, 21, 2, 8, 14, 20, 26, 6, 12, 18, 24, 4, 10, 16, 22];
const SIZE: usize = 77 * SKEW.len() * RECORD;
const SYSTEM_TRACKS: usize = 2;
const BLOCK: usize = 1024;
const BLOCKS: usize = 243;
const DIRECTORY_BLOCKS: usize = 2;
const ENTRY: usize = 32;
const ENTRIES: usize = DIRECTORY_BLOCKS * BLOCK / ENTRY;
const EXTENT: usize = 16 * BLOCK;
const BLANK: u8 = 0xe5;

/// Where a position in the row of blocks lies in the image.
fn image_offset(position: usize) -> usize {
    let (track, record) = (position / RECORD / SKEW.len(), position / RECORD % SKEW.len());
    ((SYSTEM_TRACKS + track) * SKEW.len() + SKEW[record] - 1) * RECORD + position % RECORD
}

/// `NAME.TYP` from the eleven bytes of a directory entry or file control block, if they make a name.
pub fn decode_name(field: &[u8]) -> Option<String> {
    // The top bits are attributes, such as read-only.
    let text: String = field.iter().map(|byte| char::from(byte & 0x7f)).collect();
    let (stem, kind) = text.split_at_checked(8)?;
    let name = format!("{}.{}", stem.trim_end_matches(' '), kind.trim_end_matches(' '));
    let name = name.strip_suffix('.').unwrap_or(&name);
    (encode_name(name)? == text.as_bytes()).then(|| name.to_owned())
}

pub(crate) fn encode_name(name: &str) -> Option<Vec<u8>> {
    let (stem, kind) = name.split_once('.').unwrap_or((name, ""));
    let allowed = |c: char| c.is_ascii_graphic() && !c.is_ascii_lowercase() && !"<>.,;:=?*[]".contains(c);
    let sound =
        (1..=8).contains(&stem.len()) && kind.len() <= 3 && stem.chars().chain(kind.chars()).all(allowed);
    sound.then(|| [&padded::<8>(stem, b' ')[..], &padded::<3>(kind, b' ')].concat())
}

pub fn write(files: &[File]) -> Result<Vec<u8>> {
    let mut directory = Vec::new();
    let mut data = Vec::new();
    for (index, file) in files.iter().enumerate() {
        let Some(name) = encode_name(&file.name) else {
            return unfit(format!("{:?} is no CP/M name: up to 8 capitals, a dot, and up to 3", file.name));
        };
        if files[..index].iter().any(|other| encode_name(&other.name).as_ref() == Some(&name)) {
            return unfit(format!("two files are named {}", file.name));
        }
        let empty_file = file.bytes.is_empty().then_some(&[][..]);
        for (number, extent) in file.bytes.chunks(EXTENT).chain(empty_file).enumerate() {
            let mut entry = vec![0];
            entry.extend(&name);
            entry.extend([number as u8, 0, 0, extent.len().div_ceil(RECORD) as u8]);
            for block in extent.chunks(BLOCK) {
                entry.push((DIRECTORY_BLOCKS + data.len() / BLOCK) as u8);
                data.extend(block);
                data.resize(data.len().next_multiple_of(BLOCK), END_OF_TEXT);
            }
            entry.resize(ENTRY, 0);
            directory.extend(entry);
        }
    }
    let (entries, blocks, room) = (directory.len() / ENTRY, data.len() / BLOCK, BLOCKS - DIRECTORY_BLOCKS);
    if entries > ENTRIES {
        return unfit(format!("the files need {entries} directory entries; the disk has {ENTRIES}"));
    }
    if blocks > room {
        return unfit(format!("the files need {blocks} KB; the disk holds {room}"));
    }
    directory.resize(DIRECTORY_BLOCKS * BLOCK, BLANK);
    let mut disk = vec![BLANK; SIZE];
    for (index, record) in directory.chunks(RECORD).chain(data.chunks(RECORD)).enumerate() {
        disk[image_offset(index * RECORD)..][..RECORD].copy_from_slice(record);
    }
    Ok(disk)
}

/// The files of user 0, each a whole number of records long.
pub fn read(disk: &[u8]) -> Result<Vec<File>> {
    expect_size(disk, SIZE)?;
    let mut entries: Vec<_> = (0..ENTRIES).map(|index| image_offset(index * ENTRY)).collect();
    entries.retain(|&offset| disk[offset] != BLANK);
    entries.sort_by_key(|&offset| disk[offset + 12]);
    let mut taken = [false; BLOCKS];
    let mut files: Vec<(u8, File)> = Vec::new();
    for offset in entries {
        let entry = &disk[offset..][..ENTRY];
        let (user, number, records) = (entry[0], usize::from(entry[12]), usize::from(entry[15]));
        let Some(name) = decode_name(&entry[1..12]).filter(|_| user < 16) else {
            return malformed(offset, "the directory entry has no user number or no name");
        };
        let bytes = read_extent(disk, offset + 16, records, &mut taken)?;
        match files.iter_mut().find(|(owner, file)| *owner == user && file.name == name) {
            None if number == 0 => files.push((user, File { name, bytes })),
            Some((_, file)) if number > 0 && file.bytes.len() == number * EXTENT => file.bytes.extend(bytes),
            _ => return malformed(offset + 12, format!("extent {number} of {name} follows no full extent")),
        }
    }
    Ok(files.into_iter().filter(|(user, _)| *user == 0).map(|(_, file)| file).collect())
}

/// Gathers the blocks that the 16 bytes at `list` name.
fn read_extent(disk: &[u8], list: usize, records: usize, taken: &mut [bool]) -> Result<Vec<u8>> {
    let size = records * RECORD;
    if size > EXTENT {
        return malformed(list - 1, format!("an extent has at most 128 records, not {records}"));
    }
    let mut bytes = Vec::new();
    for offset in list..list + EXTENT / BLOCK {
        let block = usize::from(disk[offset]);
        if bytes.len() >= size {
            if block != 0 {
                return malformed(offset, format!("block {block} lies past the extent's {records} records"));
            }
        } else if !(DIRECTORY_BLOCKS..BLOCKS).contains(&block) {
            return malformed(offset, format!("block {block} is not among the disk's data blocks"));
        } else if std::mem::replace(&mut taken[block], true) {
            return malformed(offset, format!("block {block} is used twice"));
        } else {
            bytes.extend((block * BLOCK..).take(BLOCK).map(|position| disk[image_offset(position)]));
        }
    }
    bytes.truncate(size);
    Ok(bytes)
}
