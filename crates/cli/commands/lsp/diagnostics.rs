//! Tells the editor the errors and warnings of each open document's program.

use std::collections::BTreeMap;
use std::path::PathBuf;

use lsp_server::Notification;
use ply8_ide::{Lines, Place, Problem, problem};
use ply8_source::{Diagnostic, Span};
use serde_json::{Value, json};

use super::wire;
use super::workspace::{View, Workspace};

/// The files that the editor shows something for.
#[derive(Default)]
pub struct Published(BTreeMap<PathBuf, String>);

impl Published {
    pub fn update(&mut self, workspace: &mut Workspace) -> Vec<Notification> {
        let mut files: BTreeMap<PathBuf, Vec<Value>> =
            self.0.keys().map(|path| (path.clone(), Vec::new())).collect();
        let mut add = |path, diagnostic: Option<Value>| {
            let all = files.entry(path).or_default();
            all.extend(diagnostic.filter(|diagnostic| !all.contains(diagnostic)));
        };
        for path in workspace.paths() {
            add(path.clone(), None);
            match workspace.view(&path) {
                Ok(view) => {
                    for diagnostic in &view.analysis.diagnostics {
                        let (elsewhere, diagnostic) = convert(workspace, &view, diagnostic);
                        add(elsewhere.unwrap_or(path.clone()), Some(diagnostic));
                    }
                }
                Err(report) => {
                    let range = wire::range(&Lines::new(""), 0..0);
                    add(
                        path,
                        Some(
                            json!({"range": range, "severity": 1, "source": "ply8", "message": report.headline()}),
                        ),
                    );
                }
            }
        }
        let uris = std::mem::take(&mut self.0);
        let publish = |(path, diagnostics): (PathBuf, Vec<Value>)| {
            let version = workspace.version(&path);
            let uri = uris
                .get(&path)
                .cloned()
                .filter(|_| version.is_none())
                .unwrap_or_else(|| workspace.uri(&path));
            self.0.extend((!diagnostics.is_empty()).then(|| (path, uri.clone())));
            let mut params = json!({"uri": uri, "diagnostics": diagnostics});
            version.into_iter().for_each(|version| params["version"] = version.into());
            Notification::new("textDocument/publishDiagnostics".into(), params)
        };
        files.into_iter().map(publish).collect()
    }
}

/// It goes to the first of its places that the user can edit. With none, it goes to the top of the document.
fn convert(workspace: &Workspace, view: &View, diagnostic: &Diagnostic) -> (Option<PathBuf>, Value) {
    let sources = &view.analysis.sources;
    let editable = |file| workspace.editable_path(&view.project, sources.name(file));
    let Problem { place: main, message } =
        problem(diagnostic, |file| file == view.file || editable(file).is_some());
    let span = main.map_or(Span::new(view.file, 0..0), |label| label.span);
    let related = diagnostic.labels.iter().filter(|&label| Some(label) != main).filter_map(|label| {
        let location = workspace.location(&view.project, &view.analysis, &Place::of(&view.analysis, label.span))?;
        Some(json!({"location": location, "message": if label.message.is_empty() { "here" } else { &label.message }}))
    });
    let converted = json!({
        "range": wire::range(&Lines::new(sources.text(span.file)), span.range()),
        "severity": if diagnostic.is_error() { 1 } else { 2 },
        "source": "ply8",
        "message": message,
        "relatedInformation": related.collect::<Vec<_>>(),
    });
    (main.and_then(|label| editable(label.span.file)), converted)
}
