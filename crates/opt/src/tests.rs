//! Runs single passes on the cases in `tests/passes`.
//!
//! A case starts with `=== PASSES: what it shows`, and has a program, a line `---` and the result.
//! Without that line, the program must stay as it is. The first function is also run on some
//! arguments, before and after.

use ply8_ir::interpreter::{Interpreter, NoHost};
use ply8_ir::{Costs, Goal, Legality, Program};

use crate::local::{self, Knowledge};
use crate::{Options, edit, legalise, whole};

fn run_pass(name: &str, program: &mut Program, goal: Goal) -> bool {
    let options = Options::new(goal);
    let knowledge = Knowledge::new(program, &options, &Default::default());
    let pass = match name {
        "arithmetic" => return legalise::arithmetic(program, goal, Legality::BASIC),
        "base_cases" => return whole::split_base_cases(program, &options),
        "compares" => return legalise::compares(program),
        "grow" => return whole::grow(program, &knowledge, &options.costs, 1000, &mut Vec::new()),
        "halves" => return legalise::halves(program),
        "inline" => return whole::inline_for_size(&Costs::BYTEWISE, program),
        "interrupts" => return whole::separate_interrupts(program),
        "objects" => return whole::objects(program),
        "predicates" => return whole::predicates(program),
        "prune" => return whole::prune(program),
        "signatures" => return whole::signatures(program),
        "tables" => return whole::tables(&Costs::BYTEWISE, program),
        "widths" => return whole::widths(program),
        "branches" => local::branches,
        "counters" => local::counters,
        "dead" => local::dead,
        "flow" => local::flow,
        "fold" => local::fold,
        "narrow" => local::narrow,
        "params" => local::params,
        "partial" => local::partial,
        "reuse" => local::reuse,
        "rotate" => local::rotate,
        "sink" => local::sink,
        "stores" => local::stores,
        "tails" => local::tails,
        "thread" => local::thread,
        _ => panic!("there is no pass `{name}`"),
    };
    let functions = program.functions.iter_mut_enumerated().filter(|(_, function)| !function.is_extern());
    functions.fold(false, |changed, (id, function)| {
        pass(function, &knowledge.context(id, &program.objects)) | changed
    })
}

/// The text, whatever the numbers of blocks and values.
fn normal_form(mut program: Program) -> String {
    for function in &mut program.functions {
        edit::sort_blocks(function);
        edit::renumber_values(function);
    }
    program.to_string().replace("\n\n", "\n")
}

/// What the first function returns for each of some arguments, if it keeps its promises.
fn results(program: &Program) -> Vec<Option<Vec<u32>>> {
    let run = |args: [u32; 3]| {
        Interpreter::new(program, &Default::default()).call(0.into(), &args, &mut NoHost, 100_000).ok()
    };
    [0, 1, 2, 5, 127, 128, 255, 0x8001]
        .into_iter()
        .flat_map(|first| [[first, 3, 9], [first, first, 0], [7, first, 200]])
        .map(run)
        .collect()
}

/// Gives what is wrong, if anything.
fn check_case(case: &str) -> Option<String> {
    let (title, text) = case.split_once('\n').unwrap();
    let (given, wanted) = text.split_once("---\n").unwrap_or((text, text));
    let parse = |text: &str| text.parse::<Program>().unwrap_or_else(|error| panic!("{title}: {error}"));
    let mut program = parse(given);
    program.check().unwrap_or_else(|error| panic!("{title}: {error}"));
    let before = (results(&program), program.functions[0].results.clone());
    let mut goal = Goal::Size;
    for word in title.split(':').next().unwrap().split(' ') {
        if word == "speed" {
            goal = Goal::Speed;
        } else {
            run_pass(word, &mut program, goal);
            program.check().unwrap_or_else(|error| panic!("{title}, after {word}: {error}"));
        }
    }
    if program.functions[0].results == before.1 {
        let agree = before
            .0
            .iter()
            .zip(results(&program))
            .all(|(before, after)| before.is_none() || *before == after);
        assert!(agree, "{title}: the result has changed\n{program}");
    }
    let found = normal_form(program);
    (found != normal_form(parse(wanted))).then(|| format!("=== {title}\n{found}"))
}

#[test]
fn passes_do_what_their_cases_show() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/passes")).unwrap();
    let texts: Vec<String> = files
        .map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap().replace('\r', ""))
        .collect();
    let wrong: Vec<String> =
        texts.iter().flat_map(|text| text.split("=== ").skip(1)).filter_map(check_case).collect();
    assert!(wrong.is_empty(), "these cases gave something else:\n{}END", wrong.concat());
}
