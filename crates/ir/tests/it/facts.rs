//! Facts may be vague, but never wrong.

use fastrand::Rng;
use ply8_ir::BinaryOp::*;
use ply8_ir::Cond::*;
use ply8_ir::analysis::{CallGraph, Cfg, Fact, Summary, ValueFacts};
use ply8_ir::{Ty, UnaryOp, Value};

/// A few values, and a fact that holds them all.
fn sample(rng: &mut Rng, ty: Ty) -> (Vec<u32>, Fact) {
    let centre =
        rng.choice([0, ty.sign_bit(), 0x80, 8]).filter(|_| rng.bool()).unwrap_or_else(|| rng.u32(..));
    let spread = (rng.u32(..) | rng.u32(..)) >> rng.u32(32 - ty.bits()..32);
    let mut near = || {
        if rng.bool() {
            centre.wrapping_add(rng.u32(..) & spread)
        } else {
            centre.wrapping_sub(rng.u32(..) & spread)
        }
    };
    let values: Vec<u32> = (0..3).map(|_| near() & ty.mask()).collect();
    let fact = values.iter().fold(Fact::empty(ty), |all, &bits| all.union(Fact::exactly(ty, bits)));
    (values, fact)
}

#[test]
fn every_operation_keeps_every_value() {
    let mut rng = Rng::with_seed(1);
    for ty in [Ty::I8, Ty::I16, Ty::I32].repeat(8000) {
        let [(xs, x), (ys, y), (counts, count)] = [ty, ty, Ty::I8].map(|ty| sample(&mut rng, ty));
        let pairs = |ys: &[u32]| xs.iter().flat_map(|&x| ys.iter().map(move |&y| (x, y))).collect::<Vec<_>>();
        for op in [Add, Sub, Mul, UDiv, SDiv, URem, SRem, And, Or, Xor, Shl, UShr, SShr] {
            let (ys, y) = if op.is_shift() { (&counts, count) } else { (&ys, y) };
            let result = x.binary(op, y);
            assert!(
                pairs(ys).iter().all(|&(x, y)| result.contains(op.apply(ty, x, y))),
                "{op:?} of {xs:?} and {ys:?}: {result:?}"
            );
        }
        for cond in [Eq, Ne, ULt, ULe, UGt, UGe, SLt, SLe, SGt, SGe] {
            let left = x.assuming(cond, y);
            assert!(
                pairs(&ys).iter().all(|&(x, y)| !cond.holds(ty, x, y) || left.contains(x)),
                "{xs:?} {cond:?} {ys:?}: {left:?}"
            );
            assert!(pairs(&ys).iter().all(|&(x, y)| cond.holds(ty, x, y) == cond.swapped().holds(ty, y, x)
                && cond.holds(ty, x, y) != cond.negated().holds(ty, x, y)));
        }
        let conversions = [
            (UnaryOp::Resize, Ty::I8),
            (UnaryOp::Resize, Ty::I16),
            (UnaryOp::Resize, Ty::I32),
            (UnaryOp::SignExtend, Ty::I32),
        ];
        for (op, to) in [(UnaryOp::Neg, ty), (UnaryOp::Not, ty)].into_iter().chain(conversions) {
            assert!(
                xs.iter().all(|&bits| x.unary(op, to).contains(op.apply(ty, to, bits))),
                "{op:?} of {xs:?} to {to}"
            );
        }
    }
}

#[test]
fn ranges_follow_loops_branches_tables_and_calls() {
    let program = crate::program(
        "rom table: i8[64] = [3, 9]
        ram kept: i8[1]
        export fn main {
        b0(v0: i8):
            jump b1(0)
        b1(v1: i8):
            v2: i8 = load table[v1]
            v3: i8 = call double(v2)
            store kept, v3
            v4: i8 = add v1, 2
            branch ne v4, 40, b1(v4), b2
        b2:
            v5: i8 = and v0, 136
            branch eq v5, 0, b3, b4
        b3:
            v6: i8 = add v0, 1
            v7: i8 = load kept
            return
        b4:
            return
        }
        fn double -> i8 {
        b0(v0: i8):
            v1: i8 = shl v0, 1
            return v1
        }",
    );
    let (main, cfg) = (&program.functions[0], Cfg::new(&program.functions[0]));
    let facts = ValueFacts::new(0.into(), main, &cfg, &Summary::infer(&program, &CallGraph::new(&program)));
    let range = |number| facts.of(Value::new(number).into()).min..=facts.of(Value::new(number).into()).max;
    assert_eq!([1, 2, 3, 6, 7].map(range), [0..=38, 0..=9, 0..=18, 1..=120, 0..=18]);
}

#[test]
fn a_flag_that_is_set_after_many_rounds_stays_a_flag() {
    let objects: String = (0..8).map(|link| format!("ram flag{link}: i8[1]\n")).collect();
    let copy = |link| format!("v{link}: i8 = load flag{}\nstore flag{link}, v{link}\n", link + 1);
    let copies: String = (0..7).map(copy).collect();
    let program =
        crate::program(&format!("{objects}export fn main {{\nb0:\n{copies}store flag7, 1\nreturn\n}}"));
    assert_eq!(Summary::infer(&program, &CallGraph::new(&program)).objects[0].max, 1);
}
