use ply8_ir::analysis::{CallGraph, Cfg, Effects, Liveness, Loops};
use ply8_ir::{BlockId, FunctionId};

const NESTED_LOOPS: &str = "fn f {
    b0(v0: i8):
        jump b1
    b1:
        v1: i8 = not v0
        branch eq v0, 1, b2, b4
    b2:
        branch eq v1, 2, b2, b3
    b3:
        branch eq v0, 3, b1, b4
    b4:
        return
    b5:
        jump b4
    }";

#[test]
fn dominators_loops_and_liveness() {
    let function = &crate::program(NESTED_LOOPS).functions[0];
    let cfg = Cfg::new(function);
    let (loops, liveness) = (Loops::new(function, &cfg), Liveness::new(function, &cfg));
    let blocks = [0, 1, 2, 3, 4, 5].map(BlockId::new);
    assert_eq!(cfg.reverse_postorder(), &blocks[..5]);
    assert_eq!(cfg.predecessors(blocks[4]), [1, 3]);
    assert_eq!(
        blocks.map(|id| cfg.immediate_dominator(id).map(BlockId::raw)),
        [None, Some(0), Some(1), Some(2), Some(1), None]
    );
    assert_eq!(blocks.map(|id| cfg.dominates(blocks[2], id)), [false, false, true, true, false, false]);
    assert_eq!(blocks.map(|id| loops.depth(id)), [0, 1, 2, 1, 0, 0]);
    assert_eq!(blocks.map(|id| liveness.live_in[id].ones().count()), [0, 1, 2, 1, 0, 0]);
}

#[test]
fn calls_and_their_effects() {
    let program = crate::program(
        "ram a: i8[1]
        ram b: i8[1]
        port lamp: i8[1] at 1
        export fn main {\nb0:\ncall even()\nstore lamp, 1\nreturn\n}
        fn even max_depth 4 {\nb0:\ncall odd()\ncall odd()\nreturn\n}
        fn odd {\nb0:\nv0: i8 = load a\ncall even()\ncall leaf()\nreturn\n}
        fn leaf {\nb0:\nstore b, 1\nreturn\n}",
    );
    let (calls, ids) = (CallGraph::new(&program), [0, 1, 2, 3].map(FunctionId::new));
    assert_eq!(ids.map(|id| calls.component(id)), [2, 1, 1, 0]);
    assert_eq!(ids.map(|id| calls.is_recursive(id)), [false, true, true, false]);
    assert_eq!(calls.callers(ids[2]), [1, 1]);
    let effects = Effects::new(&program, &calls);
    assert_eq!(ids.map(|id| effects[id].reads(0.into())), [true, true, true, false]);
    assert_eq!(ids.map(|id| effects[id].writes(1.into())), [true; 4]);
    assert_eq!(ids.map(|id| effects[id].volatile), [true, false, false, false]);
}
