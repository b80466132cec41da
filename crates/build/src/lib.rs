//! The ply8 pipeline as a library: from Ply source to images.

#![warn(missing_docs)]

mod files;
mod report;
mod target;

pub use files::Files;
use files::{ENGINE_SOURCES, Tree};
pub use report::Report;
pub use target::Target;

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
        Target::names(&self.tree)
    }

    /// The names of the library's engines, in alphabetical order.
    pub fn engine_names(&self) -> Vec<String> {
        self.tree.folders_with(ENGINE_SOURCES, "engine.ply")
    }

    /// One of the library's targets by its name, or the user's by the path of its `target.toml`.
    pub fn target(&self, name: &str) -> Result<Target, Report> {
        Target::load(&self.tree, name)
    }
}
