use ply8_ir::Program;

const EVERYTHING: &str = "\
ram board::men: i8[128]
rom step: i8[4] align 4 = [1, 16, 240, 255]
persistent level: i16[1]
shared ticks: i32[1] = [70000]
device screen: i8[1000] at 1024
port keys: i8[1] at 254

extern 2 fn send -> i8 {
b0(v0: i16):
    unreachable
}

interrupt fn timer {
b0:
    store ticks, 0i32
    return
}

export fn `ahead<White>` -> i16, i8 max_depth 3 inline never {
b0(v0: i8):
    check index ult v0, 127
    v1: i8 = load board::men[v0 + 1]
    v2: i16 = sext v1
    store screen[v2 - 3], v1
    forget board::men
    v3: i16 = address step
    v4: i8 = call send(v3)
    v7: i8 = sge v2, 65535i16
    v8: i16 = sshr v2, v7
    v9: i16, v10: i8 = call `ahead<White>`(v4)
    branch slt v2, 300i16, b1(v2), b2
b1(v5: i16):
    return v5, 1
b2:
    switch v1, [1, 2] b1(0i16), [7] b3, else b1(v2)
b3:
    jump b2
}
";

#[test]
fn every_construct_prints_as_it_was_read() {
    assert_eq!(crate::program(EVERYTHING).to_string(), EVERYTHING);
}

#[test]
fn objects_of_one_name_stay_apart() {
    let mut program = crate::program("ram a: i8[1]\nram b: i8[1]\nfn f {\nb0:\nstore b, 1\nreturn\n}");
    program.objects[1].name = "a".into();
    assert_eq!(crate::program(&program.to_string()).functions, program.functions);
}

#[test]
fn errors_name_the_line() {
    for (text, message) in [
        ("rom t: i8", "line 1: expected an object or a function, found `rom t: i8`"),
        ("fn f {\nb1:\n}", "line 2: expected the next block in order, found `b1:`"),
        ("fn f {\nreturn\n}", "line 2: expected `b0:`, found `return`"),
        (
            "fn f {\nb0:\ncall g()\n}",
            "line 3: expected a label, or an instruction with known names, found `call g()`",
        ),
        ("fn f {\nb0:\nreturn", "line 3: expected `}`, found ``"),
    ] {
        assert_eq!(text.parse::<Program>().unwrap_err().to_string(), message);
    }
}
