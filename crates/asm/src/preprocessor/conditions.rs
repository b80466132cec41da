//! `if`, `else` and `endif`.

use ply8_source::{Diagnostic, Span};

use super::Preprocessor;
use crate::Result;
use crate::dialects::MacroStyle;
use crate::directives::Directive;
use crate::evaluator::Evaluator;
use crate::statement::Statement;
use crate::syntax::{Kind, Line};
use crate::value::{Base, Binary, Step};

/// What an `if` asks, and the answer that lets its lines in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    True,
    Defined(bool),
    Constant(bool),
    Blank(bool),
    Zero,
    Always(bool),
    Compare(Binary),
    /// Of two texts.
    Identical(bool),
    Used(bool),
    FileExists(bool),
    /// It takes no arm before a `case`.
    Switch,
}

/// An `if` that has not ended.
pub struct Condition {
    state: State,
    opened_at: Span,
    has_else: bool,
    /// The text of what a `switch` compares.
    subject: String,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// The lines of this arm count.
    Taking,
    /// No arm has been taken yet.
    Waiting,
    /// No further arm will be.
    Done,
}

impl Preprocessor<'_, '_> {
    pub fn is_skipping(&self) -> bool {
        self.conditions.last().is_some_and(|condition| condition.state != State::Taking)
    }

    /// Whether the innermost condition has not taken an arm yet.
    pub fn is_waiting(&self) -> bool {
        self.conditions.last().is_some_and(|condition| condition.state == State::Waiting)
    }

    /// Opens a condition inside an arm that is left out.
    pub fn skip_condition(&mut self, head: Line) {
        self.push_condition(State::Done, head);
    }

    /// Whether `line` is an `elseif` whose condition counts.
    pub fn weighs_next_arm(&self, eval: &mut Evaluator, line: Line) -> bool {
        self.is_waiting()
            && matches!(self.split(&eval.names, line).directive(), Some(Directive::ElseIf | Directive::Case))
    }

    /// In an arm that is left out, only the nesting of conditions matters.
    pub fn skipped(&mut self, eval: &mut Evaluator, mut statement: Statement) -> Result<()> {
        match statement.directive() {
            Some(Directive::If(_)) => self.skip_condition(statement.head),
            Some(arm @ (Directive::ElseIf | Directive::Case | Directive::Else)) => {
                self.next_arm(eval, arm, statement.head, &mut statement.operands)?
            }
            Some(Directive::EndIf) => self.end_condition(statement.head, &mut statement.operands)?,
            _ => {}
        }
        Ok(())
    }

    fn push_condition(&mut self, state: State, head: Line) {
        self.conditions.push(Condition {
            state,
            opened_at: head.span(),
            has_else: false,
            subject: String::new(),
        });
    }

    pub fn open_condition(
        &mut self,
        eval: &mut Evaluator,
        test: Test,
        head: Line,
        line: &mut Line,
    ) -> Result<()> {
        let subject = if test == Test::Switch { line.text() } else { "" };
        let state = self.test(eval, test, line);
        self.push_condition(*state.as_ref().unwrap_or(&State::Done), head);
        self.innermost(head)?.subject = subject.to_owned();
        state.map(drop)
    }

    /// While the answer is unknown, neither arm is taken.
    fn test(&mut self, eval: &mut Evaluator, test: Test, line: &mut Line) -> Result<State> {
        let holds = match test {
            Test::True => eval.condition(line)?,
            Test::Zero => eval.condition(line)?.map(|holds| !holds),
            Test::Always(answer) => Some(answer),
            Test::Switch => Some(line.take_rest().is_empty()),
            Test::Compare(operator) => {
                let first = eval.expression(line)?;
                line.expect(b',')?;
                let truth = first
                    .binary(operator, eval.expression(line)?, self.rules)
                    .map_err(|fault| line.error(fault))?;
                truth.as_constant().map(|number| number != 0)
            }
            Test::Defined(wanted) => Some(eval.is_defined(line)? == wanted),
            Test::Used(wanted) => {
                let id = eval.reference(line)?;
                Some(eval.symbols[id].is_used == wanted)
            }
            Test::Blank(wanted) if self.rules.macros == MacroStyle::Ca65 => {
                Some(line.take_rest().is_empty() == wanted)
            }
            Test::Blank(wanted) => {
                Some(self.arguments(eval, line.take_rest())?.iter().all(|it| it.trim().is_empty()) == wanted)
            }
            Test::Identical(wanted) => match &self.arguments(eval, line.take_rest())?[..] {
                [first, second] => Some((first == second) == wanted),
                _ => return Err(line.error("expected two texts, as in `<a>,<b>`")),
            },
            Test::FileExists(wanted) => Some(self.file_exists(line)? == wanted),
            Test::Constant(wanted) => Some(self.is_constant(eval, line)? == wanted),
        };
        Ok(holds.map_or(State::Done, |holds| if holds { State::Taking } else { State::Waiting }))
    }

    /// Whether the subject of the `switch` equals one of the values of a `case`.
    fn case(&mut self, eval: &mut Evaluator, head: Line, line: &mut Line) -> Result<State> {
        let (subject, mut question) = (self.innermost(head)?.subject.clone(), " 0".to_owned());
        while !line.is_empty() {
            question += &format!("||({subject}={})", line.take_operand().text());
            line.take(1);
            self.budget.spend(subject.len(), head.origin())?;
        }
        let question = self.lex_like(eval, question, head)?;
        let question = self.rewrite(eval, question.line(0))?.unwrap_or(question.clone());
        self.test(eval, Test::True, &mut question.line(0))
    }

    /// For dasm an expression is constant if an earlier pass knew it; for the others, if it is known here.
    pub fn is_constant(&mut self, eval: &mut Evaluator, line: &mut Line) -> Result<bool> {
        if line.peek() == Kind::End {
            return Ok(false);
        }
        let value = eval.tentatively(|this| this.expression(line))?;
        let is_above =
            |step: &Step| !matches!(*step, Step::Symbol(id) if eval.symbols[id].definition.is_none());
        Ok(value.base == Base::Constant
            && (self.rules.symbols.outlive_pass || eval.steps.iter().all(is_above)))
    }

    /// The innermost condition, unless it was opened outside the current macro.
    fn innermost(&mut self, head: Line) -> Result<&mut Condition> {
        let outside = self.frames.last().map_or(0, |frame| frame.conditions);
        let own = self.conditions.get_mut(outside..).and_then(<[_]>::last_mut);
        own.ok_or_else(|| head.error(format!("`{}` has no `if`", head.text())))
    }

    pub fn next_arm(
        &mut self,
        eval: &mut Evaluator,
        arm: Directive,
        head: Line,
        line: &mut Line,
    ) -> Result<()> {
        let is_as = self.rules.macros == MacroStyle::As;
        let condition = self.innermost(head)?;
        if condition.has_else {
            return Err(head
                .error("this `if` already had its `else`")
                .label(condition.opened_at, "opened here"));
        }
        // AS writes `elseif` for `else` too.
        let arm = if arm == Directive::ElseIf && line.is_empty() && is_as { Directive::Else } else { arm };
        condition.has_else = arm == Directive::Else;
        let was_waiting = std::mem::replace(&mut condition.state, State::Done) == State::Waiting;
        if was_waiting {
            let state = match arm {
                Directive::Else => State::Taking,
                Directive::Case => self.case(eval, head, line)?,
                _ => self.test(eval, Test::True, line)?,
            };
            self.innermost(head)?.state = state;
        }
        line.take_rest();
        Ok(())
    }

    /// Some sources repeat the condition after `endif`, as a comment.
    pub fn end_condition(&mut self, head: Line, line: &mut Line) -> Result<()> {
        self.innermost(head)?;
        self.conditions.pop();
        line.take_rest();
        Ok(())
    }

    /// At the end of a file or macro, reports any condition beyond the first `outside`.
    pub fn close_conditions(&mut self, eval: &mut Evaluator, outside: usize) {
        if let Some(condition) = self.conditions.get(outside) {
            eval.report(Diagnostic::error("this `if` has no `endif`").at(condition.opened_at));
            self.conditions.truncate(outside);
        }
    }
}
