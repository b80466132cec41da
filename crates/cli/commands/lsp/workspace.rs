//! The open documents, and the program that each is part of.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use ply8_build::{Context, Options, Report, Toolchain};
use ply8_ide::{Lines, Place, file_named};
use ply8_lang::Analysis;
use ply8_source::{FileId, Span};
use serde_json::{Value, json};

use super::wire;
use crate::project::{Overlay, Project};
use crate::{cache, disk};

struct Document {
    /// As the editor spells it.
    uri: String,
    version: Option<i64>,
    /// Looked for again when a file is opened or saved, or the program no longer has the document.
    context: Option<Context>,
}

pub struct Workspace {
    library: Option<PathBuf>,
    documents: BTreeMap<PathBuf, Document>,
    pub texts: Overlay,
    /// Of the present texts, by the key of the context.
    analyses: BTreeMap<(Project, String), Rc<Analysis>>,
    /// Where the built-in library is written, so that an editor can show its files.
    copy_of_library: PathBuf,
}

/// A document as part of its program.
pub struct View {
    pub project: Project,
    pub context: Context,
    pub analysis: Rc<Analysis>,
    pub file: FileId,
}

impl Workspace {
    pub fn new(library: Option<&Path>) -> Self {
        let mut digest = crc32fast::Hasher::new();
        disk::EMBEDDED.files().iter().for_each(|(_, bytes)| digest.update(bytes));
        let cache = cache::folder().unwrap_or_else(std::env::temp_dir);
        Workspace {
            library: library.map(Path::to_owned),
            documents: BTreeMap::new(),
            texts: Overlay::default(),
            analyses: BTreeMap::new(),
            copy_of_library: crate::project::absolute(
                &cache.join(format!("library-{:08x}", digest.finalize())),
            ),
        }
    }

    pub fn open(&mut self, uri: &str, version: Option<i64>, text: &str) {
        let path = wire::path_of(uri);
        Arc::make_mut(&mut self.texts).insert(path.clone(), text.to_owned());
        self.documents.insert(path, Document { uri: uri.to_owned(), version, context: None });
        self.forget_contexts();
    }

    pub fn change(&mut self, uri: &str, version: Option<i64>, changes: &[Value]) -> Option<()> {
        let path = wire::path_of(uri);
        self.documents.get_mut(&path)?.version = version;
        self.analyses.clear();
        let text = Arc::make_mut(&mut self.texts).get_mut(&path)?;
        for change in changes {
            let lines = Lines::new(text);
            let [start, end] = ["start", "end"].map(|side| wire::offset(&lines, &change["range"][side]));
            let start = start.unwrap_or(0);
            text.replace_range(start..end.unwrap_or(text.len()).max(start), change["text"].as_str()?);
        }
        Some(())
    }

    pub fn close(&mut self, uri: &str) {
        Arc::make_mut(&mut self.texts).remove(&wire::path_of(uri));
        self.documents.remove(&wire::path_of(uri));
        self.analyses.clear();
    }

    pub fn forget_contexts(&mut self) {
        self.documents.values_mut().for_each(|document| document.context = None);
        self.analyses.clear();
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.documents.keys().cloned().collect()
    }

    pub fn version(&self, path: &Path) -> Option<i64> {
        self.documents.get(path)?.version
    }

    pub fn toolchain(&self, project: &Project) -> Toolchain {
        project.toolchain(&self.texts)
    }

    pub fn view(&mut self, path: &Path) -> Result<View, Report> {
        let project = Project::of(path, self.library.as_deref());
        let (toolchain, name) = (self.toolchain(&project), project.name_of(path));
        let known =
            self.documents.get(path).and_then(|document| document.context.clone()).and_then(|context| {
                let cached = self.analyses.get(&(project.clone(), context.key())).cloned();
                let analysis = cached.or_else(|| toolchain.analyse(&context).ok().map(Rc::new))?;
                Some((file_named(&analysis, &name)?, context, analysis))
            });
        let (file, context, analysis) = match known {
            Some(known) => known,
            None => {
                let (context, analysis) = toolchain.context_of(&name, None, &Options::default())?;
                let file = file_named(&analysis, &name)
                    .ok_or_else(|| Report::new(&analysis.sources, analysis.diagnostics.clone()))?;
                (file, context, Rc::new(analysis))
            }
        };
        self.documents
            .get_mut(path)
            .into_iter()
            .for_each(|document| document.context = Some(context.clone()));
        self.analyses.insert((project.clone(), context.key()), analysis.clone());
        Ok(View { project, context, analysis, file })
    }

    /// The view's own program, and each other that may use a symbol of it.
    pub fn programs_with(&self, view: &View, declared: Span) -> (Vec<Context>, Vec<Analysis>) {
        let toolchain = self.toolchain(&view.project);
        let mut contexts = BTreeMap::from([(view.context.key(), view.context.clone())]);
        let is_local = view.analysis.index.symbols[&declared].scope.is_some();
        let files = [view.file, declared.file].map(|file| view.analysis.sources.name(file));
        for name in files.into_iter().filter(|name| !is_local && view.project.path_of(name).is_ok()) {
            contexts
                .extend(toolchain.contexts_around(name).into_iter().map(|context| (context.key(), context)));
        }
        let analysed =
            contexts.into_values().filter_map(|context| Some((toolchain.analyse(&context).ok()?, context)));
        analysed.map(|(analysis, context)| (context, analysis)).unzip()
    }

    /// The file's path, unless it is built in or a copy of such a one.
    pub fn editable_path(&self, project: &Project, name: &str) -> Option<PathBuf> {
        project
            .path_of(name)
            .ok()
            .filter(|path| path.is_absolute() && !path.starts_with(&self.copy_of_library))
    }

    pub fn uri(&self, path: &Path) -> String {
        self.documents.get(path).map_or_else(|| wire::uri_of(path), |document| document.uri.clone())
    }

    /// `None` for what is in no file, such as the value of a parameter.
    pub fn location(&self, project: &Project, analysis: &Analysis, place: &Place) -> Option<Value> {
        let path = project.path_of(&place.file).or_else(|inside| self.copied(inside).ok_or(())).ok()?;
        let span = place.span_in(analysis).filter(|_| path.is_absolute())?;
        let range = wire::range(&Lines::new(analysis.sources.text(span.file)), span.range());
        Some(json!({"uri": self.uri(&path), "range": range}))
    }

    fn copied(&self, inside: &str) -> Option<PathBuf> {
        let path = self.copy_of_library.join(inside);
        if !path.exists() {
            let files = disk::EMBEDDED
                .files()
                .into_iter()
                .map(|(path, bytes)| (self.copy_of_library.join(path), bytes));
            disk::write_all(files).ok()?;
        }
        Some(path)
    }
}
