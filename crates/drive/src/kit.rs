//! A build as one file, from which it can be played where there is no compiler.

use ply8_build::{Build, Output, Program, Target};
use serde::{Deserialize, Serialize};

use crate::boot::Firmware;

const DAMAGED: &str = "the machine's file is damaged, or from another version of ply8";

#[derive(Deserialize, Serialize)]
pub struct Kit {
    target_text: String,
    /// The first medium.
    pub firmware: Firmware,
    /// False for a program without an engine.
    pub plays_chess: bool,
    pub images: Vec<Image>,
    pub rom_used: u32,
    pub ram_used: u32,
}

/// A file as `ply8 build` writes it, by its path in the output folder.
#[derive(Deserialize, Serialize)]
pub struct Image {
    pub path: String,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

impl Image {
    /// Its path inside MAME's folder, if it is there.
    pub fn name_in_mame(&self) -> Option<&str> {
        Output::name_in_mame(&self.path)
    }
}

impl Kit {
    pub fn of(build: &Build) -> Result<Kit, String> {
        let images = build.images().iter().map(|it| Image { path: it.path.clone(), bytes: it.bytes.clone() });
        Ok(Kit {
            target_text: build.target().text.clone(),
            firmware: Firmware::first_of(build)?,
            plays_chess: build.programs().iter().any(Program::uses_engine),
            images: images.collect(),
            rom_used: build.programs()[0].rom_used(),
            ram_used: build.programs()[0].ram_used(),
        })
    }

    /// The firmware's files are among the images, and are stored only there.
    pub fn to_bytes(mut self) -> Vec<u8> {
        self.firmware.files.iter_mut().for_each(|(_, bytes)| bytes.clear());
        rmp_serde::to_vec(&self).expect("plain data can be written to memory")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Kit, String> {
        let mut kit: Kit = rmp_serde::from_slice(bytes).map_err(|_| DAMAGED)?;
        let target = kit.target()?;
        for (name, bytes) in &mut kit.firmware.files {
            let path = format!("{}/{name}", target.name());
            *bytes = kit.images.iter().find(|image| image.path == path).ok_or(DAMAGED)?.bytes.clone().into();
        }
        Ok(kit)
    }

    pub fn target(&self) -> Result<Target, String> {
        Target::from_text(self.target_text.clone()).ok_or_else(|| DAMAGED.to_owned())
    }
}
