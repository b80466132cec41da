//! Passes over the whole program.

mod base_cases;
mod grow;
mod inline;
mod interrupts;
mod objects;
mod predicates;
mod prune;
mod signatures;
mod tables;
mod widths;

pub use self::base_cases::split_base_cases;
pub use self::grow::{Purchase, grow};
pub use self::inline::inline_for_size;
pub use self::interrupts::separate_interrupts;
pub use self::objects::objects;
pub use self::predicates::predicates;
pub use self::prune::{drop_checks, prune};
pub use self::signatures::signatures;
pub use self::tables::tables;
pub use self::widths::widths;
