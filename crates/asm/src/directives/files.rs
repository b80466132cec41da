//! `include`, `incbin` and `end`.

use ply8_link::ADDRESS_SPACE;

use crate::assembler::{Assembler, FrameKind};
use crate::syntax::{Kind, Line};
use crate::{Dialect, Result};

impl Assembler<'_, '_> {
    pub fn include(&mut self, line: &mut Line) -> Result<()> {
        let (key, place) = self.file_operand(line)?;
        let file = match self.files.texts.get(&key) {
            Some(&known) => known,
            None => {
                let (name, bytes) = self.load(&key, place)?;
                self.spend(bytes.len() / 8, place.origin())?;
                let file = self.sources.add(name, &bytes).map_err(|error| error.at(place.span()))?;
                *self.files.texts.entry(key).or_insert(file)
            }
        };
        self.enter_file(file, place.origin())
    }

    /// `incbin "file"[,start[,size]]`.
    pub fn include_binary(&mut self, line: &mut Line) -> Result<()> {
        let (key, place) = self.file_operand(line)?;
        let bytes = match self.files.binaries.get(&key) {
            Some(known) => known.clone(),
            None => {
                let (_, bytes) = self.load(&key, place)?;
                self.files.binaries.entry(key).or_insert(bytes.into()).clone()
            }
        };
        let mut bytes = &bytes[..];
        if line.eat(b',') {
            bytes = &bytes[self.bounded(line, "a start", 0, bytes.len() as i64)? as usize..];
        }
        if line.eat(b',') {
            bytes = &bytes[..self.bounded(line, "a size", 0, bytes.len() as i64)? as usize];
        }
        if bytes.len() > ADDRESS_SPACE as usize {
            return Err(place
                .error(format!("this file gives {} bytes, and memory holds {ADDRESS_SPACE}", bytes.len())));
        }
        self.pass.output.emit(bytes);
        Ok(())
    }

    pub fn include_folder(&mut self, line: &mut Line) -> Result<()> {
        let ((_, folder), _) = self.file_operand(line)?;
        if !self.files.folders.contains(&folder) {
            self.files.folders.push(folder);
        }
        Ok(())
    }

    /// Reads a path, with or without quotes, and gives it after the name of the including file.
    fn file_operand<'a>(&self, line: &mut Line<'a>) -> Result<((String, String), Line<'a>)> {
        let place = if line.peek() == Kind::Quoted { line.take(1) } else { line.take_operand() };
        let path = place.text().trim_matches(['"', '\'']);
        if path.is_empty() {
            return Err(line.expected("a file's name"));
        }
        let from = self.sources.name(place.origin().file);
        Ok(((from.to_owned(), path.replace('\\', "/")), place))
    }

    fn load(&mut self, (from, path): &(String, String), place: Line) -> Result<(String, Vec<u8>)> {
        // A failed search costs the loader about as much as reading a page of text.
        self.spend(1000 * (1 + self.files.folders.len()), place.origin())?;
        (self.loader)(path, from).or_else(|reason| {
            let mut elsewhere =
                self.files.folders.iter().map(|folder| (self.loader)(&format!("{folder}/{path}"), from));
            elsewhere
                .find_map(Result::ok)
                .ok_or_else(|| place.error(format!("cannot include `{path}`: {reason}")))
        })
    }

    /// `end [entry]` ends the source. In dasm it ends only its own file.
    pub fn end(&mut self, line: &mut Line) -> Result<()> {
        if !line.is_empty() {
            self.pass.entry = Some(self.expression(line)?);
        }
        let own_file = self.pass.frames.iter().rposition(|frame| matches!(frame.kind, FrameKind::File));
        let remaining = own_file.filter(|_| self.dialect == Dialect::Dasm).unwrap_or(0);
        self.abandon_frames(remaining);
        Ok(())
    }
}
