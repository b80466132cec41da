//! How the constants of a compiled program change with one weight. That covers whatever the program works out from
//! its weights when compiling.

use ply8_ir::{Operand, Program, Ty};

/// The constants that change, by their places in [`constants`], and by how much for each unit of the weight.
#[derive(Clone, Debug, Default)]
pub struct Sensitivity(pub(crate) Vec<(usize, f32)>);

impl Sensitivity {
    /// What to change a weight by: the first of these that compiles. A larger step evens out rounding.
    pub const STEPS: [i32; 4] = [8, -8, 1, -1];

    /// `varied` has the weight changed by `step`. If that changed more than constants, as the
    /// length of an array does, the weight has no effect that can be measured.
    pub fn between(program: &Program, varied: &Program, step: i32) -> Sensitivity {
        let (before, after) = (constants(program), constants(varied));
        let type_of = |constant: &Option<(Ty, u32)>| constant.map(|(ty, _)| ty);
        if before.iter().map(type_of).ne(after.iter().map(type_of)) {
            return Sensitivity::default();
        }
        let changes = before.into_iter().zip(after).enumerate().filter_map(|(place, (before, after))| {
            let ((ty, before), (_, after)) = (before?, after?);
            (before != after).then(|| (place, ty.signed(after.wrapping_sub(before)) as f32 / step as f32))
        });
        Sensitivity(changes.collect())
    }

    pub fn is_none(&self) -> bool {
        self.0.is_empty()
    }
}

/// Each element of each object, and then each operand of each function.
fn constants(program: &Program) -> Vec<Option<(Ty, u32)>> {
    let elements = program
        .objects
        .iter()
        .flat_map(|object| (0..object.len).map(|number| Some((object.element, object.initial_at(number)))));
    let operands =
        program.functions.iter().flat_map(|function| function.operands()).map(|operand| match operand {
            Operand::Const(ty, bits) => Some((ty, bits)),
            Operand::Value(_) => None,
        });
    elements.chain(operands).collect()
}
