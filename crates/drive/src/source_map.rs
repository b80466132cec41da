//! From an address back to the function and the source line.

use std::ops::Range;

use ply8_build::Program;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SourceMap {
    /// Runs of compiled instructions, each with its function and line.
    code: Vec<(Range<u32>, String)>,
    labels: Vec<(u16, String)>,
}

impl SourceMap {
    pub fn of(program: &Program) -> SourceMap {
        let mut code: Vec<(Range<u32>, String)> = Vec::new();
        for function in
            program.internals().code.into_iter().flat_map(|code| code.functions.iter().chain([&code.init]))
        {
            let Some(start) = program.internals().linked.address_of(&function.name).map(u32::from) else {
                continue;
            };
            for line in &function.lines {
                let place = program
                    .internals()
                    .sources
                    .locate(line.location.span)
                    .map(|it| format!(" ({}:{})", it.file, it.line));
                let text = format!("`{}`{}", function.name, place.unwrap_or_default());
                let run = start + line.offset..start + line.offset + u32::from(line.size);
                match code.last_mut() {
                    Some((last, same)) if last.end == run.start && *same == text => last.end = run.end,
                    _ => code.push((run, text)),
                }
            }
        }
        let labels = program.internals().linked.symbols.iter().filter(|symbol| symbol.section.is_some());
        let labels = labels.filter_map(|symbol| Some((symbol.address()?, symbol.name.clone()))).collect();
        SourceMap { code, labels }
    }

    /// Leaves the labels, which take a tenth of the room.
    pub fn forget_lines(&mut self) {
        self.code.clear();
    }

    /// A fault's text, with where it happened as far as that is known.
    pub fn explain(&self, text: impl std::fmt::Display, pc: u16) -> String {
        if let Some((_, place)) = self.code.iter().find(|(run, _)| run.contains(&pc.into())) {
            return format!("{text} in {place}");
        }
        match self.labels.iter().filter_map(|(address, name)| Some((pc.checked_sub(*address)?, name))).min() {
            Some((offset, name)) => format!("{text} in `{name}`+{offset}"),
            None => text.to_string(),
        }
    }
}
