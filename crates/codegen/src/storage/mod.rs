//! Gives every variable and table its address, before any instruction is chosen.
//!
//! Variables that never interfere share bytes, whichever functions they belong to. The back end
//! says where the stack and the arrays should go and which addresses are best for scalars; the
//! most used scalars get those. A variable that stays in registers has a home too, but it counts
//! only if the code uses it.

mod arrays;
pub mod check;
mod offsets;
mod pairs;
mod slots;
mod space;
mod stack;
mod tables;

use std::ops::Range;

use index_vec::{IndexVec, index_vec};
use ply8_ir::Goal;
use ply8_isa::Form;

use crate::Options;
use crate::backend::{Backend, RESTART_BYTES};
use crate::code::Codes;
use crate::mir::interference::Interference;
use crate::mir::{Address, Memory, Program, Var};
use crate::prepare::dedicated_index;
pub use arrays::ArrayBlock;
pub use offsets::Reached;
pub use pairs::{Partners, partners};
pub use space::{Space, within_page};
pub use stack::{deepest_in_group, stack_bound};

/// What does not fit is put from here on, so that selection can still say whether it is used.
pub const OVERFLOW: Address = 0x2_0000;

pub struct Plan {
    pub homes: IndexVec<Var, Address>,
    pub stack: Range<Address>,
    /// Bytes that the back end has taken for its own use.
    pub reserved: Range<Address>,
    /// The best addresses for scalars, as far as they follow one another.
    pub scalars: Range<Address>,
    /// The page that the back end keeps in a register to reach arrays from, if it keeps one.
    pub index_page: Address,
    pub dedicated_index: Option<DedicatedIndex>,
    /// The stack has room for a pair of registers round each call that is not recursive.
    pub pushes_round_calls: bool,
    /// The ROM that is kept for shared code which one-byte calls reach.
    pub restarts: Range<Address>,
    /// RAM that nothing was put in.
    pub unused: u32,
}

/// An index register that holds `base` plus `var` wherever that is live.
#[derive(Clone, Copy)]
pub struct DedicatedIndex {
    pub var: Var,
    pub base: Address,
}

impl DedicatedIndex {
    /// What an instruction adds to the register to index from this address.
    pub fn displacement(self, address: Address) -> Option<i8> {
        i8::try_from(address as i32 - self.base as i32).ok()
    }
}

/// What the back end is asked to arrange.
pub struct Layout {
    pub ram: Space,
    /// Hottest for their size first. Those that are left without an address go wherever there is room.
    pub arrays: Vec<ArrayBlock>,
    /// How many addresses the scalars need.
    pub scalars: u32,
    pub stack_bytes: u32,
    /// The main program and the interrupt handlers.
    pub threads: u32,
    /// A first try has left something over, so fitting comes before speed.
    pub tight: bool,
    pub stack: Range<Address>,
    pub reserved: Range<Address>,
    pub index_page: Address,
    /// The variable that should have an index register, and what has come of that.
    pub wanted_index: Option<Var>,
    pub dedicated_index: Option<DedicatedIndex>,
}

/// How much each variable's home is used, in units of cost.
pub type Usage = IndexVec<Var, f64>;

pub struct Planner<'a> {
    pub program: &'a Program,
    pub graph: &'a Interference,
    pub partners: &'a Partners,
    pub backend: &'a dyn Backend,
    pub options: &'a Options,
}

impl Planner<'_> {
    /// `draft` is the code for an earlier plan, if there has been one.
    pub fn plan(&self, usage: &Usage, draft: Option<&Codes>) -> Plan {
        let index = dedicated_index::of(self.program);
        let mut plan = self.plan_ram(usage, false, index);
        if plan.overflows(self.program, usage) {
            plan = self.plan_ram(usage, true, index);
        }
        if index.is_some() && plan.overflows(self.program, usage) {
            plan = self.plan_ram(usage, true, None);
        }
        let mut rom = Space::new(&self.options.rom);
        rom.remove(plan.restarts.clone());
        let careful = self.options.goal == Goal::Speed;
        tables::place(
            self.program,
            usage,
            rom.ranges(),
            self.backend.facts().tables,
            careful,
            &draft.map_or(Vec::new(), crate::account::function_sizes),
            &mut plan.homes,
        );
        if let Some(draft) = draft.filter(|_| self.options.goal != Goal::None) {
            offsets::assign(self, draft, &mut plan);
        }
        plan
    }

    /// The first unbroken row of them.
    fn free_restarts(&self) -> Range<Address> {
        let rom = Space::new(&self.options.rom);
        let is_free =
            |&at: &Address| self.options.restarts && rom.free_within(at..at + RESTART_BYTES) == RESTART_BYTES;
        let all = self.backend.restarts().iter().map(|restart| restart.0);
        let free: Vec<Address> = all.skip_while(|at| !is_free(at)).take_while(is_free).collect();
        free.first().map_or(0..0, |&first| first..first + RESTART_BYTES * free.len() as u32)
    }

    fn plan_ram(&self, usage: &Usage, tight: bool, wanted_index: Option<Var>) -> Plan {
        let Planner { program, graph, backend, options, .. } = *self;
        let mut homes = index_vec![OVERFLOW; program.vars.len()];
        let mut ram = Space::new(&options.ram);
        for (var, variable) in program.vars.iter_enumerated() {
            if let Some(pin) = variable.pin {
                homes[var] = pin;
                if variable.array().is_some() {
                    ram.remove(pin..pin + variable.size());
                }
            }
        }
        // Battery RAM goes first and in a fixed order, so that it stays put when other code changes.
        let mut blocks = arrays::overlay(program, graph, usage);
        for block in &mut blocks {
            let battery =
                program.vars[block.members[0]].array().is_some_and(|array| array.memory == Memory::Battery);
            let regions =
                if battery && !options.battery.is_empty() { &options.battery } else { &options.ram };
            if battery || block.align > 1 {
                let fits = |at: Address| {
                    at.is_multiple_of(block.align)
                        && regions.iter().any(|region| region.start <= at && at + block.len <= region.end)
                };
                // Low addresses are the precious ones, on a CPU that cares.
                block.address = ram.take_last(block.len, fits).or(Some(OVERFLOW));
            }
        }
        blocks.sort_by(|one, other| other.density().total_cmp(&one.density()));

        let colouring = slots::Colouring::new(self, usage, tight);
        let pushes_round_calls = !tight && options.goal != Goal::None && !backend.facts().pairs.is_empty();
        let mut layout = Layout {
            ram,
            arrays: blocks,
            scalars: colouring.needed(),
            stack_bytes: stack_bound(program, backend.facts(), pushes_round_calls) + options.stack_reserve,
            threads: 1 + program.functions.iter().map(|function| function.thread).max().unwrap_or(0),
            tight,
            stack: 0..0,
            reserved: 0..0,
            index_page: 0,
            wanted_index,
            dedicated_index: None,
        };
        let mut addresses = backend.lay_out(&mut layout);
        layout.place_rest(|_| true);
        let mut overflow = OVERFLOW + layout.stack_bytes;
        for block in &layout.arrays {
            let address = block.address.filter(|&address| address != OVERFLOW).unwrap_or_else(|| {
                overflow += block.len;
                overflow - block.len
            });
            block.members.iter().for_each(|&var| homes[var] = address);
        }
        // The slots of a word are neighbours, and so must their addresses be.
        let step = backend.facts().widest.bytes();
        while (addresses.len() as u32) < colouring.count()
            && let Some(first) = layout.ram.take(step, |_| true)
        {
            addresses.extend(first..first + step);
        }
        let first = addresses.first().copied().unwrap_or(0);
        let scalars =
            first..first + addresses.iter().zip(first..).take_while(|&(&at, next)| at == next).count() as u32;
        addresses.extend(overflow..overflow + colouring.count());
        colouring.assign(&addresses, &mut homes);
        Plan {
            homes,
            stack: layout.stack,
            reserved: layout.reserved,
            scalars,
            index_page: layout.index_page,
            dedicated_index: layout.dedicated_index,
            pushes_round_calls,
            restarts: self.free_restarts(),
            unused: layout.ram.free_bytes(),
        }
    }
}

impl Layout {
    /// Puts the stack at the highest address that `allowed` accepts.
    pub fn place_stack(&mut self, allowed: impl Fn(Range<Address>) -> bool) {
        let bytes = self.stack_bytes;
        let start = self.ram.take_last(bytes, |at| allowed(at..at + bytes)).unwrap_or(OVERFLOW);
        self.stack = start..start + bytes;
    }

    /// Places each array that has no address yet and that `wish` finds a place for, hottest first.
    pub fn place_hottest(&mut self, mut wish: impl FnMut(&ArrayBlock, &mut Space) -> Option<Address>) {
        for block in self.arrays.iter_mut().filter(|block| block.address.is_none()) {
            block.address = wish(block, &mut self.ram);
        }
    }

    /// The same, longest first.
    pub fn place_longest(&mut self, mut wish: impl FnMut(&ArrayBlock, &mut Space) -> Option<Address>) {
        let mut waiting: Vec<_> = self.arrays.iter_mut().filter(|block| block.address.is_none()).collect();
        waiting.sort_by_key(|block| std::cmp::Reverse(block.len));
        waiting.into_iter().for_each(|block| block.address = wish(block, &mut self.ram));
    }

    /// Places the remaining arrays at any addresses that are `allowed`.
    pub fn place_rest(&mut self, allowed: impl Fn(Address) -> bool) {
        self.place_longest(|block, ram| ram.take(block.len, |at| allowed(at) && block.may_lie_at(at)));
    }
}

impl Plan {
    /// The one-byte calls that reach [`Plan::restarts`], in order.
    pub fn restart_calls(&self, backend: &dyn Backend) -> impl Iterator<Item = &'static Form> {
        backend.restarts().iter().filter(|(at, _)| self.restarts.contains(at)).map(|&(_, form)| form)
    }

    /// Whether the stack or an array has no place in RAM, which no choice of instructions can mend.
    pub fn is_hopeless(&self, program: &Program) -> bool {
        self.lacks_room(program, |var| program.vars[var].array().is_some())
    }

    /// Whether something that is used has no place in RAM.
    pub fn overflows(&self, program: &Program, usage: &Usage) -> bool {
        self.lacks_room(program, |var| usage[var] > 0.0)
    }

    fn lacks_room(&self, program: &Program, matters: impl Fn(Var) -> bool) -> bool {
        let homeless = |var: Var| self.homes[var] >= OVERFLOW && program.vars[var].is_ram() && matters(var);
        self.stack.start.max(self.reserved.start) >= OVERFLOW || self.homes.indices().any(homeless)
    }
}
