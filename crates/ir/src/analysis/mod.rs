//! Analyses that the optimiser and the code generator share. Each describes the code as it was
//! when the analysis ran.

mod call_graph;
mod cfg;
mod effects;
mod fact;
mod facts;
mod frequency;
mod guards;
mod liveness;
mod loops;
mod restored;
mod sparse_set;
mod summary;

pub use call_graph::CallGraph;
pub use cfg::Cfg;
pub use effects::{Effect, Effects};
pub use fact::Fact;
pub use facts::ValueFacts;
pub use frequency::Frequencies;
pub use liveness::Liveness;
pub use loops::{Loop, LoopId, Loops};
pub use sparse_set::SparseBitSet;
pub use summary::Summary;
