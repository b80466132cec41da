//! `ply8 size`: whom the bytes are charged to, and what it says of its columns.

use serde_json::Value;

use crate::folder::Folder;

const FILES: [(&str, &str); 2] = [
    (
        "p.ply",
        "use lib;\nvar sum: u16;\nfn main(input: u8) -> u16 {\n    for i in 0..input { sum += lib::mix(i); }\n    sum + lib::mix(input >> 1) * sum\n}\n",
    ),
    (
        "lib.ply",
        "#[inline]\npub fn mix(n: u8) -> u16 {\n    if n < 9 { return 1000; } // <i>\n    (n ^ 0x35) as u16 + 777\n}\n",
    ),
];

fn sum(entries: &Value, field: &str, part: Option<&str>) -> u64 {
    let entries = entries.as_array().unwrap().iter().filter(|it| part.is_none_or(|part| it["part"] == part));
    entries.filter_map(|it| it[field].as_u64()).sum()
}

fn named<'a>(entries: &'a Value, name: &str) -> Option<&'a Value> {
    entries.as_array().unwrap().iter().find(|it| it["name"] == name)
}

#[test]
fn inlined_code_is_charged_to_its_source() {
    let folder = Folder::with(&FILES);
    let ran = folder.run("size p.ply --json --cycles --input 40 --html p.html").exits(0);
    for column in ran.json().as_array().unwrap() {
        let (sources, mix) = (&column["sources"], named(&column["sources"], "lib::mix").unwrap());
        assert_eq!(
            (&column["opt"], &mix["module"], &mix["part"]),
            (&"size".into(), &"lib".into(), &"program".into())
        );
        assert!(
            named(&column["functions"], "lib::mix").is_none() && mix["bytes"].as_u64() > Some(16),
            "{column}"
        );
        assert_eq!(sum(sources, "bytes", None), sum(&column["functions"], "bytes", None));
        let run = folder.run(&format!(
            "run p.ply --json --opt size --input 40 --target {}",
            column["cpu"].as_str().unwrap()
        ));
        assert_eq!(column["cycles"], run.json()["cycles"]);
        assert!(
            mix["cycles"].as_u64() > Some(40 * 8)
                && sum(sources, "cycles", None) <= column["cycles"].as_u64().unwrap()
        );
    }
    let page = String::from_utf8(folder.read("p.html")).unwrap();
    assert!(
        page.contains("<td>lib::mix</td>")
            && page.contains("{ return 1000; } // &lt;i&gt;")
            && page.contains("xor $35")
    );

    folder.write("old.json", &ran.stdout);
    assert_eq!(folder.run("size p.ply --baseline old.json --target z80 --opt size").exits(0).stderr, "");
    let other = folder.run("size p.ply --baseline old.json --target z80 --opt none").exits(0);
    other.tells(&[
        "for z80 the baseline has no engine and `--opt size`, but this build has no engine and `--opt none`",
    ]);
}

#[test]
fn an_engine_is_shown_apart_from_its_front_end_and_book() {
    let folder = Folder::with(&[]);
    let columns = folder.run("size --engine gambiet --target z80 --opt none --json").exits(0).json();
    let (column, sources) = (&columns[0], &columns[0]["sources"]);
    assert_eq!(column["engine"], "gambiet");
    for (name, part) in [("rules::make", "engine"), ("book::follow", "book"), ("main", "front end")] {
        assert_eq!(named(sources, name).unwrap()["part"], part);
        assert!(
            named(&column["parts"], part).unwrap()["bytes"].as_u64()
                >= Some(sum(sources, "bytes", Some(part)))
        );
    }
    assert_eq!(
        sum(&column["parts"], "bytes", None),
        sum(sources, "bytes", None) + sum(&column["tables"], "bytes", None)
    );
    let table = folder.run("size --engine gambiet --target z80 --target 6502 --opt none").exits(0).stdout;
    let line = |start: &str| {
        table.lines().find(|line| line.starts_with(start)).unwrap().split_whitespace().collect::<Vec<_>>()
    };
    assert_eq!(
        (line("engine"), line("--opt")),
        (vec!["engine", "gambiet", "gambiet"], vec!["--opt", "none", "none"])
    );
    let [z80, mos, ratio] = [1, 2, 3].map(|cell| line("rules::make ")[cell].parse::<f64>().unwrap());
    assert!(
        (mos / z80 - ratio).abs() < 0.006
            && table.contains("[engine] rules")
            && table.contains(" smaller ones")
    );
}
