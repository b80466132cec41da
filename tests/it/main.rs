//! End-to-end tests of the `ply8` command and of the images that it builds.

mod codegen;
mod commands;
mod folder;
mod mame;
mod novag;
mod uci;
mod verify;
