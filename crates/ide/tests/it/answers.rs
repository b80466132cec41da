//! In each source, `$` marks the position that is asked about.

use std::slice;

use fastrand::Rng;
use ply8_ide::{Class, Lines, Place, Position};
use ply8_lang::{Analysis, SymbolKind};
use ply8_source::FileId;

use crate::programs::{analysed, sources_in};

const ROOT: FileId = FileId(0);

const TREE: &str = "// The search's path.

pub enum Side { White, Black = 8 }
pub struct Node {
    // The best so far.
    alpha: i16,
    side: Side, // to move
}
pub var node: [Node; 4];
pub const LIMIT: u8 = 2 * 3;
var hidden: u8;
pub fn touch() { hidden += 1; }
";
const INTERFACE: &str = "// Finds a move.\npub fn think(level: u8) -> bool;\n";
const MINE: &str = "pub fn think(level: u8) -> bool { level > 1 }\n";

fn program(main: &str) -> Analysis {
    analysed(&[
        ("main.ply", main),
        ("tree.ply", TREE),
        ("engine.interface.ply", INTERFACE),
        ("mine.ply", MINE),
    ])
}

fn asked(body: &str) -> (Analysis, u32) {
    let text = format!("use engine;\nuse tree::*;\nuse tree;\n{body}");
    (program(&text.replace('$', "")), text.find('$').unwrap() as u32)
}

fn defined_at(body: &str) -> String {
    let (analysis, offset) = asked(body);
    analysis.sources.locate(ply8_ide::definition(&analysis, ROOT, offset).unwrap()).unwrap().to_string()
}

fn hovered(body: &str) -> String {
    let (analysis, offset) = asked(body);
    let hover = ply8_ide::hover(&analysis, ROOT, offset).unwrap();
    format!("{} | {}", hover.signature, hover.comment)
}

fn completed(body: &str) -> String {
    let (analysis, offset) = asked(body);
    ply8_ide::complete(&analysis, ROOT, offset)
        .iter()
        .map(|it| format!(" {} ", it.name))
        .collect::<String>()
        .replace("  ", " ")
}

/// The last line of the root afterwards, and the other files that change.
fn renamed(body: &str, new: &str) -> Result<(String, Vec<String>), String> {
    let (analysis, offset) = asked(body);
    let (name, declared) = ply8_ide::renamed_word(&analysis, ROOT, offset)?;
    let (old, declared) = (analysis.sources.snippet(name), Place::of(&analysis, declared));
    let edits = ply8_ide::rename(slice::from_ref(&analysis), &declared, old, new)?;
    let edited = |file| {
        let (name, mut text) = (analysis.sources.name(file), analysis.sources.text(file).to_owned());
        for edit in edits.iter().rev().filter(|edit| edit.place.file == name) {
            text.replace_range(edit.place.start as usize..edit.place.end as usize, &edit.text);
        }
        (name, text)
    };
    let files: Vec<_> = analysis.sources.files().map(edited).collect();
    let after = analysed(&Vec::from_iter(files.iter().map(|(name, text)| (*name, text.as_str()))));
    if !ply8_ide::keeps_meaning(&analysis, &after) {
        return Err("clash".into());
    }
    let mut others: Vec<_> =
        edits.iter().map(|edit| edit.place.file.clone()).filter(|file| file != "main.ply").collect();
    others.dedup();
    Ok((files[0].1.lines().last().unwrap().to_owned(), others))
}

#[test]
fn names_lead_to_their_declarations() {
    assert_eq!(defined_at("fn f() { no$de[0].alpha = 1; }"), "tree.ply:9:9");
    assert_eq!(defined_at("fn f() { let n = &node[0]; n.alpha$; }"), "tree.ply:6:5");
    assert_eq!(defined_at("const S: Side = tree::Side::$Black;"), "tree.ply:3:24");
    assert_eq!(defined_at("const S: Side = $tree::Side::Black;"), "tree.ply:1:1");
    assert_eq!(defined_at("fn f() { engine::$think(1); }"), "mine.ply:1:8");
    assert_eq!(defined_at("fn f(a: u8) { let a = $a; a; }"), "main.ply:4:6");
    assert_eq!(defined_at("fn f(a: u8) { let a = a; $a; }"), "main.ply:4:19");
}

#[test]
fn faults_nearby_do_not_hide_a_name() {
    assert_eq!(defined_at("fn f() { let = ; let a = 1; missing($a) }"), "main.ply:4:22");
    assert_eq!(defined_at("fn f() { if $LIMIT > { }"), "tree.ply:10:11");
    assert_eq!(defined_at("fn f() { let a = true + 1; while true { $touch()"), "tree.ply:12:8");
    let (analysis, _) = asked("fn f() { let a: u8 = true; let = $; unknown; }");
    assert_eq!(analysis.diagnostics.len(), 2, "what follows a syntax error in its block is not blamed");
}

#[test]
fn a_hover_has_the_type_and_the_comment() {
    assert_eq!(hovered("fn f() { node[0].$alpha = 1; }"), "alpha: i16 | The best so far.");
    assert_eq!(hovered("fn f() { node[0].$side; }"), "side: Side | to move");
    assert_eq!(hovered("const A: u8 = $LIMIT;"), "const LIMIT: u8 = 6 | ");
    assert_eq!(hovered("fn f() { let $n = &mut node[1]; }"), "let n: &mut Node | ");
    assert_eq!(hovered("fn f() { engine::$think(1); }"), "fn think(level: u8) -> bool | Finds a move.");
    assert_eq!(hovered("const A: u8 = $tree::LIMIT;"), "use tree | The search's path.");
    assert_eq!(hovered("var s: $Side;"), "enum Side {\n    White = 0,\n    Black = 8,\n} | ");
}

#[test]
fn completion_works_in_unfinished_code() {
    for unfinished in
        ["node[0].$ }", "node[0].al$\n let a = 1; }", "let n = &node[0]; if n.$", "node[0].$\n touch(); }"]
    {
        assert_eq!(completed(&format!("fn f() {{ {unfinished}")), " alpha side ", "{unfinished}");
    }
    assert_eq!(completed("fn f() { let n = Node { alpha: 1, s$ }; }"), " alpha side ");
    assert_eq!(completed("fn f() { tree::$ }"), " LIMIT Node Side node touch ");
    assert_eq!(completed("use tree::{Node, $"), " LIMIT Node Side node touch ");
    assert_eq!(completed("fn f() { match 1 { tree::Side::$ } }"), " White Black ");
    assert_eq!(completed("fn f() { engine::t$ }"), " think ");
    assert_eq!(completed("fn f() { // no$\n }"), "");
    assert!(completed("fn f() { LIMIT.$ }").contains(" saturating_add "));
    let in_scope = completed("fn f(near: u8) { { let gone = 1; } let here = 2; $ let later = 3; }");
    assert!(
        ["near", "here", "node", "tree", "f", "while", "size_of"]
            .iter()
            .all(|it| in_scope.contains(&format!(" {it} ")))
    );
    assert!(["gone", "later", "hidden"].iter().all(|name| !in_scope.contains(name)), "{in_scope}");
}

#[test]
fn references_span_an_interface() {
    let (analysis, offset) = asked("fn f() { engine::$think(1); let think = engine::think(2); think; }");
    let declared = Place::of(&analysis, ply8_ide::symbol_at(&analysis, ROOT, offset).unwrap().1);
    let found = ply8_ide::references(&[analysis], &declared);
    let found: Vec<_> = found.iter().map(|it| (it.place.file.as_str(), it.is_declaration)).collect();
    assert_eq!(
        found,
        [("engine.interface.ply", true), ("main.ply", false), ("main.ply", false), ("mine.ply", true)]
    );
}

#[test]
fn a_renaming_keeps_the_program() {
    let shorthand = "fn f(alpha: i16) { node[0] = Node { alpha, side: Side::White }; node[0].alpha; }";
    let local = renamed(&shorthand.replacen("alpha", "$alpha", 1), "a").unwrap();
    assert_eq!(
        local,
        ("fn f(a: i16) { node[0] = Node { alpha: a, side: Side::White }; node[0].alpha; }".into(), vec![])
    );
    let field = renamed(&shorthand.replace(".alpha", ".$alpha"), "a").unwrap();
    assert_eq!(field.0, "fn f(alpha: i16) { node[0] = Node { a: alpha, side: Side::White }; node[0].a; }");
    assert_eq!(
        renamed("fn f() { engine::$think(1); }", "muse").unwrap().1,
        ["engine.interface.ply", "mine.ply"]
    );
    let alias = "use tree::LIMIT as L; const A: u8 = L + LIMIT;";
    assert_eq!(
        renamed(&alias.replace("= L", "= $L"), "M").unwrap().0,
        "use tree::LIMIT as M; const A: u8 = M + LIMIT;"
    );
    assert_eq!(
        renamed(&alias.replace("+ L", "+ $L"), "M").unwrap().0,
        "use tree::M as L; const A: u8 = L + M;"
    );
}

#[test]
fn an_unsafe_renaming_is_refused() {
    for (body, new, cause) in [
        ("fn f(a: u8) -> u8 { let $b = 1; a + b }", "a", "clash"),
        ("fn f($a: u8) -> u8 { a + LIMIT }", "LIMIT", "clash"),
        ("fn f($a: u8) -> u8 { a + E4 }", "E4", "clash"),
        ("fn $f() {} fn g() {}", "g", "clash"),
        ("fn $f() {}", "while", "cannot be a name"),
        ("fn $f() {}", "a b", "cannot be a name"),
        ("export fn $f() {}", "g", "assembly"),
        ("fn f() { $tree::touch(); }", "g", "module"),
        ("fn $f() {} fn g( { f(); }", "h", "an error hides"),
    ] {
        assert!(renamed(body, new).unwrap_err().contains(cause), "{body}");
    }
}

#[test]
fn outline_and_colours_need_no_analysis() {
    let outline = ply8_ide::outline(TREE);
    let names: Vec<_> = outline.iter().map(|it| (it.name.as_str(), it.members.len())).collect();
    assert_eq!(names, [("Side", 2), ("Node", 2), ("node", 0), ("LIMIT", 0), ("hidden", 0), ("touch", 0)]);
    let text = "param N: u8 = 1; // one\nfn f(param: u8) { g(param) ";
    let words = |wanted| {
        Vec::from_iter(
            ply8_ide::highlight(text, None).into_iter().filter(|it| it.1 == wanted).map(|it| &text[it.0]),
        )
    };
    assert_eq!(words(Class::Keyword), ["param", "fn"]);
    assert_eq!(words(Class::Symbol(SymbolKind::Function)), ["f", "g"]);
    assert_eq!(words(Class::Comment), ["// one"]);
}

#[test]
fn columns_count_as_editors_count() {
    let lines = Lines::new("a\r\n𝄞é!\rb");
    for (offset, line, column) in [(1, 0, 1), (3, 1, 0), (7, 1, 2), (9, 1, 3), (11, 2, 0)] {
        assert_eq!(
            (lines.position(offset), lines.offset(Position { line, column })),
            (Position { line, column }, offset)
        );
    }
    assert_eq!([(0, 9), (7, 0)].map(|(line, column)| lines.offset(Position { line, column })), [1, 12]);
}

#[test]
fn every_question_is_answered_in_damaged_programs() {
    let (originals, mut hovers) = (sources_in(&["crates/lang/tests/run", "crates/lang/tests/errors"]), 0);
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let mut text = originals[seed as usize % originals.len()].clone();
        let cut = rng.usize(..text.len());
        text.replace_range(
            text.floor_char_boundary(cut)..text.floor_char_boundary(cut + rng.usize(..40)),
            "",
        );
        let analysis = program(&text);
        ply8_ide::highlight(&text, Some((&analysis, ROOT)));
        ply8_ide::outline(&text);
        for offset in [0, cut, text.len()]
            .into_iter()
            .chain(std::iter::repeat_with(|| rng.usize(..=text.len())).take(8))
        {
            ply8_ide::complete(&analysis, ROOT, offset as u32);
            if let Some(hover) = ply8_ide::hover(&analysis, ROOT, offset as u32) {
                assert!(
                    ply8_ide::references(slice::from_ref(&analysis), &Place::of(&analysis, hover.declared))
                        .iter()
                        .any(|it| it.place.start == hover.name.start)
                );
                hovers += 1;
            }
        }
    }
    assert!(hovers > 100, "only {hovers}");
}
