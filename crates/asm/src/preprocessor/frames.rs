//! The stack of files, macro calls and repeats that lines are read from.

use std::rc::Rc;

use ply8_source::{FileId, Span};

use super::Preprocessor;
use super::macros::Repeat;
use crate::dialects::MacroStyle;
use crate::evaluator::Evaluator;
use crate::symbols::Key;
use crate::syntax::{Block, Excerpt, File, Text};
use crate::{Result, limits};

/// A file, macro call or repeat that is being read.
pub struct Frame {
    /// The lines still to come.
    pub excerpt: Excerpt,
    pub kind: FrameKind,
    /// The statement that opened it.
    pub opened_at: Span,
    /// How many conditions were open then.
    pub conditions: usize,
    /// Likewise for expansions with labels of their own.
    expansions: usize,
}

pub enum FrameKind {
    File,
    Macro { outer_subroutine: u32, arguments: usize },
    Repeat(Box<Repeat>),
}

impl Preprocessor<'_, '_> {
    /// The next line, as a text and a number in it. `None` at the end of the source.
    #[inline]
    pub fn next_line(&mut self, eval: &mut Evaluator) -> Result<Option<(Rc<Text>, usize)>> {
        while let Some(frame) = self.frames.last_mut() {
            if let Some(number) = frame.excerpt.lines.next() {
                return Ok(Some((frame.excerpt.text.clone(), number)));
            }
            match frame.excerpt.text.next_block() {
                Some(block) if !matches!(frame.kind, FrameKind::Repeat(_)) => {
                    self.read_block(eval, block, 0)?
                }
                _ => self.leave_frame(eval)?,
            }
        }
        Ok(None)
    }

    /// Whether the current line is one of a macro or repeat.
    pub fn is_expanding(&self) -> bool {
        self.frames.last().is_some_and(|frame| !matches!(frame.kind, FrameKind::File))
    }

    /// `end` ends the source. In dasm and zmac it ends only its own file.
    pub fn end(&mut self, eval: &mut Evaluator) {
        let own_file = self.frames.iter().rposition(|frame| matches!(frame.kind, FrameKind::File));
        self.abandon_frames(
            eval,
            own_file
                .filter(|_| matches!(self.rules.macros, MacroStyle::Dasm | MacroStyle::Zmac { .. }))
                .unwrap_or(0),
        );
    }

    fn outermost_call(&self) -> Option<Span> {
        let call = self.frames.iter().find(|frame| matches!(frame.kind, FrameKind::Macro { .. }));
        call.map(|frame| frame.opened_at)
    }

    pub fn enter(
        &mut self,
        eval: &mut Evaluator,
        excerpt: Excerpt,
        kind: FrameKind,
        opened_at: Span,
    ) -> Result<()> {
        if self.frames.len() > limits::NESTING {
            let what = format!("{} nested includes, macro calls and repeats", limits::NESTING);
            return Err(self
                .budget
                .exceed(opened_at, what)
                .help("a file that includes itself, or a macro that calls itself, needs an `if` to end it"));
        }
        if let FrameKind::Macro { .. } = kind {
            eval.reports.macro_call.get_or_insert(opened_at);
        }
        self.frames.push(Frame {
            excerpt,
            kind,
            opened_at,
            conditions: self.conditions.len(),
            expansions: eval.context.expansions.len(),
        });
        Ok(())
    }

    /// Gives the frame just entered labels of its own, if it is to have them.
    pub fn hide_labels(&self, eval: &mut Evaluator, is_wanted: bool) {
        if is_wanted {
            let scope = eval.symbols.id(Key::UnnamedScope(eval.context.new_block()));
            eval.context.expansions.push((scope, eval.context.last_label.replace(scope)));
        }
    }

    /// Reads the rest of the current file again, since the rules for its tokens have changed.
    pub fn lex_again(&mut self, eval: &mut Evaluator) -> Result<()> {
        self.macros.expansions.clear();
        let Some(Frame { excerpt, kind: FrameKind::File, .. }) = self.frames.last() else { return Ok(()) };
        let (block, line) = (excerpt.text.block.clone(), excerpt.lines.start);
        block.map_or(Ok(()), |block| self.read_block(eval, block, line))
    }

    pub fn enter_file(&mut self, eval: &mut Evaluator, file: FileId, opened_at: Span) -> Result<()> {
        let prepared = match self.files.prepared.get(&file) {
            Some(known) => known.clone(),
            None => {
                Rc::new(File::new(file, self.sources, &mut eval.names).map_err(|error| error.at(opened_at))?)
            }
        };
        self.files.prepared.insert(file, prepared.clone());
        let excerpt = self.lex_block(eval, Block::first(prepared))?;
        self.enter(eval, excerpt, FrameKind::File, opened_at)
    }

    /// Makes the current frame go on in `block`, at the line of this number.
    pub fn read_block(&mut self, eval: &mut Evaluator, block: Block, line: usize) -> Result<()> {
        let mut excerpt = self.lex_block(eval, block)?;
        excerpt.lines.start = line;
        self.frames.last_mut().expect("a block belongs to a frame").excerpt = excerpt;
        Ok(())
    }

    fn lex_block(&mut self, eval: &mut Evaluator, block: Block) -> Result<Excerpt> {
        let text = Text::of_block(block, self.sources, &mut eval.names);
        self.budget.spend(text.source.len() / 8, text.line(0).origin())?;
        Ok(Excerpt::all_of(Rc::new(text)))
    }

    fn leave_frame(&mut self, eval: &mut Evaluator) -> Result<()> {
        let Some(frame) = self.frames.pop() else { return Ok(()) };
        self.close_conditions(eval, frame.conditions);
        eval.context.close_expansions(frame.expansions);
        match frame.kind {
            FrameKind::File => {}
            FrameKind::Macro { outer_subroutine, .. } => {
                eval.context.subroutine = outer_subroutine;
                eval.reports.macro_call = self.outermost_call();
            }
            FrameKind::Repeat(repeat) => self.next_round(eval, repeat, frame.opened_at)?,
        }
        Ok(())
    }

    /// Leaves all frames but the first `remaining`, with the conditions that they opened.
    pub fn abandon_frames(&mut self, eval: &mut Evaluator, remaining: usize) {
        for frame in self.frames.drain(remaining..).rev() {
            self.conditions.truncate(frame.conditions);
            eval.context.close_expansions(frame.expansions);
            if let FrameKind::Macro { outer_subroutine, .. } = frame.kind {
                eval.context.subroutine = outer_subroutine;
            }
        }
        eval.reports.macro_call = self.outermost_call();
    }
}
