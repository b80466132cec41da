//! Chooses where lines break, as in Wadler's printer: a group stays on one line if it fits there, and otherwise all
//! its own breaks are taken.

use ply8_source::is_line_end;

const WIDTH: usize = 120;
const INDENT: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Piece<'a> {
    Text(&'a str),
    /// So many spaces, even at the start of a line.
    Padding(usize),
    /// A comment that ends a line of code. It takes no room, and lines up with those on the lines around it.
    Remark(&'a str),
    Space,
    /// A space, or a line break if its group is broken.
    Line,
    /// Nothing, or a line break if its group is broken.
    SoftLine,
    /// A space, or a line break if the text up to the next possible one does not fit.
    FillLine,
    HardLine,
    EmptyLine,
    CommaIfBroken,
    Indent,
    Dedent,
    Open(Group),
    Close,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    Plain,
    /// It is also broken if it is wider than this.
    Narrow(usize),
    /// A space comes before it, or a line break if only that lets it fit.
    Hanging,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Flat,
    Broken,
    /// Flat, on a line of its own.
    Hanging,
}

#[derive(Default)]
struct Line<'a> {
    code: String,
    remark: Option<&'a str>,
}

#[derive(Default)]
struct Printer<'a> {
    lines: Vec<Line<'a>>,
    column: usize,
    indent: usize,
    modes: Vec<Mode>,
    /// White space is held back until text follows it, so that no line ends in a space, and breaks merge.
    breaks: usize,
    has_space: bool,
}

pub fn print(pieces: &[Piece], line_end: &str) -> String {
    let mut printer = Printer { breaks: 1, ..Printer::default() };
    (0..pieces.len()).for_each(|at| printer.piece(pieces[at], &pieces[at + 1..]));
    let mut text = String::new();
    for run in printer.lines.chunk_by(|one, next| one.remark.is_some() && next.remark.is_some()) {
        let end = |line: &Line| width(line.code.rsplit(is_line_end).next().unwrap_or(""));
        let column = run.iter().map(end).max().unwrap_or(0);
        for line in run {
            text += &line.code;
            if let Some(remark) = line.remark {
                let padding = if column + 1 + width(remark) <= WIDTH { column - end(line) } else { 0 };
                text.extend([&" ".repeat(padding + 1), remark]);
            }
            text += line_end;
        }
    }
    text
}

fn width(text: &str) -> usize {
    text.chars().count()
}

/// Whether the group that `rest` begins inside has at most `widest` columns when flat, and fits `room` together
/// with what follows it up to the next possible break. With a `depth` of 0, there is only what follows.
fn fits(rest: &[Piece], mut depth: usize, room: usize, widest: usize) -> bool {
    let (mut used, mut has_space) = (0, false);
    for &piece in rest {
        match piece {
            Piece::Text(text) => {
                let first_line = text.split(is_line_end).next().unwrap_or(text);
                used += usize::from(std::mem::take(&mut has_space)) + width(first_line);
                if first_line.len() < text.len() {
                    return depth == 0 && used <= room;
                }
            }
            Piece::Padding(count) => used += count,
            Piece::HardLine | Piece::EmptyLine | Piece::Remark(_) => return depth == 0,
            Piece::Line | Piece::SoftLine | Piece::FillLine | Piece::Open(Group::Hanging) if depth == 0 => {
                return true;
            }
            Piece::CommaIfBroken if depth == 0 => used += 1,
            Piece::Space | Piece::Line | Piece::FillLine => has_space = true,
            Piece::Open(group) if depth > 0 => {
                (depth, has_space) = (depth + 1, has_space || group == Group::Hanging)
            }
            Piece::Close => depth = depth.saturating_sub(1),
            _ => {}
        }
        if used > room || depth > 0 && used > widest {
            return false;
        }
    }
    true
}

impl<'a> Printer<'a> {
    fn piece(&mut self, piece: Piece<'a>, rest: &[Piece]) {
        let is_broken = self.modes.last().is_none_or(|&mode| mode == Mode::Broken);
        match piece {
            Piece::Text(text) => self.text(text),
            Piece::Padding(count) => self.text(&" ".repeat(count)),
            Piece::Remark(remark) => {
                self.lines.last_mut().expect("a remark follows code").remark = Some(remark);
                self.breaks = self.breaks.max(1);
            }
            Piece::Line | Piece::SoftLine if is_broken => self.breaks = self.breaks.max(1),
            Piece::FillLine if is_broken && !fits(rest, 0, self.room().saturating_sub(1), WIDTH) => {
                self.breaks = self.breaks.max(1);
            }
            Piece::Space | Piece::Line | Piece::FillLine => self.has_space = true,
            Piece::HardLine => self.breaks = self.breaks.max(1),
            Piece::EmptyLine => self.breaks = 2,
            Piece::CommaIfBroken if is_broken => self.text(","),
            Piece::SoftLine | Piece::CommaIfBroken => {}
            Piece::Indent => self.indent += INDENT,
            Piece::Dedent => self.indent -= INDENT,
            Piece::Open(group) => self.open(group, is_broken, rest),
            Piece::Close => self.indent -= if self.modes.pop() == Some(Mode::Hanging) { INDENT } else { 0 },
        }
    }

    fn open(&mut self, group: Group, may_break: bool, rest: &[Piece]) {
        let (is_hanging, widest) =
            (group == Group::Hanging, if let Group::Narrow(widest) = group { widest } else { WIDTH });
        self.has_space |= is_hanging;
        let fits_here = !may_break || fits(rest, 1, self.room(), widest);
        let hangs = is_hanging
            && (!fits_here || self.breaks > 0)
            && fits(rest, 1, WIDTH.saturating_sub(self.indent + INDENT), widest);
        if hangs {
            (self.indent, self.breaks) = (self.indent + INDENT, self.breaks.max(1));
        }
        self.modes.push(match (hangs, fits_here) {
            (true, _) => Mode::Hanging,
            (false, true) => Mode::Flat,
            (false, false) => Mode::Broken,
        });
    }

    fn room(&self) -> usize {
        WIDTH.saturating_sub(if self.breaks > 0 {
            self.indent
        } else {
            self.column + usize::from(self.has_space)
        })
    }

    fn text(&mut self, text: &str) {
        let lead = if self.breaks > 0 { self.indent } else { usize::from(self.has_space) };
        if self.breaks > 0 {
            self.lines.extend(std::iter::repeat_with(Line::default).take(self.breaks));
            self.column = 0;
        }
        (self.breaks, self.has_space) = (0, false);
        self.lines.last_mut().expect("the first text begins a line").code.extend([&" ".repeat(lead), text]);
        self.column = match text.rsplit_once(is_line_end) {
            Some((_, last_line)) => width(last_line),
            None => self.column + lead + width(text),
        };
    }
}
