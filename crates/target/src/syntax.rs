//! `target.toml` as it is written, with the places that error messages need.

use std::collections::BTreeMap;

use ply8_isa::Cpu;
use serde::Deserialize;
use toml::Spanned;

use crate::{Alphabet, Format, FrontEnd, Opt, Param, ScreenLayout, Serial, Settings, Space, Start};

/// The first and the last address.
pub type Region = Spanned<(u16, u16)>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    pub name: Spanned<String>,
    pub title: Option<String>,
    pub board: Option<Spanned<String>>,
    pub engine: Option<Spanned<String>>,
    pub front_end: Option<FrontEnd>,
    #[serde(default)]
    pub screen: Vec<Spanned<ScreenLayout>>,
    #[serde(default)]
    pub start: Start,
    pub serial: Option<Spanned<Serial>>,
    pub program: Vec<Spanned<Program>>,
    #[serde(default)]
    pub image: Vec<Spanned<Image>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    pub name: Option<Spanned<String>>,
    pub like: Option<Spanned<String>>,
    pub cpu: Option<Cpu>,
    pub clock: Option<Spanned<u32>>,
    pub rom: Option<Vec<Region>>,
    pub ram: Option<Vec<Region>>,
    pub battery: Option<Vec<Region>>,
    pub ram_for_code: Option<Spanned<u16>>,
    pub stack_reserve: Option<u16>,
    pub restarts: Option<bool>,
    pub ix: Option<bool>,
    pub entry: Option<String>,
    pub asm: Option<Vec<String>>,
    pub root: Option<String>,
    pub has_engine: Option<bool>,
    pub encoding: Option<Alphabet>,
    #[serde(default)]
    pub characters: BTreeMap<char, u8>,
    pub opt: Option<Opt>,
    #[serde(default)]
    pub modules: BTreeMap<String, String>,
    #[serde(default)]
    pub params: BTreeMap<String, Param>,
    #[serde(default)]
    pub engines: BTreeMap<String, Settings>,
    #[serde(default)]
    pub interpreter_modules: BTreeMap<String, String>,
    pub harness: Option<Harness>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Harness {
    pub space: Space,
    pub at: Spanned<u16>,
    pub asm: Option<Vec<String>>,
    #[serde(default)]
    pub modules: BTreeMap<String, String>,
    #[serde(default)]
    pub params: BTreeMap<String, Param>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Image {
    pub file: Option<Spanned<String>>,
    #[serde(default)]
    pub mame: Vec<Spanned<String>>,
    pub format: Option<Format>,
    pub program: Option<Spanned<String>>,
    pub window: Option<Region>,
    pub fill: Option<u8>,
    pub label: Option<String>,
    pub source: Option<String>,
    #[serde(default)]
    pub stand_in: bool,
}
