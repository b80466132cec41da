//! Prints diagnostics with excerpts of the source.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};

use crate::{Diagnostic, FileId, Severity, Sources, Span, is_line_end, with_line_feeds, without_padding};

const WIDEST_EXCERPT: u32 = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    Coloured,
}

impl Sources {
    /// The diagnostics as text, with a blank line between them and a line break at the end.
    pub fn render(&self, diagnostics: &[Diagnostic], style: Style) -> String {
        let renderer = match style {
            Style::Plain => Renderer::plain(),
            Style::Coloured => Renderer::styled(),
        };
        let rendered = diagnostics.iter().map(|diagnostic| renderer.render(&[self.group(diagnostic)]) + "\n");
        rendered.collect::<Vec<_>>().join("\n")
    }

    fn group<'a>(&'a self, diagnostic: &'a Diagnostic) -> Group<'a> {
        let level = match diagnostic.severity {
            Severity::Warning => Level::WARNING,
            Severity::Error => Level::ERROR,
        };
        let mut files = Vec::new();
        for label in &diagnostic.labels {
            if !files.contains(&label.span.file) && self.locate(label.span).is_some() {
                files.push(label.span.file);
            }
        }
        Group::with_title(level.primary_title(&diagnostic.message))
            .elements(files.into_iter().map(|file| self.excerpt(file, diagnostic)))
            .elements(diagnostic.notes.iter().map(|note| Level::NOTE.message(note)))
            .elements(diagnostic.helps.iter().map(|help| Level::HELP.message(help)))
    }

    /// A long line is cut down to its labels, which does not help if they are at opposite ends.
    fn too_far_apart(&self, one: Span, other: Span) -> bool {
        let line = |span| self.locate(span).map(|location| (location.file, location.line));
        one.start.abs_diff(other.start) > WIDEST_EXCERPT && line(one) == line(other)
    }

    /// Only the lines that the labels touch go to the renderer, whose work grows with its input.
    fn excerpt<'a>(&'a self, file: FileId, diagnostic: &'a Diagnostic) -> Snippet<'a, Annotation<'a>> {
        let text = self.text(file);
        // The end of a file is shown after its last character, not on an empty line below.
        let body = without_padding(text).trim_end_matches(is_line_end);
        let clamp = |offset: u32| body.floor_char_boundary(offset as usize);
        let is_shown = |span: Span| span.file == file && !self.too_far_apart(span, diagnostic.span());
        let labels = || diagnostic.labels.iter().enumerate().filter(|(_, label)| is_shown(label.span));
        let first = labels().map(|(_, label)| clamp(label.span.start)).min().unwrap_or(0);
        let last = labels().map(|(_, label)| clamp(label.span.end.max(label.span.start))).max().unwrap_or(0);
        let start = body[..first].rfind(is_line_end).map_or(0, |at| at + 1);
        let end = body[last..].find(is_line_end).map_or(body.len(), |at| last + at);
        let line = self.locate(Span::new(file, start..start)).map_or(1, |location| location.line);
        let annotations = labels().map(|(number, label)| {
            let kind = if number == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            let (from, to) = (clamp(label.span.start), clamp(label.span.end.max(label.span.start)));
            let annotation = kind.span(from - start..to - start);
            if label.message.is_empty() { annotation } else { annotation.label(&label.message) }
        });
        // Each byte keeps its place, and the renderer knows no lone CR.
        let lines = &body[start..end];
        Snippet::source(with_line_feeds(lines).into_owned() + &lines[without_padding(lines).len()..])
            .path(self.name(file))
            .line_start(line as usize)
            .annotations(annotations)
    }
}
