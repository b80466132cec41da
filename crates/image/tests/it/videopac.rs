use ply8_image::videopac::software_list;

#[test]
fn the_software_list_has_the_size_and_both_sums_of_each_rom() {
    let list = software_list(b"abc", b"");
    assert!(list.contains(
        r#""console.rom" size="3" crc="352441c2" sha1="a9993e364706816aba3e25717850c26c9cd0d89d""#
    ));
    assert!(
        list.contains(
            r#""module.rom" size="0" crc="00000000" sha1="da39a3ee5e6b4b0d3255bfef95601890afd80709""#
        )
    );
}
