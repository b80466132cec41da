//! Finds and reads a target's description.

use std::collections::BTreeSet;

use ply8_source::{Diagnostic, Sources, Span};
use ply8_target::{Param, Settings};

use crate::Report;
use crate::files::{ENGINE_SOURCES, TARGETS, Tree, folder_of};
use crate::recipe::room;

/// A machine to build for.
#[derive(Clone, Debug)]
pub struct Target {
    #[doc(hidden)]
    pub description: ply8_target::Target,
    /// The `target.toml` that it was read from.
    #[doc(hidden)]
    pub text: String,
    pub(crate) folder: String,
}

impl Target {
    /// The short name, such as `c64`.
    pub fn name(&self) -> &str {
        &self.description.name
    }

    /// The full name, such as "Commodore 64".
    pub fn title(&self) -> &str {
        &self.description.title
    }

    /// The engine that is built unless another is chosen.
    pub fn default_engine(&self) -> &str {
        &self.description.engine
    }

    /// Whether this is a CPU on its own, for tests and comparisons, and not a real machine.
    pub fn is_bare(&self) -> bool {
        self.description.is_bare()
    }

    /// For booting only: it does not know where its sources are.
    #[doc(hidden)]
    pub fn from_text(text: String) -> Option<Target> {
        Some(Target { description: ply8_target::Target::parse(&text).ok()?, text, folder: String::new() })
    }

    /// Without its other memory maps, such as a cartridge's, which may have less room.
    #[doc(hidden)]
    pub fn with_first_memory_map(&self) -> Target {
        let mut target = self.clone();
        let is_other_map =
            |name: &str| self.description.programs[1..].iter().any(|it| it.name == name && it.has_engine);
        target.description.programs.retain(|program| !is_other_map(&program.name));
        target.description.images.retain(|image| !is_other_map(&image.program));
        target
    }

    /// A bare CPU on which an engine has the parameters that it has here.
    #[doc(hidden)]
    pub fn on_bare_cpu(&self, mut bare: Target) -> Target {
        let (own, roomy) = (self.description.main_program(), &mut bare.description.programs[0]);
        for (name, bytes) in room(own) {
            roomy.common.params.insert(name.to_owned(), Param::Integer(bytes.into()));
        }
        roomy.common.params.extend(own.common.params.clone());
        let only_params =
            |settings: &Settings| Settings { params: settings.params.clone(), ..Settings::default() };
        roomy.engines =
            own.engines.iter().map(|(name, settings)| (name.clone(), only_params(settings))).collect();
        if let Some((harness, own)) = roomy.harness.as_mut().zip(own.harness.as_ref()) {
            harness.settings.overlay(&only_params(&own.settings));
        }
        roomy.clock = own.clock;
        bare.description.engine.clone_from(&self.description.engine);
        bare
    }

    /// Where the files that the description names are looked for.
    pub(crate) fn search_path(&self) -> [&str; 3] {
        [&self.folder, ENGINE_SOURCES, TARGETS]
    }

    pub(crate) fn load(tree: &Tree, name: &str) -> Result<Target, Report> {
        let names = tree.target_names();
        let is_bundled = names.iter().any(|bundled| bundled == name);
        let file = if is_bundled {
            tree.require("target.toml", &[&format!("{TARGETS}/{name}")])?
        } else if name.to_ascii_lowercase().ends_with(".toml") {
            tree.require(name, &[""])?
        } else if let Ok(Some(file)) = tree.find("target.toml", &[name]) {
            file
        } else {
            let known = format!("the targets are {}; or give the path of a target.toml", names.join(", "));
            return Err(Diagnostic::error(format!("there is no target `{name}`"))
                .suggest(name, &names)
                .note(known)
                .into());
        };
        let mut sources = Sources::new();
        let id = sources.add(&file.name, &file.bytes)?;
        let text = ply8_source::with_line_feeds(sources.text(id)).to_string();
        let description = ply8_target::Target::parse(&text).map_err(|problems| {
            let errors =
                problems.into_iter().map(|it| Diagnostic::error(it.message).at(Span::new(id, it.place)));
            Report::new(&sources, errors.collect::<Vec<_>>())
        })?;
        let boards = if is_bundled { vec![description.board.clone()] } else { board_names(tree) };
        for (key, name, place, known) in [
            ("board", &description.board, &description.board_place, boards),
            ("engine", &description.engine, &description.engine_place, tree.engine_names()),
        ] {
            if let Some(place) = place.clone().filter(|_| !known.contains(name)) {
                let error = Diagnostic::error(format!("there is no {key} `{name}`")).at(Span::new(id, place));
                return Err(Report::new(
                    &sources,
                    error.suggest(name, &known).note(format!("there are {}", known.join(", "))),
                ));
            }
        }
        Ok(Target { description, text, folder: folder_of(&file.name).to_owned() })
    }
}

/// There is a bundled target for every emulated board but the generic one.
fn board_names(tree: &Tree) -> Vec<String> {
    let board = |name: &String| {
        let file = tree.require("target.toml", &[&format!("{TARGETS}/{name}")]).ok()?;
        Some(ply8_target::Target::parse(str::from_utf8(&file.bytes).ok()?).ok()?.board)
    };
    let boards: BTreeSet<_> = tree.target_names().iter().filter_map(board).collect();
    boards.into_iter().chain([ply8_target::Target::GENERIC.into()]).collect()
}
