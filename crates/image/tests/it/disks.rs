//! Disks with several files, at the limits of their directories and allocation maps.

use ply8_image::{File, d64, ibm3740};

use crate::{assert_refused, files};

const TRACK_18: usize = 0x16500;
const CPM_DIRECTORY: usize = 2 * 26 * 128;

#[test]
fn cpm_files_come_back_at_each_block_and_extent_boundary() {
    let around = |edge| [edge - 128, edge, edge + 128];
    for files in
        [files([128, 1024, 16384, 32768].into_iter().flat_map(around)), files([128; 64]), files([241 * 1024])]
    {
        assert!(ibm3740::read(&ibm3740::write(&files).unwrap()).unwrap() == files);
    }
    assert_refused(ibm3740::write(&files([128; 65])), "65 directory entries");
    assert_refused(ibm3740::write(&files([241 * 1024 + 1])), "242 KB");
}

#[test]
fn a_cpm_directory_that_contradicts_itself_is_refused() {
    let disk = ibm3740::write(&files([17 * 1024])).unwrap();
    for (offset, byte, cause) in [
        (17, 2, "block 2 is used twice"),
        (16, 1, "not among the disk's data blocks"),
        (16, 243, "not among the disk's data blocks"),
        (15, 127, "follows no full extent"),
        (15, 129, "at most 128"),
        (32 + 12, 2, "follows no full extent"),
        (32 + 17, 99, "past the extent's 8 records"),
    ] {
        let mut disk = disk.clone();
        disk[CPM_DIRECTORY + offset] = byte;
        assert_refused(ibm3740::read(&disk), cause);
    }
}

#[test]
fn d64_files_come_back_at_each_sector_and_directory_boundary() {
    let sizes = files([0, 1, 253, 254, 255, 508, 509, 21 * 254, 21 * 254 + 1, 17 * 21 * 254]);
    for files in [sizes, files([]), files([1; 8]), files([1; 9]), files([1; 144]), files([664 * 254])] {
        assert!(d64::read(&d64::write("x", &files).unwrap()).unwrap() == files);
    }
    assert_refused(d64::write("x", &files([1; 145])), "holds 144");
    assert_refused(d64::write("x", &files([664 * 254 + 1])), "665 sectors");
}

#[test]
fn a_ninth_file_takes_another_sector_of_the_directory_track() {
    let row = |count| d64::write("x", &files(vec![1; count])).unwrap()[TRACK_18 + 4 * 18..][..4].to_vec();
    assert_eq!(row(8), [17, 0b1111_1100, 0xff, 7]);
    assert_eq!(row(9), [16, 0b1110_1100, 0xff, 7]);
}

#[test]
fn a_d64_that_contradicts_itself_is_refused() {
    let disk = d64::write("x", &files([300])).unwrap();
    for (offset, byte, cause) in [
        (4 * 18, 18, "map of track 18"),
        (4 * 17 + 1, 0xff, "map of track 17"),
        (256 + 30, 3, "listed with 3 sectors and has 2"),
        (256 + 3, 36, "no track 36"),
        (256 + 3, 18, "used twice"),
    ] {
        let mut disk = disk.clone();
        disk[TRACK_18 + offset] = byte;
        assert_refused(d64::read(&disk), cause);
    }
}

#[test]
fn names_that_the_machine_cannot_open_are_refused() {
    let named = |name: &str| File { name: name.into(), bytes: vec![0] };
    for name in ["", "lower", "A*", "Ä", "SEVENTEENLETTERS1"] {
        assert_refused(ibm3740::write(&[named(name)]), "no CP/M name");
        assert_refused(d64::write("x", &[named(name)]), "no 1541 name");
    }
    assert_refused(ibm3740::write(&[named("A"), named("A.")]), "two files");
    assert_refused(d64::write("x", &[named("A"), named("A")]), "two files");
}
