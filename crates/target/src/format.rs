//! What an image holds.

use std::fmt;

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Format {
    Program(ply8_image::Format),
    /// A file that is passed on as it is.
    Copy,
}

impl Format {
    pub const RAW: Self = Self::Program(ply8_image::Format::Bin);

    pub fn is_rom(self) -> bool {
        matches!(self, Self::Program(format) if format.is_rom())
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Program(format) => format.name(),
            Self::Copy => "copy",
        })
    }
}

impl TryFrom<String> for Format {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let all = ply8_image::Format::ALL.into_iter().map(Self::Program).chain([Self::Copy]);
        all.clone().find(|format| format.to_string() == name).ok_or_else(|| {
            let names: Vec<_> = all.map(|format| format!("`{format}`")).collect();
            format!("unknown format `{name}`, expected one of {}", names.join(", "))
        })
    }
}
