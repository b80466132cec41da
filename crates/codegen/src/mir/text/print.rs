//! Writes the text form.

use std::fmt::{self, Display, Formatter};

use index_vec::{IndexVec, index_vec};
use ply8_ir::{Access, Linkage};
use rustc_hash::FxHashSet;

use super::{ALUS, FLAGS, MEMORIES, SHIFTS, WIDE_OPS, Words, is_name_char};
use crate::mir::{
    Condition, Element, Exit, Function, Index, Inst, Memory, Op, Program, Src, Test, Var, Width,
};

impl Display for Program {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let printer = Printer::new(self);
        for var in self.vars.indices().filter(|&var| printer.is_declared(var)) {
            writeln!(out, "{}", printer.declaration(var))?;
        }
        self.functions.iter().try_for_each(|function| printer.function(out, function))
    }
}

fn spell<T: PartialEq>(words: Words<T>, value: &T) -> &'static str {
    words.iter().find(|word| word.1 == *value).expect("each value has a spelling").0
}

fn join(items: impl Iterator<Item = String>, separator: &str) -> String {
    items.collect::<Vec<_>>().join(separator)
}

fn quoted_if_odd(name: &str) -> String {
    let is_plain = |part: &str| {
        part.chars().all(is_name_char) && part.starts_with(|first: char| !first.is_ascii_digit())
    };
    if name.split("::").all(is_plain) { name.into() } else { format!("\"{name}\"") }
}

struct Printer<'a> {
    program: &'a Program,
    names: IndexVec<Var, String>,
}

impl<'a> Printer<'a> {
    /// Locals are numbered as they appear, so the text does not depend on how passes numbered them.
    fn new(program: &'a Program) -> Self {
        let mut printer = Printer { program, names: index_vec![String::new(); program.vars.len()] };
        let mut order: Vec<Var> = program.vars.indices().filter(|&var| printer.is_declared(var)).collect();
        program.functions.iter().for_each(|function| function.each_var(|var| order.push(var)));
        let (mut taken, mut locals) = (FxHashSet::default(), 0..);
        for var in order {
            let variable = &program.vars[var];
            if !printer.names[var].is_empty() {
                continue;
            }
            printer.names[var] = if variable.global {
                let mut name = variable.name.clone();
                while !taken.insert(name.clone()) {
                    name.push('_');
                }
                quoted_if_odd(&name)
            } else {
                let (sign, number) = (if variable.temporary { '$' } else { '%' }, locals.next().unwrap_or(0));
                format!("{sign}{number}{}", if variable.width == Width::Word { "w" } else { "" })
            };
        }
        printer
    }

    fn is_declared(&self, var: Var) -> bool {
        let variable = &self.program.vars[var];
        variable.global || variable.exclusive || variable.pin.is_some()
    }

    fn declaration(&self, var: Var) -> String {
        let variable = &self.program.vars[var];
        let (mut words, mut bytes) = (vec!["var".to_owned(), self.names[var].clone()], &variable.initial);
        words.extend((variable.global && variable.width == Width::Word).then(|| "word".into()));
        if let Some(array) = variable.array() {
            let memory = match &array.memory {
                Memory::Rom(contents) => {
                    bytes = contents;
                    "rom"
                }
                memory => spell(MEMORIES, memory),
            };
            words.push(format!("[{}] {memory}", array.len / variable.width.bytes()));
            words.extend(array.align.map(|align| format!("align {align}")));
            words.extend(array.public.then(|| "public".into()));
        }
        words.extend(variable.pin.map(|pin| format!("at {pin}")));
        words.extend(variable.exclusive.then(|| "exclusive".into()));
        words.extend((!bytes.is_empty()).then(|| "=".into()));
        words.extend(bytes.iter().map(u8::to_string));
        words.join(" ")
    }

    fn function(&self, out: &mut Formatter, function: &Function) -> fmt::Result {
        let (name, params, results) =
            (quoted_if_odd(&function.name), self.list(&function.params), self.list(&function.results));
        write!(out, "\nfn {name}({params}) -> ({results})")?;
        match function.linkage {
            Linkage::Internal => Ok(()),
            Linkage::Export => write!(out, " export"),
            Linkage::Interrupt => write!(out, " interrupt"),
            Linkage::Extern { stack } => write!(out, " extern {stack}"),
        }?;
        function.max_depth.iter().try_for_each(|depth| write!(out, " max_depth {depth}"))?;
        if function.foreign {
            write!(out, " foreign {}", function.thread)?;
        }
        writeln!(out)?;
        for (id, block) in function.blocks.iter_enumerated() {
            writeln!(out, "b{}:", id.index())?;
            block.insts.iter().try_for_each(|inst| {
                writeln!(out, "    {}{}", self.op(&inst.op), self.comment(function, inst))
            })?;
            writeln!(out, "    {}", self.exit(&block.exit).trim_end())?;
        }
        Ok(())
    }

    fn list(&self, vars: &[Var]) -> String {
        join(vars.iter().map(|&var| self.names[var].clone()), ", ")
    }

    fn element(&self, element: Element) -> String {
        let array = &self.names[element.array];
        let index = match element.index {
            Index::None => return format!("{array}[{}]", element.offset),
            Index::Var(var) => self.names[var].clone(),
            Index::Pair(low, high) => self.parts(&[low, high].map(Src::Var)),
            Index::Based { pointer, index } => format!("{},{}", self.names[pointer], self.names[index]),
        };
        if element.offset == 0 {
            format!("{array}[{index}]")
        } else {
            format!("{array}[{index}{:+}]", element.offset)
        }
    }

    fn src(&self, src: Src) -> String {
        match src {
            Src::Const(value) => value.to_string(),
            Src::Word(value) => format!("{value}w"),
            Src::Var(var) => self.names[var].clone(),
            Src::Element(element) => self.element(element),
            Src::Address(var) => format!("&{}", self.names[var]),
            Src::AddressByte(var, byte) => format!("&{}@{byte}", self.names[var]),
        }
    }

    fn parts(&self, parts: &[Src]) -> String {
        join(parts.iter().rev().map(|&src| self.src(src)), ":")
    }

    fn comment(&self, function: &Function, inst: &Inst) -> impl Display {
        let names = function.names.at(inst.location).iter().filter(|name| match name.access {
            Access::Read => inst.op.uses(name.var),
            Access::Write => inst.op.writes(name.var),
        });
        let accesses = names.filter_map(|name| Some((name.access, name.part?.variable)));
        self.program.debug.comment(inst.location, accesses)
    }

    fn op(&self, op: &Op) -> String {
        let dst = self.parts(&op.places().into_iter().map(Src::from).collect::<Vec<_>>());
        match op {
            Op::Move { src, .. } => format!("{dst} = {}", self.parts(src)),
            Op::Binary { alu, left, right, .. } => {
                format!("{dst} = {} {}, {}", spell(ALUS, alu), self.parts(left), self.parts(right))
            }
            Op::Shift { shift, src, count, .. } => {
                format!("{dst} = {} {}, {count}", spell(SHIFTS, shift), self.parts(src))
            }
            Op::Wide { op, args, .. } => {
                format!(
                    "{dst} = {} {}",
                    spell(WIDE_OPS, op),
                    join(args.iter().map(|&arg| self.src(arg)), ", ")
                )
            }
            Op::Repeat { src, count, .. } => format!("repeat {count} {dst} = {}", self.src(*src)),
            Op::SetUpAddress(element) => format!("set_up_address {}", self.element(*element)),
            Op::SetUpIndex(index) => format!("set_up_index {}", self.src(*index)),
            Op::Forget(_) => format!("forget {dst}"),
            Op::Call(callee) => format!("call {}", quoted_if_odd(&self.program.functions[*callee].name)),
            Op::Interrupts(on) => format!("interrupts {}", if *on { "on" } else { "off" }),
            Op::Push(src) => format!("push {}", self.parts(src)),
            Op::Pop(_) => format!("pop {dst}"),
            Op::SaveLink(_) => format!("save_link {dst}"),
            Op::Clobber(vars) => format!("clobber ({})", self.list(vars)),
        }
    }

    fn exit(&self, exit: &Exit) -> String {
        match exit {
            Exit::Jump(to) => format!("jump b{}", to.index()),
            Exit::Branch { test, then, otherwise, .. } => {
                format!("if {} b{} else b{}", self.test(test), then.index(), otherwise.index())
            }
            Exit::Return { link } => {
                format!("return {}", self.parts(&link.iter().copied().map(Src::Var).collect::<Vec<_>>()))
            }
            Exit::Unreachable => "unreachable".into(),
        }
    }

    fn test(&self, test: &Test) -> String {
        let flag = |condition: &Condition| {
            format!("{}{}", if condition.set { "" } else { "!" }, spell(FLAGS, &condition.flag))
        };
        match test {
            Test::Equal(left, right) => format!("{} equals {}", self.src(*left), self.src(*right)),
            Test::Below(left, right) => format!("{} below {}", self.parts(left), self.parts(right)),
            Test::Less(left, right) => format!("{} less {}", self.parts(left), self.parts(right)),
            Test::Negative(src) => format!("{} negative", self.src(*src)),
            Test::Disjoint(left, right) => format!("{} disjoint {}", self.src(*left), self.src(*right)),
            Test::Probe { src, probe, operand, condition } => {
                format!("{} probe {probe}, {operand} {}", self.src(*src), flag(condition))
            }
            Test::Flag(condition) => format!("flag {}", flag(condition)),
            Test::Table { address, split } => {
                format!("table {} ({}) below {}", split.table, self.parts(address), split.below)
            }
        }
    }
}
