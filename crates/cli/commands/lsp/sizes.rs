//! Each function's bytes on each CPU, as a code lens. Builds take seconds, so they run on a thread of their own, and
//! their results are kept until a file is saved.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use lsp_server::{RequestId, Response};
use ply8_build::{Context, Program, Toolchain};
use ply8_ide::{Lines, outline};
use ply8_lang::SymbolKind;
use serde_json::{Value, json};

use super::workspace::{View, Workspace};
use super::{Sender, wire};
use crate::project::Project;

/// Each CPU, with the bytes by the names of the file and of the function.
type Table = Vec<(String, BTreeMap<(String, String), u32>)>;

/// A table is replaced as a whole, so that a build that began before a save cannot put its result in the new one.
type Tables = Arc<Mutex<BTreeMap<(Project, String), Arc<Table>>>>;

pub struct Sizes {
    tables: Tables,
    jobs: mpsc::Sender<Box<dyn FnOnce() + Send>>,
    send: Sender,
    saves: i32,
}

impl Sizes {
    pub fn new(send: Sender) -> Self {
        let (jobs, queue) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        std::thread::spawn(move || queue.into_iter().for_each(|job| job()));
        Sizes { tables: Tables::default(), jobs, send, saves: 0 }
    }

    /// Gives a number that it has not given before.
    pub fn forget(&mut self) -> i32 {
        (self.tables, self.saves) = (Tables::default(), self.saves + 1);
        self.saves
    }

    /// A function's sizes in words, if they are known.
    pub fn known(&self, view: &View, file: &str, function: &str) -> Option<String> {
        let tables = self.tables.lock().unwrap_or_else(PoisonError::into_inner);
        describe(tables.get(&(view.project.clone(), view.context.key()))?, file, function)
    }

    /// Has the request answered in time, unless it gives `None`.
    pub fn order(&self, workspace: &mut Workspace, id: &RequestId, params: &Value) -> Option<()> {
        let View { project, context, analysis, file } =
            workspace.view(&wire::path_of(params["textDocument"]["uri"].as_str()?)).ok()?;
        let (name, text) = (analysis.sources.name(file).to_owned(), analysis.sources.text(file).to_owned());
        let (toolchain, key) = (workspace.toolchain(&project), (project, context.key()));
        let (tables, send, id) = (Arc::downgrade(&self.tables), self.send.clone(), id.clone());
        let job = move || {
            // After a save, nobody wants the sizes from before it.
            let table = tables.upgrade().and_then(|tables| {
                let lock = || tables.lock().unwrap_or_else(PoisonError::into_inner);
                let known = lock().get(&key).cloned();
                let table = known.or_else(|| measure(&toolchain, &context).map(Arc::new))?;
                lock().insert(key, table.clone());
                Some(table)
            });
            send(Response::new_ok(id, table.map_or(Vec::new(), |table| lenses(&table, &name, &text))).into());
        };
        self.jobs.send(Box::new(job)).ok()
    }
}

/// `None` if the program builds for no CPU.
fn measure(toolchain: &Toolchain, context: &Context) -> Option<Table> {
    let contexts = context.on_each_cpu(toolchain);
    let programs = contexts.iter().filter_map(|context| toolchain.compile_for_size(context).ok());
    let table: Table = programs.map(|program| (program.cpu().to_owned(), by_function(&program))).collect();
    (!table.is_empty()).then_some(table)
}

fn by_function(program: &Program) -> BTreeMap<(String, String), u32> {
    let mut bytes = BTreeMap::new();
    for origin in program.origins().iter().filter(|origin| !origin.text.is_none()) {
        let file = program.internals().sources.name(origin.text.file);
        let name = origin.name.rsplit("::").next().unwrap_or(origin.name);
        *bytes.entry((file.to_owned(), name.to_owned())).or_default() += origin.bytes();
    }
    bytes
}

fn describe(table: &Table, file: &str, function: &str) -> Option<String> {
    let key = (file.to_owned(), function.to_owned());
    let sizes: Vec<_> =
        table.iter().map(|(cpu, bytes)| format!("{} on {cpu}", bytes.get(&key).unwrap_or(&0))).collect();
    table.iter().any(|(_, bytes)| bytes.contains_key(&key)).then(|| format!("bytes: {}", sizes.join(", ")))
}

fn lenses(table: &Table, file: &str, text: &str) -> Vec<Value> {
    let lines = Lines::new(text);
    let functions = outline(text).into_iter().filter(|item| item.kind == SymbolKind::Function);
    let lens = |function: ply8_ide::Heading| {
        let command = json!({"title": describe(table, file, &function.name)?, "command": ""});
        Some(json!({"range": wire::range(&lines, function.name_range), "command": command}))
    };
    functions.filter_map(lens).collect()
}
