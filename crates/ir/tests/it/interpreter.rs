use ply8_ir::interpreter::{Host, Interpreter, Memory, NoHost, Options, Reply, Stop, Tape};
use ply8_ir::{FunctionId, Space};
use ply8_source::{FileId, Span};

const FIRST: FunctionId = FunctionId::from_raw_unchecked(0);

fn run(text: &str, args: &[u32]) -> Result<Vec<u32>, String> {
    let mut interpreter = Interpreter::new(&crate::program(text), &Options::default());
    interpreter.call(FIRST, args, &mut NoHost, 100_000).map_err(|trap| trap.to_string())
}

const FIBONACCI: &str = "fn f -> i16 max_depth 12 {
    b0(v0: i16):
        branch ult v0, 2i16, b1(v0), b2
    b1(v1: i16):
        return v1
    b2:
        v2: i16 = sub v0, 1i16
        v3: i16 = call f(v2)
        v4: i16 = sub v0, 2i16
        v5: i16 = call f(v4)
        v6: i16 = add v3, v5
        jump b1(v6)
    }";

#[test]
fn each_activation_has_its_own_values() {
    assert_eq!(run(FIBONACCI, &[12]), Ok(vec![144]));
    assert_eq!(
        run(FIBONACCI, &[13]).unwrap_err(),
        "`f` is entered more than its max_depth of 12 times at once"
    );
}

#[test]
fn blocks_are_counted() {
    let options = Options { count_blocks: true, ..Options::default() };
    let mut interpreter = Interpreter::new(&crate::program(FIBONACCI), &options);
    interpreter.call(FIRST, &[5], &mut NoHost, 1000).unwrap();
    assert_eq!(interpreter.block_counts(FIRST).raw, [15, 15, 7]);
}

#[test]
fn arguments_of_an_edge_move_at_once() {
    let swaps = "fn f -> i8, i8 {
        b0(v0: i8):
            jump b1(1, 2, v0)
        b1(v1: i8, v2: i8, v3: i8):
            v4: i8 = add v3, -1
            branch sgt v4, 0, b1(v2, v1, v4), b2
        b2:
            return v1, v2
        }";
    assert_eq!([2, 3, 200].map(|trips| run(swaps, &[trips]).unwrap()), [[2, 1], [1, 2], [1, 2]]);
}

#[test]
fn broken_promises_stop_the_run() {
    for (body, message) in [
        ("check index ult v0, 5", "index 5 is out of bounds: the length is 5"),
        ("check enum ule v0, 3", "5 is not a value of this enum"),
        ("check assert eq v0, 0", "assertion failed"),
        ("v1: i8 = load a[v0 + 3]", "index 8 is out of bounds: the length is 8"),
        ("store a[v0 - 6], 0", "index -1 is out of bounds: the length is 8"),
        ("v1: i8 = load a[8]", "index 8 is out of bounds: the length is 8"),
        ("switch v0, [1] b1\nb1:\nreturn", "reached code that was promised never to run"),
        ("jump b1\nb1:\njump b1", "still running after 100000 steps"),
        ("store lamp, 1", "the interpreter has no device at port 0x10"),
        ("call beep()", "the interpreter cannot run `beep`, which is written in assembly"),
    ] {
        let text = format!(
            "ram a: i8[8]\nport lamp: i8[1] at 16\nfn f {{\nb0(v0: i8):\n{body}\n}}\nextern 0 fn beep {{\nb0:\n}}"
        );
        assert_eq!(run(&text, &[5]).unwrap_err(), message);
    }
}

#[test]
fn a_trap_has_its_place_and_those_of_the_calls() {
    let mut program = crate::program("fn f {\nb0:\ncall g()\n}\nfn g {\nb0:\ncheck assert eq 0, 1\n}");
    let spans = [1, 2].map(|start| Span { file: FileId(0), start, end: 9 });
    program
        .functions
        .iter_mut()
        .zip(spans)
        .for_each(|(function, span)| function.blocks[0].insts[0].location = span.into());
    let trap = Interpreter::new(&program, &Options::default()).call(FIRST, &[], &mut NoHost, 10).unwrap_err();
    assert_eq!((trap.span, trap.callers), (spans[1], vec![spans[0]]));
}

#[test]
fn persistent_and_forgotten_objects_hold_noise() {
    let program = crate::program("persistent p: i32[2]\nram a: i32[2]\nfn f {\nb0:\nforget a\nreturn\n}");
    let [mut first, second] =
        [1, 2].map(|seed| Interpreter::new(&program, &Options { seed, count_blocks: false }));
    assert_ne!(first.memory.object(0.into()), second.memory.object(0.into()));
    assert_eq!(first.memory.object(1.into()), [0, 0]);
    first.call(FIRST, &[], &mut NoHost, 10).unwrap();
    assert_ne!(first.memory.object(1.into()), [0, 0]);
}

#[derive(Default)]
struct Terminal {
    key: Option<u8>,
    shown: Vec<(u16, u8)>,
}

impl Host for Terminal {
    fn read(&mut self, _: Space, _: u16) -> Reply<u8> {
        self.key.take().map_or(Reply::Wait, Reply::Done)
    }

    fn write(&mut self, _: Space, address: u16, byte: u8) -> Reply<()> {
        self.shown.push((address, byte));
        Reply::Done(())
    }

    fn call(&mut self, _: &str, args: &[u32], _: &mut Memory) -> Reply<Vec<u32>> {
        Reply::Done(vec![args[0] + 256 + 1])
    }
}

#[test]
fn a_run_can_wait_for_input_and_go_on_a_step_at_a_time() {
    let program = crate::program(
        "port key: i8[1] at 0\ndevice screen: i8[9] at 1024\nfn f -> i8 {\nb0:\nv0: i8 = load key\nv1: i8 = call next(v0)
        store screen[3], v1\nreturn v0\n}\nextern 0 fn next -> i8 {\nb0(v0: i8):\n}",
    );
    let (mut interpreter, mut terminal) =
        (Interpreter::new(&program, &Options::default()), Terminal::default());
    interpreter.start(FIRST, &[]);
    assert_eq!(interpreter.run(&mut terminal, 100), Ok(Stop::Waiting));
    terminal.key = Some(7);
    let stops = [(); 4].map(|()| interpreter.run(&mut terminal, 1).unwrap());
    assert_eq!(stops, [Stop::OutOfSteps, Stop::OutOfSteps, Stop::OutOfSteps, Stop::Returned(vec![7])]);
    assert_eq!(terminal.shown, [(1027, 8)]);
}

#[test]
fn a_tape_gives_the_derivatives_of_what_is_sent() {
    struct Sink;
    impl Host for Sink {
        fn write(&mut self, _: Space, _: u16, _: u8) -> Reply<()> {
            Reply::Done(())
        }
    }
    // Sends a³ - b / 2 + (c & 1), with the cube made by recursion.
    let program = crate::program(
        "ram w: i8[3]\nport out: i8[1] at 0
        fn f {
        b0:
            v0: i8 = load w[0]
            v1: i8 = call power(v0, 3)
            v2: i8 = load w[1]
            v3: i8 = ushr v2, 1
            v4: i8 = sub v1, v3
            v5: i8 = load w[2]
            v6: i8 = and v5, 1
            v7: i8 = add v4, v6
            store out, v7
            return
        }
        fn power -> i8 max_depth 4 {
        b0(v0: i8, v1: i8):
            branch eq v1, 0, b1, b2
        b1:
            return 1
        b2:
            v2: i8 = sub v1, 1
            v3: i8 = add v0, v2
            v4: i8 = sub v3, v2
            v5: i8 = call power(v0, v2)
            v6: i8 = mul v5, v4
            return v6
        }",
    );
    let mut interpreter = Interpreter::new(&program, &Options::default());
    interpreter.memory.object_mut(0.into()).copy_from_slice(&[2, 6, 1]);
    interpreter.start(FIRST, &[]);
    let mut tape = Tape::new(&interpreter, &[0, 1, 2].map(|number| (0.into(), number)));
    assert_eq!(tape.record(&mut interpreter, &mut Sink, 1000), Ok(Stop::Returned(vec![])));
    assert_eq!(tape.gradient(0), [12.0, -0.5, 0.0]);
}
