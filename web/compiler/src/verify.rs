//! Runs the standard checks on one machine, and tells of each as it ends.

use ply8_build::Report;
use ply8_verify::checks::{CheckError, CheckResult, Group, Suite, TargetBuilds};
use serde::Serialize;

use crate::project::Project;

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Progress {
    /// The builds are done. Each check has its group here, after the number of that group's column.
    Planned {
        groups: Vec<(u8, String)>,
    },
    Checked {
        group: String,
        name: String,
        verdict: &'static str,
        cause: Option<String>,
    },
}

impl From<CheckResult> for Progress {
    fn from(CheckResult { group, name, verdict, .. }: CheckResult) -> Self {
        let (verdict, cause) = match verdict {
            Ok(()) => ("passed", None),
            Err(CheckError::Failed(cause)) => ("failed", Some(cause)),
            Err(CheckError::Skipped(reason)) => ("skipped", Some(reason)),
        };
        Progress::Checked { group: group.to_string(), name, verdict, cause }
    }
}

fn column(group: Group) -> (u8, String) {
    (group as u8, group.to_string())
}

/// `others` are the machines that are verified along with this one. If there are any, then as on the command
/// line a parameter need be only one machine's, and lack of room is no failure.
pub fn verify(project: &Project, others: &[String], tell: impl Fn(Progress)) -> Result<(), Report> {
    let toolchain = project.toolchain();
    let targets =
        [project.target(&toolchain)].into_iter().chain(others.iter().map(|it| toolchain.target(it)));
    let targets = targets.collect::<Result<Vec<_>, _>>()?;
    let options = toolchain.options_for_each(&targets, &project.options());
    let mut suite = Suite::standard();
    suite.cap_perft(Suite::PERFT_DEPTH);
    match TargetBuilds::build(&toolchain, &targets[0], &options[0]) {
        Ok(builds) => {
            let checks = suite.checks(&builds);
            tell(Progress::Planned { groups: checks.iter().map(|check| column(check.group)).collect() });
            checks.iter().for_each(|check| tell(check.run().into()));
        }
        Err(report) => {
            let result = CheckResult::unbuilt(targets[0].name(), &report, !others.is_empty());
            tell(Progress::Planned { groups: vec![column(result.group)] });
            tell(result.into());
        }
    }
    Ok(())
}
