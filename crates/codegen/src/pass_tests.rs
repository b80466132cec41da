//! Runs passes over the machine IR on the cases in `tests/passes`, and compares with the snapshots there.
//!
//! A case's first line is `; CPU: PASS...`. Snapshots show what a pass does; that it is right is shown
//! by running compiled programs.

use std::path::Path;

use crate::backend::{self, Backend};
use crate::mir::Program;
use crate::prepare::{self, Saving};
use crate::{abi, split, words};

fn run_pass(name: &str, program: &mut Program, backend: &dyn Backend) {
    match name {
        "split" => split::split_words(program, backend.facts()),
        "words" => words::keep_words(program),
        "abi" => abi::connect(program, backend).unwrap(),
        "frames-on-stack" => prepare::recursion::save_frames(program, backend, Saving::OnStack),
        "frames-in-array" => prepare::recursion::save_frames(program, backend, Saving::InArray),
        "shifted_bits" => program
            .functions
            .iter_mut()
            .for_each(|function| prepare::shifted_bits::branch_on_carry(function, &program.vars)),
        "coalesce" => prepare::coalesce::coalesce(program),
        "links" => prepare::links::save_return_addresses(program, backend.facts().links.as_ref().unwrap()),
        "block-moves" => prepare::block_moves::replace_loops(program, ply8_ir::Goal::Speed),
        "combine" => prepare::combine::combine(program, backend.facts()),
        "address-hints" => prepare::address_hints::add_hints(program, backend.facts()),
        "tidy" => prepare::tidy::tidy(program),
        _ => panic!("there is no pass `{name}`"),
    }
}

/// The text, which must read back as itself.
fn printed(program: &Program) -> String {
    let text = program.to_string();
    assert_eq!(text.parse::<Program>().unwrap().to_string(), text);
    text
}

#[test]
fn passes_give_their_snapshots() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes");
    let mut cases: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    cases.retain(|path| path.extension().is_some_and(|extension| extension == "mir"));
    assert!(!cases.is_empty());
    for path in cases {
        let text = std::fs::read_to_string(&path).unwrap();
        let (cpu, passes) = text.lines().next().unwrap().trim_start_matches("; ").split_once(": ").unwrap();
        let backend = backend::for_cpu(cpu.parse().unwrap()).unwrap();
        let mut program: Program = text.parse().unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let before = printed(&program);
        passes.split(' ').for_each(|pass| run_pass(pass, &mut program, backend));
        let after = printed(&program);
        assert_ne!(after, before, "{} changes nothing", path.display());
        insta::with_settings!({ snapshot_path => &folder, prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(path.file_stem().unwrap().to_str().unwrap(), after);
        });
    }
}

#[test]
fn a_line_that_cannot_be_read_is_named() {
    let error = "fn f() -> ()\nb0:\n    %0 = add unknown, 1\n    return".parse::<Program>().err();
    assert_eq!(error.unwrap(), "line 3: cannot read `%0 = add unknown, 1`");
}
