//! The 8086's operands that are registers or plain numbers.

use super::{OperandSyntax, Shape};
use crate::Dialect;
use crate::syntax::{Line, Names};

pub struct I8086;

impl OperandSyntax for I8086 {
    fn names(&self) -> &'static [&'static str] {
        &["8086", "8088"]
    }

    fn dialect(&self, _: &str) -> Dialect {
        Dialect::Zilog
    }

    fn shape(&self, _: Line, _: &Names) -> Shape {
        Shape::Number
    }
}
