//! Prints the text form.

use std::fmt::{self, Display, Formatter};

use index_vec::IndexVec;
use rustc_hash::FxHashSet;

use super::{Word, is_name_char};
use crate::{
    Access, Edge, Element, Function, Inline, Linkage, Location, Object, ObjectId, Op, Operand, Program,
    Terminator, Ty, Value,
};

impl Display for Ty {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(self.word())
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Operand::Value(value) => write!(f, "v{}", value.raw()),
            Operand::Const(Ty::I8, bits) => write!(f, "{bits}"),
            Operand::Const(ty, bits) => write!(f, "{bits}{ty}"),
        }
    }
}

impl Display for Edge {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "b{}", self.block.raw())?;
        if self.args.is_empty() { Ok(()) } else { write!(f, "({})", list(&self.args)) }
    }
}

impl Display for Terminator {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Terminator::Jump(edge) => write!(f, "jump {edge}"),
            Terminator::Branch { cond, left, right, then, otherwise } => {
                write!(f, "branch {} {left}, {right}, {then}, {otherwise}", cond.word())
            }
            Terminator::Switch { value, arms, default } => {
                write!(f, "switch {value}")?;
                arms.iter().try_for_each(|(cases, edge)| write!(f, ", [{}] {edge}", list(cases)))?;
                default.iter().try_for_each(|edge| write!(f, ", else {edge}"))
            }
            Terminator::Return(values) if values.is_empty() => write!(f, "return"),
            Terminator::Return(values) => write!(f, "return {}", list(values)),
            Terminator::Unreachable => write!(f, "unreachable"),
        }
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let mut taken = FxHashSet::default();
        let unique = |(id, object): (ObjectId, &Object)| match taken.insert(object.name.clone()) {
            true => quoted(&object.name),
            false => quoted(&format!("{}#{}", object.name, id.raw())),
        };
        let printer = Printer { program: self, names: self.objects.iter_enumerated().map(unique).collect() };
        self.objects.indices().try_for_each(|id| printer.object(f, id))?;
        for (number, function) in self.functions.iter().enumerate() {
            if number > 0 || !self.objects.is_empty() {
                writeln!(f)?;
            }
            printer.function(f, function)?;
        }
        Ok(())
    }
}

struct Printer<'p> {
    program: &'p Program,
    names: IndexVec<ObjectId, String>,
}

impl Printer<'_> {
    fn object(&self, f: &mut Formatter, id: ObjectId) -> fmt::Result {
        let object = &self.program.objects[id];
        write!(f, "{} {}: {}[{}]", object.storage.word(), self.names[id], object.element, object.len)?;
        object.at.iter().try_for_each(|at| write!(f, " at {at}"))?;
        object.align.iter().try_for_each(|align| write!(f, " align {align}"))?;
        if object.initial.is_empty() { writeln!(f) } else { writeln!(f, " = [{}]", list(&object.initial)) }
    }

    fn function(&self, f: &mut Formatter, function: &Function) -> fmt::Result {
        match function.linkage {
            Linkage::Internal => {}
            Linkage::Export => write!(f, "export ")?,
            Linkage::Interrupt => write!(f, "interrupt ")?,
            Linkage::Extern { stack } => write!(f, "extern {stack} ")?,
        }
        write!(f, "fn {}", quoted(&function.name))?;
        if !function.results.is_empty() {
            write!(f, " -> {}", list(&function.results))?;
        }
        function.max_depth.iter().try_for_each(|depth| write!(f, " max_depth {depth}"))?;
        if function.inline != Inline::Auto {
            write!(f, " inline {}", function.inline.word())?;
        }
        writeln!(f, " {{")?;
        let typed =
            |values: &[Value]| list(values.iter().map(|&v| format!("v{}: {}", v.raw(), function.types[v])));
        for (id, block) in function.blocks.iter_enumerated() {
            match block.params.is_empty() {
                true => writeln!(f, "b{}:", id.raw())?,
                false => writeln!(f, "b{}({}):", id.raw(), typed(&block.params))?,
            }
            for inst in &block.insts {
                match inst.results.is_empty() {
                    true => write!(f, "    {}", self.op(&inst.op))?,
                    false => write!(f, "    {} = {}", typed(&inst.results), self.op(&inst.op))?,
                }
                self.end_line(f, function, inst.location, inst.op.operands(), &inst.results)?;
            }
            write!(f, "    {}", block.terminator)?;
            self.end_line(f, function, block.location, block.terminator.own_operands(), &[])?;
        }
        writeln!(f, "}}")
    }

    fn end_line(
        &self,
        f: &mut Formatter,
        function: &Function,
        location: Location,
        operands: impl Iterator<Item = Operand>,
        results: &[Value],
    ) -> fmt::Result {
        if !f.alternate() {
            return writeln!(f);
        }
        let reads = operands.filter_map(|operand| function.mentions.read(operand.as_value()?, location));
        let writes = results.iter().filter_map(|&result| function.mentions.written(result, location));
        let reads = reads.map(|part| (Access::Read, part.variable));
        let accesses: Vec<_> = reads.chain(writes.map(|part| (Access::Write, part.variable))).collect();
        writeln!(f, "{}", self.program.debug.comment(location, accesses.into_iter()))
    }

    fn op(&self, op: &Op) -> String {
        match op {
            Op::Unary(op, operand) => format!("{} {operand}", op.word()),
            Op::Binary(op, left, right) => format!("{} {left}, {right}", op.word()),
            Op::Compare(cond, left, right) => format!("{} {left}, {right}", cond.word()),
            Op::Load(element) => format!("load {}", self.element(element)),
            Op::Store(element, value) => format!("store {}, {value}", self.element(element)),
            Op::Forget(object) => format!("forget {}", self.names[*object]),
            Op::AddressOf(object) => format!("address {}", self.names[*object]),
            Op::Call(callee, args) => {
                format!("call {}({})", quoted(&self.program.functions[*callee].name), list(args))
            }
            Op::Check(fault, cond, left, right) => {
                format!("check {} {} {left}, {right}", fault.word(), cond.word())
            }
        }
    }

    fn element(&self, element: &Element) -> String {
        let Element { object, index, offset } = *element;
        let name = &self.names[object];
        match offset {
            0 if self.program.objects[object].len == 1 && *element == Element::fixed(object, 0) => {
                name.clone()
            }
            0 => format!("{name}[{index}]"),
            1.. => format!("{name}[{index} + {offset}]"),
            _ => format!("{name}[{index} - {}]", offset.unsigned_abs()),
        }
    }
}

fn quoted(name: &str) -> String {
    let is_plain = name.split("::").all(|part| !part.is_empty() && part.chars().all(is_name_char));
    if is_plain { name.to_owned() } else { format!("`{name}`") }
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
