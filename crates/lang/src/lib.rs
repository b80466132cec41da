//! The Ply language: parser, checker and lowering.
//!
//! Internal to ply8: this API may change in any release.

mod request;

use ply8_source::{Diagnostic, Sources};

pub use request::{Compiled, Define, Encoding, Entry, File, Loader, Request, Test, ascii};

/// Compiles a program to SSA form. On failure, gives all errors and warnings.
pub fn compile(sources: &mut Sources, request: &Request) -> Result<Compiled, Vec<Diagnostic>> {
    sources.add(&request.root.name, &request.root.bytes)?;
    Err(Diagnostic::error("this build of ply8 has no Ply front end").into())
}
