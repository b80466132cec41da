//! Each request, from its parameters to its result.

use std::collections::BTreeMap;
use std::sync::Arc;

use lsp_server::ErrorCode;
use ply8_ide::{Completion, Edit, Heading, Lines, Place, file_named};
use ply8_lang::{Analysis, SymbolKind};
use ply8_source::{FileId, is_line_end};
use serde_json::{Map, Value, json};

use super::workspace::View;
use super::{Refusal, Server, wire};

pub fn capabilities() -> Value {
    json!({
        "textDocumentSync": {"openClose": true, "change": 2, "save": true},
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": {"prepareProvider": true},
        "hoverProvider": true,
        "completionProvider": {"triggerCharacters": [".", ":"]},
        "documentSymbolProvider": true,
        "documentFormattingProvider": true,
        "codeLensProvider": {"resolveProvider": false},
        "semanticTokensProvider": {"full": true, "legend": {"tokenTypes": ply8_ide::Class::NAMES, "tokenModifiers": []}},
    })
}

fn failed(message: String) -> Refusal {
    Refusal(ErrorCode::RequestFailed, message)
}

fn lacks(what: &str) -> Refusal {
    Refusal(ErrorCode::InvalidParams, format!("the request has no valid `{what}`"))
}

/// What a request is about.
struct Question<'a> {
    view: &'a View,
    text: &'a str,
    lines: Lines<'a>,
    params: &'a Value,
}

impl Question<'_> {
    fn offset(&self) -> Result<u32, Refusal> {
        Ok(wire::offset(&self.lines, &self.params["position"]).ok_or_else(|| lacks("position"))? as u32)
    }

    /// Asks about the position.
    fn ask<T>(&self, question: fn(&Analysis, FileId, u32) -> T) -> Result<T, Refusal> {
        Ok(question(&self.view.analysis, self.view.file, self.offset()?))
    }
}

type Answer = Result<Value, Refusal>;

impl Server {
    pub(super) fn answer(&mut self, method: &str, params: &Value) -> Answer {
        let answer: fn(&Server, &Question) -> Answer = match method.strip_prefix("textDocument/") {
            Some("definition") => Self::definition,
            Some("references") => Self::references,
            Some("prepareRename") => |_, question| {
                let (name, _) = question.ask(ply8_ide::renamed_word)?.map_err(failed)?;
                Ok(wire::range(&question.lines, name.range()))
            },
            Some("rename") => Self::rename,
            Some("hover") => Self::hover,
            Some("completion") => {
                |_, question| Ok(question.ask(ply8_ide::complete)?.into_iter().map(completion).collect())
            }
            Some("documentSymbol") => {
                |_, question| Ok(symbols(&question.lines, ply8_ide::outline(question.text)))
            }
            Some("formatting") => |_, question| Ok(formatting(question)),
            Some("semanticTokens/full") => |_, question| Ok(json!({"data": semantic_tokens(question)})),
            _ => return Err(Refusal(ErrorCode::MethodNotFound, format!("there is no method `{method}`"))),
        };
        let path =
            wire::path_of(params["textDocument"]["uri"].as_str().ok_or_else(|| lacks("textDocument"))?);
        let view = &self.workspace.view(&path).map_err(|report| failed(report.headline()))?;
        let text = view.analysis.sources.text(view.file);
        answer(self, &Question { view, text, lines: Lines::new(text), params })
    }

    fn definition(&self, question: &Question) -> Answer {
        let View { project, analysis, .. } = question.view;
        let declared = question.ask(ply8_ide::definition)?;
        Ok(declared
            .and_then(|span| self.workspace.location(project, analysis, &Place::of(analysis, span)))
            .into())
    }

    fn references(&self, question: &Question) -> Answer {
        let Some((_, declared)) = question.ask(ply8_ide::symbol_at)? else { return Ok(Value::Null) };
        let (_, analyses) = self.workspace.programs_with(question.view, declared);
        let mut found = ply8_ide::references(&analyses, &Place::of(&question.view.analysis, declared));
        found.retain(|it| !it.is_declaration || question.params["context"]["includeDeclaration"] == true);
        let location = |place: &Place| {
            analyses.iter().find_map(|it| self.workspace.location(&question.view.project, it, place))
        };
        Ok(found.iter().filter_map(|reference| location(&reference.place)).collect())
    }

    /// The edits are tried on copies first, and every program that they touch must mean what it did.
    fn rename(&self, question: &Question) -> Answer {
        let View { project, analysis, .. } = question.view;
        let (name, declared) = question.ask(ply8_ide::renamed_word)?.map_err(failed)?;
        let (old, new) = (
            analysis.sources.snippet(name),
            question.params["newName"].as_str().ok_or_else(|| lacks("newName"))?,
        );
        let (contexts, analyses) = self.workspace.programs_with(question.view, declared);
        let edits = ply8_ide::rename(&analyses, &Place::of(analysis, declared), old, new).map_err(failed)?;
        let mut by_file = BTreeMap::<&str, Vec<&Edit>>::new();
        edits.iter().for_each(|edit| by_file.entry(&edit.place.file).or_default().push(edit));

        let (mut texts, mut changes) = (self.workspace.texts.clone(), Map::new());
        for (&file, edits) in &by_file {
            let path = self.workspace.editable_path(project, file);
            let path = path.ok_or_else(|| {
                failed(format!("`{old}` is also named in `{file}`, which is not yours to edit"))
            })?;
            let text = analyses
                .iter()
                .find_map(|it| Some(it.sources.text(file_named(it, file)?)))
                .unwrap_or_default();
            let (lines, mut edited) = (Lines::new(text), text.to_owned());
            let range = |edit: &Edit| edit.place.start as usize..edit.place.end as usize;
            edits.iter().rev().for_each(|edit| edited.replace_range(range(edit), &edit.text));
            let edits = edits
                .iter()
                .map(|edit| json!({"range": wire::range(&lines, range(edit)), "newText": edit.text}));
            changes.insert(self.workspace.uri(&path), edits.collect());
            Arc::make_mut(&mut texts).insert(path, edited);
        }
        let toolchain = project.toolchain(&texts);
        let mut touched = contexts
            .iter()
            .zip(&analyses)
            .filter(|(_, it)| by_file.keys().any(|file| file_named(it, file).is_some()));
        if !touched.all(|(context, before)| {
            toolchain.analyse(context).is_ok_and(|after| ply8_ide::keeps_meaning(before, &after))
        }) {
            return Err(failed(format!("`{new}` would clash with another name, or hide it")));
        }
        Ok(json!({"changes": changes}))
    }

    fn hover(&self, question: &Question) -> Answer {
        let Some(hover) = question.ask(ply8_ide::hover)? else { return Ok(Value::Null) };
        let Analysis { sources, index, .. } = &*question.view.analysis;
        let function =
            index.symbols.get(&hover.declared).filter(|symbol| symbol.kind == SymbolKind::Function);
        let sizes = function
            .and_then(|it| self.sizes.known(question.view, sources.name(hover.declared.file), &it.name));
        let (kind, signature, comment) = match self.reads_markdown {
            true => ("markdown", format!("```ply\n{}\n```", hover.signature), wire::markdown(&hover.comment)),
            false => ("plaintext", hover.signature, hover.comment),
        };
        let parts: Vec<_> =
            [signature, comment].into_iter().chain(sizes).filter(|part| !part.is_empty()).collect();
        let contents = json!({"kind": kind, "value": parts.join("\n\n")});
        Ok(json!({"contents": contents, "range": wire::range(&question.lines, hover.name.range())}))
    }
}

fn completion(Completion { name, kind, signature }: Completion) -> Value {
    json!({"label": name, "kind": wire::completion_kind(kind), "detail": signature})
}

fn symbols(lines: &Lines, headings: Vec<Heading>) -> Value {
    let symbol = |heading: Heading| {
        json!({
            "name": heading.name,
            "kind": wire::symbol_kind(heading.kind),
            "range": wire::range(lines, heading.range),
            "selectionRange": wire::range(lines, heading.name_range),
            "children": symbols(lines, heading.members),
        })
    };
    headings.into_iter().map(symbol).collect()
}

/// A text with a syntax error is left alone, and its diagnostics say why.
fn formatting(Question { view, text, lines, .. }: &Question) -> Value {
    let edit = |new: String| {
        (new != *text).then(|| json!({"range": wire::range(lines, 0..text.len()), "newText": new}))
    };
    ply8_ide::format(view.file, text).map_or(Value::Null, |new| edit(new).into_iter().collect())
}

/// Five numbers for each line of each token, with the place counted from the last one's.
fn semantic_tokens(Question { view, text, lines, .. }: &Question) -> Vec<u32> {
    let (mut data, mut last) = (Vec::new(), lines.position(0));
    for (range, class) in ply8_ide::highlight(text, Some((&view.analysis, view.file))) {
        let mut start = range.start;
        for piece in text[range].split(is_line_end) {
            let at = lines.position(start);
            start += piece.len() + 1;
            if !piece.is_empty() {
                let column = if at.line == last.line { at.column - last.column } else { at.column };
                data.extend([
                    at.line - last.line,
                    column,
                    piece.encode_utf16().count() as u32,
                    class.number(),
                    0,
                ]);
                last = at;
            }
        }
    }
    data
}
