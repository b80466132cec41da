//! A test case is a `.ply` file whose comments say what must happen.
//!
//! | Comment | Means |
//! |---|---|
//! | `//= main(3) == 17` | the result in the interpreter |
//! | `//= main(3) traps: TEXT` | the interpreter stops with this in its message, on the line marked `//!` |
//! | `//= fails NAME` | this `#[test]` fails on the line marked `//!`; all the others must pass |
//! | `//= functions A B`, `//= objects A B` | exactly these are in the program |
//! | `//= define N=V`, `//= bind NAME=FILE` | part of the request |
//! | `//~ TEXT` | an error or warning on this line has this in its message; there may be no others |
//! | `//// NAME` | another file begins |

use std::fs;
use std::path::Path;

use ply8_ir::Program;
use ply8_ir::interpreter::{Interpreter, NoHost, Options, Trap};
use ply8_lang::{Compiled, Define, Entry, File, Request, compile, has_main};
use ply8_source::{Diagnostic, Sources};

pub struct Case {
    pub name: String,
    pub text: String,
}

pub fn cases(folder: &str) -> Vec<Case> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ply"));
    paths.sort();
    assert!(!paths.is_empty());
    let read = |path: &Path| Case {
        name: path.file_name().unwrap().to_string_lossy().into_owned(),
        text: fs::read_to_string(path).unwrap().replace('\r', ""),
    };
    paths.iter().map(|path| read(path)).collect()
}

impl Case {
    pub fn new(text: impl Into<String>) -> Case {
        Case { name: "case.ply".to_owned(), text: text.into() }
    }

    pub fn entry(&self) -> Entry<'static> {
        if has_main(&self.files()[0]) { Entry::Main } else { Entry::None }
    }

    /// What follows `//= WORD` on each line that has it.
    pub fn directives(&self, word: &str) -> impl Iterator<Item = &str> {
        self.text.lines().filter_map(move |line| Some(line.strip_prefix("//= ")?.strip_prefix(word)?.trim()))
    }

    pub fn files(&self) -> Vec<File> {
        let mut parts = self.text.split("\n//// ");
        let root = (self.name.as_str(), parts.next().unwrap());
        let files = std::iter::once(root).chain(parts.filter_map(|part| part.split_once('\n')));
        files.map(|(name, text)| File { name: name.to_owned(), bytes: text.into() }).collect()
    }

    pub fn compile(&self, sources: &mut Sources, entry: Entry) -> Result<Compiled, Vec<Diagnostic>> {
        let files = self.files();
        let file = |name: &str| files.iter().find(|file| file.name == name).cloned();
        let pairs = |word| self.directives(word).filter_map(|pair| pair.split_once('='));
        let bindings: Vec<_> =
            pairs("bind").filter_map(|(name, path)| Some((name.to_owned(), file(path)?))).collect();
        let define =
            |(name, value): (&str, &str)| Define { name: name.into(), value: value.into(), required: true };
        let defines: Vec<_> = pairs("define").map(define).collect();
        let loader = |path: &str, _: Option<&str>| Ok(file(path));
        let request = Request {
            loader: &loader,
            bindings: &bindings,
            defines: &defines,
            entry,
            ..Request::new(&files[0])
        };
        let compiled = compile(sources, &request)?;
        if let Err(error) = compiled.program.check() {
            panic!("{error}\n{}\n{}", self.text, compiled.program);
        }
        Ok(compiled)
    }
}

pub fn run(program: &Program, input: u32, steps: u64) -> Result<u32, Trap> {
    let main = program.function_named("main").unwrap();
    let results = Interpreter::new(program, &Options::default()).call(main, &[input], &mut NoHost, steps)?;
    Ok(results.first().copied().unwrap_or(0))
}
