use ply8_target::{Alphabet, Encoding, Opt, Param, Target};

const BOARD: &str = r#"name = "board"
board = "bare"
[[program]]
cpu = "z80"
clock = 4_000_000
rom = [[0, 0x1fff]]
ram = [[0x8000, 0xffff]]
"#;

#[test]
fn the_example_in_the_manual_reads() {
    let manual =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/targets.md")).unwrap();
    let example = manual.split("```toml").nth(2).unwrap().split("```").next().unwrap();
    let target = Target::parse(example).unwrap();
    assert_eq!((target.main_program().rom_size(), target.main_program().ram_size()), (16384, 2048));
    assert_eq!(target.images[1].window, Some(0xe000..0x10000));
}

#[test]
fn later_settings_lie_over_earlier_ones() {
    let more = r#"params = { A = 1, B = 2, C = 3 }
        engines.big = { opt = "speed", params = { C = true } }
        [[program]]
        name = "cartridge"
        like = "main"
        params = { B = "two" }"#;
    let target = Target::parse(&format!("{BOARD}{more}")).unwrap();
    let settings = target.program("cartridge").unwrap().settings("big");
    let values: Vec<_> = settings.params.into_values().collect();
    assert_eq!(values, [Param::Integer(1), Param::Text("two".into()), Param::Bool(true)]);
    assert_eq!((settings.opt, target.main_program().settings("small").opt), (Some(Opt::Speed), None));
}

#[test]
fn faults_have_a_place_and_a_cause() {
    for (more, place, cause) in [
        ("clok = 1", "clok", "unknown field `clok`"),
        ("opt = \"fast\"", "\"fast\"", "expected one of `none`, `size`, `speed`"),
        ("battery = [[0x100, 0x1ff]]", "[0x100, 0x1ff]", "must be listed in `ram` too"),
        ("battery = [[0x9000, 0x8000]]", "[0x9000, 0x8000]", "lies before"),
        ("battery = [[0x9000, 0x10000]]", "0x10000", "expected u16"),
        ("params = { A = 1.5 }", "1.5", "a parameter is an integer"),
        ("harness = { space = \"memory\", at = 0x7fff }", "0x7fff", "lies in the region 0x8000-0xffff"),
        ("harness = { space = \"port\", at = 0xff }", "0xff", "ports end at 0xff"),
        ("[[program]]\nname = \"b\"\nlike = \"mian\"", "\"mian\"", "there are: `main`"),
        ("[[program]]\nname = \"b\"\nlike = \"main\"\nram = [[9, 9]]", "[9, 9]", "overlaps 0x0000-0x1fff"),
        ("[[program]]\nname = \"b\"\nlike = \"main\"\nclock = 4", "4", "in hertz"),
        ("[[image]]\nformat = \"raw\"\nfile = \"../x\"", "\"../x\"", "inside the output folder"),
        ("[[image]]\nformat = \"raw\"\nmame = [\"x\", \"X\"]", "\"X\"", "two images"),
        ("[[image]]\nformat = \"copy\"\nfile = \"x\"", "[[image]]", "needs `source`"),
    ] {
        let text = format!("{BOARD}{more}");
        let problems = Target::parse(&text).unwrap_err();
        assert!(problems[0].message.contains(cause), "{more}: {problems:?}");
        assert!(text[problems[0].place.clone()].starts_with(place), "{more}: {problems:?}");
    }
}

#[test]
fn encodings() {
    let encode = |alphabet, text: &str| -> Option<Vec<u8>> {
        let encoding = Encoding { alphabet, characters: [('♔', 0x80)].into() };
        text.chars().map(|character| encoding.encode(character)).collect()
    };
    assert_eq!(encode(Alphabet::Upper, "e4♔"), Some(b"E4\x80".to_vec()));
    assert_eq!(encode(Alphabet::C64Screen, "Na1"), Some(vec![0x4e, 1, 0x31]));
    assert_eq!(encode(Alphabet::Ascii, "é"), None);
}
