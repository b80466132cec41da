//! Recognises the syntax of Rust and C around a fault, and says what Ply has for it.

use super::lexer::Token;
use super::tree::Kind;
use crate::advice::{self, FUNCTION_VALUES, GENERICS};
use crate::types::Int;

const DECLARATION: &str = "the type follows the name, as in `var name: u8 = 0;` and `fn name(a: u8) -> u8`";

/// `tokens` run from the start of a statement or an item to the end of the file, and the fault is at `place`.
/// `missing` is the symbol that was expected there, if just one was.
pub fn advise(tokens: &[Token], place: usize, missing: Option<&str>) -> Option<&'static str> {
    let token = |offset: isize| tokens.get(place.checked_add_signed(offset)?);
    let text = |offset| token(offset).map_or("", |token| token.text);
    let is_name = |offset| token(offset).is_some_and(|token| token.kind == Kind::Name);
    let first = tokens.iter().map(|token| token.text).find(|&text| text != "pub").unwrap_or_default();
    let starts_with_name =
        tokens[0].kind == Kind::Name && !matches!(first, "param" | "device" | "type" | "export");
    Some(match (text(-1), text(0), missing) {
        ("+", "+", _) | ("-", "-", _) => "Ply has no `++` or `--`; write `+= 1` or `-= 1`",
        (_, "+", _) if text(1) == "+" => "Ply has no `++` or `--`; write `+= 1` or `-= 1`",
        (_, "mut", _) if text(1) != "self" => "a variable that changes is declared with `var`",
        ("if" | "while", "let", _) => "Ply has no `if let` or `while let`; compare with `==`, or use `match`",
        ("assert", "!", _) => "write `assert(condition)`",
        (name, "!", _) => advice::for_word(name).unwrap_or("Ply has no macros; write a function"),
        ("for", "(", _) => "write `for i in 0..n { ... }`, with one name and no parentheses",
        ("let" | "var", "(", _) | (_, ",", Some(")")) if first != "#" => "Ply has no tuples; use a struct",
        (_, "fn", _) if text(1) == "(" => FUNCTION_VALUES,
        ("]" | ")", "(", _) => FUNCTION_VALUES,
        ("::", "<", _) if text(-2) == "size_of" => "write `size_of(Type)`",
        (_, "|" | "||", None) => "Ply has no closures; write a function",
        (_, "&", None) if [text(1), text(2)].contains(&"self") => return advice::for_word("self"),
        ("pub", "(", _) => "write `pub` alone",
        (_, "->", Some(";" | ")")) => "a field is reached with `.`, also through a loan",
        (")", ":", Some("{")) => "the result's type follows `->`",
        ("}" | "", ";", None) if place == 0 => "no `;` follows the `}` of an item",
        (".", ..) if token(0).is_some_and(|token| token.kind == Kind::Number) => match is_name(-2) {
            true => "Ply has no tuples; use a struct",
            false => return advice::for_word("float"),
        },
        (name, "<", _) if is_name(-1) || name == "::" => advice::for_word(name).unwrap_or(GENERICS),
        (_, "(" | "{", _) if first == "enum" => "a variant holds no data; keep that beside it, in a struct",
        (_, "(", Some("{")) if first == "struct" => "fields have names, as in `struct Name { a: u8 }`",
        (_, "[", Some(":" | ";")) if is_name(-1) => {
            "the length is part of the type, as in `var name: [u8; 8];`"
        }
        (_, ",", Some(";")) if place == 1 => "an array is written `[1, 2, 3]`",
        (_, ",", Some(";")) if matches!(first, "let" | "var") => {
            "declare each variable in a statement of its own"
        }
        (_, "..", None) if text(-1) == "," => "give every field, or copy the struct and then assign to some",
        (")", ..) if text(-3) == "(" && Int::named(text(-2)).is_some() => "a cast is written `value as u8`",
        _ if let Some(advice) =
            [text(0), first, text(-1)].into_iter().find_map(|word| keyword_advice(word, tokens, place)) =>
        {
            advice
        }
        _ if first == "#" => return tokens.iter().take(3).find_map(|token| advice::for_word(token.text)),
        (_, _, Some(":" | ";")) if is_name(-1) && is_name(0) && (missing == Some(":") || place == 1) => {
            DECLARATION
        }
        _ if place == 0 && starts_with_name && is_name(1) => DECLARATION,
        (_, _, Some("{")) if matches!(first, "if" | "while" | "for") => {
            "the body needs braces, even for one statement"
        }
        _ => return None,
    })
}

/// A type of C before a name is a declaration; other words speak for themselves.
fn keyword_advice(word: &str, tokens: &[Token], place: usize) -> Option<&'static str> {
    let advice = advice::for_word(word)?;
    let declares = place <= 1 && Some(advice) == advice::for_word("int") && tokens.get(1)?.kind == Kind::Name;
    Some(if declares { DECLARATION } else { advice })
}
