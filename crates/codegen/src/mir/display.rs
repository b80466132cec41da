//! The machine IR as text, for people who want to see the stage before selection.

use std::fmt::{self, Display, Formatter};

use super::{Condition, Element, Exit, Index, Op, Parts, Program, Src, Test, Var};

impl Program {
    fn show_var(&self, var: Var) -> String {
        let variable = &self.vars[var];
        if variable.global { variable.name.clone() } else { format!("%{}", var.index()) }
    }

    fn show_element(&self, element: Element) -> String {
        let index = match element.index {
            Index::None => return format!("{}[{}]", self.show_var(element.array), element.offset),
            Index::Var(var) => self.show_var(var),
            Index::Pair(low, high) => format!("{}:{}", self.show_var(high), self.show_var(low)),
        };
        let offset = if element.offset == 0 { String::new() } else { format!("{:+}", element.offset) };
        format!("{}[{index}{offset}]", self.show_var(element.array))
    }

    fn show_src(&self, src: Src) -> String {
        match src {
            Src::Const(value) => value.to_string(),
            Src::Word(value) => format!("{value}w"),
            Src::Address(var) => format!("address({})", self.show_var(var)),
            Src::Var(var) => self.show_var(var),
            Src::Element(element) => self.show_element(element),
            Src::AddressByte(var, byte) => format!("address({}).{byte}", self.show_var(var)),
        }
    }

    fn show(&self, bytes: impl DoubleEndedIterator<Item = Src>) -> String {
        bytes.rev().map(|src| self.show_src(src)).collect::<Vec<_>>().join(":")
    }

    fn show_op(&self, op: &Op) -> String {
        let word = |bytes: &Parts<Src>| self.show(bytes.iter().copied());
        let dst = self.show(op.places().into_iter().map(Src::from));
        match op {
            Op::Move { src, .. } => format!("{dst} = {}", word(src)),
            Op::Binary { alu, left, right, .. } => format!("{dst} = {alu:?} {}, {}", word(left), word(right)),
            Op::Shift { shift, src, count, .. } => format!("{dst} = Shift{shift:?} {}, {count}", word(src)),
            Op::Wide { op, args, .. } => {
                format!(
                    "{dst} = {op:?} {}",
                    args.iter().map(|&arg| self.show_src(arg)).collect::<Vec<_>>().join(", ")
                )
            }
            Op::Aim(element) => format!("aim {}", self.show_element(*element)),
            Op::Forget(_) => format!("forget {dst}"),
            Op::Call(callee) => format!("call {}", self.functions[*callee].name),
            Op::Push(src) => format!("push {}", word(src)),
            Op::Pop(_) => format!("pop {dst}"),
            Op::SaveLink(_) => format!("{dst} = return address"),
            Op::Clobber(_) => format!("clobber {dst}"),
        }
    }

    fn show_test(&self, test: &Test) -> String {
        let word = |bytes: &Parts<Src>| self.show(bytes.iter().copied());
        let flag =
            |condition: &Condition| format!("{}{:?}", if condition.set { "" } else { "!" }, condition.flag);
        match test {
            Test::Equal(left, right) => format!("{} == {}", self.show_src(*left), self.show_src(*right)),
            Test::Below(left, right) => format!("{} below {}", word(left), word(right)),
            Test::Less(left, right) => format!("{} less {}", word(left), word(right)),
            Test::Negative(src) => format!("{} negative", self.show_src(*src)),
            Test::Disjoint(left, right) => {
                format!("{} & {} == 0", self.show_src(*left), self.show_src(*right))
            }
            Test::Probe { src, probe, operand, condition } => {
                format!("probe{probe}({}, {operand}) {}", self.show_src(*src), flag(condition))
            }
            Test::Flag(condition) => flag(condition),
        }
    }
}

impl Display for Program {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for (_, function) in self.functions.iter_enumerated().filter(|(id, _)| self.is_emitted(*id)) {
            let list =
                |vars: &[Var]| vars.iter().map(|&var| self.show_var(var)).collect::<Vec<_>>().join(", ");
            writeln!(
                out,
                "fn {}({}) -> ({})",
                function.name,
                list(&function.params),
                list(&function.results)
            )?;
            for (id, block) in function.blocks.iter_enumerated() {
                writeln!(out, "b{}:", id.index())?;
                for inst in &block.insts {
                    writeln!(out, "    {}", self.show_op(&inst.op))?;
                }
                match &block.exit {
                    Exit::Jump(to) => writeln!(out, "    jump b{}", to.index()),
                    Exit::Branch { test, then, otherwise } => {
                        writeln!(
                            out,
                            "    if {} b{} else b{}",
                            self.show_test(test),
                            then.index(),
                            otherwise.index()
                        )
                    }
                    Exit::Return { .. } => writeln!(out, "    return"),
                    Exit::Unreachable => writeln!(out, "    unreachable"),
                }?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}
