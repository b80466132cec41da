//! How a command fails.

use std::process::ExitCode;

use ply8_build::Report;
use ply8_source::Diagnostic;

use crate::terminal;

pub type Outcome<T = ()> = Result<T, Failure>;

pub enum Failure {
    /// Faulty input: status 1.
    Input(Report),
    /// The command has already said what failed: status 1.
    Told,
    /// The command line is wrong: status 2.
    Usage(Report),
}

impl Failure {
    pub fn input(message: impl ToString) -> Self {
        Diagnostic::error(message.to_string()).into()
    }

    pub fn usage(message: impl ToString) -> Self {
        Self::Usage(Diagnostic::error(message.to_string()).into())
    }

    pub fn report(self) -> ExitCode {
        if let Self::Input(report) | Self::Usage(report) = &self {
            terminal::tell(report);
        }
        ExitCode::from(if matches!(self, Self::Usage(_)) { 2 } else { 1 })
    }
}

impl From<Report> for Failure {
    fn from(report: Report) -> Self {
        Self::Input(report)
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Input(diagnostic.into())
    }
}
