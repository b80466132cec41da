//! What planning and selection need to know about the prepared program.

use crate::Options;
use crate::backend::Backend;
use crate::mir::Program;
use crate::mir::interference::Interference;
use crate::mir::liveness::Liveness;
use crate::select::Context;
use crate::storage::{self, Partners, Plan, Planner};
use crate::weights::Weights;

pub struct Analyses<'a> {
    pub program: &'a Program,
    pub backend: &'a dyn Backend,
    pub options: &'a Options,
    liveness: Liveness,
    pub graph: Interference,
    partners: Partners,
    pub weights: Weights,
}

impl<'a> Analyses<'a> {
    pub fn of(program: &'a Program, backend: &'a dyn Backend, options: &'a Options) -> Self {
        let liveness = Liveness::of(program);
        let (graph, partners) = (Interference::of(program, &liveness), storage::partners(program));
        let weights = Weights::of(program, backend.facts(), options);
        Analyses { program, backend, options, liveness, graph, partners, weights }
    }

    pub fn planner(&self) -> Planner<'_> {
        let Analyses { program, backend, options, graph, partners, .. } = self;
        Planner { program, graph, partners, backend: *backend, options }
    }

    pub fn context<'p>(&'p self, plan: &'p Plan) -> Context<'p> {
        let Analyses { program, backend, options, liveness, partners, weights, .. } = self;
        Context { program, liveness, partners, weights, plan, backend: *backend, ram: &options.ram }
    }
}
