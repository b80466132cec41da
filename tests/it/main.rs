//! End-to-end tests of the `ply8` command and of the images that it builds.

mod codegen;
mod mame;
mod novag;
