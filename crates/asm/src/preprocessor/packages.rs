//! The macro packages that ca65 sources ask for by `.macpack`.

use super::Preprocessor;
use super::frames::FrameKind;
use crate::Result;
use crate::evaluator::Evaluator;
use crate::syntax::{Excerpt, Line};

/// Each macro's name and its lines, with `/` between them. `to` is the operand and `by` its index register.
const GENERIC: [(&str, &str); 8] = [
    ("add", "clc/.ifblank by/adc to/.else/adc to,by/.endif"),
    ("sub", "sec/.ifblank by/sbc to/.else/sbc to,by/.endif"),
    ("bge", "bcs to"),
    ("blt", "bcc to"),
    ("bgt", "beq *+4/bcs to"),
    ("ble", "beq to/bcc to"),
    ("bnz", "bne to"),
    ("bze", "beq to"),
];

const OPPOSITES: [(&str, &str); 4] = [("eq", "ne"), ("mi", "pl"), ("cs", "cc"), ("vs", "vc")];

impl Preprocessor<'_, '_> {
    pub fn macro_package(&mut self, eval: &mut Evaluator, line: &mut Line) -> Result<()> {
        let word = *line;
        let macros: Vec<_> = match line.take(1).text().to_ascii_lowercase().as_str() {
            "generic" => GENERIC.map(|(name, lines)| (name.to_owned(), lines.to_owned())).into(),
            "longbranch" => {
                OPPOSITES.iter().flat_map(|&(a, b)| [long_branch(a, b), long_branch(b, a)]).collect()
            }
            _ => return Err(word.expected("`generic` or `longbranch`")),
        };
        let define = |(name, lines): &(String, String)| {
            format!(".if !.definedmacro({name})/.macro {name} to,by/{lines}/.endmacro/.endif/")
                .replace('/', "\n ")
        };
        let text: String = macros.iter().map(define).collect();
        let text = self.lex_expansion(eval, text, &[line.origin()], line.origin())?;
        self.enter(eval, Excerpt::all_of(text), FrameKind::File, line.origin())
    }
}

/// A branch that is short only if its target lies above and in reach.
fn long_branch(condition: &str, opposite: &str) -> (String, String) {
    let long = format!("b{opposite} *+5/jmp to");
    let lines = format!(
        ".if .match({{to}},0)/{long}/.elseif !.def(to)/{long}/.elseif !.const(*-(to))/{long}/\
         .elseif *+2-(to) <= 127/b{condition} to/.else/{long}/.endif"
    );
    (format!("j{condition}"), lines)
}
