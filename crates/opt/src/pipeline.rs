//! The order of the passes.

use ply8_ir::{Function, Goal, Object, Program, Storage};

use crate::local::{self, Context, Knowledge};
use crate::promises::Promises;
use crate::whole::Purchase;
use crate::{Options, legalise as legal, whole};

/// Bounds the time spent on passes that keep enabling each other.
const MOST_ROUNDS: usize = 12;
/// Each level of calls takes a round, and so does each change to a loop.
const MOST_GROWING_ROUNDS: usize = 20;

/// A speed build may double, and grow by so many bytes more. That bounds the time to compile it.
const SMALL_PROGRAM_GROWTH: u32 = 2000;

/// An estimate, by [`Options::costs`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Size {
    pub code: u32,
    /// The code that has been added to that for speed.
    pub growth: u32,
    /// What that went to. Their bytes are those expected before the code was cleaned up.
    pub purchases: Vec<Purchase>,
    pub tables: u32,
}

/// Makes a checked program smaller or faster. It means the same unless it breaks a promise.
pub fn optimise(program: &mut Program, options: &Options) -> Size {
    let mut run = Runner { program, options, promises: Promises::default() };
    run.whole("prune", whole::prune);
    run.whole("interrupts", whole::separate_interrupts);
    if options.goal == Goal::None {
        run.whole("checks", whole::drop_checks);
        if options.always_inlines {
            run.inline();
        }
        return run.size();
    }
    run.local(&[FLOW, PARAMS, FOLD]);
    run.promises = Promises::of(run.program);
    run.whole("checks", whole::drop_checks);
    run.simplify();
    run.whole("widths", whole::widths);
    run.whole("tables", |program| whole::tables(&options.costs, program));
    run.local(&[("rotate", local::rotate), FLOW, PARAMS, FOLD, DEAD]);
    run.local(LOOPS);
    run.simplify();
    let plain = run.size();
    let purchases = if options.goal == Goal::Speed { run.grow(plain.code) } else { Vec::new() };
    Size { growth: run.size().code.saturating_sub(plain.code), purchases, ..plain }
}

/// Leaves only what [`check_legal`](crate::check_legal) allows.
pub fn legalise(program: &mut Program, options: &Options) {
    let mut run = Runner { program, options, promises: Promises::default() };
    run.whole("checks", whole::drop_checks);
    run.whole("operands", legal::operands);
    run.whole("arithmetic", |program| legal::arithmetic(program, options.goal, options.legality));
    run.whole("prune", whole::prune);
    run.whole("compares", legal::compares);
    run.whole("halves", legal::halves);
    run.whole("interrupts", whole::separate_interrupts);
    if options.goal != Goal::None {
        run.simplify();
        if run.whole("predicates", whole::predicates) {
            run.simplify();
        }
        run.local(&[("branches", local::branches), FLOW, FOLD, DEAD]);
        run.local(&[("partial", local::partial), DEAD]);
        run.once(SINK);
        run.local(&[("tails", local::tails), FLOW, PARAMS, DEAD]);
        run.once(SINK);
    }
    run.whole("operands", legal::operands);
    run.whole("prune", whole::prune);
}

type LocalPass = (&'static str, fn(&mut Function, &Context) -> bool);

const FLOW: LocalPass = ("flow", local::flow);
const PARAMS: LocalPass = ("params", local::params);
const FOLD: LocalPass = ("fold", local::fold);
const DEAD: LocalPass = ("dead", local::dead);
const CLEAN: &[LocalPass] = &[
    FLOW,
    PARAMS,
    ("reuse", local::reuse),
    DEAD,
    FOLD,
    DEAD,
    ("narrow", local::narrow),
    ("stores", local::stores),
    ("thread", local::thread),
];
const LOOPS: &[LocalPass] = &[("counters", local::counters), FLOW, FOLD, DEAD];
const SINK: &[LocalPass] = &[("sink", local::sink)];

struct Runner<'a> {
    program: &'a mut Program,
    options: &'a Options,
    promises: Promises,
}

impl Runner<'_> {
    /// Everything that pays for both goals, until none of it finds more to do.
    fn simplify(&mut self) {
        for _ in 0..MOST_ROUNDS {
            self.local(CLEAN);
            let changed = self.whole("prune", whole::prune)
                | self.whole("objects", whole::objects)
                | self.whole("signatures", whole::signatures)
                | self.inline();
            if !changed {
                break;
            }
            self.whole("prune", whole::prune);
        }
    }

    fn size(&self) -> Size {
        let tables = self.program.objects.iter().filter(|object| object.storage == Storage::Rom);
        let tables = tables.map(Object::bytes).fold(0, u32::saturating_add);
        Size { code: self.options.costs.of_program(self.program), tables, ..Size::default() }
    }

    fn inline(&mut self) -> bool {
        let costs = &self.options.costs;
        self.whole("inline", |program| whole::inline_for_size(costs, program))
    }

    /// Spends the bytes that the options allow on speed.
    fn grow(&mut self, plain: u32) -> Vec<Purchase> {
        let (options, mut purchases) = (self.options, Vec::new());
        let limit = plain.saturating_add(plain.saturating_add(SMALL_PROGRAM_GROWTH).min(options.most_growth));
        if self.whole("base cases", |program| whole::split_base_cases(program, options)) {
            self.simplify();
        }
        for _ in 0..MOST_GROWING_ROUNDS {
            let knowledge = Knowledge::new(self.program, options, &self.promises);
            if !self.whole("grow", |program| {
                whole::grow(program, &knowledge, &options.costs, limit, &mut purchases)
            }) {
                break;
            }
            self.simplify();
            self.local(LOOPS);
        }
        purchases
    }

    fn whole(&mut self, name: &str, pass: impl FnOnce(&mut Program) -> bool) -> bool {
        let changed = pass(self.program);
        self.check(name, changed);
        changed
    }

    /// Runs the passes in a circle on each function, until a whole turn changes nothing.
    fn local(&mut self, passes: &[LocalPass]) {
        self.turns(passes, MOST_ROUNDS);
    }

    fn once(&mut self, passes: &[LocalPass]) {
        self.turns(passes, 1);
    }

    fn turns(&mut self, passes: &[LocalPass], most: usize) {
        let knowledge = Knowledge::new(self.program, self.options, &self.promises);
        for id in self.program.functions.indices() {
            let mut idle = if self.program.functions[id].is_extern() { passes.len() } else { 0 };
            for (name, pass) in passes.iter().cycle().take(passes.len() * most) {
                if idle == passes.len() {
                    break;
                }
                let Program { objects, functions, .. } = &mut *self.program;
                let changed = pass(&mut functions[id], &knowledge.context(id, objects));
                idle = if changed { 0 } else { idle + 1 };
                self.check(name, changed);
            }
        }
    }

    fn check(&self, pass: &str, changed: bool) {
        if self.options.check
            && changed
            && let Err(error) = self.program.check()
        {
            panic!("after the pass `{pass}`: {error}\n{}", self.program);
        }
    }
}
