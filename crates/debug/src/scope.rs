//! What names mean where a program has stopped.

use std::cell::Cell as Flag;

use ply8_ir::Ty;
use ply8_probe::{Int, Type, Variable};
use ply8_source::{FileId, closest};

use crate::process::Process;
use crate::stack::{Local, value_of};
use crate::subject::Subject;
use crate::value::{Memory, Missing, Value};

pub struct Scope<'s, 'a> {
    pub subject: &'a Subject,
    pub process: Option<&'s Process<'a>>,
    pub memory: Memory<'s>,
    pub locals: Vec<Local<'a>>,
    /// Its own globals come before those of other files.
    pub file: Option<FileId>,
    /// Whether a name has turned out to be that of a local.
    pub has_met_local: Flag<bool>,
}

pub fn unsigned(width: Ty) -> Type {
    Type::Int(Int { width, is_signed: false })
}

pub fn global(variable: &Variable) -> Value<'_> {
    value_of(variable, Some(&[0]), |_| Err(Missing::Unused))
}

pub fn last_segment(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}

impl<'a> Scope<'_, 'a> {
    pub fn look_up(&self, path: &str) -> Result<Value<'a>, String> {
        if let Some(local) = self.locals.iter().rfind(|local| local.name == path) {
            self.has_met_local.set(true);
            return Ok(local.value.clone());
        }
        let (globals, name) = (&self.subject.symbols().globals, last_segment(path));
        let mut found: Vec<&Variable> = globals.iter().filter(|it| last_segment(&it.name) == name).collect();
        // A module may have another name where it is used, or offer what is another's.
        let is_own = |it: &&Variable| name == path && Some(it.scope.file) == self.file;
        for preference in [&is_own as &dyn Fn(&&Variable) -> bool, &|it| it.name == path] {
            if found.iter().any(preference) {
                found.retain(preference);
            }
        }
        match found[..] {
            _ if name != path
                && let Some(variant) = self.variant(path) =>
            {
                Ok(variant)
            }
            [only] => Ok(global(only)),
            [] => self.variant(path).or_else(|| square(path)).ok_or_else(|| self.unknown(path)),
            // An interface's default stands beside what the bound file defines, which is loaded later.
            [first, second] if first.name == second.name => {
                let is_interface = self.subject.sources().name(first.scope.file).ends_with(".interface.ply");
                Ok(global(if is_interface { second } else { first }))
            }
            _ => {
                let names: Vec<&str> = found.iter().map(|it| it.name.as_str()).collect();
                Err(format!("`{path}` may be any of {}", names.join(", ")))
            }
        }
    }

    pub fn register(&self, name: &str) -> Result<Value<'a>, String> {
        let processor = self.process.and_then(Process::processor).ok_or("there are no registers here")?;
        let (registers, name) = (processor.register_file().registers(), name.to_ascii_lowercase());
        let (value, bytes) = match registers.iter().find(|register| register.name == name) {
            Some(register) => (register.value, register.bytes),
            None if name == "pc" => (processor.pc(), 2),
            None => return Err(format!("there is no register `{name}`; `info registers` lists them")),
        };
        Ok(Value::scalar(unsigned(if bytes == 1 { Ty::I8 } else { Ty::I16 }), Ok(value.into())))
    }

    /// A type that an integer can be cast to.
    pub fn type_named(&self, path: &str) -> Option<Type> {
        let ints = [Ty::I8, Ty::I16].map(|width| Type::Int(Int { width, is_signed: true }));
        let mut ints = [Ty::I8, Ty::I16, Ty::I32].map(unsigned).into_iter().chain(ints);
        let is_it = |ty: &Type| ty.repr().is_some() && ty.to_string() == last_segment(path);
        ints.find(is_it).or_else(|| self.find_type(&is_it).cloned())
    }

    /// Among those of all variables, and their parts.
    fn find_type(&self, is_it: &dyn Fn(&Type) -> bool) -> Option<&'a Type> {
        fn within<'t>(ty: &'t Type, is_it: &dyn Fn(&Type) -> bool) -> Option<&'t Type> {
            match ty {
                _ if is_it(ty) => Some(ty),
                Type::Array(element, _) | Type::Slice(element) => within(element, is_it),
                _ => ty.fields().iter().find_map(|field| within(&field.ty, is_it)),
            }
        }
        let symbols = self.subject.symbols();
        let variables = symbols.globals.iter().chain(symbols.functions.iter().flat_map(|it| &it.locals));
        let results = symbols.functions.iter().map(|function| &function.result);
        variables.map(|variable| &variable.ty).chain(results).find_map(|ty| within(ty, is_it))
    }

    /// `Kind::Pawn`, or `Pawn`.
    fn variant(&self, path: &str) -> Option<Value<'a>> {
        let mut segments = path.rsplit("::");
        let (wanted, owner) = (segments.next()?, segments.next());
        let value = |ty: &Type| match ty {
            Type::Enum { name, repr, variants } if owner.is_none_or(|owner| owner == name) => {
                variants.iter().find(|it| it.0 == wanted).map(|it| it.1 as u32 & repr.width.mask())
            }
            _ => None,
        };
        let ty = self.find_type(&|ty| value(ty).is_some())?;
        Some(Value::scalar(ty.clone(), Ok(value(ty)?)))
    }

    fn unknown(&self, path: &str) -> String {
        let globals = self.subject.symbols().globals.iter().map(|it| last_segment(&it.name));
        let close = closest(last_segment(path), self.locals.iter().map(|local| local.name).chain(globals));
        format!(
            "there is no `{path}` here{}",
            close.map(|it| format!("; did you mean `{it}`?")).unwrap_or_default()
        )
    }
}

fn square(name: &str) -> Option<Value<'static>> {
    let &[file @ b'A'..=b'H', rank @ b'1'..=b'8'] = name.as_bytes() else { return None };
    Some(Value::scalar(unsigned(Ty::I8), Ok(((rank - b'1') << 4 | (file - b'A')).into())))
}
