//! What names mean outside functions. Modules have names of their own, so that a module `board`
//! and a variable `board` can stand side by side.

use std::collections::BTreeSet;

use ply8_source::{Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Checked, Checker, Item, ItemId, Meaning, State};
use crate::modules::ModuleId;
use crate::syntax::ast::{self, ItemKind, Name};
use crate::types::{Int, Type};
use crate::{advice, limits, stack};

#[derive(Default)]
pub struct Scope<'a> {
    names: FxHashMap<&'a str, Declared>,
    /// With whether they are public.
    modules: FxHashMap<&'a str, (ModuleId, bool)>,
    globs: Vec<usize>,
    imports: Vec<ImportState>,
}

#[derive(Clone, Copy)]
enum Declared {
    Item(ItemId),
    Import(usize),
}

#[derive(Clone)]
enum ImportState {
    Waiting,
    Resolving,
    Resolved(Definition),
}

#[derive(Clone, PartialEq)]
pub(super) enum Definition {
    Module(ModuleId),
    Item(ItemId),
    /// A variant of an enum, or a constant of an integer type.
    Variant(Type, i64),
    Faulty,
}

pub(super) enum Found {
    Visible(Definition),
    Private(Span),
    Ambiguous,
    Nothing,
}

type Visited = FxHashSet<ModuleId>;

impl<'a> Checker<'a> {
    pub(super) fn declare_modules(&mut self) {
        for (id, module) in self.modules.iter_enumerated() {
            let imports = vec![ImportState::Waiting; module.syntax.imports.len()];
            self.scopes.push(Scope { imports, ..Scope::default() });
            for (number, (import, origin)) in module.syntax.imports.iter().zip(&module.origins).enumerate() {
                match (&import.name, *origin) {
                    (None, _) => self.scopes[id].globs.push(number),
                    (Some(name), Some((module, length))) if length == import.path.len() => {
                        let earlier = self.scopes[id].modules.insert(&name.text, (module, import.public));
                        if earlier.is_some_and(|(earlier, _)| earlier != module) {
                            let error = Diagnostic::error(format!("two modules are called `{}`", name.text));
                            self.report(error.at(name.span).help("give one another name with `as`"));
                        }
                    }
                    (Some(name), _) => self.declare_name(id, name, Declared::Import(number)),
                }
            }
            for syntax in &module.syntax.items {
                let item = self.items.push(Item { module: id, syntax, state: State::Waiting, used: false });
                self.declare_name(id, &syntax.name, Declared::Item(item));
            }
        }
    }

    fn declare_name(&mut self, module: ModuleId, name: &'a Name, declared: Declared) {
        match self.scopes[module].names.get(name.text.as_str()) {
            Some(&earlier) => {
                let error = Diagnostic::error(format!("`{}` is defined twice", name.text)).at(name.span);
                self.report(error.label(self.declaration(module, earlier).0, "the other one"));
            }
            None => drop(self.scopes[module].names.insert(&name.text, declared)),
        }
    }

    /// Its place, and whether it is public.
    fn declaration(&self, module: ModuleId, declared: Declared) -> (Span, bool) {
        match declared {
            Declared::Item(id) => (self.items[id].syntax.name.span, self.items[id].syntax.public),
            Declared::Import(number) => {
                let import = &self.modules[module].syntax.imports[number];
                (ast::span_of(&import.path), import.public)
            }
        }
    }

    pub(super) fn check_imports(&mut self) {
        for (id, module) in self.modules.iter_enumerated() {
            for (number, import) in module.syntax.imports.iter().enumerate() {
                let definition = self.import(id, number);
                if let (Some(name), Some(definition)) = (&import.name, &definition) {
                    self.note_use(name, definition);
                }
                if import.name.is_none() && !matches!(definition, Some(Definition::Module(_))) {
                    let _reported = self.enum_of(definition.unwrap_or(Definition::Faulty), &import.path);
                }
            }
        }
    }

    /// What an import's path names; `None` while that is being worked out.
    fn import(&mut self, module: ModuleId, number: usize) -> Option<Definition> {
        match &self.scopes[module].imports[number] {
            ImportState::Resolved(definition) => return Some(definition.clone()),
            ImportState::Resolving => return None,
            ImportState::Waiting => self.scopes[module].imports[number] = ImportState::Resolving,
        }
        let path = &self.modules[module].syntax.imports[number].path;
        let definition = self.deeper(path[0].span, 10, |this| match this.modules[module].origins[number] {
            Some((origin, length)) => this.follow(module, Definition::Module(origin), path, length),
            None => this.resolve(module, path),
        });
        let definition = definition.unwrap_or(Definition::Faulty);
        self.scopes[module].imports[number] = ImportState::Resolved(definition.clone());
        Some(definition)
    }

    /// Looks a name up in a module, as seen from inside it or from outside.
    pub(super) fn find(&mut self, module: ModuleId, name: &str, inside: bool) -> Found {
        self.find_unvisited(module, name, inside, &mut Visited::default())
    }

    fn find_unvisited(&mut self, module: ModuleId, name: &str, inside: bool, visited: &mut Visited) -> Found {
        if !visited.insert(module) {
            return Found::Nothing;
        }
        let declared = self.scopes[module].names.get(name).copied();
        let replaceable = match declared {
            Some(Declared::Item(id)) => is_replaceable(self.items[id].syntax),
            Some(Declared::Import(_)) => false,
            None => !inside,
        };
        if let Some(implementation) = self.implementation(module)
            && replaceable
            && let found @ Found::Visible(_) = self.find_unvisited(implementation, name, false, visited)
        {
            return found;
        }
        match declared.map(|declared| (declared, self.declaration(module, declared))) {
            Some((_, (span, false))) if !inside => Found::Private(span),
            Some((Declared::Item(id), _)) => Found::Visible(Definition::Item(id)),
            Some((Declared::Import(number), _)) => {
                self.import(module, number).map_or(Found::Nothing, Found::Visible)
            }
            None => self.find_in_globs(module, name, inside, visited),
        }
    }

    fn implementation(&self, module: ModuleId) -> Option<ModuleId> {
        self.modules[module].interface.as_ref()?.implementation
    }

    fn find_in_globs(&mut self, module: ModuleId, name: &str, inside: bool, visited: &mut Visited) -> Found {
        let mut found = Found::Nothing;
        for number in self.scopes[module].globs.clone() {
            let import = &self.modules[module].syntax.imports[number];
            if !inside && !import.public {
                continue;
            }
            let candidate = match self.import(module, number) {
                Some(Definition::Module(source)) => {
                    stack::ensure(|| self.find_unvisited(source, name, false, visited))
                }
                // An enum's own values cannot come from its variants, so one being checked is passed over.
                Some(Definition::Item(id))
                    if !matches!(self.items[id].state, State::Checking)
                        && self.may_have_variant(id, name) =>
                {
                    match self.meaning(id, import.path[0].span) {
                        Meaning::Type(ty) => variant(&ty, name).map_or(Found::Nothing, Found::Visible),
                        _ => Found::Visible(Definition::Faulty),
                    }
                }
                _ => Found::Nothing,
            };
            match (&found, candidate) {
                (Found::Visible(one), Found::Visible(other)) if *one != other => return Found::Ambiguous,
                (_, Found::Ambiguous) => return Found::Ambiguous,
                (_, candidate @ Found::Visible(_)) => found = candidate,
                _ => {}
            }
        }
        found
    }

    /// Answers from the syntax where it can, so that a glob does not make every name depend on an enum.
    fn may_have_variant(&self, id: ItemId, name: &str) -> bool {
        match &self.items[id].syntax.kind {
            ItemKind::Enum { variants, .. } => variants.iter().any(|(variant, _)| variant.text == name),
            kind => matches!(kind, ItemKind::Alias(_)),
        }
    }

    /// Whether a lone name falls to the language's own: `u8`, `E4`, `assert`.
    pub(super) fn is_undeclared(&mut self, name: &Name) -> bool {
        matches!(self.find(self.context.module, &name.text, true), Found::Nothing)
    }

    pub(super) fn resolve(&mut self, module: ModuleId, path: &[Name]) -> Checked<Definition> {
        let start = match self.scopes[module].modules.get(path[0].text.as_str()).copied() {
            Some((start, _)) if path.len() > 1 => {
                return self.follow(module, Definition::Module(start), path, 1);
            }
            _ if let [ty, name] = path
                && let Some(int) = Int::named(&ty.text)
                && matches!(self.find(module, &ty.text, true), Found::Nothing) =>
            {
                return self.associated(&Type::Int(int), name);
            }
            _ => self.member(module, &path[0], true, path.len() > 1)?,
        };
        self.follow(module, start, path, 1)
    }

    /// Goes on from what the first `done` names of a path mean.
    fn follow(
        &mut self,
        from: ModuleId,
        mut at: Definition,
        path: &[Name],
        done: usize,
    ) -> Checked<Definition> {
        self.note_use(&path[done - 1], &at);
        for (number, name) in path.iter().enumerate().skip(done) {
            let goes_on = number + 1 < path.len();
            at = match at {
                Definition::Module(module) => match self.scopes[module].modules.get(name.text.as_str()) {
                    Some(&(inner, true)) if goes_on => Definition::Module(inner),
                    _ => self.member(module, name, module == from, false)?,
                },
                Definition::Item(id)
                    if let Meaning::Type(ty @ Type::Int(_)) =
                        self.meaning(id, ast::span_of(&path[..number])) =>
                {
                    self.associated(&ty, name)?
                }
                other => {
                    let ty = self.enum_of(other, &path[..number])?;
                    variant(&ty, &name.text).ok_or_else(|| self.report(no_variant(&ty, name)))?
                }
            };
            self.note_use(name, &at);
        }
        Ok(at)
    }

    /// A constant of an integer type, as in `i16::MAX`.
    fn associated(&mut self, ty: &Type, name: &Name) -> Checked<Definition> {
        let (min, max) = ty.int().range().into_inner();
        match name.text.as_str() {
            "MIN" => Ok(Definition::Variant(ty.clone(), min)),
            "MAX" => Ok(Definition::Variant(ty.clone(), max)),
            "BITS" => Ok(Definition::Variant(Type::U8, ty.int().width().bits().into())),
            other => {
                let error = Diagnostic::error(format!("`{ty}` has no `{other}`")).at(name.span);
                self.fail(match other {
                    "from" | "try_from" => error.help(advice::for_method(other)),
                    _ => error.note("an integer type has `MIN`, `MAX` and `BITS`"),
                })
            }
        }
    }

    fn enum_of(&mut self, definition: Definition, path: &[Name]) -> Checked<Type> {
        let span = ast::span_of(path);
        match definition {
            Definition::Faulty => return self.give_up(),
            Definition::Item(id) => match self.meaning(id, span) {
                Meaning::Type(ty @ Type::Enum(_)) => return Ok(ty),
                Meaning::Faulty => return self.give_up(),
                _ => {}
            },
            _ => {}
        }
        let error = Diagnostic::error("only a module or an enum can stand before `::`").at(span);
        let is_struct = matches!(definition, Definition::Item(id) if matches!(self.items[id].syntax.kind, ItemKind::Struct(_)));
        self.fail(advice::for_word("impl").into_iter().filter(|_| is_struct).fold(error, Diagnostic::help))
    }

    fn member(&mut self, module: ModuleId, name: &Name, inside: bool, goes_on: bool) -> Checked<Definition> {
        let Name { text, span } = name;
        let error = match self.find(module, text, inside) {
            Found::Visible(Definition::Faulty) => return self.give_up(),
            Found::Visible(definition) => {
                if let Definition::Item(id) = definition {
                    self.items[id].used = true;
                }
                return Ok(definition);
            }
            Found::Private(declared) => Diagnostic::error(format!("`{text}` is private"))
                .at(*span)
                .label(declared, "declared here without `pub`"),
            Found::Ambiguous => Diagnostic::error(format!("more than one `*` import gives a `{text}`"))
                .at(*span)
                .help("import the one that you mean by its name"),
            Found::Nothing if self.reach(module).iter().any(|&id| self.modules[id].syntax.incomplete) => {
                return self.give_up();
            }
            Found::Nothing => self.unknown(module, name, inside, goes_on),
        };
        self.fail(error)
    }

    /// The modules whose names a module may show.
    fn reach(&self, module: ModuleId) -> Vec<ModuleId> {
        let scope = &self.scopes[module];
        let globbed = scope.globs.iter().filter_map(|&number| Some(self.modules[module].origins[number]?.0));
        std::iter::once(module).chain(self.implementation(module)).chain(globbed).collect()
    }

    /// With more than can be seen in the module: what it and the modules that it reaches declare, and their variants.
    pub(super) fn candidate_names(&self, module: ModuleId) -> BTreeSet<&'a str> {
        let (mut pending, mut visited, mut names) = (vec![module], Visited::default(), BTreeSet::new());
        while let Some(module) = pending.pop() {
            if visited.insert(module) {
                pending.extend(self.reach(module));
                names.extend(self.scopes[module].names.keys());
                for item in &self.modules[module].syntax.items {
                    if let ItemKind::Enum { variants, .. } = &item.kind {
                        names.extend(variants.iter().map(|(name, _)| name.text.as_str()));
                    }
                }
            }
        }
        names
    }

    pub(super) fn modules_named_in(
        &self,
        module: ModuleId,
        inside: bool,
    ) -> impl Iterator<Item = (&'a str, ModuleId)> {
        let modules = self.scopes[module].modules.iter();
        modules.filter_map(move |(&name, &(module, public))| (inside || public).then_some((name, module)))
    }

    fn unknown(
        &self,
        module: ModuleId,
        Name { text, span }: &Name,
        inside: bool,
        goes_on: bool,
    ) -> Diagnostic {
        let message = match inside {
            true => format!("cannot find `{text}`"),
            false => format!("the module `{}` has no `{text}`", self.modules[module].name),
        };
        let error = Diagnostic::error(message).at(*span);
        // Suggestions cost a search, and errors past the limit are not shown.
        if self.diagnostics.len() > 10 * limits::DIAGNOSTICS {
            return error;
        }
        let scope = &self.scopes[module];
        let mut names: Vec<&str> =
            self.reach(module).into_iter().flat_map(|id| self.scopes[id].names.keys().copied()).collect();
        if !inside {
            return error.suggest(text, names);
        }
        let owner = self.items.iter().find_map(|Item { module: home, syntax, .. }| match &syntax.kind {
            ItemKind::Enum { variants, .. } if variants.iter().any(|(variant, _)| variant.text == *text) => {
                Some(&syntax.name.text)
            }
            _ => (syntax.public && syntax.name.text == *text).then(|| &self.modules[*home].name),
        });
        match owner {
            _ if scope.modules.contains_key(text.as_str()) => error.note(format!("`{text}` is a module")),
            Some(owner) => error.help(format!("did you mean `{owner}::{text}`?")),
            None if let Some(advice) = advice::for_word(text) => error.help(advice),
            None if goes_on && text.starts_with(char::is_lowercase) => error
                .suggest(text, scope.modules.keys())
                .help(format!("`use {text};` would load `{text}.ply`")),
            None => {
                names.extend(self.context.names().chain(Int::ALL.map(Int::name)).chain(["bool", "assert"]));
                error.suggest(text, names)
            }
        }
    }
}

/// Whether the file bound to an interface may define this item of it.
pub fn is_replaceable(item: &ast::Item) -> bool {
    item.public && matches!(item.kind, ItemKind::Data(_) | ItemKind::Function(_) | ItemKind::Alias(None))
}

fn variant(ty: &Type, name: &str) -> Option<Definition> {
    let Type::Enum(named) = ty else { return None };
    let (_, value) = named.definition.variants.iter().find(|(variant, _)| variant == name)?;
    Some(Definition::Variant(ty.clone(), *value))
}

fn no_variant(ty: &Type, name: &Name) -> Diagnostic {
    let error = Diagnostic::error(format!("`{ty}` has no variant `{}`", name.text)).at(name.span);
    let Type::Enum(named) = ty else { return error };
    error.suggest(&name.text, named.definition.variants.iter().map(|(variant, _)| variant))
}
