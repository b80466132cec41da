//! A disk that a program can save to.

use ply8_image::File;

/// As its owner knows it, in any format.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Disk {
    pub files: Vec<File>,
    /// The names of the files that are marked read-only.
    pub read_only: Vec<String>,
    /// Whether other data leaves no room for a file to grow.
    pub is_full: bool,
    pub is_write_protected: bool,
}

impl Disk {
    pub fn with(files: Vec<File>) -> Self {
        Self { files, ..Self::default() }
    }

    pub fn file(&self, name: &str) -> Option<&File> {
        self.files.iter().find(|file| file.name == name)
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.files.iter().position(|file| file.name == name)
    }

    pub(crate) fn is_read_only(&self, name: &str) -> bool {
        self.read_only.iter().any(|other| other == name)
    }
}
