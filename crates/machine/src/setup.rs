//! What a machine is switched on with.

use std::ops::Range;

use ply8_image::Format;
use thiserror::Error;

use crate::{Channel, Tap, Wiring};

/// A file as `build` wrote it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImageFile {
    /// Without its folder.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl ImageFile {
    pub(crate) fn refuse(&self, problem: impl ToString) -> BootError {
        BootError::BadImage { file: self.name.clone(), problem: problem.to_string() }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Setup {
    /// One image: a single file, or all the chips of a ROM set. Names tell the board the format.
    pub files: Vec<ImageFile>,
    /// For the boards that are wired as their target says. The others ignore it.
    pub wiring: Option<Wiring>,
    /// For those boards too: where the CPU starts, if not as after a reset.
    pub entry: Option<u16>,
    /// What a bare board gives to `main`.
    pub input: u8,
    /// Chooses what RAM and registers hold at power-on.
    pub seed: u64,
    /// From [`Controls::power_off`](crate::Controls::power_off). Without it, battery RAM is noise.
    pub battery: Option<Vec<u8>>,
    /// Wired to the CPU that runs the engine.
    pub channel: Option<Channel>,
    /// On that CPU's bus.
    pub tap: Option<Tap>,
    /// That CPU's proved stack. After the first push into it, a push anywhere else is a fault.
    pub stack: Option<Range<u32>>,
    /// Whether the machine is in the least helpful state that an owner may have it in: another screen mode,
    /// another current drive, a BIOS that borrows the stack. Otherwise it is in the usual one.
    pub is_worst_case: bool,
    /// For other people's programs. What is only unwise passes, such as a character that differs between models.
    pub is_lenient: bool,
    /// Whether undocumented opcodes run as on the chip, and are no fault.
    pub allows_undocumented: bool,
    /// Whether [`Panel::take_sound`](crate::Panel::take_sound) will be called, for which a sound chip keeps a record.
    pub records_sound: bool,
}

impl Setup {
    /// The first file whose name ends in `suffix`, in either case.
    pub fn file(&self, suffix: &str) -> Option<&ImageFile> {
        let suffix = suffix.to_ascii_lowercase();
        self.files.iter().find(|file| file.name.to_ascii_lowercase().ends_with(&suffix))
    }

    /// The first file in one of `formats`.
    pub fn image(&self, formats: &[Format]) -> Result<(&ImageFile, Format), BootError> {
        let format = |file: &ImageFile| formats.iter().copied().find(|format| format.is_named_by(&file.name));
        self.files.iter().find_map(|file| Some((file, format(file)?))).ok_or_else(|| {
            let names: Vec<_> = formats.iter().map(|format| format!("*.{}", format.extension())).collect();
            BootError::MissingFile(names.join("` or `"))
        })
    }

    /// The contents of a ROM chip, which must fill it exactly.
    pub fn chip(&self, name: &str, size: usize) -> Result<&[u8], BootError> {
        let file = self.file(name).ok_or_else(|| BootError::MissingFile(name.to_owned()))?;
        if file.bytes.len() != size {
            let problem = format!("it has {} bytes, but the chip holds {size}", file.bytes.len());
            return Err(file.refuse(problem));
        }
        Ok(&file.bytes)
    }

    /// The saved battery RAM, if there is any, which must have `size` bytes.
    pub fn battery(&self, size: usize) -> Result<Option<&[u8]>, BootError> {
        match self.battery.as_deref() {
            Some(saved) if saved.len() != size => Err(BootError::BadBattery { found: saved.len(), size }),
            saved => Ok(saved),
        }
    }

    /// The proved stack without the bytes that the system may push below it at any moment.
    pub(crate) fn stack_less(&self, borrowed: u32) -> Result<Option<Range<u32>>, String> {
        match self.stack.clone() {
            Some(stack) if self.is_worst_case && stack.len() <= borrowed as usize => Err(format!(
                "its stack leaves the system's interrupts less than {borrowed} bytes (see `stack_reserve`)"
            )),
            Some(stack) if self.is_worst_case => Ok(Some(stack.start + borrowed..stack.end)),
            stack => Ok(stack),
        }
    }

    pub fn noise(&self) -> fastrand::Rng {
        fastrand::Rng::with_seed(self.seed)
    }
}

#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum BootError {
    #[error("there is no emulated board called `{0}`")]
    UnknownBoard(String),
    #[error("{0}")]
    BadWiring(String),
    #[error("the image has no file `{0}`")]
    MissingFile(String),
    #[error("cannot boot `{file}`: {problem}")]
    BadImage { file: String, problem: String },
    #[error("the saved battery RAM has {found} bytes, but the board has {size}")]
    BadBattery { found: usize, size: usize },
}
