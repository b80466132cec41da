use ply8_source::{Diagnostic, Sources, Span, Style, closest};

#[test]
fn an_error_shows_place_cause_and_way_out() {
    let mut sources = Sources::new();
    let file = sources.add("a.ply", b"var board;\r\nlet x = baord;\r\n").unwrap();
    let span = Span::new(file, 20..25);
    let error = Diagnostic::error("unknown name").label(span, "not found").suggest("baord", ["x", "board"]);
    assert_eq!(sources.locate(span).unwrap().to_string(), "a.ply:2:9");
    assert_eq!(sources.line(file, 2), "let x = baord;");
    let expected = "\
error: unknown name
 --> a.ply:2:9
  |
2 | let x = baord;
  |         ^^^^^ not found
  |
  = help: did you mean `board`?
";
    assert_eq!(sources.render(&[error], Style::Plain), expected);
}

#[test]
fn any_span_renders() {
    for text in ["", "\n", "é\n\n\t漢b\n\n", "a"] {
        let mut sources = Sources::new();
        let file = sources.add_text("a", text);
        for (start, end) in (0..14).flat_map(|start| (0..14).map(move |end| (start, end))) {
            let error = Diagnostic::error("wrong").label(Span { file, start, end }, "here").at(Span::NONE);
            assert!(sources.render(&[error], Style::Plain).starts_with("error: wrong"));
        }
    }
}

#[test]
fn only_near_names_are_suggested() {
    assert_eq!(closest("MYCHES", ["micro", "mychess"]), Some("mychess"));
    assert_eq!(closest("sargon", ["micro", "mychess"]), None);
}
