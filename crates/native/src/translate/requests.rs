//! The code that makes requests: at a deadline, at a failed check, and for the host.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Value, types};
use cranelift_module::Module;

use super::{ALIGNED, Translator, block_args};
use crate::arithmetic::resize;
use crate::layout;
use crate::request::{self, Purpose, Site, UNWIND};

impl Translator<'_> {
    pub(super) fn watch_deadline(&mut self) {
        let deadline = self.builder.ins().load(types::I64, ALIGNED, self.base, layout::DEADLINE as i32);
        let has_time = self.builder.ins().icmp(IntCC::UnsignedLessThan, self.steps.counted, deadline);
        self.unless(has_time, |this, next| {
            let [site, steps, ..] = this.site(Purpose::Pause, &[]);
            let pause = this.module.declare_func_in_func(this.plan.pause, this.builder.func);
            this.builder.ins().call(pause, &[this.base, site, steps]);
            let answer = this.builder.ins().load(types::I64, ALIGNED, this.base, layout::PAUSE_ANSWER as i32);
            let goes_on = this.goes_on(answer);
            this.builder.ins().brif(goes_on, next, &[], this.unwinding, &[]);
        });
    }

    pub(super) fn require(&mut self, holds: Value, purpose: Purpose, operands: &[Value]) {
        self.unless(holds, |this, _| this.fail(purpose, operands));
    }

    /// `rarely` is given the block in which the code goes on.
    fn unless(&mut self, holds: Value, rarely: impl FnOnce(&mut Self, Block)) {
        let [next, rare] = [(); 2].map(|()| self.builder.create_block());
        self.builder.ins().brif(holds, next, &[], rare, &[]);
        self.enter_cold(rare);
        rarely(self, next);
        self.builder.switch_to_block(next);
    }

    pub(super) fn enter_cold(&mut self, block: Block) {
        self.builder.set_cold_block(block);
        self.builder.switch_to_block(block);
    }

    pub(super) fn fail(&mut self, purpose: Purpose, operands: &[Value]) {
        let request = self.site(purpose, operands);
        self.builder.ins().jump(self.failure, &block_args(request));
    }

    /// Gives the answer, unless that is to unwind.
    pub(super) fn request(&mut self, purpose: Purpose, operands: &[Value]) -> Value {
        let request = self.site(purpose, operands);
        let answer = self.call_run(request);
        let (goes_on, next) = (self.goes_on(answer), self.builder.create_block());
        self.builder.ins().brif(goes_on, next, &[], self.unwinding, &[]);
        self.builder.switch_to_block(next);
        answer
    }

    pub(super) fn goes_on(&mut self, answer: Value) -> Value {
        let unwind = self.builder.ins().iconst(types::I64, UNWIND as i64);
        self.builder.ins().icmp(IntCC::NotEqual, answer, unwind)
    }

    /// Notes a site, and gives the fields of its request. An operand that is not there is filled with any value.
    fn site(&mut self, purpose: Purpose, operands: &[Value]) -> [Value; 4] {
        let number = self.constant(types::I32, self.sites.len() as u32);
        let spans = self.spans.iter().rev().copied().collect();
        self.sites.push(Site { purpose, uncounted: self.steps.uncounted, spans });
        let [first, second] = [0, 1].map(|at| {
            operands.get(at).map_or(number, |&operand| resize(&mut self.builder, operand, types::I32, false))
        });
        [number, self.steps.counted, first, second]
    }

    pub(super) fn call_run(&mut self, request: [Value; 4]) -> Value {
        let yielder = self.builder.ins().load(types::I64, ALIGNED, self.base, layout::YIELDER as i32);
        let ask = self.builder.ins().iconst(types::I64, request::ask as *const () as i64);
        let call = self.builder.ins().call_indirect(self.ask, ask, &[&[yielder], &request[..]].concat());
        self.builder.inst_results(call)[0]
    }
}
