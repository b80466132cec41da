//! `check`, `fmt` and `lsp`.

use std::env;
use std::path::Path;
use std::process::Command;

use crate::folder::Folder;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const MESSY: &str = "fn main( input:u8 )->u16{\r\n// é\r\ninput as u16}";
const TIDY: &str = "fn main(input: u8) -> u16 {\r\n    // é\r\n    input as u16\r\n}\r\n";

#[test]
fn check_finds_what_a_build_would_and_writes_nothing() {
    let folder = Folder::with(&[
        ("main.ply", "use parts::steps;\nfn main() { steps::down(3); }"),
        ("parts/steps.ply", "pub fn down(n: u8) { down(n); }"),
        ("alone.ply", "pub fn one() -> u8 { let spare = 2; 1 }"),
        ("start.asm", " ld a,(hl)\n ld (hl),(hl)"),
    ]);
    for arguments in ["main.ply", "main.ply --target c64", "parts/steps.ply", "parts/steps.ply --target f8"] {
        folder
            .run(&format!("check {arguments}"))
            .exits(1)
            .tells(&["without a bound", "> parts/steps.ply:1:8"]);
    }
    folder.run("check alone.ply").exits(0).tells(&["`spare` is never used"]);
    folder.run("check start.asm --target z80").exits(1).tells(&["start.asm:2"]);
    folder.run("check absent.ply").exits(1).tells(&["no such file"]);
    folder.run("check --target c64 -D NO_SUCH=1").exits(1).tells(&["no parameter `NO_SUCH`"]);
    assert_eq!(folder.run("check").exits(0).stderr, "");
    assert!(!folder.path("out").exists());
}

#[test]
fn fmt_keeps_the_encoding_and_changes_all_files_or_none() {
    let utf16 =
        |text: &str| Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    let folder = Folder::with(&[
        ("src/a.ply", MESSY),
        ("src/deep/mark.ply", &format!("\u{feff}{MESSY}")),
        ("src/notes.txt", MESSY),
    ]);
    folder.write("src/wide.ply", utf16(MESSY));
    folder.write("faulty.ply", "fn main( {");
    folder.write("latin.ply", b"// caf\xe9\nvar a:u8;");

    assert!(folder.run("fmt --check src").exits(1).stdout.contains("a.ply is not formatted"));
    folder.run("fmt src faulty.ply latin.ply").exits(1).tells(&["faulty.ply:1:10", "not UTF-8"]);
    assert_eq!(folder.read("src/a.ply"), MESSY.as_bytes());

    folder.run("fmt src").exits(0);
    folder.run("fmt --check src").exits(0);
    assert_eq!(folder.read("src/a.ply"), TIDY.as_bytes());
    assert_eq!(folder.read("src/deep/mark.ply"), format!("\u{feff}{TIDY}").as_bytes());
    assert_eq!(folder.read("src/wide.ply"), utf16(TIDY));
    assert_eq!(folder.read("src/notes.txt"), MESSY.as_bytes());
    assert_eq!(folder.run_with_input("fmt -", MESSY).exits(0).stdout, TIDY);
}

#[test]
fn tests_that_do_not_build_leave_the_others_to_run() {
    let tests: String = (0..260)
        .map(|n| format!("#[test] fn t{n}() {{ count += 1; assert(count == 1 && {n}u16 != 258); }}\n"))
        .collect();
    let text = format!(
        "var count: u8;\nfn endless() {{ endless(); }}\n#[test] fn unbounded() {{ endless(); }}\n{tests}"
    );
    let summary = Folder::with(&[("t.ply", &text)]).run("test t.ply --target interp --json").exits(1).json();
    let failed = summary["tests"].as_array().unwrap().iter().filter(|test| test["ok"] == false);
    assert_eq!(Vec::from_iter(failed.map(|test| test["name"].as_str().unwrap())), ["unbounded", "t258"]);
    assert_eq!(summary["passed"], 259);
}

#[test]
fn the_server_survives_wrong_requests_and_ends_when_asked() {
    let messages = [
        r#""id":1,"method":"initialize","params":{"capabilities":{}}"#,
        r#""method":"initialized","params":{}"#,
        r#""method":"textDocument/didChange","params":7"#,
        r#""id":2,"method":"no/such""#,
        r#""id":3,"method":"textDocument/hover","params":{}"#,
        r#""method":"textDocument/didOpen","params":{"textDocument":{"uri":"untitled:new","text":"var a: u8;"}}"#,
        r#""id":4,"method":"textDocument/hover","params":{"textDocument":{"uri":"untitled:new"},"position":{"line":0,"character":4}}"#,
        r#""id":5,"method":"shutdown""#,
        r#""method":"exit""#,
    ];
    let framed = messages.map(|fields| format!("{{\"jsonrpc\":\"2.0\",{fields}}}"));
    let framed = framed.map(|body| format!("Content-Length: {}\r\n\r\n{body}", body.len()));
    let answers = Folder::with(&[]).run_with_input("lsp", &framed.concat()).exits(0).stdout;
    for answer in ["-32601", "-32602", r#""value":"var a: u8""#] {
        assert!(answers.contains(answer), "{answers}");
    }
    Folder::with(&[]).run_with_input("lsp", &framed[..2].concat()).exits(1).tells(&["shut down"]);
}

/// Runs a tool that finds `ply8` on its path.
fn outside(tool: &mut Command, folder: &Folder) -> String {
    let ply8 = Path::new(env!("CARGO_BIN_EXE_ply8"));
    let path = env::var_os("PATH").unwrap();
    let path =
        env::join_paths([ply8.parent().unwrap().to_owned()].into_iter().chain(env::split_paths(&path)))
            .unwrap();
    tool.env("PATH", path)
        .env("PLY8", ply8)
        .env("PLY8_CACHE", folder.path("cache"))
        .current_dir(folder.path(""));
    let output = tool.output().unwrap_or_else(|error| panic!("{tool:?}: {error}"));
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{said}");
    said
}

#[test]
#[ignore = "needs pytest-lsp"]
fn a_real_client_gets_every_kind_of_answer() {
    let tests = format!("{ROOT}/tests/lsp");
    outside(Command::new("pytest").args(["-q", "-p", "no:cacheprovider", &tests]), &Folder::with(&[]));
}

#[test]
#[ignore = "needs Neovim"]
fn neovim_shows_an_error() {
    let folder = Folder::with(&[("main.ply", "fn main() {\n    missing();\n}\n")]);
    let (setup, probe) = (format!("{ROOT}/editors/neovim/ply.lua"), format!("{ROOT}/tests/lsp/neovim.lua"));
    let arguments = ["--headless", "-n", "-i", "NONE", "-u", &setup, "main.ply", "-S", &probe];
    let said =
        outside(Command::new("nvim").args(arguments).env("XDG_CACHE_HOME", folder.path("cache")), &folder);
    assert!(said.contains("1:4: cannot find `missing`"), "{said}");
}

#[test]
#[ignore = "needs Node and its registry"]
fn the_extension_for_vs_code_packages_and_its_grammar_works() {
    let folder = Folder::with(&[]);
    let files = "package.json extension.js language-configuration.json syntaxes/ply.tmLanguage.json grammar.test.js .vscodeignore";
    for name in files.split(' ') {
        folder.write(name, std::fs::read(format!("{ROOT}/editors/vscode/{name}")).unwrap());
    }
    for arguments in ["install --ignore-scripts --no-audit --no-fund", "test", "run package"] {
        outside(Command::new("npm").args(arguments.split(' ')), &folder);
    }
    assert!(folder.read("ply-0.1.0.vsix").starts_with(b"PK"));
}
