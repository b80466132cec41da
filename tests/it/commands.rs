//! `targets`, `build`, `run`, `size` and `test`: their output, their JSON and their exit status.

use serde_json::{Value, json};

use crate::folder::Folder;

const SUM: &str = "
const WEIGHTS: [u8; 4] = [3, 5, 7, 11];
param BIAS: u16 = 1000;

#[inline(never)]
fn weigh(count: u8) -> u16 {
    var sum = BIAS;
    for i in 0..count { sum += WEIGHTS[i & 3] as u16; }
    sum
}

fn main(input: u8) -> u16 { weigh(input) }
";

fn board(cpu: &str, rom: &str) -> String {
    let (ram, space, at) =
        if cpu == "6502" { ("[0, 0x3ff]", "memory", 0x5000) } else { ("[0x8000, 0x83ff]", "port", 0x80) };
    format!(
        "name = 'own'
        serial = {{ space = '{space}', status = {at}, data = {}, can_read = 1, can_write = 2, setup = [3, 0x16] }}
        [[program]]
        cpu = '{cpu}'
        clock = 4_000_000
        rom = [{rom}]
        ram = [{ram}]
        harness = {{ space = '{space}', at = {} }}",
        at + 1,
        at + 8
    )
}

fn named<'a>(list: &'a Value, key: &str, name: &str) -> &'a Value {
    list.as_array()
        .unwrap()
        .iter()
        .find(|entry| entry[key] == name)
        .unwrap_or_else(|| panic!("no {name} in {list}"))
}

#[test]
fn targets_are_listed_with_their_sizes() {
    let list = Folder::with(&[]).run("targets --json").exits(0).json();
    let micro = named(&list, "name", "microchess");
    assert_eq!(
        [&micro["cpu"], &micro["rom_size"], &micro["ram_size"]],
        [&json!("f8"), &json!(4032), &json!(128)]
    );
    assert_eq!(list.as_array().unwrap().len(), 19);
}

#[test]
fn every_command_has_an_example_and_a_completion() {
    let folder = Folder::with(&[]);
    let (help, script) =
        (folder.run("--help").exits(0).stdout, folder.run("completions bash").exits(0).stdout);
    let lines = help
        .lines()
        .skip_while(|&line| line != "Commands:")
        .skip(1)
        .map_while(|line| line.split_whitespace().next());
    let commands: Vec<_> = lines.filter(|&command| command != "help").collect();
    assert!(commands.len() >= 8, "{help}");
    for command in commands {
        let help = folder.run(&format!("{command} --help")).exits(0).stdout;
        assert!(
            help.split_once("Example")
                .is_some_and(|(_, example)| example.contains(&format!("ply8 {command}"))),
            "{help}"
        );
        assert!(script.contains(command));
    }
}

#[test]
fn wrong_usage_is_status_2_with_a_suggestion() {
    let folder = Folder::with(&[("sum.ply", SUM)]);
    folder.run("build --target constelation").exits(2).tells(&["did you mean `constellation`?"]);
    folder.run("size --engine gambit").exits(2).tells(&["did you mean `gambiet`?"]);
    folder.run("run sum.ply --target z80 --input 256").exits(2).tells(&["0 to 255"]);
    folder.run("build -D DEPTH").exits(2).tells(&["NAME=VALUE"]);
    folder.run("run missing.ply --target z80").exits(1).tells(&["missing.ply", "no such file"]);
}

#[test]
fn run_gives_one_result_everywhere() {
    let folder = Folder::with(&[("my sums/sum.ply", SUM)]);
    for target in ["interp", "z80", "6502", "f8", "8086"] {
        let run = |more: &str| {
            folder.run(&format!("run my␣sums/sum.ply --target {target} --json {more}")).exits(0).json()
        };
        let (short, long) = (run("--input 5"), run("--input 200 -D BIAS=7"));
        assert_eq!([&short["result"], &long["result"]], [1029, 1307]);
        if target != "interp" {
            assert!(long["cycles"].as_u64() > short["cycles"].as_u64().map(|cycles| cycles * 10));
            assert!((10..120).contains(&short["bytes"].as_u64().unwrap()), "{short}");
        }
    }
    folder.run("run my␣sums/sum.ply --target z80 -D BAIS=1").exits(1).tells(&["BAIS"]);
}

#[test]
fn a_run_that_goes_wrong_names_the_line() {
    let folder = Folder::with(&[
        ("index.ply", "var a: [u8; 4];\nfn main(input: u8) -> u16 {\n    a[input] as u16\n}"),
        ("spin.ply", "var n: u8;\nfn main(input: u8) -> u16 {\n    while input == 0 { n += 1; }\n    1\n}"),
    ]);
    folder.run("run index.ply --target interp --input 4").exits(1).tells(&["index.ply:3", "out of bounds"]);
    folder
        .run("run spin.ply --target 6502 --max-cycles 5000")
        .exits(1)
        .tells(&["limit of 5000 cycles", "`main`"]);
}

#[test]
fn stages_and_listings_can_be_read() {
    let folder = Folder::with(&[("sum.ply", SUM)]);
    for stage in ["ir", "opt", "legal", "mir", "asm"] {
        assert!(
            folder.run(&format!("run sum.ply --target z80 --emit {stage}")).exits(0).stdout.contains("weigh"),
            "{stage}"
        );
    }
    folder.run("build sum.ply --target z80").exits(0);
    let listing = String::from_utf8(folder.read("out/z80/main.lst")).unwrap();
    assert!(listing.contains("; sum.ply:8  for i in 0..count"), "{listing}");
    assert!(listing.lines().any(|line| line.split_whitespace().skip(1).eq(["C9", "10", "ret"])), "{listing}");
}

#[test]
fn build_writes_what_it_says_and_the_same_each_time() {
    let folder = Folder::with(&[]);
    let [first, _] = ["a", "b"]
        .map(|out| folder.run(&format!("build --target microchess -o {out} --json")).exits(0).json());
    let entry = &first[0];
    assert_eq!([&entry["target"], &entry["engine"]], ["microchess", "micro"]);
    assert!(
        entry["rom_used"].as_u64() <= entry["rom_size"].as_u64() && entry["ram_used"].as_u64() <= Some(128)
    );
    assert_eq!(entry["programs"][0]["rom_used"], entry["rom_used"]);
    for file in entry["files"].as_array().unwrap().iter().map(|file| file.as_str().unwrap()) {
        assert!(folder.read(file) == folder.read(&file.replacen('a', "b", 1)), "{file}");
    }
    assert_eq!(folder.read("a/mame/nmicro/3875_42_mk17121n").len(), 4096);
    assert!(folder.read("a/microchess/main.elf").starts_with(b"\x7fELF"));
}

#[test]
fn a_program_that_does_not_fit_leaves_earlier_images_alone() {
    let large = SUM.replace("[u8; 4] = [3, 5, 7, 11]", "[u8; 256] = table()").replace(" & 3", "")
        + "const fn table() -> [u8; 256] { var t: [u8; 256]; for i in 0..256 { t[i] = i * i + 3; } t }";
    let folder =
        Folder::with(&[("board.toml", &board("z80", "[0, 0xff]")), ("sum.ply", SUM), ("large.ply", &large)]);
    folder.run("build sum.ply --target board.toml").exits(0);
    let before = folder.read("out/own/own.rom");
    folder.run("build large.ply --target z80 --target board.toml").exits(1).tells(&[
        "does not fit",
        "bytes",
        "WEIGHTS",
    ]);
    assert!(folder.read("out/own/own.rom") == before && !folder.path("out/z80").exists());
}

#[test]
fn without_a_target_a_program_is_for_the_machines_that_have_room() {
    let program = |bytes: u32| {
        format!("#[shared] var big: [u8; {bytes}]; fn main() -> ! {{ loop {{ big[big[1]] += 1; }} }}")
    };
    let folder = Folder::with(&[("big.ply", &program(300)), ("huge.ply", &program(65_000))]);
    folder.run("build big.ply").exits(0).tells(&["`microchess` is left out", "does not fit in RAM"]);
    assert!(folder.path("out/c64").exists() && !folder.path("out/microchess").exists());
    folder.run("build huge.ply -o none").exits(1).tells(&["error: the program does not fit"]);
    assert!(!folder.path("none").exists());
}

#[test]
fn a_define_needs_a_parameter_on_one_of_the_targets() {
    let with_module = |name: &str| {
        format!("{}\nmodules = {{ own = '{name}.ply' }}", board("z80", "[0, 0xfff]").replace("own", name))
    };
    let folder = Folder::with(&[
        (
            "main.ply",
            "use own; #[shared] var row: [u8; own::LEN]; fn main() -> ! { loop { row[row[0]] += 1; } }",
        ),
        ("free.ply", "pub param LEN: u8 = 10;"),
        ("set.ply", "pub const LEN: u8 = 10;"),
        ("free.toml", &with_module("free")),
        ("set.toml", &with_module("set")),
    ]);
    let build = |define: &str| {
        folder.run(&format!("build main.ply --target free.toml --target set.toml --json -D {define}"))
    };
    let builds = build("LEN=50").exits(0).json();
    let [free, set] = [0, 1].map(|index| builds[index]["ram_used"].as_u64().unwrap());
    assert_eq!(free, set + 40);
    build("LENN=50").exits(1).tells(&["no parameter `LENN`", "did you mean `LEN`"]);
}

#[test]
fn every_engine_builds_for_every_cpu_without_optimisation() {
    for engine in ["micro", "gambiet", "mychess"] {
        let sizes =
            Folder::with(&[]).run(&format!("size --engine {engine} --opt none --json")).exits(0).json();
        assert_eq!(sizes.as_array().unwrap().len(), 4);
    }
}

#[test]
fn a_speed_build_gives_way_until_it_fits() {
    let folder = Folder::with(&[("board.toml", &board("z80", "[0, 0x7fff]"))]);
    let used = |opt: &str| {
        folder.run(&format!("build --target board.toml --opt {opt} --json")).exits(0).json()[0]["rom_used"]
            .as_u64()
            .unwrap()
    };
    let (small, fast) = (used("size"), used("speed"));
    assert!(small + 100 < fast);
    folder.write("board.toml", board("z80", &format!("[0, {}]", small + 99)));
    assert!(used("speed") <= small + 100);
}

#[test]
fn a_home_built_board_needs_only_its_description() {
    for (cpu, rom) in
        [("z80", "[0, 0x3fff]"), ("6502", "[0xc000, 0xffff]"), ("f8", "[0, 0x3fff]"), ("8086", "[0, 0x3fff]")]
    {
        let description = format!("\u{feff}{}", board(cpu, rom).replace('\n', "\r\n"));
        let folder = Folder::with(&[("my board/target.toml", &description)]);
        let summary =
            folder.run("verify --target my␣board/target.toml --filter passant --json").exits(0).json();
        assert!(summary["passed"].as_u64() >= Some(4), "{summary}");
    }
    let mistyped = format!("engine = 'mycess'\n{}", board("z80", "[0, 0xff]"));
    let folder = Folder::with(&[("target.toml", &board("z80", "[0, 0x8000]")), ("other.toml", &mistyped)]);
    folder.run("build --target other.toml").exits(1).tells(&["other.toml:1", "did you mean `mychess`?"]);
    folder.run("build --target target.toml").exits(1).tells(&["target.toml:7", "overlaps"]);
}

#[test]
fn an_assembly_program_is_packed_into_a_targets_images() {
    let folder = Folder::with(&[("hello.asm", " org 100h\n ld c,0\n jp 5\n")]);
    folder.run("build hello.asm --target cpm").exits(0);
    assert!(folder.read("out/cpm/chess.com").starts_with(&[0x0e, 0, 0xc3, 5, 0]));
}

#[test]
fn size_compares_cpus_and_baselines() {
    let folder = Folder::with(&[("<b>.ply", SUM)]);
    let old = folder.run("size <b>.ply --json --html sizes.html").exits(0);
    for cpu in ["z80", "6502", "f8", "8086"] {
        let column = named(&old.json(), "cpu", cpu).clone();
        let bytes = named(&column["functions"], "name", "weigh")["bytes"].as_u64();
        assert!(bytes > Some(10) && bytes < column["rom"].as_u64(), "{column}");
    }
    let page = String::from_utf8(folder.read("sizes.html")).unwrap();
    assert!(page.contains("The size of &lt;b&gt;.ply") && page.contains("<td>weigh</td>"));

    folder.write("old.json", &old.stdout);
    folder.write("<b>.ply", SUM.replace("    sum\n", "    (sum ^ 0x1234) + (sum >> 3)\n"));
    let table = folder.run("size <b>.ply --baseline old.json").exits(0).stdout;
    assert!(
        table.lines().any(|line| line.starts_with("weigh") && line.matches("(+").count() == 4),
        "{table}"
    );
    assert!(!table.contains("WEIGHTS"), "{table}");
    folder.run("size <b>.ply --baseline sizes.html").exits(1).tells(&["sizes.html", "line 1"]);
}

#[test]
fn tests_run_everywhere_and_can_fail() {
    let source = "var n: u8 = 200;\n#[test] fn wraps() { n += 100; assert(n == 44); }\n#[test] fn wrong() {\n assert(n < 9, \"n is large\"); }";
    let folder = Folder::with(&[("t.ply", source)]);
    let summary = folder.run("test t.ply --json").exits(1).json();
    assert_eq!([&summary["passed"], &summary["failed"]], [5, 5]);
    folder.run("test t.ply").exits(1).tells(&[
        "`wrong` failed on interp, z80, 6502, f8, 8086",
        "t.ply:4",
        "n is large",
    ]);
    folder.run("test t.ply --filter wraps --target f8").exits(0);
}
