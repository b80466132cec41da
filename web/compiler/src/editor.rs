//! Answers the editor's questions about one file of a project. Offsets count UTF-16 units.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use ply8_build::{Context, Report};
use ply8_ide::{Class, file_named};
use ply8_lang::Analysis;
use ply8_source::{Diagnostic, FileId, Sources, Span};
use serde::{Deserialize, Serialize};

use crate::offsets::Offsets;
use crate::project::{Project, name_of, path_of};

#[derive(Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Document {
    project: Project,
    path: String,
    /// Without one it would be taken for an engine, and told of all that an engine needs.
    #[serde(default)]
    needs_main: bool,
}

#[derive(Serialize)]
pub struct Findings {
    /// Of the whole project.
    problems: Vec<Problem>,
    /// `None` if the file is not Ply.
    tokens: Option<Vec<Token>>,
    /// `None` if the program could not be read.
    parameters: Option<Vec<Parameter>>,
}

#[derive(PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct Problem {
    is_error: bool,
    message: String,
    /// `None` if it is in no file of the project.
    place: Option<Place>,
}

#[derive(PartialEq, Serialize)]
struct Place {
    path: String,
    line: u32,
    from: usize,
    to: usize,
}

/// Its start, its end and its class.
pub type Token = (usize, usize, &'static str);

#[derive(Serialize)]
struct Parameter {
    name: String,
    /// As in `u8 = 4`, with the value that a build would have.
    declaration: String,
    comment: String,
}

#[derive(Serialize)]
pub struct Hover {
    from: usize,
    to: usize,
    signature: String,
    tokens: Vec<Token>,
    comment: String,
}

#[derive(Serialize)]
pub struct Completion {
    name: String,
    class: &'static str,
    signature: String,
}

/// The programs that a document is part of.
struct Analyses {
    /// What a build would compile. A program in assembly has none.
    shipped: Option<Analysis>,
    /// For a module that is not shipped, such as the tests.
    other: Option<Analysis>,
}

thread_local! {
    /// Most questions are about the text that was last checked.
    static LATEST: RefCell<Option<(Document, Rc<Analyses>)>> = const { RefCell::new(None) };
}

impl Analyses {
    fn all(&self) -> impl Iterator<Item = &Analysis> {
        self.shipped.iter().chain(&self.other)
    }

    fn of_file(&self, path: &str) -> Option<(&Analysis, FileId)> {
        self.all().find_map(|analysis| Some((analysis, file_named(analysis, &name_of(path))?)))
    }
}

impl Document {
    fn is_ply(&self) -> bool {
        self.path.ends_with(".ply")
    }

    fn text(&self) -> &str {
        self.project.files.get(&self.path).map_or("", String::as_str)
    }

    fn analyses(&self) -> Rc<Analyses> {
        let known = LATEST.take().filter(|(document, _)| document == self);
        let (document, analyses) = known.unwrap_or_else(|| (self.clone(), Rc::new(self.analyse())));
        LATEST.set(Some((document, analyses.clone())));
        analyses
    }

    fn analyse(&self) -> Analyses {
        let (toolchain, mut options) = (self.project.toolchain(), self.project.options());
        let target = self.project.target(&toolchain).ok();
        let shipped =
            target.and_then(|target| toolchain.analyse(&Context::shipped(target, options.clone())).ok());
        let mut analyses = Analyses { shipped, other: None };
        if self.is_ply() && analyses.of_file(&self.path).is_none() {
            // The parameters that are set may be the front end's, which that program lacks.
            (options.file, options.defines) = (None, Vec::new());
            analyses.other = toolchain.context_of(&name_of(&self.path), None, &options).ok().map(|it| it.1);
        }
        analyses
    }

    pub fn check(&self) -> Findings {
        let analyses = self.analyses();
        let mut all = Vec::new();
        match self.needs_main.then(|| self.project.require_main()) {
            Some(Err(report)) => add_problems(&mut all, report.parts()),
            _ => analyses.all().for_each(|it| add_problems(&mut all, (&it.sources, &it.diagnostics))),
        }
        // An analysis reads only Ply.
        if analyses.shipped.is_none() || !self.project.assembly.is_empty() {
            let toolchain = self.project.toolchain();
            let target = self.project.target(&toolchain);
            let reports = target.and_then(|target| toolchain.check(&target, &self.project.options()));
            for report in reports.unwrap_or_else(|errors| vec![errors]) {
                add_problems(&mut all, report.parts());
            }
        }
        Findings {
            problems: all,
            tokens: self.is_ply().then(|| tokens(self.text(), analyses.of_file(&self.path))),
            parameters: analyses.shipped.as_ref().map(parameters),
        }
    }

    pub fn hover(&self, offset: usize) -> Option<Hover> {
        let (analyses, offsets) = (self.analyses(), Offsets::new(self.text()));
        let (analysis, file) = analyses.of_file(&self.path)?;
        let hover = ply8_ide::hover(analysis, file, offsets.bytes(offset) as u32)?;
        Some(Hover {
            from: offsets.units(hover.name.range().start),
            to: offsets.units(hover.name.range().end),
            tokens: tokens(&hover.signature, None),
            signature: hover.signature,
            comment: hover.comment,
        })
    }

    pub fn complete(&self, offset: usize) -> Vec<Completion> {
        let (analyses, offset) = (self.analyses(), Offsets::new(self.text()).bytes(offset) as u32);
        let Some((analysis, file)) = analyses.of_file(&self.path).filter(|_| self.is_ply()) else {
            return Vec::new();
        };
        let completion = |it: ply8_ide::Completion| Completion {
            name: it.name,
            class: class_name(it.kind.map_or(Class::Keyword, Class::Symbol)),
            signature: it.signature,
        };
        ply8_ide::complete(analysis, file, offset).into_iter().map(completion).collect()
    }

    pub fn format(&self) -> Result<String, Report> {
        let mut sources = Sources::new();
        let file = sources.add_text(&self.path, self.text());
        ply8_ide::format(file, self.text()).map_err(|errors| Report::new(&sources, errors))
    }
}

/// The text of a file, however it was saved, with its lines ended as the editor ends them.
pub fn decode(name: &str, bytes: &[u8]) -> Result<String, Report> {
    let mut sources = Sources::new();
    let file = sources.add(name, bytes)?;
    let text = ply8_source::with_line_feeds(sources.text(file)).replace("\r\n", "\n");
    if text.contains('\0') {
        return Err(Diagnostic::error(format!("`{name}` is not a text file")).into());
    }
    Ok(text)
}

fn class_name(class: Class) -> &'static str {
    Class::NAMES[class.number() as usize]
}

pub fn tokens(text: &str, analysed: Option<(&Analysis, FileId)>) -> Vec<Token> {
    let offsets = Offsets::new(text);
    let tokens = ply8_ide::highlight(text, analysed).into_iter();
    tokens.map(|(at, class)| (offsets.units(at.start), offsets.units(at.end), class_name(class))).collect()
}

fn add_problems(all: &mut Vec<Problem>, (sources, diagnostics): (&Sources, &[Diagnostic])) {
    let place = |span: Span| {
        let (at, offsets) = (sources.locate(span)?, Offsets::new(sources.text(span.file)));
        let (from, to) = (offsets.units(span.range().start), offsets.units(span.range().end));
        Some(Place { path: path_of(at.file)?.to_owned(), line: at.line, from, to })
    };
    for diagnostic in diagnostics {
        let shown = ply8_ide::problem(diagnostic, |file| path_of(sources.name(file)).is_some());
        let elsewhere = sources.locate(diagnostic.span()).filter(|_| shown.place.is_none());
        let problem = Problem {
            is_error: diagnostic.is_error(),
            message: shown.message + &elsewhere.map(|at| format!("\nat {at}")).unwrap_or_default(),
            place: shown.place.and_then(|label| place(label.span)),
        };
        if !all.contains(&problem) {
            all.push(problem);
        }
    }
}

/// In the order of their names. One define sets all parameters of a name, so each name is listed once.
fn parameters(analysis: &Analysis) -> Vec<Parameter> {
    let parameter = |(declared, symbol): (&Span, &ply8_lang::Symbol)| {
        let (name, declaration) = symbol.signature.strip_prefix("param ")?.split_once(": ")?;
        let comment = ply8_ide::hover(analysis, declared.file, declared.start)?.comment;
        Some((name.to_owned(), Parameter { name: name.into(), declaration: declaration.into(), comment }))
    };
    analysis.index.symbols.iter().filter_map(parameter).collect::<BTreeMap<_, _>>().into_values().collect()
}
