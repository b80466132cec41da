//! Routines for the arithmetic that a CPU lacks. They are written in the SSA form, so they are
//! optimised, inlined and compiled like any other function.

use ply8_ir::{BinaryOp, Builder, Function, FunctionId, Legality, Op, Operand, Program, Ty};

/// The functions that will be added to a program, with the ids that they will have there.
pub struct Runtime {
    first: FunctionId,
    functions: Vec<Function>,
    legality: Legality,
}

impl Runtime {
    pub fn new(program: &Program, legality: Legality) -> Runtime {
        Runtime { first: program.functions.next_idx(), functions: Vec::new(), legality }
    }

    pub fn call(&mut self, builder: &mut Builder, op: BinaryOp, left: Operand, right: Operand) -> Operand {
        let (name, result) = match op {
            BinaryOp::UDiv | BinaryOp::URem => ("udiv", usize::from(op == BinaryOp::URem)),
            BinaryOp::SDiv | BinaryOp::SRem => ("sdiv", usize::from(op == BinaryOp::SRem)),
            BinaryOp::Shl => ("shl", 0),
            BinaryOp::UShr => ("ushr", 0),
            BinaryOp::SShr => ("sshr", 0),
            _ => ("mul", 0),
        };
        let ty = builder.function.type_of(left);
        let find = |functions: &[Function]| {
            functions.iter().position(|each| each.name == format!("ply_{name}{}", ty.bits()))
        };
        if find(&self.functions).is_none() {
            self.load(ty);
        }
        let place = find(&self.functions).expect("each type has every routine");
        builder.call(self.first + place, vec![left, right], &self.functions[place].results)[result].into()
    }

    /// Adds all routines for a type. Those that nothing calls are pruned later.
    fn load(&mut self, ty: Ty) {
        let shifts = ["shl", "ushr", "sshr"].map(|shift| include_str!("shift.ir").replace("SHIFT", shift));
        let division = match self.legality.allows(BinaryOp::UDiv, ty) {
            true => include_str!("udiv-native.ir"),
            false => include_str!("udiv.ir"),
        };
        let text = (shifts.concat() + &include_str!("runtime.ir").replace("UDIV", division))
            .replace('N', &ty.bits().to_string());
        let mut routines: Program = text.parse().expect("the runtime is well formed");
        for inst in routines.functions.iter_mut().flat_map(Function::insts_mut) {
            if let Op::Call(callee, _) = &mut inst.op {
                *callee = self.first + self.functions.len() + callee.index();
            }
        }
        self.functions.extend(routines.functions);
    }

    pub fn add_to(self, program: &mut Program) {
        for mut function in self.functions {
            while program.function_named(&function.name).is_some() {
                function.name.push('_');
            }
            program.functions.push(function);
        }
    }
}
