//! The attributes of one item or field.

use std::ops::RangeInclusive;

use ply8_source::{Diagnostic, Span};

use super::Checker;
use crate::advice;
use crate::syntax::ast::{Attribute, Expr};

/// Each with what it may stand on.
const KNOWN: [(&str, &str); 12] = [
    ("align", "a `var` or a `const`"),
    ("at", "a `var`, a `const` or a `device`"),
    ("bits", "a field of a packed struct"),
    ("inline", "a function with a body"),
    ("interrupt", "a plain function"),
    ("max_depth", "a function with a body"),
    ("packed", "a struct"),
    ("persistent", "a `var`"),
    ("port", "a `device`"),
    ("shared", "a `var`"),
    ("stack", "an extern function"),
    ("test", "a plain function"),
];

#[derive(Clone, Copy)]
pub struct Attributes<'a> {
    all: &'a [Attribute],
    allowed: &'a [&'a str],
}

impl<'a> Attributes<'a> {
    pub fn get(self, name: &str) -> Option<&'a Attribute> {
        self.all.iter().find(|attribute| attribute.name.text == name).filter(|_| self.allowed.contains(&name))
    }
}

impl Checker<'_> {
    /// Reports those that are unknown, out of place or repeated.
    pub(super) fn attributes<'x>(&mut self, all: &'x [Attribute], allowed: &'x [&'x str]) -> Attributes<'x> {
        let attributes = Attributes { all, allowed };
        for Attribute { name, span, .. } in all {
            let text = name.text.as_str();
            let error = match (attributes.get(text), KNOWN.iter().find(|known| known.0 == text)) {
                (Some(first), _) if first.span == *span => continue,
                (Some(_), _) => Diagnostic::error(format!("`#[{text}]` is given twice")),
                (None, Some((_, place))) => Diagnostic::error(format!("`#[{text}]` stands only on {place}")),
                (None, None) => {
                    let error = Diagnostic::error(format!("there is no attribute `{text}`"));
                    match advice::for_word(text) {
                        Some(advice) => error.help(advice),
                        None => error.suggest(text, KNOWN.map(|known| known.0)),
                    }
                }
            };
            self.report(error.at(*span));
        }
        attributes
    }

    /// The place of an attribute that takes no argument.
    pub(super) fn flag(&mut self, attributes: Attributes, name: &str) -> Option<Span> {
        let attribute = attributes.get(name)?;
        if let Some(Expr { span, .. }) = attribute.argument {
            self.report(Diagnostic::error(format!("`#[{name}]` takes no argument")).at(span));
        }
        Some(attribute.span)
    }

    /// A faulty argument is reported, and reads as the lowest allowed.
    pub(super) fn setting(
        &mut self,
        attributes: Attributes,
        name: &str,
        bounds: RangeInclusive<u32>,
    ) -> Option<u32> {
        let attribute = attributes.get(name)?;
        let lowest = *bounds.start();
        let value = match &attribute.argument {
            Some(argument) => self.number(argument, &format!("the argument of `{name}`"), bounds),
            None => self
                .fail(Diagnostic::error(format!("write `#[{name}(N)]`, with a number")).at(attribute.span)),
        };
        Some(value.unwrap_or(lowest))
    }
}
