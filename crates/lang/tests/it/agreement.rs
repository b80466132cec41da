//! The evaluator and the lowering share no code for places, loans or control flow, so each checks
//! the other: a generated `const fn` must give the same when compiling as at run time.

use fastrand::Rng;
use ply8_lang::Entry;
use ply8_source::{Sources, Style};

use crate::case::{Case, run};

const FRAME: &str = include_str!("../agreement.ply");

/// `$` and a letter stands for one of that letter's forms. The first two of each soon end.
#[rustfmt::skip]
const GRAMMAR: [(char, &[&str]); 12] = [
    // A byte that can be lent.
    ('p', &["a", "b", "pair.x", "row[$e % 3]", "$R[$e % 3]", "records[$e & 1].pair.x"]),
    // A byte.
    ('e', &[
        "$p", "(3u8)", "bits.low", "$B.gain as u8", "$B.kind as u8", "$Q.x", "$w as u8", "bump(&mut $p)",
        "($e + $e)", "($e * $e)", "($e >> $w)", "($e / $e)", "$c as u8", "digest(&$s)", "fold(&records[$e & 1])",
        "(if $c { $e } else { $e })", "(match $e { 0..=99 => $e, 200 | 101 => $e, _ => $e })", "({ $S $e })",
        "(match $B.kind { Kind::C => $e, _ => $e })", "('b: { if $c { break 'b $e; } $S $e })",
        "nested(2, &mut $R)", "$r[$e % 3]",
    ]),
    ('w', &["w", "pair.w", "$e as i16", "($w * $w)", "-($w)", "$Q.w", "$B.gain as i16"]),
    ('c', &["(a < b)", "bits.on", "($c && $c)", "($c || $c)", "!($c)", "($e >= $e)", "($w < $w)", "($Q == $Q)"]),
    // Places of each larger type, and values.
    ('P', &["pair", "records[1].pair", "records[$e & 1].pair"]),
    ('Q', &["$P", "pair", "(Pair { w: $w, x: $e })", "twist(&mut $P, $e)", "(if $c { $Q } else { $Q })"]),
    ('B', &["bits", "records[0].bits", "records[$e & 1].bits"]),
    ('R', &["row", "grid[1]", "grid[$e & 1]", "records[$e & 1].row"]),
    ('r', &["$R", "TABLE[1]", "TABLE[$e & 1]", "[$e, $e, $e]", "[$e; 3]", "(if $c { $r } else { $r })", "({ $S $r })"]),
    ('s', &["$r", "\"text\"", "$r[$e % 4..]", "$R[$e & 1..2 + $e % 2]"]),
    ('S', &[
        "$p = $e;", "$p += $e;", "w ^= $w;", "$P = $Q;", "$R = $r;", "$B.low -= $e;", "$B.gain = $e as i8;",
        "$B.on = $c;", "$B.kind = ($e & 1) as Kind;", "$B = $B;", "grid = [$r, $r];", "grid = [$r; 2];",
        "records[$e & 1] = records[$e & 1];", "records[$e & 1] = Record { row: $r, bits: $B, pair: $Q };",
        "smear(&mut $R, &$s);", "if $c { $S } else { $S $S }", "if $e == 7 { return $e; }",
        "{ var row = $r; $S b += digest(&row); }", "{ var a = $e; $S b ^= a; }",
        "for i in 0..$e % 3 { $L a += i; }", "for i in ($e % 4..=2).rev() { $L b -= i; }",
        "for x in $s { $L a ^= x; }", "for x in grid { $L a += digest(&x); }",
        "{ var n = 0; while n < 2 && $c { n += 1; $L } }",
    ]),
    // A statement in a loop.
    ('L', &["$S", "$S $S", "if $c { break; } $S", "if $c { $S continue; }"]),
];

fn expand(form: &str, depth: u32, rng: &mut Rng) -> String {
    let mut parts = form.split('$');
    let mut text = parts.next().unwrap().to_owned();
    for part in parts {
        let (_, forms) = GRAMMAR.iter().find(|(letter, _)| part.starts_with(*letter)).unwrap();
        let choice = rng.usize(..if depth == 0 { 2 } else { forms.len() });
        text += &(expand(forms[choice], depth.saturating_sub(1), rng) + &part[1..]);
    }
    text
}

/// `PLY8_PROGRAMS` sets how many to try, for a longer search.
#[test]
fn compile_time_and_run_time_agree() {
    for seed in 0..std::env::var("PLY8_PROGRAMS").map_or(150, |count| count.parse().unwrap()) {
        let rng = &mut Rng::with_seed(seed);
        let mut statements = || expand("$S\n$S\n$S\n$S\n", 1 + rng.u32(..4), rng);
        let (own, lent) = (statements(), statements());
        let case = Case::new(FRAME.replace("    STATEMENTS", &own).replace("    MORE", &lent));
        let sources = &mut Sources::new();
        let compiled = case.compile(sources, Entry::Main);
        let compiled = compiled.unwrap_or_else(|errors| panic!("{}", sources.render(&errors, Style::Plain)));
        let [low, high, ..] = run(&compiled.program, 41, 10_000_000).unwrap().to_le_bytes();
        assert_eq!(low, high, "seed {seed}:\n{own}\n{lent}");
    }
}
