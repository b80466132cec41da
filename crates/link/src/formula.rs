//! Values that only the linker can compute, as ld65 does for ca65.
//!
//! A formula is an undefined symbol whose name is `=` and the formula in postfix order, with a blank before
//! each term: `#5` is a number, `@2` the address of the object's section 2, and `'name` an import.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term<'a> {
    Number(i64),
    Section(usize),
    Import(&'a str),
    /// As in C, on two signed numbers.
    Operator(&'a str),
}

/// The name of the symbol for a formula.
pub fn formula_name<'a>(terms: impl IntoIterator<Item = Term<'a>>) -> String {
    terms.into_iter().fold("=".to_owned(), |name, term| match term {
        Term::Number(number) => format!("{name} #{number}"),
        Term::Section(index) => format!("{name} @{index}"),
        Term::Import(import) => format!("{name} '{import}"),
        Term::Operator(sign) => format!("{name} {sign}"),
    })
}

/// `None` if the name is not that of a formula.
pub(crate) fn terms(name: &str) -> Option<impl Iterator<Item = Term<'_>>> {
    Some(name.strip_prefix("= ")?.split(' ').map(|word| {
        let number = word.strip_prefix('#').and_then(|digits| digits.parse().ok()).map(Term::Number);
        let section = word.strip_prefix('@').and_then(|digits| digits.parse().ok()).map(Term::Section);
        number.or(section).or(word.strip_prefix('\'').map(Term::Import)).unwrap_or(Term::Operator(word))
    }))
}

/// `None` if it is malformed, overflows or divides by zero.
pub(crate) fn evaluate<'a>(
    terms: impl Iterator<Item = Term<'a>>,
    address_of: impl Fn(Term) -> Option<i64>,
) -> Option<i64> {
    let mut stack = Vec::new();
    for term in terms {
        let value = match term {
            Term::Number(number) => number,
            Term::Operator(sign) => {
                let right = stack.pop()?;
                apply(stack.pop()?, sign, right)?
            }
            _ => address_of(term)?,
        };
        stack.push(value);
    }
    stack.pop().filter(|_| stack.is_empty())
}

fn apply(a: i64, sign: &str, b: i64) -> Option<i64> {
    Some(match sign {
        "+" => a.checked_add(b)?,
        "-" => a.checked_sub(b)?,
        "*" => a.checked_mul(b)?,
        "/" => a.checked_div(b)?,
        "%" => a.checked_rem(b)?,
        "<<" => a.checked_shl(b.try_into().ok()?)?,
        ">>" => a.checked_shr(b.try_into().ok()?)?,
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "<" => (a < b).into(),
        "<=" => (a <= b).into(),
        ">" => (a > b).into(),
        ">=" => (a >= b).into(),
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        "&&" => (a != 0 && b != 0).into(),
        "||" => (a != 0 || b != 0).into(),
        _ => return None,
    })
}
