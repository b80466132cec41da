//! Makes random Ply programs that are well typed, keep their promises and come to an end.
//!
//! A program declares some data and functions. Its `main` calls them, and then prints its variables.
//! Each seed also picks its own mix of types and sizes, since a fault often needs
//! much of one thing.

mod crowd;
mod data;
mod expressions;
mod functions;
mod records;
mod shape;
mod statements;

use fastrand::Rng;

use crate::tree::{Node, Role};
pub use shape::Length;
use shape::Shape;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Type {
    U8,
    I8,
    U16,
    I16,
    U32,
    Bool,
    /// The enum that every program declares.
    Suit,
}

const INTEGERS: [Type; 5] = [Type::U8, Type::I8, Type::U16, Type::I16, Type::U32];
const SUITS: [&str; 4] = ["Suit::A", "Suit::B", "Suit::C", "Suit::D"];

impl Type {
    fn name(self) -> &'static str {
        ["u8", "i8", "u16", "i16", "u32", "bool", "Suit"][self as usize]
    }

    fn bytes(self) -> u32 {
        let (min, max) = self.limits();
        (max - min).ilog2() / 8 + 1
    }

    /// The least and the greatest value of an integer.
    fn limits(self) -> (i64, i64) {
        match self {
            Type::I8 => (-128, 127),
            Type::U16 => (0, 65_535),
            Type::I16 => (-32_768, 32_767),
            Type::U32 => (0, u32::MAX.into()),
            _ => (0, 255),
        }
    }

    fn literal(self, value: i64) -> String {
        match self {
            Type::Bool => (value & 1 == 1).to_string(),
            Type::Suit => SUITS[value as usize % SUITS.len()].to_owned(),
            _ if value < 0 => format!("({value}{})", self.name()),
            _ => format!("{value}{}", self.name()),
        }
    }
}

/// Something to read or write: a variable, a field, or with `len` an element of an array.
#[derive(Clone)]
struct Place {
    /// In an array, `@` stands for the index.
    text: String,
    ty: Type,
    len: Option<u32>,
    mutable: bool,
    /// Whether `main` fills and prints it. The crowd and the records have cheaper code for that.
    is_for_main: bool,
    /// What a loop's variable can be.
    range: Option<(i64, i64)>,
}

impl Place {
    fn scalar(text: impl Into<String>, ty: Type, mutable: bool) -> Place {
        Place { text: text.into(), ty, len: None, mutable, is_for_main: mutable, range: None }
    }

    fn array(text: impl Into<String>, ty: Type, len: u32, mutable: bool) -> Place {
        Place { len: Some(len), ..Place::scalar(text, ty, mutable) }
    }

    fn element(&self) -> String {
        self.text.replace('@', "i")
    }

    /// A statement about it, or a loop of one about each [`Place::element`].
    fn for_each(&self, statement: String) -> Node {
        optional(
            self.len.map_or(statement.clone(), |len| format!("for i: u16 in 0..{len} {{ {statement} }}")),
            [],
        )
    }
}

#[derive(Clone)]
struct Signature {
    name: String,
    params: Vec<Type>,
    result: Option<Type>,
    /// The first argument is how many levels may follow.
    is_recursive: bool,
    /// About how many statements a call runs, at most.
    work: u32,
}

const MOST_LEVELS: u32 = 3;

struct Generator {
    rng: Rng,
    shape: Shape,
    /// The integer types of this program. A type may be listed often.
    integers: Vec<Type>,
    /// Small enough for the scratchpad of the F8.
    is_small: bool,
    places: Vec<Place>,
    /// The arrays and variables of type `Pair`.
    pairs: Vec<Place>,
    /// Large structs, as `pairs`.
    records: Vec<Place>,
    callable: Vec<Signature>,
    /// The code being made may run in an interrupt, so it prints nothing and leaves globals alone.
    is_pure: bool,
    result: Option<Type>,
    /// Within a recursive function: those that it calls with `levels - 1`.
    cycle: Vec<Signature>,
    /// The labels of the enclosing loops.
    loops: Vec<String>,
    /// How often the code being made may run in one call.
    trips: u32,
    /// The [`Signature::work`] of the function so far, and how often it calls into its own cycle.
    work: u32,
    recursions: u32,
    names: u32,
}

pub fn generate(seed: u64, length: Length) -> Node {
    let mut rng = Rng::with_seed(seed);
    let shape = Shape::choose(seed, length, &mut rng);
    let mut integers = vec![Type::U8; rng.usize(1..5)];
    integers.extend(INTEGERS.into_iter().filter(|&ty| rng.u32(..if ty == Type::U32 { 6 } else { 2 }) == 0));
    let mut generator = Generator {
        is_small: rng.u32(..3) == 0,
        rng,
        shape,
        integers,
        places: Vec::new(),
        pairs: Vec::new(),
        records: Vec::new(),
        callable: Vec::new(),
        is_pure: false,
        result: None,
        cycle: Vec::new(),
        loops: Vec::new(),
        trips: 1,
        work: 0,
        recursions: 0,
        names: 0,
    };
    generator.program()
}

fn optional(text: impl Into<String>, children: impl Into<Vec<Node>>) -> Node {
    Node::new(Role::Optional, text, children)
}

impl Generator {
    fn program(&mut self) -> Node {
        let shape = self.shape;
        let mut items = self.data();
        if shape.has_handler {
            items.extend(self.handler());
        }
        if shape.crowd_bytes > 0 {
            items.extend(self.crowd());
        }
        if shape.record_bytes > 0 {
            items.extend(self.records());
        }
        if shape.has_assembly {
            items.extend(self.functions());
            items.push(self.callback());
        }
        if shape.arms > 0 {
            items.push(self.wide_match());
        }
        if shape.long_function_statements > 0 {
            items.push(self.long_function());
        }
        loop {
            items.extend(self.functions());
            let program = Node::list("\n", [&items[..], &[self.main()]].concat());
            if program.to_string().lines().count() >= shape.lines {
                return program;
            }
        }
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn integer_type(&mut self) -> Type {
        self.pick(&self.integers.clone())
    }

    fn any_type(&mut self) -> Type {
        match self.rng.u32(..12) {
            0 => Type::Bool,
            1 => Type::Suit,
            _ => self.integer_type(),
        }
    }
}
