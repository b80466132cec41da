//! The ply8 pipeline as a library: from Ply source to images.
//!
//! It reads sources through [`Files`] and returns bytes, so it needs no file system. The same
//! input gives the same bytes. What is documented here is ply8's one stable API; hidden items serve
//! ply8's own crates and may change in any release.
//!
//! ```
//! use std::collections::BTreeMap;
//! use ply8_build::{Options, Toolchain};
//!
//! let board = r#"
//!     name = "blinker"
//!     image = [{ format = "raw", file = "blinker.rom" }]
//!
//!     [[program]]
//!     cpu = "z80"
//!     clock = 4_000_000
//!     rom = [[0x0000, 0x07FF]]
//!     ram = [[0x8000, 0x80FF]]
//!     asm = ["start.asm"]
//!     root = "blink.ply"
//!     has_engine = false
//! "#;
//! let start = " import main, ply_init, ply_stack_top\n org 0\n ld sp,ply_stack_top\n call ply_init\n jp main";
//! let blink = "#[port(0)] device lamp: u8; fn main() -> ! { loop { lamp = 1; lamp = 0; } }";
//! let files = [("target.toml", board), ("start.asm", start), ("blink.ply", blink)];
//! let files: BTreeMap<String, Vec<u8>> = files.map(|(name, text)| (name.into(), text.into())).into();
//!
//! let toolchain = Toolchain::new(BTreeMap::new(), files);
//! let build = toolchain.build(&toolchain.target("target.toml")?, &Options::default())?;
//! assert_eq!(build.images()[0].path, "blinker/blinker.rom");
//! assert!(build.programs()[0].rom_used() < 64);
//! # Ok::<(), ply8_build::Report>(())
//! ```

#![warn(missing_docs)]

mod attribution;
mod back_end;
mod context;
mod dwarf;
mod effort;
mod files;
mod images;
mod layout;
mod listing;
mod options;
mod pipeline;
mod program;
mod recipe;
mod report;
mod target;
mod training;

#[doc(hidden)]
pub use attribution::{Origin, Part};
#[doc(hidden)]
pub use context::Context;
pub use files::Files;
use files::Tree;
#[doc(hidden)]
pub use files::{BUNDLED, ENGINE_SOURCES};
pub use images::{Medium, Output};
#[doc(hidden)]
pub use listing::instruction_text;
pub use options::{Observer, Options, Stage};
#[doc(hidden)]
pub use pipeline::Lowered;
#[doc(hidden)]
pub use ply8_codegen::SHARED_CODE;
#[doc(hidden)]
pub use ply8_lang::Debugging;
use ply8_source::Diagnostic;
pub use ply8_target::Opt;
#[doc(hidden)]
pub use program::Notes;
pub use program::{Item, ItemKind, Program};
#[doc(hidden)]
pub use recipe::Purpose;
use recipe::Recipe;
pub use report::Report;
pub use target::Target;
pub use training::TrainingProfile;

/// The compiler, assembler and linker, with the files that they may read.
pub struct Toolchain {
    tree: Tree,
}

impl Toolchain {
    /// `library` holds the folders `targets` and `engine-src` of the `ply8` package. `user` holds
    /// the files that options and target paths name.
    pub fn new(library: impl Files + 'static, user: impl Files + 'static) -> Self {
        Self { tree: Tree { library: Box::new(library), user: Box::new(user) } }
    }

    /// The names of the library's targets, in alphabetical order.
    pub fn target_names(&self) -> Vec<String> {
        self.tree.target_names()
    }

    /// The names of the library's engines, in alphabetical order.
    pub fn engine_names(&self) -> Vec<String> {
        self.tree.engine_names()
    }

    /// Refuses a name that is not one of the library's engines, with a suggestion.
    pub fn check_engine(&self, name: &str) -> Result<(), Report> {
        let names = self.engine_names();
        if names.iter().any(|known| known == name) {
            return Ok(());
        }
        let known =
            format!("the engines are {}; give your own as a file, without `--engine`", names.join(", "));
        Err(Diagnostic::error(format!("there is no engine `{name}`"))
            .suggest(name, &names)
            .note(known)
            .into())
    }

    /// Whether [`Options::file`] is a program of its own, rather than an engine.
    pub fn is_program(&self, options: &Options) -> Result<bool, Report> {
        Ok(recipe::is_program(&self.tree, options)?)
    }

    /// Whether [`Options::file`] is a program in assembly, or an object.
    pub fn is_assembly(&self, options: &Options) -> Result<bool, Report> {
        Ok(recipe::is_assembly(&self.tree, options)?)
    }

    /// One of the library's targets by its name, or the user's by the path of its `target.toml`.
    pub fn target(&self, name: &str) -> Result<Target, Report> {
        Target::load(&self.tree, name)
    }

    /// The options for each of several targets. A define that only some of them have a parameter for
    /// is taken from the others; one that none has stays, and so is an error.
    #[doc(hidden)]
    pub fn options_for_each(&self, targets: &[Target], options: &Options) -> Vec<Options> {
        if targets.len() < 2 || options.defines.is_empty() {
            return vec![options.clone(); targets.len()];
        }
        let idle_defines = |target| {
            let mut recipe = self.first_recipe(target, options, Purpose::Ship).ok()?;
            recipe.excuse_unused_defines();
            Some(pipeline::lower(&recipe).ok()?.compiled.idle_defines)
        };
        let idle: Vec<_> = targets.iter().map(|target| idle_defines(target).unwrap_or_default()).collect();
        let without = |own: &Vec<String>| {
            let mut options = options.clone();
            options
                .defines
                .retain(|(name, _)| !own.contains(name) || idle.iter().all(|it| it.contains(name)));
            options
        };
        idle.iter().map(without).collect()
    }

    /// Runs the engine of a target's first program in the interpreter, for [`Options::profile`].
    pub fn train(&self, target: &Target, options: &Options) -> Result<TrainingProfile, Report> {
        training::train(&self.first_recipe(target, options, Purpose::Ship)?)
    }

    /// The faults in the sources of a target's programs, found without compiling them; or else the warnings.
    /// What only a build finds is lack of room, and what the linker refuses.
    pub fn check(&self, target: &Target, options: &Options) -> Result<Vec<Report>, Report> {
        let check = |program| pipeline::check(&Recipe::new(self, target, program, options, Purpose::Ship)?);
        images::programs_needed(target, options).map(check).collect()
    }

    /// Builds every program of a target, and packs them into its images.
    pub fn build(&self, target: &Target, options: &Options) -> Result<Build, Report> {
        let recipe = |program| Recipe::new(self, target, program, options, Purpose::Ship);
        let recipes = images::programs_needed(target, options).map(recipe).collect::<Result<Vec<_>, _>>()?;
        let build_with = |memory_map: usize| {
            let chosen = recipes
                .iter()
                .enumerate()
                .filter(|&(index, it)| !it.is_users_assembly || index == memory_map);
            let programs = chosen.map(|(_, recipe)| pipeline::compile(recipe, None));
            images::pack(&self.tree, target, programs.collect::<Result<_, _>>()?, options)
        };
        // Assembly is written for one memory map: a later one, such as a cartridge's, if it suits that.
        let mut later_maps = (1..recipes.len()).filter(|&index| recipes[index].is_users_assembly);
        later_maps.find_map(|index| build_with(index).ok()).map_or_else(|| build_with(0), Ok)
    }

    /// Builds the first program with the harness for its front end, and with the optimiser's
    /// settings of the shipped one. If those depend on what fits and `shipped` is not given, it is built too.
    pub fn harness(
        &self,
        target: &Target,
        options: &Options,
        shipped: Option<&Build>,
    ) -> Result<Build, Report> {
        let mut recipe = self.first_recipe(target, options, Purpose::Harness)?;
        let effort = match shipped {
            Some(shipped) => Some(shipped.programs[0].effort),
            None if recipe.opt == Opt::Speed => {
                Some(self.program(target, &options.without_probes(), Purpose::Ship)?.effort)
            }
            None => None,
        };
        if effort.is_some() {
            recipe.excuse_unused_defines();
        }
        images::pack(&self.tree, target, vec![pipeline::compile(&recipe, effort)?], options)
    }

    /// Builds a target's first program alone.
    #[doc(hidden)]
    pub fn program(&self, target: &Target, options: &Options, purpose: Purpose) -> Result<Program, Report> {
        pipeline::compile(&self.first_recipe(target, options, purpose)?, None)
    }

    /// A target's first program in SSA form, unoptimised, for the interpreter.
    #[doc(hidden)]
    pub fn lower(&self, target: &Target, options: &Options, purpose: Purpose) -> Result<Lowered, Report> {
        let lowered = pipeline::lower(&self.first_recipe(target, options, purpose)?)?;
        options.show(Stage::Ir, &format_args!("{:#}", lowered.compiled.program));
        Ok(lowered)
    }

    /// The harness in SSA form, for a target whose shipped program has been built with these options.
    #[doc(hidden)]
    pub fn lower_harness(&self, shipped: &Build, options: &Options) -> Result<Lowered, Report> {
        let mut recipe = self.first_recipe(&shipped.target, options, Purpose::Harness)?;
        recipe.excuse_unused_defines();
        pipeline::lower(&recipe)
    }

    fn first_recipe<'a>(
        &'a self,
        target: &'a Target,
        options: &'a Options,
        purpose: Purpose<'a>,
    ) -> Result<Recipe<'a>, Report> {
        Recipe::new(self, target, target.description.main_program(), options, purpose)
    }
}

/// Everything that was built for one target.
#[derive(Clone, Debug)]
pub struct Build {
    target: Target,
    programs: Vec<Program>,
    images: Vec<Output>,
}

impl Build {
    /// What it was built for.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// One for each CPU or memory map. There is at least one, and the first holds the engine.
    pub fn programs(&self) -> &[Program] {
        &self.programs
    }

    /// The ROMs, disks and tapes, and their copies for MAME.
    pub fn images(&self) -> &[Output] {
        &self.images
    }

    /// For booting images that have been changed, or read back from disk.
    pub fn images_mut(&mut self) -> &mut [Output] {
        &mut self.images
    }

    /// Each program's ELF file, map, listing, and symbols for debuggers.
    pub fn companions(&self) -> Vec<Output> {
        self.programs.iter().flat_map(|program| images::companions(&self.target, program)).collect()
    }

    /// The images in sets, each of which boots the machine, with the program that it runs.
    pub fn media(&self) -> Vec<Medium<'_>> {
        images::media(&self.target, &self.programs, &self.images)
    }
}
