//! An engine's static score of a position, with its derivative by each weight.

use std::collections::BTreeMap;

use ply8_chess::{Color, Position};
use ply8_ir::interpreter::{Interpreter, Options, Stop, Tape};
use ply8_ir::{Element, FunctionId, Inst, Object, ObjectId, Op, Operand, Program, Storage};
use ply8_protocol::{self as protocol, Opcode, Script};
use ply8_source::Span;

use crate::Sensitivity;

/// Ends a score that would never be finished.
const STEPS: u64 = 10_000_000;

/// For White.
#[derive(Clone, Debug)]
pub struct Sample {
    pub score: f32,
    /// The weights that matter here, in order, each with the score's derivative by it.
    pub slopes: Box<[(u16, f32)]>,
}

/// A harness in the interpreter.
#[derive(Clone)]
pub struct Evaluator {
    fresh: Interpreter,
    running: Interpreter,
    main: FunctionId,
    channel: u16,
    /// The elements that depend on a weight.
    inputs: Vec<(ObjectId, u32)>,
    /// For each input: those weights, and its derivative by each.
    causes: Vec<Vec<(u16, f32)>>,
    weights: usize,
}

impl Evaluator {
    /// `channel` is the address of the harness's. `sensitivities` has one for each weight, of which there are 65,536 at most.
    pub fn new(harness: &Program, channel: u16, sensitivities: &[Sensitivity]) -> Result<Evaluator, String> {
        let mut causes = BTreeMap::<usize, Vec<_>>::new();
        for (weight, Sensitivity(changes)) in sensitivities.iter().enumerate() {
            for &(place, change) in changes {
                causes.entry(place).or_default().push((weight as u16, change));
            }
        }
        let mut program = harness.clone();
        let inputs = make_loadable(&mut program, |place| causes.contains_key(&place));
        let fresh = Interpreter::new(&program, &Options::default());
        Ok(Evaluator {
            running: fresh.clone(),
            fresh,
            main: program.function_named("main").ok_or("the harness has no `main`")?,
            channel,
            inputs,
            causes: causes.into_values().collect(),
            weights: sensitivities.len(),
        })
    }

    /// The engine starts afresh for each position, so that nothing comes from a table made for an earlier one.
    pub fn sample(&mut self, position: &Position) -> Result<Sample, String> {
        let mut channel = Script::new(self.channel, protocol::commands_in(position, &[Opcode::Evaluate]));
        self.running.memory.clone_from(&self.fresh.memory);
        self.running.start(self.main, &[]);
        let mut tape = Tape::new(&self.running, &self.inputs);
        let stop = tape.record(&mut self.running, &mut channel, STEPS);
        let fault = |cause: &str| format!("the static score of {} fails: {cause}", position.to_fen());
        let score = match (stop.map_err(|trap| fault(&trap.to_string()))?, &channel.answers[..]) {
            (Stop::Waiting, &[_, low, high]) => protocol::read_evaluation([low, high]),
            _ => return Err(fault("there is no answer")),
        };
        let score = score.ok_or("the engine has no `static_evaluation`, which is what is fitted")?;

        let sign = if position.side_to_move() == Color::White { 1.0 } else { -1.0 };
        let mut slopes = vec![0.0; self.weights];
        // The low byte is the score cut short, and so has its derivatives.
        for (slope, causes) in tape.gradient(1).into_iter().zip(&self.causes) {
            causes.iter().for_each(|&(weight, change)| slopes[usize::from(weight)] += sign * slope * change);
        }
        let slopes = (0..=u16::MAX).zip(slopes).filter(|&(_, slope)| slope != 0.0).collect();
        Ok(Sample { score: sign * f32::from(score), slopes })
    }
}

/// Gives the element of each constant that varies, in the order of their places. An operand gets an object of its
/// own, from which its block loads it.
fn make_loadable(program: &mut Program, varies: impl Fn(usize) -> bool) -> Vec<(ObjectId, u32)> {
    let mut places = (0..).map(varies);
    let mut next_varies = || places.next() == Some(true);
    let elements =
        program.objects.iter_enumerated().flat_map(|(id, it)| (0..it.len).map(move |number| (id, number)));
    let mut inputs: Vec<_> = elements.filter(|_| next_varies()).collect();
    for function in &mut program.functions {
        for block in &mut function.blocks {
            let (mut loads, location) = (Vec::new(), block.location);
            for operand in block.operands_mut() {
                let (true, Operand::Const(element, bits)) = (next_varies(), *operand) else { continue };
                let object = program.objects.push(Object {
                    name: format!("weight.{}", inputs.len()),
                    element,
                    len: 1,
                    initial: vec![bits],
                    storage: Storage::Rom,
                    at: None,
                    align: None,
                    span: Span::NONE,
                });
                let value = function.types.push(element);
                loads.push(Inst {
                    results: [value][..].into(),
                    op: Op::Load(Element::fixed(object, 0)),
                    location,
                });
                *operand = value.into();
                inputs.push((object, 0));
            }
            block.insts.splice(..0, loads);
        }
    }
    inputs
}
