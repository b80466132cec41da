//! Reads the text form, a line at a time.

use std::cell::RefCell;
use std::str::FromStr;

use index_vec::IndexVec;
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{is_not, take_while1};
use nom::character::complete::{char, digit1, i32, one_of, space0, u8, u16, u32, usize};
use nom::combinator::{all_consuming, map_opt, opt, recognize, success, value, verify};
use nom::multi::{many0, separated_list0, separated_list1};
use nom::sequence::{delimited, preceded, separated_pair};
use ply8_ir::{FunctionId, Linkage, Location};
use rustc_hash::FxHashMap;

use super::{ALUS, FLAGS, MEMORIES, SHIFTS, WIDE_OPS, Words, is_name_char};
use crate::mir::{
    Array, Block, BlockId, Condition, Element, Exit, Function, Index, Inst, Kind, Memory, Op, Parts, Place,
    Program, Src, TableSplit, Test, Var, Variable, Width,
};

type Parsed<'t, T> = nom::IResult<&'t str, T, ()>;

impl FromStr for Program {
    type Err = String;

    fn from_str(text: &str) -> Result<Program, String> {
        let lines = (1..)
            .zip(text.lines().map(|line| line.split("  ; ").next().unwrap_or(line).trim()))
            .filter(|(_, line)| !line.is_empty() && !line.starts_with(';'));
        // A function may be called before it is defined.
        let headers = lines.clone().filter_map(|(_, line)| preceded(keyword("fn"), name).parse(line).ok());
        let scope = Scope { functions: headers.map(|found| found.1).collect(), ..Scope::default() };
        let mut functions = IndexVec::<FunctionId, Function>::new();
        for (number, line) in lines {
            scope
                .add_line(line, &mut functions)
                .ok_or_else(|| format!("line {number}: cannot read `{line}`"))?;
        }
        let init = scope.functions.position(|&name| name == "ply_init").unwrap_or(functions.next_idx());
        let mut program = Program {
            vars: scope.vars.into_inner(),
            functions,
            init,
            root: init + 1,
            groups: Vec::new(),
            debug: Default::default(),
        };
        program.find_groups();
        Ok(program)
    }
}

fn whole<'t, T>(parser: impl Parser<&'t str, Output = T, Error = ()>, line: &'t str) -> Option<T> {
    all_consuming(parser).parse(line).ok().map(|found| found.1)
}

fn token<'t, T>(
    parser: impl Parser<&'t str, Output = T, Error = ()>,
) -> impl Parser<&'t str, Output = T, Error = ()> {
    preceded(space0, parser)
}

fn sign<'t>(character: char) -> impl Parser<&'t str, Output = char, Error = ()> {
    token(char(character))
}

fn keyword<'t>(word: &'static str) -> impl Parser<&'t str, Output = &'t str, Error = ()> {
    verify(token(take_while1(is_name_char)), move |found: &str| found == word)
}

fn is_present<'t>(word: &'static str) -> impl Parser<&'t str, Output = bool, Error = ()> {
    opt(keyword(word)).map(|found| found.is_some())
}

fn attribute<'t>(word: &'static str) -> impl Parser<&'t str, Output = Option<u32>, Error = ()> {
    opt(preceded(keyword(word), token(u32)))
}

fn spelled<'t, T: Clone>(words: Words<T>) -> impl Parser<&'t str, Output = T, Error = ()> {
    map_opt(token(take_while1(is_name_char)), |found| {
        Some(words.iter().find(|word| word.0 == found)?.1.clone())
    })
}

fn name(text: &str) -> Parsed<'_, &str> {
    let path = recognize(separated_list1((char(':'), char(':')), take_while1(is_name_char)));
    token(alt((delimited(char('"'), is_not("\""), char('"')), path))).parse(text)
}

fn local_name(text: &str) -> Parsed<'_, &str> {
    token(recognize((one_of("%$"), digit1, opt(char('w'))))).parse(text)
}

fn label(text: &str) -> Parsed<'_, BlockId> {
    preceded(sign('b'), usize).map(BlockId::from_usize).parse(text)
}

fn condition(text: &str) -> Parsed<'_, Condition> {
    (opt(sign('!')), spelled(FLAGS)).map(|(not, flag)| flag.is(not.is_none())).parse(text)
}

fn place(src: Src) -> Option<Place> {
    src.var().map(Place::Var).or(src.element().map(Place::Element))
}

#[derive(Default)]
struct Scope<'t> {
    functions: IndexVec<FunctionId, &'t str>,
    vars: RefCell<IndexVec<Var, Variable>>,
    names: RefCell<FxHashMap<&'t str, Var>>,
}

impl<'t> Scope<'t> {
    fn add_line(&self, line: &'t str, functions: &mut IndexVec<FunctionId, Function>) -> Option<()> {
        if keyword("var").parse(line).is_ok() {
            return whole(|text| self.declaration(text), line);
        }
        if let Some(function) = whole(|text| self.header(text), line) {
            functions.push(function);
            return Some(());
        }
        let blocks = &mut functions.last_mut()?.blocks;
        if let Some((id, _)) = whole((label, char(':')), line) {
            return (blocks.push(Block::empty(Exit::Unreachable, Location::NONE)) == id).then_some(());
        }
        let block = blocks.last_mut()?;
        match whole(|text| self.exit(text), line) {
            Some(exit) => block.exit = exit,
            None => {
                block.insts.push(Inst { op: whole(|text| self.op(text), line)?, location: Location::NONE })
            }
        }
        Some(())
    }

    /// The variable of this name, which is added if it is new.
    fn declare(&self, name: &'t str, global: bool) -> Var {
        *self.names.borrow_mut().entry(name).or_insert_with(|| {
            let width = if !global && name.ends_with('w') { Width::Word } else { Width::Byte };
            let temporary = !global && name.starts_with('$');
            self.vars.borrow_mut().push(Variable {
                width,
                temporary,
                global,
                ..Variable::scalar(name.into())
            })
        })
    }

    fn declaration(&self, text: &'t str) -> Parsed<'t, ()> {
        let var = alt((
            local_name.map(|name| self.declare(name, false)),
            name.map(|name| self.declare(name, true)),
        ));
        let array = (
            delimited(sign('['), u32, char(']')),
            spelled(MEMORIES),
            attribute("align"),
            is_present("public"),
        );
        let bytes = alt((preceded(sign('='), many0(token(u8))), success(Vec::new())));
        let fields = (var, is_present("word"), opt(array), attribute("at"), is_present("exclusive"), bytes);
        let (rest, (var, is_word, array, pin, exclusive, bytes)) =
            preceded(keyword("var"), fields).parse(text)?;
        let variable = &mut self.vars.borrow_mut()[var];
        (variable.pin, variable.exclusive, variable.initial) = (pin, exclusive, bytes);
        if is_word {
            variable.width = Width::Word;
        }
        if let Some((count, mut memory, align, public)) = array {
            if let Memory::Rom(contents) = &mut memory {
                *contents = std::mem::take(&mut variable.initial);
            }
            variable.kind = Kind::Array(Array { len: count * variable.width.bytes(), memory, align, public });
        }
        Ok((rest, ()))
    }

    fn header(&self, text: &'t str) -> Parsed<'t, Function> {
        let linkage = alt((
            value(Linkage::Export, keyword("export")),
            value(Linkage::Interrupt, keyword("interrupt")),
            preceded(keyword("extern"), token(u16)).map(|stack| Linkage::Extern { stack }),
            success(Linkage::Internal),
        ));
        let lists = separated_pair(|text| self.list(text), (sign('-'), char('>')), |text| self.list(text));
        preceded(keyword("fn"), (name, lists, linkage, attribute("max_depth"), attribute("foreign")))
            .map(|(name, (params, results), linkage, max_depth, thread)| Function {
                calls: None,
                name: name.into(),
                linkage,
                max_depth,
                params,
                results,
                blocks: IndexVec::new(),
                foreign: thread.is_some(),
                thread: thread.unwrap_or(0),
                names: Default::default(),
                span: ply8_source::Span::NONE,
            })
            .parse(text)
    }

    fn var(&self, text: &'t str) -> Parsed<'t, Var> {
        let global = map_opt(name, |name| self.names.borrow().get(name).copied());
        alt((local_name.map(|name| self.declare(name, false)), global)).parse(text)
    }

    fn list(&self, text: &'t str) -> Parsed<'t, Vec<Var>> {
        delimited(sign('('), separated_list0(char(','), |text| self.var(text)), char(')')).parse(text)
    }

    fn element(&self, text: &'t str) -> Parsed<'t, Element> {
        let var = |text| self.var(text);
        let index = alt((
            separated_pair(var, char(':'), var).map(|(high, low)| Index::Pair(low, high)),
            separated_pair(var, char(','), var).map(|(pointer, index)| Index::Based { pointer, index }),
            var.map(Index::Var),
            success(Index::None),
        ));
        (var, delimited(char('['), (index, opt(i32)), char(']')))
            .map(|(array, (index, offset))| Element { array, index, offset: offset.unwrap_or(0) })
            .parse(text)
    }

    fn src(&self, text: &'t str) -> Parsed<'t, Src> {
        let var = |text| self.var(text);
        alt((
            (token(u16), char('w')).map(|word| Src::Word(word.0)),
            token(u8).map(Src::Const),
            preceded(sign('&'), (var, opt(preceded(char('@'), u8))))
                .map(|(var, byte)| byte.map_or(Src::Address(var), |byte| Src::AddressByte(var, byte))),
            (|text| self.element(text)).map(Src::Element),
            var.map(Src::Var),
        ))
        .parse(text)
    }

    fn parts(&self, text: &'t str) -> Parsed<'t, Parts<Src>> {
        separated_list1(char(':'), |text| self.src(text))
            .map(|parts| parts.into_iter().rev().collect())
            .parse(text)
    }

    fn variables(&self, text: &'t str) -> Parsed<'t, Parts<Var>> {
        map_opt(|text| self.parts(text), |parts| parts.into_iter().map(Src::var).collect()).parse(text)
    }

    fn op(&self, text: &'t str) -> Parsed<'t, Op> {
        let (parts, variables) = (|text| self.parts(text), |text| self.variables(text));
        let places =
            || map_opt(parts, |parts| parts.into_iter().map(place).collect::<Option<Parts<Place>>>());
        let args = separated_list1(char(','), |text| self.src(text));
        alt((
            (places(), sign('='), spelled(ALUS), parts, char(','), parts)
                .map(|(dst, _, alu, left, _, right)| Op::Binary { alu, dst, left, right }),
            (variables, sign('='), spelled(SHIFTS), parts, char(','), token(u8))
                .map(|(dst, _, shift, src, _, count)| Op::Shift { shift, dst, src, count }),
            (|text| self.var(text), sign('='), spelled(WIDE_OPS), args).map(|(dst, _, op, args)| Op::Wide {
                op,
                dst,
                args: args.into(),
            }),
            separated_pair(places(), sign('='), parts).map(|(dst, src)| Op::Move { dst, src }),
            (keyword("repeat"), token(u16), |text| self.element(text), sign('='), |text| self.src(text))
                .map(|(_, count, dst, _, src)| Op::Repeat { dst, src, count }),
            preceded(keyword("set_up_address"), |text| self.element(text)).map(Op::SetUpAddress),
            preceded(keyword("set_up_index"), |text| self.src(text)).map(Op::SetUpIndex),
            preceded(keyword("forget"), |text| self.var(text)).map(Op::Forget),
            map_opt(preceded(keyword("call"), name), |name| self.functions.position(|&each| each == name))
                .map(Op::Call),
            preceded(
                keyword("interrupts"),
                alt((keyword("on").map(|_| true), keyword("off").map(|_| false))),
            )
            .map(Op::Interrupts),
            preceded(keyword("push"), parts).map(Op::Push),
            preceded(keyword("pop"), variables).map(Op::Pop),
            preceded(keyword("save_link"), variables).map(Op::SaveLink),
            preceded(keyword("clobber"), |text| self.list(text)).map(Op::Clobber),
        ))
        .parse(text)
    }

    fn exit(&self, text: &'t str) -> Parsed<'t, Exit> {
        alt((
            preceded(keyword("jump"), label).map(Exit::Jump),
            (keyword("if"), |text| self.test(text), label, keyword("else"), label)
                .map(|(_, test, then, _, otherwise)| Exit::Branch { test, then, otherwise, chance: None }),
            preceded(keyword("return"), opt(|text| self.variables(text)))
                .map(|link| Exit::Return { link: link.unwrap_or_default() }),
            value(Exit::Unreachable, keyword("unreachable")),
        ))
        .parse(text)
    }

    fn test(&self, text: &'t str) -> Parsed<'t, Test> {
        let (src, parts) = (|text| self.src(text), |text| self.parts(text));
        alt((
            (
                keyword("table"),
                token(u32),
                delimited(sign('('), opt(parts), char(')')),
                keyword("below"),
                token(u8),
            )
                .map(|(_, table, address, _, below)| Test::Table {
                    address: address.unwrap_or_default(),
                    split: TableSplit { table, below },
                }),
            separated_pair(src, keyword("equals"), src).map(|(left, right)| Test::Equal(left, right)),
            separated_pair(parts, keyword("below"), parts).map(|(left, right)| Test::Below(left, right)),
            separated_pair(parts, keyword("less"), parts).map(|(left, right)| Test::Less(left, right)),
            separated_pair(src, keyword("disjoint"), src).map(|(left, right)| Test::Disjoint(left, right)),
            (src, keyword("negative")).map(|(src, _)| Test::Negative(src)),
            (src, keyword("probe"), token(usize), char(','), token(u8), condition)
                .map(|(src, _, probe, _, operand, condition)| Test::Probe { src, probe, operand, condition }),
            preceded(keyword("flag"), condition).map(Test::Flag),
        ))
        .parse(text)
    }
}
