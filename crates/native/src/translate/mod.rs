//! Turns one function of the SSA form into Cranelift's.
//!
//! Every access is proved or checked to lie in its object, so no program can reach the host's memory. The count of
//! steps is a value that is passed along; it is brought up to date only where paths join and at calls, and compared
//! with the deadline in each loop and each function.

mod requests;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{
    self as clif, AbiParam, Block, BlockArg, InstBuilder, MemFlagsData, Type, Value, types,
};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Switch};
use cranelift_jit::JITModule;
use cranelift_module::{FuncId, Module};
use index_vec::{IndexVec, index_vec};
use ply8_ir::analysis::Cfg;
use ply8_ir::interpreter::{Memory, steps_along};
use ply8_ir::{
    BlockId, Cond, Edge, Element, Function, FunctionId, Inst, Op, Operand, Program, Storage, Terminator, Ty,
};
use ply8_source::Span;

use crate::arithmetic::{self, condition, resize, type_of};
use crate::layout::{self, Layout};
use crate::request::{Purpose, Site, UNWIND};

/// What is settled before any function is translated.
pub struct Plan<'a> {
    pub program: &'a Program,
    pub layout: &'a Layout,
    /// For the addresses that the interpreter makes up.
    pub memory: Memory,
    pub cfgs: IndexVec<FunctionId, Cfg>,
    /// None for a function that is inlined or extern.
    pub symbols: IndexVec<FunctionId, Option<FuncId>>,
    /// See [`Translator::pause`].
    pub pause: FuncId,
}

/// The steps so far are the sum of these.
#[derive(Clone, Copy)]
struct Steps {
    counted: Value,
    uncounted: u32,
}

pub struct Translator<'a> {
    plan: &'a Plan<'a>,
    module: &'a mut JITModule,
    sites: &'a mut Vec<Site>,
    builder: FunctionBuilder<'a>,
    /// The address of the run's memory.
    base: Value,
    ask: clif::SigRef,
    /// Makes the request that it is given, and then unwinds.
    failure: Block,
    unwinding: Block,
    steps: Steps,
    /// Those of the calls that are being inlined, and last that of the instruction.
    spans: Vec<Span>,
}

/// One copy of a function.
struct Body<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    values: IndexVec<ply8_ir::Value, Option<Value>>,
    /// Each block that an edge has led to, and the steps on entering it.
    blocks: IndexVec<BlockId, Option<(Block, Steps)>>,
    /// In whatever the block dominates, the value is below the number.
    bounds: IndexVec<ply8_ir::Value, Vec<(BlockId, u32)>>,
    block: BlockId,
}

const ALIGNED: MemFlagsData = MemFlagsData::trusted();

fn block_args(values: impl IntoIterator<Item = Value>) -> Vec<BlockArg> {
    values.into_iter().map(BlockArg::Value).collect()
}

impl<'a> Translator<'a> {
    /// `function` has its signature, and `fill` calls one of the next three.
    pub fn run(
        plan: &Plan,
        module: &mut JITModule,
        sites: &mut Vec<Site>,
        function: &mut clif::Function,
        fill: impl FnOnce(&mut Translator),
    ) {
        let (mut context, config, mut ask) =
            (FunctionBuilderContext::new(), module.target_config(), module.make_signature());
        let request = [types::I32, types::I64, types::I32, types::I32];
        ask.params.extend([types::I64].into_iter().chain(request).map(AbiParam::new));
        ask.returns.push(AbiParam::new(types::I64));

        let mut builder = FunctionBuilder::new(function, &mut context);
        let [start, failure, unwinding] = [(); 3].map(|()| builder.create_block());
        let request = request.map(|ty| builder.append_block_param(failure, ty));
        builder.append_block_params_for_function_params(start);
        builder.switch_to_block(start);
        let (base, ask) = (builder.block_params(start)[0], builder.import_signature(ask));
        let counted = builder.ins().iconst(types::I64, 0);
        let steps = Steps { counted, uncounted: 0 };
        let mut translator = Translator {
            plan,
            module,
            sites,
            builder,
            base,
            ask,
            failure,
            unwinding,
            steps,
            spans: Vec::new(),
        };
        fill(&mut translator);

        translator.enter_cold(failure);
        translator.call_run(request);
        translator.builder.ins().jump(unwinding, &[]);
        translator.enter_cold(unwinding);
        let mut builder = translator.builder;
        let returns = builder.func.signature.returns.clone();
        let results: Vec<_> = returns
            .iter()
            .map(|it| {
                builder
                    .ins()
                    .iconst(it.value_type, if it.value_type == types::I64 { UNWIND as i64 } else { 0 })
            })
            .collect();
        builder.ins().return_(&results);
        builder.seal_all_blocks();
        builder.finalize(config);
    }

    pub fn function(&mut self, id: FunctionId) {
        let params = self.params();
        self.steps.counted = params[1];
        self.spans.push(self.plan.program.functions[id].span);
        self.watch_deadline();
        self.spans.pop();
        let results = self.body(id, &params[2..]);
        self.builder.ins().return_(&[&[self.steps.counted], &results[..]].concat());
    }

    /// What the host calls, with the arguments and results of `main` in memory.
    pub fn entry(&mut self, main: FunctionId) {
        let function = &self.plan.program.functions[main];
        let args = self.take_exchanged(function.params().iter().map(|&param| function.types[param]));
        let results = self.invoke(main, &args);
        self.exchange(&results);
        self.spans.push(function.span);
        self.request(Purpose::End, &[]);
        self.builder.ins().return_(&[]);
    }

    /// Makes the request of a pause, given its site and steps. It keeps every register, or each loop would spill for it.
    pub fn pause(&mut self) {
        let params = self.params();
        let answer = self.call_run([params[1], params[2], params[1], params[1]]);
        self.builder.ins().store(ALIGNED, answer, self.base, layout::PAUSE_ANSWER as i32);
        self.builder.ins().return_(&[]);
    }

    fn params(&self) -> Vec<Value> {
        self.builder.block_params(self.builder.current_block().expect("the first block is begun")).to_vec()
    }

    /// Translates a function's blocks, and goes on where it has returned.
    fn body(&mut self, id: FunctionId, args: &[Value]) -> Vec<Value> {
        let (function, cfg) = (&self.plan.program.functions[id], &self.plan.cfgs[id]);
        let mut body = Body {
            function,
            cfg,
            values: index_vec![None; function.types.len()],
            blocks: index_vec![None; function.blocks.len()],
            bounds: index_vec![Vec::new(); function.types.len()],
            block: Function::ENTRY,
        };
        function.params().iter().zip(args).for_each(|(&param, &arg)| body.values[param] = Some(arg));
        let exit = self.builder.create_block();
        let results =
            function.results.iter().map(|&ty| self.builder.append_block_param(exit, type_of(ty))).collect();
        let counted = self.builder.append_block_param(exit, types::I64);

        let level = self.spans.len();
        self.spans.push(function.span);
        for &id in cfg.reverse_postorder() {
            let block = &function.blocks[id];
            body.block = id;
            if let Some((translated, steps)) = body.blocks[id] {
                self.builder.switch_to_block(translated);
                self.steps = steps;
            }
            if cfg
                .predecessors(id)
                .iter()
                .any(|&from| cfg.is_reachable(from) && cfg.position(from) >= cfg.position(id))
            {
                self.spans[level] = block.location.span;
                self.watch_deadline();
            }
            for inst in &block.insts {
                self.spans[level] = inst.location.span;
                let results = self.inst(&mut body, inst);
                inst.results
                    .iter()
                    .zip(results)
                    .for_each(|(&result, value)| body.values[result] = Some(value));
            }
            self.spans[level] = block.location.span;
            self.terminator(&mut body, &block.terminator, exit);
        }
        self.spans.pop();
        self.builder.switch_to_block(exit);
        self.steps = Steps { counted, uncounted: 0 };
        results
    }

    fn operand(&mut self, body: &Body, operand: Operand) -> Value {
        match operand {
            Operand::Value(value) => body.values[value].expect("a definition dominates its uses"),
            Operand::Const(ty, bits) => self.constant(type_of(ty), bits),
        }
    }

    fn operands(&mut self, body: &Body, operands: &[Operand]) -> Vec<Value> {
        operands.iter().map(|&operand| self.operand(body, operand)).collect()
    }

    fn constant(&mut self, ty: Type, bits: u32) -> Value {
        self.builder.ins().iconst(ty, i64::from(bits))
    }

    fn plus(&mut self, value: Value, addend: i64) -> Value {
        if addend == 0 {
            return value;
        }
        let ty = self.builder.func.dfg.value_type(value);
        let addend = self.builder.ins().iconst(ty, addend & (u64::MAX >> (64 - ty.bits())) as i64);
        self.builder.ins().iadd(value, addend)
    }

    fn compare(&mut self, body: &Body, cond: Cond, operands: [Operand; 2]) -> (Value, [Value; 2]) {
        let [left, right] = operands.map(|operand| self.operand(body, operand));
        (self.builder.ins().icmp(condition(cond), left, right), [left, right])
    }

    fn inst(&mut self, body: &mut Body, inst: &Inst) -> Vec<Value> {
        let result = match inst.op {
            Op::Unary(op, operand) => {
                let operand = self.operand(body, operand);
                Some(arithmetic::unary(&mut self.builder, op, body.function.types[inst.results[0]], operand))
            }
            Op::Binary(op, left, right) => {
                let operands = [left, right].map(|operand| self.operand(body, operand));
                Some(arithmetic::binary(&mut self.builder, op, operands, right.as_const()))
            }
            Op::Compare(cond, left, right) => Some(self.compare(body, cond, [left, right]).0),
            Op::Load(element) => self.access(body, element, None),
            Op::Store(element, value) => {
                let value = self.operand(body, value);
                self.access(body, element, Some(value))
            }
            Op::Forget(_) => None,
            Op::AddressOf(object) => {
                Some(self.constant(types::I16, self.plan.memory.address(self.plan.program, object) & 0xffff))
            }
            Op::Check(fault, cond, left, right) => {
                let limit = right.as_const().filter(|_| cond == Cond::ULt);
                if limit.is_none_or(|limit| body.bound(left) > limit.into()) {
                    let (holds, operands) = self.compare(body, cond, [left, right]);
                    self.require(holds, Purpose::Broken(fault), &operands);
                    left.as_value()
                        .zip(limit)
                        .inspect(|&(value, limit)| body.bounds[value].push((body.block, limit)));
                }
                None
            }
            Op::Call(callee, ref args) => {
                let args = self.operands(body, args);
                return self.call(callee, &args);
            }
        };
        self.steps.uncounted += 1;
        result.into_iter().collect()
    }

    /// Stores the value if there is one, and otherwise loads.
    fn access(&mut self, body: &Body, element: Element, stored: Option<Value>) -> Option<Value> {
        let object = &self.plan.program.objects[element.object];
        let lowest = i64::from(element.index.as_const().unwrap_or(0)) + i64::from(element.offset);
        let is_within =
            lowest >= 0 && body.bound(element.index) + i64::from(element.offset) <= object.len.into();
        let index = self.operand(body, element.index);
        let index = resize(&mut self.builder, index, types::I64, false);
        let number = self.plus(index, element.offset.into());
        if !is_within {
            let len = self.constant(types::I64, object.len);
            let holds = self.builder.ins().icmp(IntCC::UnsignedLessThan, number, len);
            self.require(holds, Purpose::OutOfBounds, &[number, len]);
        }
        if let Storage::Device(space) = object.storage {
            let address =
                self.plus(number, self.plan.memory.address(self.plan.program, element.object).into());
            let Some(byte) = stored else {
                let answer = self.request(Purpose::Read(space), &[address]);
                return Some(self.builder.ins().ireduce(type_of(object.element), answer));
            };
            self.request(Purpose::Write(space), &[address, byte]);
            return None;
        }

        let (width, start) = (object.element.bytes(), self.plan.layout.objects[element.object] as i32);
        let (address, offset) = if is_within && element.index.as_const().is_some() {
            (self.base, start + lowest as i32 * width as i32)
        } else {
            let scale = self.constant(types::I8, width.ilog2());
            let distance = if width == 1 { number } else { self.builder.ins().ishl(number, scale) };
            (self.builder.ins().iadd(self.base, distance), start)
        };
        let region = clif::AliasRegionData { user_id: element.object.raw(), description: "".into() };
        let flags = ALIGNED.with_alias_region(Some(self.builder.func.dfg.alias_regions.insert(region)));
        let Some(value) = stored else {
            return Some(self.builder.ins().load(type_of(object.element), flags, address, offset));
        };
        self.builder.ins().store(flags, value, address, offset);
        None
    }

    fn call(&mut self, id: FunctionId, args: &[Value]) -> Vec<Value> {
        let callee = &self.plan.program.functions[id];
        if callee.is_extern() {
            self.exchange(args);
            self.request(Purpose::Extern(id), &[]);
            self.steps.uncounted += 1;
            return self.take_exchanged(callee.results.iter().copied());
        }
        let counter = self.plan.layout.depths[id] as i32;
        let depth = callee.max_depth.map(|max_depth| {
            let depth = self.builder.ins().load(types::I32, ALIGNED, self.base, counter);
            let (max_depth, deeper) = (self.constant(types::I32, max_depth), self.plus(depth, 1));
            let has_room = self.builder.ins().icmp(IntCC::UnsignedLessThan, depth, max_depth);
            self.require(has_room, Purpose::TooDeep(id), &[]);
            self.builder.ins().store(ALIGNED, deeper, self.base, counter);
            depth
        });
        self.steps.uncounted += 1;
        let results = self.invoke(id, args);
        depth.map(|depth| self.builder.ins().store(ALIGNED, depth, self.base, counter));
        results
    }

    fn invoke(&mut self, id: FunctionId, args: &[Value]) -> Vec<Value> {
        let Some(symbol) = self.plan.symbols[id] else { return self.body(id, args) };
        let callee = self.module.declare_func_in_func(symbol, self.builder.func);
        let steps = self.count(0);
        let call = self.builder.ins().call(callee, &[&[self.base, steps], args].concat());
        let mut results = self.builder.inst_results(call).to_vec();
        self.steps = Steps { counted: results.remove(0), uncounted: 0 };
        let has_returned = self.goes_on(self.steps.counted);
        self.require(has_returned, Purpose::Unwound, &[]);
        results
    }

    fn exchange(&mut self, values: &[Value]) {
        for (number, &value) in values.iter().enumerate() {
            let value = resize(&mut self.builder, value, types::I32, false);
            self.builder.ins().store(ALIGNED, value, self.base, layout::exchange(number) as i32);
        }
    }

    fn take_exchanged(&mut self, wanted: impl Iterator<Item = Ty>) -> Vec<Value> {
        let take = |(number, ty)| {
            let value =
                self.builder.ins().load(types::I32, ALIGNED, self.base, layout::exchange(number) as i32);
            resize(&mut self.builder, value, type_of(ty), false)
        };
        wanted.enumerate().map(take).collect()
    }

    fn terminator(&mut self, body: &mut Body, terminator: &Terminator, exit: Block) {
        match terminator {
            Terminator::Jump(edge) => self.jump(body, edge),
            Terminator::Branch { cond, left, right, then, otherwise } => {
                let (holds, _) = self.compare(body, *cond, [*left, *right]);
                let [then, otherwise] = [then, otherwise].map(|edge| self.edge(body, edge));
                self.builder.ins().brif(holds, then.0, &then.1, otherwise.0, &otherwise.1);
            }
            Terminator::Switch { value, arms, default } => {
                let (mut switch, rest) = (Switch::new(), self.builder.create_block());
                let blocks: Vec<_> = arms.iter().map(|_| self.builder.create_block()).collect();
                for ((cases, _), &block) in arms.iter().zip(&blocks) {
                    cases.iter().for_each(|&case| switch.set_entry(case.into(), block));
                }
                let value = self.operand(body, *value);
                let value = resize(&mut self.builder, value, types::I32, false);
                switch.emit(&mut self.builder, value, rest);
                for ((_, edge), block) in arms.iter().zip(blocks) {
                    self.builder.switch_to_block(block);
                    self.jump(body, edge);
                }
                self.builder.switch_to_block(rest);
                match default {
                    Some(edge) => self.jump(body, edge),
                    None => {
                        self.steps.uncounted += 1;
                        self.fail(Purpose::Unreachable, &[]);
                    }
                }
            }
            Terminator::Return(results) => {
                let (results, steps) = (self.operands(body, results), self.count(1));
                self.builder.ins().jump(exit, &block_args(results.into_iter().chain([steps])));
            }
            Terminator::Unreachable => self.fail(Purpose::Unreachable, &[]),
        }
    }

    fn jump(&mut self, body: &mut Body, edge: &Edge) {
        let (block, args) = self.edge(body, edge);
        self.builder.ins().jump(block, &args);
    }

    fn edge(&mut self, body: &mut Body, edge: &Edge) -> (Block, Vec<BlockArg>) {
        let function = body.function;
        let is_this = |block: &BlockId| *block == edge.block;
        let is_join = body.cfg.predecessors(edge.block).len() > 1
            || function.blocks[body.block].terminator.successors().filter(is_this).count() > 1;
        let cost = steps_along(function, body.block, edge);
        let mut args = self.operands(body, &edge.args);
        args.extend(is_join.then(|| self.count(cost)));
        let (block, _) = *body.blocks[edge.block].get_or_insert_with(|| {
            let block = self.builder.create_block();
            for &param in &function.blocks[edge.block].params {
                body.values[param] =
                    Some(self.builder.append_block_param(block, type_of(function.types[param])));
            }
            match is_join {
                true => (
                    block,
                    Steps { counted: self.builder.append_block_param(block, types::I64), uncounted: 0 },
                ),
                false => (block, Steps { uncounted: self.steps.uncounted + cost, ..self.steps }),
            }
        });
        (block, block_args(args))
    }

    /// The steps so far and some more, as one value.
    fn count(&mut self, more: u32) -> Value {
        self.plus(self.steps.counted, (self.steps.uncounted + more).into())
    }
}

impl Body<'_> {
    /// A number that the operand is known to be below, in the block that is being translated.
    fn bound(&self, operand: Operand) -> i64 {
        match operand {
            Operand::Const(_, bits) => i64::from(bits) + 1,
            Operand::Value(value) => {
                let proved =
                    self.bounds[value].iter().filter(|(block, _)| self.cfg.dominates(*block, self.block));
                proved.map(|&(_, bound)| bound.into()).fold(1 << self.function.types[value].bits(), i64::min)
            }
        }
    }
}
