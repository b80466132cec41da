//! What to write in Ply for a word of Rust or C. It is given only with an error, so it takes no name from a program.

const INTEGERS: &str = "the integer types are `u8`, `i8`, `u16`, `i16` and `u32`";
const ASSEMBLY: &str =
    "Ply has no inline assembly; declare `extern fn name();`, and write it in a file that `--asm` names";
pub const CHOICE: &str = "to choose between two values, write `if condition { a } else { b }`";
pub const FUNCTION_VALUES: &str = "Ply has no function pointers or tables of functions; keep an enum or a number, and `match` on it with a call in each arm";
pub const GENERICS: &str = "Ply has no generics; write it for one type, which `type Name = u8;` can name. A `const` parameter specialises by value";

/// For a name that is not declared, or a word near a syntax error.
pub fn for_word(word: &str) -> Option<&'static str> {
    Some(match word {
        "asm" | "__asm" | "__asm__" | "global_asm" => ASSEMBLY,
        "i32" | "u64" | "i64" | "u128" | "i128" | "usize" | "isize" | "int" | "char" | "short" | "long"
        | "signed" | "unsigned" | "size_t" | "byte" | "uint8_t" | "int8_t" | "uint16_t" | "int16_t"
        | "uint32_t" | "int32_t" => INTEGERS,
        "f32" | "f64" | "float" | "double" => {
            "Ply has no fractions; scale the value, and keep it in an integer"
        }
        "INT_MAX" | "INT_MIN" | "UINT_MAX" | "INT8_MAX" | "INT8_MIN" | "UINT8_MAX" | "INT16_MAX"
        | "INT16_MIN" | "UINT16_MAX" | "UINT32_MAX" => {
            "the ends of a type are written as in `i16::MIN` and `i16::MAX`"
        }
        "void" => "a function without a result is written `fn name() { ... }`",
        "def" | "func" | "function" => "a function is written `fn name(a: u8) -> u8 { ... }`",
        "Option" | "Some" | "None" | "Result" | "Ok" | "Err" | "NULL" | "null" | "nullptr" => {
            "return a `bool` or a struct that says whether there is a value, or set one value aside for none"
        }
        "Vec" | "vec" | "Box" | "String" | "malloc" => {
            "Ply has no heap; use an array, `[u8; N]`, and keep a count of what it holds"
        }
        "std" | "core" => "Ply has no standard library; `min`, `max`, `abs` and `i16::MAX` need no `use`",
        "print" | "println" | "printf" | "puts" | "putchar" => {
            "after `use sys;`, write `sys::print(\"text\")`, `sys::print_number(n)` or `sys::put(byte)`"
        }
        "assert_eq" | "assert_ne" | "debug_assert" | "static_assert" => "write `assert(condition)`",
        "panic" | "unreachable" | "todo" | "unimplemented" => "write `assert(false, \"why\")`",
        "matches" => "write a `match` whose arms give `true` and `false`",
        "sizeof" => "write `size_of(Type)` for bytes, or `array.len()` for elements",
        "di" | "ei" | "sei" | "cli" | "sti" | "disable_interrupts" | "enable_interrupts" | "interrupts" => {
            "after `use interrupts;`, write `interrupts::disable()` and `interrupts::enable()`"
        }
        "memcpy" | "memset" => "assign whole arrays, as in `a = b;` and `a = [0; N];`",
        "static" => "a variable that lasts is a global, declared with `var` outside any function",
        "volatile" => "declare a `device`, or for an interrupt handler a `#[shared] var`",
        "inline" => "write `#[inline]` before `fn`",
        "typedef" => "write `type Name = u8;`",
        "union" => "Ply has no unions; a `#[packed]` struct converts to and from an integer with `as`",
        "define" => "write `const NAME: u8 = VALUE;`",
        "ifdef" | "ifndef" | "cfg" => {
            "test a `param` with a plain `if`; the side that is not taken leaves no code"
        }
        "mod" | "import" | "include" => "`use name;` loads the file `name.ply`",
        "impl" | "trait" | "class" | "self" | "Self" | "dyn" => {
            "Ply has no methods or traits; write a function that takes the value, or a loan of it"
        }
        "derive" => {
            "leave it out: every value is copied by `=`, and compared by `==` unless it holds an array"
        }
        "repr" => "write `enum Name: u8 { ... }`, or `#[packed]` on a struct",
        "unsafe" => "leave `unsafe` out",
        "switch" | "case" | "default" => "write `match value { 1 => { ... } _ => { ... } }`",
        "do" => "write `loop { ... if !condition { break; } }`",
        "goto" => "leave a labelled block or loop with `break 'name;`",
        "elif" | "elsif" | "elseif" => "write `else if`",
        "and" | "or" | "not" => "the logical operators are `&&`, `||` and `!`",
        _ => return None,
    })
}

/// For a method that Ply does not have.
pub fn for_method(name: &str) -> String {
    let advice = match name {
        "iter" | "into_iter" | "iter_mut" | "copied" | "enumerate" => {
            "write `for element in array`, or `for i in 0..array.len()`"
        }
        "rev" | "step_by" => {
            "`.rev()` and `.step_by(n)` stand only at the end of the head of a `for`, once each"
        }
        "clone" => "leave it out: `=` copies",
        "into" | "try_into" | "from" | "try_from" => "convert with `as`",
        "is_empty" => "write `.len() == 0`",
        "fill" => "assign the whole array, as in `a = [0; N];`",
        "contains" => "compare with both ends of a range, or loop over an array",
        "swap" => "write `let held = a[i]; a[i] = a[j]; a[j] = held;`",
        "abs_diff" => "write `a.max(b) - a.min(b)`",
        "pow" => "multiply, or for a power of two write `1 << n`",
        "rotate_left" | "rotate_right" => "join two shifts, as in `x << 1 | x >> 7`",
        _ if name.starts_with("saturating_") || name.starts_with("checked_") => {
            "arithmetic wraps; compute in a wider type, and then compare or `.clamp(low, high)`"
        }
        _ => return format!("write a function, and call it as in `{name}(value)`"),
    };
    advice.to_owned()
}
