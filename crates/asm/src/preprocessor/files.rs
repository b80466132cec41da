//! `include` and `incbin`.

use std::rc::Rc;

use ply8_link::ADDRESS_SPACE;
use ply8_source::FileId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Preprocessor;
use crate::Result;
use crate::dialects::{MacroStyle, asl};
use crate::evaluator::Evaluator;
use crate::syntax::{File, Kind, Line};

/// What the loader gave, by including file and path, so that each file is read once.
#[derive(Default)]
pub struct Files {
    texts: FxHashMap<(String, String), FileId>,
    binaries: FxHashMap<(String, String), Rc<[u8]>>,
    /// From dasm's `incdir`.
    folders: Vec<String>,
    /// The names, without their folders, that this pass has included once for all.
    pub imported: FxHashSet<String>,
    pub prepared: FxHashMap<FileId, Rc<File>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inclusion {
    Plain,
    /// zmac's `import`.
    Once,
    /// `maclib`, which adds `.lib`.
    Library,
}

impl Preprocessor<'_, '_> {
    pub fn include(&mut self, eval: &mut Evaluator, inclusion: Inclusion, line: &mut Line) -> Result<()> {
        let (mut key, place) = self.named_file(eval, line)?;
        match inclusion {
            Inclusion::Once
                if !self.files.imported.insert(key.1.rsplit('/').next().unwrap_or("").to_owned()) =>
            {
                return Ok(());
            }
            Inclusion::Library if !key.1.contains('.') => key.1 += ".lib",
            _ => {}
        }
        let file = match self.files.texts.get(&key) {
            Some(&known) => known,
            None => {
                let (name, bytes) = self.load_text(&key, place)?;
                self.budget.spend(bytes.len() / 8, place.origin())?;
                let file = self.sources.add(name, &bytes).map_err(|error| error.at(place.span()))?;
                *self.files.texts.entry(key).or_insert(file)
            }
        };
        self.enter_file(eval, file, place.origin())
    }

    /// A name without an extension gets the dialect's. The TRS-80 writes `name/ext:drive`.
    fn load_text(&mut self, key: &(String, String), place: Line) -> Result<(String, Vec<u8>)> {
        let (from, path) = key;
        let Some(extension) = self.rules.include_extension.filter(|_| !path.contains('.')) else {
            return self.load(key, place).or_else(|error| self.built_in(path).ok_or(error));
        };
        let stem =
            path.rsplit_once(':').filter(|(_, drive)| drive.len() == 1).map_or(&**path, |(stem, _)| stem);
        let loaded = self.load(&(from.clone(), format!("{stem}.{extension}")), place);
        let loaded = loaded
            .or_else(|error| self.load(&(from.clone(), stem.replace('/', ".")), place).map_err(|_| error));
        loaded.or_else(|error| {
            self.load(key, place).ok().or_else(|| self.built_in(&format!("{stem}.{extension}"))).ok_or(error)
        })
    }

    /// What an assembler installs beside itself.
    fn built_in(&self, path: &str) -> Option<(String, Vec<u8>)> {
        let is_known = self.rules.macros == MacroStyle::As && path.eq_ignore_ascii_case("bitfuncs.inc");
        is_known.then(|| (path.to_owned(), asl::BIT_FUNCTIONS.into()))
    }

    pub(super) fn file_exists(&mut self, line: &mut Line) -> Result<bool> {
        let (key, place) = self.file_operand(line)?;
        Ok(self.load_text(&key, place).is_ok())
    }

    /// `incbin "file"[,start[,size]]`.
    pub fn include_binary(&mut self, eval: &mut Evaluator, line: &mut Line) -> Result<Vec<u8>> {
        let (key, place) = self.named_file(eval, line)?;
        let bytes = match self.files.binaries.get(&key) {
            Some(known) => known.clone(),
            None => {
                let (_, bytes) = self.load(&key, place)?;
                self.files.binaries.entry(key).or_insert(bytes.into()).clone()
            }
        };
        let mut bytes = &bytes[..];
        if line.eat(b',') {
            bytes = &bytes[eval.bounded(line, "a start", 0, bytes.len() as i64)? as usize..];
        }
        if line.eat(b',') {
            bytes = &bytes[..eval.bounded(line, "a size", 0, bytes.len() as i64)? as usize];
        }
        if bytes.len() > ADDRESS_SPACE as usize {
            return Err(place
                .error(format!("this file gives {} bytes, and memory holds {ADDRESS_SPACE}", bytes.len())));
        }
        Ok(bytes.to_vec())
    }

    pub fn include_folder(&mut self, line: &mut Line) -> Result<()> {
        let ((_, folder), _) = self.file_operand(line)?;
        if !self.files.folders.contains(&folder) {
            self.files.folders.push(folder);
        }
        Ok(())
    }

    /// A path that may also be a symbol for a string.
    fn named_file<'a>(
        &self,
        eval: &mut Evaluator,
        line: &mut Line<'a>,
    ) -> Result<((String, String), Line<'a>)> {
        let ((from, path), place) = self.file_operand(line)?;
        let is_symbol = self.rules.macros == MacroStyle::Dasm && matches!(place.peek(), Kind::Name(_));
        let text = is_symbol.then(|| eval.string_operand(place)).flatten();
        Ok(((from, text.map_or(path, |text| String::from_utf8_lossy(&text).into_owned())), place))
    }

    /// Reads a path, with or without quotes, and gives it after the name of the including file.
    fn file_operand<'a>(&self, line: &mut Line<'a>) -> Result<((String, String), Line<'a>)> {
        let place = if line.peek() == Kind::Quoted { line.take(1) } else { line.take_operand() };
        let path = place.text().trim_matches(['"', '\'', '`']);
        if path.is_empty() {
            return Err(line.expected("a file's name"));
        }
        let from = self.sources.name(place.origin().file);
        Ok(((from.to_owned(), path.replace('\\', "/")), place))
    }

    fn load(&mut self, (from, path): &(String, String), place: Line) -> Result<(String, Vec<u8>)> {
        // A failed search costs the loader about as much as reading a page of text.
        self.budget.spend(1000 * (1 + self.files.folders.len()), place.origin())?;
        (self.loader)(path, from).or_else(|reason| {
            let mut elsewhere =
                self.files.folders.iter().map(|folder| (self.loader)(&format!("{folder}/{path}"), from));
            elsewhere
                .find_map(Result::ok)
                .ok_or_else(|| place.error(format!("cannot include `{path}`: {reason}")))
        })
    }
}
