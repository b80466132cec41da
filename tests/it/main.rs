//! End-to-end tests of the `ply8` command and of the images that it builds.

mod any_program;
mod assembly;
mod book;
mod c128;
mod channel_f;
mod codegen;
mod commands;
mod debugging;
mod earlier_releases;
mod editor;
mod engines;
mod folder;
mod home;
mod ibm_pc;
mod language;
mod mame;
mod matches;
#[cfg(feature = "native")]
mod native;
mod new;
mod novag;
mod play;
mod profile;
mod size;
mod stopped;
mod training_with_assembly;
mod tune;
mod two_cpus;
mod uci;
mod verify;
mod walkthroughs;
