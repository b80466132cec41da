//! One run of an executable: its memory, its stack, and the answers to its requests.
//!
//! The code may go past its deadline, but a request is served only once the run has been granted the steps that
//! lead to it. So a host cannot tell it from the interpreter, which stops on the very step.

use corosensei::Coroutine;
use corosensei::stack::DefaultStack;
use ply8_ir::interpreter::{Execution, Host, Memory, Reply, Stop, Trap, TrapKind};
use ply8_ir::{FunctionId, ObjectId, Ty};

use crate::Executable;
use crate::block::Block;
use crate::layout;
use crate::request::{Purpose, Request, UNWIND};

pub struct Run<'a> {
    executable: &'a Executable,
    coroutine: Coroutine<u64, Request, (), DefaultStack>,
    block: Block,
    /// The objects as a host sees them. Only the pinned ones are kept up to date, around its calls.
    shown: Memory,
    /// What the code waits for.
    request: Option<Request>,
    steps: u64,
    end: Option<Result<Vec<u32>, Trap>>,
}

// SAFETY: the coroutine's stack holds only compiled code's numbers and the address of the block, which the run owns.
unsafe impl Send for Run<'_> {}

impl<'a> Run<'a> {
    pub(crate) fn new(executable: &'a Executable, args: &[u32], seed: u64) -> Result<Run<'a>, String> {
        let Executable { program, layout, entry, stack_bytes, main, .. } = executable;
        let stack = DefaultStack::new(*stack_bytes)
            .map_err(|error| format!("cannot reserve a stack of {stack_bytes} bytes: {error}"))?;
        let block = Block::new(layout.bytes);
        let (entry, base) = (*entry, block.base());
        let coroutine = Coroutine::with_stack(stack, move |yielder, _| {
            // SAFETY: the block has the layout that the code was compiled for, and both outlive the coroutine's run.
            unsafe {
                base.add(layout::YIELDER as usize)
                    .cast::<*const ()>()
                    .write(std::ptr::from_ref(yielder).cast());
                entry(base)
            }
        });
        let shown = Memory::new(program, seed);
        let mut run = Run { executable, coroutine, block, shown, request: None, steps: 0, end: None };
        program.objects.indices().for_each(|object| run.copy_in(object));
        run.block.write(layout.depths[*main], Ty::I32, 1);
        run.exchange(args, program.functions[*main].params().len());
        Ok(run)
    }

    fn answer(&mut self, answer: u64) {
        self.request = self.coroutine.resume(answer).as_yield();
    }

    /// Gives no answer if the host waits.
    fn serve(
        &mut self,
        host: &mut dyn Host,
        purpose: Purpose,
        [first, second]: [u32; 2],
    ) -> Result<Option<u64>, TrapKind> {
        let (functions, address) = (&self.executable.program.functions, first as u16);
        match purpose {
            Purpose::Pause => Ok(Some(0)),
            Purpose::Read(space) => {
                Ok(host.read(space, address).settle(|| TrapKind::NoDevice { space, address })?.map(u64::from))
            }
            Purpose::Write(space) => {
                let reply = host.write(space, address, second as u8);
                Ok(reply.settle(|| TrapKind::NoDevice { space, address })?.map(|()| 0))
            }
            Purpose::Extern(id) => {
                let reply = self.call_host(host, id);
                let results = reply.settle(|| TrapKind::NoExtern { function: functions[id].name.clone() })?;
                Ok(results.inspect(|results| self.exchange(results, functions[id].results.len())).map(|_| 0))
            }
            Purpose::End => {
                self.end = Some(Ok(self.exchanged(functions[self.executable.main].results.len())));
                Ok(Some(0))
            }
            Purpose::Broken(fault) => Err(TrapKind::broken_promise(fault, first, second)),
            Purpose::OutOfBounds => Err(TrapKind::Index { index: (first as i32).into(), len: second }),
            Purpose::TooDeep(id) => Err(TrapKind::Depth {
                function: functions[id].name.clone(),
                max_depth: functions[id].max_depth.unwrap_or(0),
            }),
            Purpose::Unreachable | Purpose::Unwound => Err(TrapKind::Unreachable),
        }
    }

    fn call_host(&mut self, host: &mut dyn Host, id: FunctionId) -> Reply<Vec<u32>> {
        let program = &self.executable.program;
        let pinned = || program.objects.indices().filter(|&object| program.objects[object].is_pinned());
        pinned().for_each(|object| self.copy_out(object));
        let args = self.exchanged(program.functions[id].params().len());
        let reply = host.call(&program.functions[id].name, &args, &mut self.shown);
        pinned().for_each(|object| self.copy_in(object));
        reply
    }

    /// Missing values are zero.
    fn exchange(&mut self, values: &[u32], count: usize) {
        for number in 0..count {
            self.block.write(layout::exchange(number), Ty::I32, values.get(number).copied().unwrap_or(0));
        }
    }

    fn exchanged(&self, count: usize) -> Vec<u32> {
        (0..count).map(|number| self.block.read(layout::exchange(number), Ty::I32)).collect()
    }

    /// The type of an object's elements, and the offset of each.
    fn elements(&self, id: ObjectId) -> (Ty, impl Iterator<Item = u32> + use<>) {
        let (object, start) = (&self.executable.program.objects[id], self.executable.layout.objects[id]);
        (object.element, (start..start + object.bytes()).step_by(object.element.bytes() as usize))
    }

    fn copy_in(&mut self, id: ObjectId) {
        let (ty, offsets) = self.elements(id);
        offsets.zip(self.shown.object(id)).for_each(|(offset, &bits)| self.block.write(offset, ty, bits));
    }

    fn copy_out(&mut self, id: ObjectId) {
        let (ty, offsets) = self.elements(id);
        offsets.zip(self.shown.object_mut(id)).for_each(|(offset, bits)| *bits = self.block.read(offset, ty));
    }
}

impl Execution for Run<'_> {
    fn run(&mut self, host: &mut dyn Host, steps: u64) -> Result<Stop, Trap> {
        let deadline = self.steps.saturating_add(steps);
        self.block.set_deadline(deadline);
        if !self.coroutine.started() {
            self.answer(0);
        }
        while let Some(request) = self.request {
            let site = &self.executable.sites[request.site as usize];
            let made = request.steps + u64::from(site.uncounted);
            self.steps = made.min(deadline);
            if made + u64::from(!matches!(site.purpose, Purpose::End)) > deadline {
                return Ok(Stop::OutOfSteps);
            }
            match self.serve(host, site.purpose, request.operands) {
                Ok(Some(answer)) => self.answer(answer),
                Ok(None) => return Ok(Stop::Waiting),
                Err(kind) => return Err(self.abort(kind)),
            }
        }
        self.end.clone().expect("the code ends by a trap or a last request").map(Stop::Returned)
    }

    fn steps(&self) -> u64 {
        self.steps
    }

    /// Each function names its place as it unwinds.
    fn abort(&mut self, kind: TrapKind) -> Trap {
        let mut callers = Vec::new();
        while let Some(request) = self.request {
            callers.extend(&self.executable.sites[request.site as usize].spans);
            self.answer(UNWIND);
        }
        let trap = Trap { kind, span: callers.remove(0), callers };
        self.end = Some(Err(trap.clone()));
        trap
    }
}

impl Drop for Run<'_> {
    /// Rust cannot unwind through compiled code, so that returns by itself.
    fn drop(&mut self) {
        while self.request.is_some() {
            self.answer(UNWIND);
        }
    }
}
