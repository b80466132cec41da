use ply8_ir::Program;

#[test]
fn each_broken_rule_is_named() {
    for (body, problem) in [
        ("v1: i8 = add v0, 1i16", "f, b0: 1i16 is i16, but i8 is needed"),
        ("v1: i16 = add v0, 1", "f, b0: v1 is i16, but i8 is needed"),
        ("v1: i8 = add v0, 256", "f, b0: 256 is too wide for i8"),
        ("v1: i8 = add v1, 1", "f, b0: v1 is not defined on every path here"),
        ("v0: i8 = not 1", "f, b0: v0 is defined twice"),
        ("v1: i8 = sext 1i16", "f, b0: the sign of 1i16 is extended to fewer bits"),
        ("v1: i8 = load table[0i32]", "f, b0: the index 0i32 is an i32"),
        ("store table[v0], 1", "f, b0: table is in ROM, but is written"),
        ("v1: i16 = address table", "f, b0: table has no address, as it is not pinned"),
        ("call f()", "f, b0: 0 arguments given, but 1 needed"),
        ("call f(v0)", "f: it recurses without a max_depth"),
        ("return v0", "f, b0: 1 results given, but 0 needed"),
        ("jump b0(v0)", "f, b0: an edge leads to the entry"),
        ("jump b5", "f, b0: there is no b5"),
        ("switch v0, [1] b1, [1] b1\nb1:", "f, b0: case 1 appears twice"),
        (
            "branch eq v0, 0, b1, b2\nb1:\nv1: i8 = not v0\njump b2\nb2:\nv2: i8 = not v1",
            "f, b2: v1 is not defined on every path here",
        ),
    ] {
        let program: Program = format!("rom table: i8[4]\nfn f {{\nb0(v0: i8):\n{body}\n}}").parse().unwrap();
        assert_eq!(program.check().unwrap_err().to_string(), problem);
    }
}
