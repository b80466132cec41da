//! Native code beside the interpreter, on programs in the text form. `ply8-fuzz` adds random programs and each operator.

use ply8_ir::interpreter::{
    Execution, Host, Interpreter, Memory, NoHost, Options, Reply, Stop, Trap, TrapKind,
};
use ply8_ir::{FunctionId, ObjectId, Program, Space};
use ply8_native::Executable;
use ply8_source::{FileId, Span};

const FIRST: FunctionId = FunctionId::from_raw_unchecked(0);
const SEED: u64 = 7;

/// Each instruction gets a place of its own.
fn parse(text: &str) -> Program {
    let mut program: Program = text.parse().unwrap();
    program.check().unwrap();
    let blocks = program.functions.iter_mut().flat_map(|function| &mut function.blocks);
    let locations =
        blocks.flat_map(|it| it.insts.iter_mut().map(|inst| &mut inst.location).chain([&mut it.location]));
    locations
        .zip(1..)
        .for_each(|(location, start)| *location = Span { file: FileId(0), start, end: start }.into());
    program
}

/// Notes all that it is asked, and makes every third request wait.
#[derive(Debug, Default, PartialEq)]
struct Recorder(Vec<String>);

impl Recorder {
    fn reply<T>(&mut self, request: String, is_known: bool, answer: T) -> Reply<T> {
        self.0.push(request);
        match self.0.len() % 3 {
            _ if !is_known => Reply::Unknown,
            0 => Reply::Wait,
            _ => Reply::Done(answer),
        }
    }
}

impl Host for Recorder {
    fn read(&mut self, space: Space, address: u16) -> Reply<u8> {
        self.reply(format!("read {address}"), space == Space::Memory, self.0.len() as u8)
    }

    fn write(&mut self, space: Space, address: u16, byte: u8) -> Reply<()> {
        self.reply(format!("write {byte} to {address}"), space == Space::Memory, ())
    }

    fn call(&mut self, name: &str, args: &[u32], memory: &mut Memory) -> Reply<Vec<u32>> {
        let pinned = &mut memory.object_mut(ObjectId::new(0))[0];
        *pinned ^= 0x55;
        self.reply(format!("{name} {args:?} {pinned}"), name == "known", vec![0x1_0203])
    }
}

/// Runs both in slices of so many steps, and gives how they end.
fn agree(program: &Program, executable: &Executable, args: &[u32], slice: u64) -> Result<Stop, Trap> {
    let mut interpreter = Interpreter::new(program, &Options { seed: SEED, count_blocks: false });
    interpreter.start(FIRST, args);
    let (mut run, mut hosts) = (executable.start(args, SEED).unwrap(), [(); 2].map(|()| Recorder::default()));
    loop {
        let stop = interpreter.run(&mut hosts[0], slice);
        assert_eq!(run.run(&mut hosts[1], slice), stop);
        assert_eq!(hosts[1], hosts[0]);
        assert!(stop.is_err() || run.steps() == interpreter.steps());
        if !matches!(stop, Ok(Stop::Waiting | Stop::OutOfSteps)) {
            return stop;
        }
    }
}

#[test]
fn a_host_hears_the_same_at_the_same_step() {
    let program = parse(
        "ram pinned: i8[1] at 64\npersistent noise: i16[3]\ndevice screen: i8[9] at 1024
        fn f -> i8, i16, i16, i8 {
        b0(v0: i8):
            jump b1(1, 2, v0)
        b1(v1: i8, v2: i8, v3: i8):
            v4: i8 = add v3, -1
            v5: i8 = load screen[v4 + 1]
            store pinned, v5
            v6: i16, v7: i8 = call known(v1)
            v8: i8 = load pinned
            store screen[v2], v8
            branch sgt v4, 0, b1(v2, v1, v4), b2
        b2:
            v9: i16 = load noise[2]
            return v1, v6, v9, v7
        }
        extern 0 fn known -> i16, i8 {\nb0(v0: i8):\n}",
    );
    let executable = Executable::compile(&program, FIRST).unwrap();
    for slice in [1, 2, 3, 7, u64::MAX] {
        let end = agree(&program, &executable, &[6], slice);
        assert!(matches!(end, Ok(Stop::Returned(results)) if results[..2] == [2, 0x203]));
    }
}

#[test]
fn each_trap_has_the_same_cause_place_and_callers() {
    for body in [
        "check index ult v0, 5",
        "check enum ule v0, 3",
        "check assert eq v0, 0",
        "v1: i8 = load a[v0 + 3]",
        "store a[v0 - 6], 0",
        "v1: i8 = load a[8]",
        "check index ult v0, 6\nstore a[v0 + 3], 0",
        "branch eq v0, 0, b1, b2\nb1:\ncheck index ult v0, 4\njump b2\nb2:\nstore a[v0 + 3], 0",
        "switch v0, [1] b1\nb1:",
        "store lamp, 1",
        "call unknown()",
        "call deep(9i8)",
    ] {
        let program = parse(&format!(
            "ram a: i8[8] at 64\nport lamp: i8[1] at 16
            fn f {{\nb0(v0: i8):\ncall deep(v0)\nreturn\n}}
            fn deep max_depth 6 {{\nb0(v0: i8):\nbranch eq v0, 0, b2, b1
            b1:\nv1: i8 = sub v0, 1\ncall deep(v1)\nreturn\nb2:\ncall small(5i8)\nreturn\n}}
            fn small {{\nb0(v0: i8):\ncall faulty(v0)\nreturn\n}}
            fn faulty {{\nb0(v0: i8):\n{body}\nreturn\n}}
            extern 0 fn unknown {{\nb0:\n}}"
        ));
        let executable = Executable::compile(&program, FIRST).unwrap();
        for slice in [1, 1000] {
            assert!(agree(&program, &executable, &[2], slice).unwrap_err().callers.len() >= 5, "{body}");
        }
    }
}

#[test]
fn an_endless_loop_is_stopped_and_can_be_left() {
    let program = parse("fn f {\nb0:\njump b1\nb1:\njump b1\n}");
    let executable = Executable::compile(&program, FIRST).unwrap();
    let [mut ended, mut left] = [(); 2].map(|()| executable.start(&[], 0).unwrap());
    assert_eq!(left.run(&mut NoHost, 1000), Ok(Stop::OutOfSteps));
    assert_eq!(ended.finish(&mut NoHost, 1000).unwrap_err().kind, TrapKind::Unfinished { steps: 1000 });
}

#[test]
fn the_stack_holds_the_deepest_recursion() {
    let program = parse("fn f max_depth 60000 {\nb0:\ncall g()\nreturn\n}\nfn g {\nb0:\ncall f()\nreturn\n}");
    let trap = agree(&program, &Executable::compile(&program, FIRST).unwrap(), &[], u64::MAX).unwrap_err();
    assert_eq!(trap.callers.len(), 119_999);
}
