//! Intel's syntax for the 8048.

use super::{OperandSyntax, Shape};
use crate::Dialect;
use crate::syntax::{Kind, Line, Names};

pub struct I8048;

impl OperandSyntax for I8048 {
    fn names(&self) -> &'static [&'static str] {
        &["8048", "8035", "8039", "8049"]
    }

    fn dialect(&self, _: &str) -> Dialect {
        Dialect::Zilog
    }

    fn shape(&self, operand: Line, _: &Names) -> Shape {
        if operand.peek() == Kind::Mark(b'#') { Shape::Immediate } else { Shape::Number }
    }
}
