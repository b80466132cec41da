//! The numbers in a configuration: `+ - * /` over constants and symbols.

use super::tokens::Tokens;
use super::{Name, Result};

const MAX_DEPTH: usize = 64;

/// In postfix order.
#[derive(Clone, Debug)]
pub struct Expression(Vec<Step>);

#[derive(Clone, Debug)]
enum Step {
    Number(i64),
    Symbol(Name),
    Apply(fn(i64, i64) -> Option<i64>),
}

impl Expression {
    /// `start_address` is the value of `%S`.
    pub fn read(tokens: &mut Tokens, start_address: i64) -> Result<Expression> {
        let mut reader = Reader { tokens, start_address, steps: Vec::new() };
        reader.sum(0)?;
        Ok(Expression(reader.steps))
    }

    pub fn symbols(&self) -> impl Iterator<Item = &Name> {
        self.0.iter().filter_map(|step| if let Step::Symbol(name) = step { Some(name) } else { None })
    }

    /// `owner` is what the expression belongs to.
    pub fn value(&self, owner: &Name, mut symbol: impl FnMut(&Name) -> Result<i64>) -> Result<i64> {
        let mut stack = Vec::new();
        for step in &self.0 {
            let value = match step {
                Step::Number(number) => *number,
                Step::Symbol(name) => symbol(name)?,
                Step::Apply(operator) => {
                    let operands = stack.split_off(stack.len() - 2);
                    let fault = || {
                        owner.error(format!("a number of `{}` overflows or is divided by zero", owner.text))
                    };
                    operator(operands[0], operands[1]).ok_or_else(fault)?
                }
            };
            stack.push(value);
        }
        Ok(stack[0])
    }
}

struct Reader<'t, 'a> {
    tokens: &'t mut Tokens<'a>,
    start_address: i64,
    steps: Vec<Step>,
}

impl Reader<'_, '_> {
    fn sum(&mut self, depth: usize) -> Result<()> {
        self.product(depth)?;
        while matches!(self.tokens.peek(), "+" | "-") {
            let operator = if self.tokens.take() == "+" { i64::checked_add } else { i64::checked_sub };
            self.product(depth)?;
            self.steps.push(Step::Apply(operator));
        }
        Ok(())
    }

    fn product(&mut self, depth: usize) -> Result<()> {
        self.factor(depth)?;
        while matches!(self.tokens.peek(), "*" | "/") {
            let operator = if self.tokens.take() == "*" { i64::checked_mul } else { i64::checked_div };
            self.factor(depth)?;
            self.steps.push(Step::Apply(operator));
        }
        Ok(())
    }

    fn factor(&mut self, depth: usize) -> Result<()> {
        let token = self.tokens.peek();
        let number = match token.as_bytes() {
            _ if depth > MAX_DEPTH => {
                return Err(self.tokens.error(format!("this nests deeper than the limit of {MAX_DEPTH}")));
            }
            b"(" => {
                self.tokens.take();
                self.sum(depth + 1)?;
                return self.tokens.expect(")");
            }
            // A sign applies to 0 and what follows.
            b"+" | b"-" => {
                let operator = if self.tokens.take() == "+" { i64::checked_add } else { i64::checked_sub };
                self.steps.push(Step::Number(0));
                self.factor(depth + 1)?;
                self.steps.push(Step::Apply(operator));
                return Ok(());
            }
            b"%S" => Some(self.start_address),
            [b'$', ..] => i64::from_str_radix(&token[1..], 16).ok(),
            [b'%', ..] => i64::from_str_radix(&token[1..], 2).ok(),
            [b'0'..=b'9', ..] => token.parse().ok(),
            _ => {
                self.steps.push(Step::Symbol(self.tokens.name()?));
                return Ok(());
            }
        };
        self.steps.push(Step::Number(number.ok_or_else(|| self.tokens.expected("a number"))?));
        self.tokens.take();
        Ok(())
    }
}
