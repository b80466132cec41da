//! Each operation gives the same after `optimise` and `legalise`, on variables and on constants.

use ply8_ir::interpreter::{Interpreter, NoHost};
use ply8_ir::{FunctionId, Goal, Legality, Program, Ty};
use ply8_opt::{Options, check_legal, legalise, optimise};

const ARITHMETIC: &str = "add sub mul udiv sdiv urem srem and or xor shl ushr sshr";
const COMPARISONS: &str = "eq ne ult ule ugt uge slt sle sgt sge";

fn edges(ty: Ty) -> Vec<u32> {
    let small = [
        0,
        1,
        2,
        3,
        7,
        8,
        10,
        15,
        16,
        17,
        31,
        100,
        255,
        256,
        0x5555_5555,
        0xffff,
        0x1_0000,
        ty.sign_bit() - 1,
    ];
    let mut all: Vec<u32> = small.iter().flat_map(|&bits| [bits & ty.mask(), !bits & ty.mask()]).collect();
    all.sort_unstable();
    all.dedup();
    all
}

/// One exported function for each operation and way of giving it constants.
fn program(ty: Ty) -> Program {
    let mut text = String::new();
    for op in ARITHMETIC.split(' ').chain(COMPARISONS.split(' ')) {
        let right = if op.contains("sh") { Ty::I8 } else { ty };
        let result = if COMPARISONS.split(' ').any(|each| each == op) { Ty::I8 } else { ty };
        let on_right = edges(right).into_iter().map(|bits| format!("v0, {bits}{right}"));
        let on_left = edges(ty).into_iter().step_by(5).map(|bits| format!("{bits}{ty}, v1"));
        for operands in on_right.chain(on_left).chain(["v0, v1".into()]) {
            text += &format!("export fn `{op} {operands}` -> {result} {{\nb0(v0: {ty}, v1: {right}):\n");
            text += &format!("v2: {result} = {op} {operands}\nreturn v2\n}}\n");
        }
    }
    text.parse().unwrap()
}

fn halves(values: &[u32], types: impl Iterator<Item = Ty>) -> Vec<u32> {
    let split =
        |(&bits, ty): (&u32, Ty)| if ty == Ty::I32 { vec![bits & 0xffff, bits >> 16] } else { vec![bits] };
    values.iter().zip(types).flat_map(split).collect()
}

#[test]
fn every_operation_survives_at_the_edges_of_every_type() {
    survives(Legality::BASIC);
}

#[test]
fn every_operation_survives_where_the_cpu_multiplies_divides_and_shifts() {
    survives(Legality { multiplies: true, divides: true, shifts_by_variable: true });
}

fn survives(legality: Legality) {
    for (ty, goal) in [Ty::I8, Ty::I16, Ty::I32]
        .into_iter()
        .flat_map(|ty| [Goal::None, Goal::Size, Goal::Speed].map(|goal| (ty, goal)))
    {
        let plain = program(ty);
        let mut legal = plain.clone();
        let options = Options { legality, ..Options::new(goal) };
        optimise(&mut legal, &options);
        legalise(&mut legal, &options);
        legal.check().unwrap();
        check_legal(&legal, legality).unwrap();
        let [mut before, mut after] =
            [&plain, &legal].map(|each| Interpreter::new(each, &Default::default()));
        for (id, function) in plain.functions.iter_enumerated() {
            let heir: FunctionId = legal.function_named(&function.name).unwrap();
            let types = [0, 1].map(|place| function.types[function.params()[place]]);
            let values = |place: usize| {
                if function.name.contains(&format!("v{place}")) { edges(types[place]) } else { vec![0] }
            };
            for args in values(0).into_iter().flat_map(|x| values(1).into_iter().map(move |y| [x, y])) {
                let expected = before.call(id, &args, &mut NoHost, 10).unwrap();
                let found =
                    after.call(heir, &halves(&args, types.into_iter()), &mut NoHost, 100_000).unwrap();
                assert_eq!(
                    found,
                    halves(&expected, function.results.iter().copied()),
                    "{} of {args:?}, {ty}, {goal:?}",
                    function.name
                );
            }
        }
    }
}
