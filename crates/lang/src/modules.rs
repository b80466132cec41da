//! Reads and parses every file that a program uses.

use index_vec::{IndexVec, define_index_type};
use ply8_source::{Diagnostic, FileId, Sources, Span};
use rustc_hash::FxHashMap;

use crate::request::{File, Request};
use crate::syntax::{abstract_module, ast, parse};
use crate::{advice, limits};

define_index_type! { pub struct ModuleId = u32; }

pub const ROOT: ModuleId = ModuleId::from_raw_unchecked(0);

pub type Modules = IndexVec<ModuleId, Module>;

#[derive(Default)]
pub struct Module {
    /// The file's name without folders and extension, or the bound name that first led to it.
    pub name: String,
    /// Absent, with incomplete syntax, if it could not be read.
    pub file: Option<FileId>,
    pub syntax: ast::Module,
    /// For each import, the module that its path starts in and how many names that takes. It is
    /// `None` where the path starts with a type of this module.
    pub origins: Vec<Option<(ModuleId, usize)>>,
    pub interface: Option<Interface>,
}

pub struct Interface {
    pub implementation: Option<ModuleId>,
    pub first_use: Span,
}

pub fn load(sources: &mut Sources, request: &Request, errors: &mut Vec<Diagnostic>) -> Modules {
    let mut loading = Loading {
        sources,
        request,
        errors,
        modules: Modules::new(),
        by_file: <_>::default(),
        bound: <_>::default(),
    };
    loading.add(request.root, None, Span::NONE);
    let mut next = ROOT;
    while next < loading.modules.len() {
        loading.follow_imports(next);
        next += 1;
    }
    loading.modules
}

struct Loading<'a> {
    sources: &'a mut Sources,
    request: &'a Request<'a>,
    errors: &'a mut Vec<Diagnostic>,
    modules: Modules,
    by_file: FxHashMap<String, ModuleId>,
    bound: FxHashMap<String, ModuleId>,
}

impl Loading<'_> {
    fn add(&mut self, file: &File, name: Option<&str>, used_at: Span) -> ModuleId {
        if let Some(&id) = self.by_file.get(&file.name) {
            return id;
        }
        if self.by_file.len() >= limits::MODULES {
            let error = Diagnostic::error("the program has too many modules").at(used_at);
            return self.unreadable(error.note(format!("the limit is {}", limits::MODULES)));
        }
        let id = match self.sources.add(&file.name, &file.bytes) {
            Ok(id) => {
                let stem = file.name.rsplit(['/', '\\']).next().and_then(|name| name.split('.').next());
                let name =
                    name.or(stem).unwrap_or_default().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
                let (tree, errors) = parse(id, self.sources.text(id));
                let mut syntax = abstract_module(id, &tree);
                syntax.incomplete |= errors.len() > limits::DIAGNOSTICS;
                self.errors.extend(errors);
                self.modules.push(Module { name, file: Some(id), syntax, ..Module::default() })
            }
            Err(error) => self.unreadable(error.at(used_at)),
        };
        self.by_file.insert(file.name.clone(), id);
        id
    }

    fn unreadable(&mut self, error: Diagnostic) -> ModuleId {
        self.errors.push(error);
        let syntax = ast::Module { incomplete: true, ..ast::Module::default() };
        self.modules.push(Module { syntax, ..Module::default() })
    }

    fn follow_imports(&mut self, id: ModuleId) {
        let Some(file) = self.modules[id].file else { return };
        let user = self.sources.name(file).to_owned();
        let imports = std::mem::take(&mut self.modules[id].syntax.imports);
        let mut aliases = FxHashMap::default();
        for import in &imports {
            let first = import.path[0].text.as_str();
            let goes_on = import.path.len() > 1 || import.name.is_none();
            let origin = match aliases.get(first) {
                Some(&module) => Some((module, 1)),
                None if !import.quoted && goes_on && first.starts_with(char::is_uppercase) => None,
                None => Some(self.origin(import, &user).unwrap_or_else(|error| {
                    let module = self.unreadable(error);
                    aliases.insert(first, module);
                    (module, 1)
                })),
            };
            if let (Some((module, length)), Some(name)) = (origin, &import.name)
                && length == import.path.len()
            {
                aliases.insert(&name.text, module);
            }
            self.modules[id].origins.push(origin);
        }
        self.modules[id].syntax.imports = imports;
    }

    /// `a::b::c` starts in a bound `a`, in `a.ply`, in `a/b.ply`, and so on.
    fn origin(&mut self, import: &ast::Import, user: &str) -> Result<(ModuleId, usize), Diagnostic> {
        let first = &import.path[0];
        if import.quoted {
            let file = self.find(&first.text, user, first.span)?.ok_or_else(|| {
                Diagnostic::error(format!("cannot find the file `{}`", first.text)).at(first.span)
            })?;
            return Ok((self.add(&file, None, first.span), 1));
        }
        if let Some((name, file)) = self.request.bindings.iter().rfind(|(name, _)| *name == first.text) {
            let implementation = self.add(file, Some(name), first.span);
            return Ok((self.interface(first, user, Some(implementation))?.unwrap_or(implementation), 1));
        }
        let mut folder = String::new();
        for (number, name) in import.path.iter().enumerate() {
            if let Some(file) = self.find(&format!("{folder}{}.ply", name.text), user, first.span)? {
                return Ok((self.add(&file, None, name.span), number + 1));
            }
            folder = format!("{folder}{}/", name.text);
        }
        let interface = self.interface(first, user, None)?.ok_or_else(|| {
            let error = Diagnostic::error(format!("cannot find the module `{}`", first.text))
                .label(
                    first.span,
                    format!("there is no `{}.ply` beside this file or in the library", first.text),
                )
                .suggest(&first.text, self.request.bindings.iter().map(|(name, _)| name));
            advice::for_word(&first.text).into_iter().fold(error, Diagnostic::help)
        })?;
        Ok((interface, 1))
    }

    fn interface(
        &mut self,
        name: &ast::Name,
        user: &str,
        implementation: Option<ModuleId>,
    ) -> Result<Option<ModuleId>, Diagnostic> {
        if let Some(&id) = self.bound.get(&name.text) {
            return Ok(Some(id));
        }
        let Some(file) = self.find(&format!("{}.interface.ply", name.text), user, name.span)? else {
            return Ok(None);
        };
        let id = self.add(&file, Some(&name.text), name.span);
        let implementation = implementation.filter(|&implementation| implementation != id);
        self.modules[id].interface = Some(Interface { implementation, first_use: name.span });
        self.bound.insert(name.text.clone(), id);
        Ok(Some(id))
    }

    fn find(&self, path: &str, user: &str, span: Span) -> Result<Option<File>, Diagnostic> {
        find_file(self.request, path, Some(user), span)
    }
}

pub fn find_file(
    request: &Request,
    path: &str,
    user: Option<&str>,
    span: Span,
) -> Result<Option<File>, Diagnostic> {
    (request.loader)(path, user)
        .map_err(|cause| Diagnostic::error(format!("cannot read `{path}`")).label(span, cause))
}
