//! Follows the tutorial and the examples' README as a reader would.
//!
//! | Block | Does |
//! |---|---|
//! | `ply` | writes the file that its first line names: `// NAME`, or `// more of NAME` to append |
//! | `diff` | adds the `+` lines after the others, in the file of the `---` line |
//! | `console` | runs each `$` line, which must print the lines under it. `...` stands for any text |

use std::fs;
use std::path::Path;

use ply8_machine::{ImageFile, Setup, Stop};

use crate::folder::Folder;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_tutorial_leads_to_a_cartridge() {
    let folder = Folder::with(&[]);
    follow("docs/tutorial.md", &folder);
    assert!(folder.read("out/c64/chess.crt").starts_with(b"C64 CARTRIDGE"));
}

#[test]
fn the_examples_do_what_their_readme_says() {
    let folder = Folder::with(&[]);
    copy_into(&folder, &Path::new(ROOT).join("examples"), "");
    follow("examples/README.md", &folder);

    let bytes = folder.read("out/cpm/chess.com");
    assert!(bytes.starts_with(&folder.read("hello.com")));
    let setup = Setup { files: vec![ImageFile { name: "chess.com".into(), bytes }], ..Setup::default() };
    let mut machine = ply8_machine::boot("cpm", &setup).unwrap();
    assert_eq!(machine.run_seconds(1.0), Ok(Stop::Exit));
    assert_eq!(machine.panel().printed(), b"Hello from assembly.\r\n");
}

fn copy_into(folder: &Folder, from: &Path, prefix: &str) {
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let name = format!("{prefix}{}", entry.file_name().display());
        match entry.path().is_dir() {
            true => copy_into(folder, &entry.path(), &format!("{name}/")),
            false => folder.write(&name, fs::read(entry.path()).unwrap()),
        }
    }
}

fn follow(page: &str, folder: &Folder) {
    let page = fs::read_to_string(Path::new(ROOT).join(page)).unwrap().replace('\r', "");
    let text_of = |name| String::from_utf8(folder.read(name)).unwrap().replace('\r', "");
    for block in page.split("```").skip(1).step_by(2) {
        let (language, body) = block.split_once('\n').unwrap();
        let (heading, rest) = body.split_once('\n').unwrap();
        match (language, heading.rsplit_once(' ')) {
            ("ply", Some(("//", name))) => folder.write(name, body),
            ("ply", Some(("// more of", name))) => folder.write(name, text_of(name) + rest),
            ("diff", Some(("---", name))) => {
                let side = |signs: &[char]| {
                    rest.lines().filter_map(|line| line.strip_prefix(signs)).collect::<Vec<_>>().join("\n")
                };
                assert!(text_of(name).contains(&side(&[' '])), "{name} lacks the context of\n{body}");
                folder.write(name, text_of(name).replace(&side(&[' ']), &side(&[' ', '+'])));
            }
            ("console", _) => format!("\n{body}").split("\n$ ").skip(1).for_each(|step| run(step, folder)),
            _ => panic!("cannot follow this block:\n{block}"),
        }
    }
}

fn run(step: &str, folder: &Folder) {
    let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
    let (input, command) =
        command.strip_prefix("echo ").and_then(|rest| rest.split_once(" | ")).unwrap_or(("", command));
    let input = if input.is_empty() { String::new() } else { format!("{input}\n") };
    let ran = folder.run_with_input(command.strip_prefix("ply8 ").unwrap(), &input);
    let ran = ran.exits(expected.starts_with("error").into());
    let printed = format!("{}{}", ran.stderr, ran.stdout);
    assert!(!printed.contains("warning"), "`{command}` warns:\n{printed}");
    for pattern in expected.lines() {
        let fits =
            |line| pattern.split("...").try_fold(line, |rest: &str, part| Some(rest.split_once(part)?.1));
        assert!(
            printed.lines().any(|line| fits(line).is_some()),
            "`{command}` does not print `{pattern}`:\n{printed}"
        );
    }
}
