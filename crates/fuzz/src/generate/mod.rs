//! Makes random Ply programs that are well typed, keep their promises and come to an end.
//!
//! A program declares some data and functions. Its `main` calls them, and then prints its variables.
//! Each seed also picks its own mix of types and sizes, since a fault often needs
//! much of one thing.

mod expressions;
mod length;
mod statements;

use fastrand::Rng;

use crate::tree::{Node, Role};
pub use length::Length;
use length::Limits;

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
    /// What a loop's variable can be.
    range: Option<(i64, i64)>,
}

impl Place {
    fn scalar(text: impl Into<String>, ty: Type, mutable: bool) -> Place {
        Place { text: text.into(), ty, len: None, mutable, range: None }
    }

    fn array(text: impl Into<String>, ty: Type, len: u32, mutable: bool) -> Place {
        Place { len: Some(len), ..Place::scalar(text, ty, mutable) }
    }

    /// A statement about it, or a loop of one about each element `i`.
    fn for_each(&self, statement: impl Fn(&str) -> String) -> Node {
        let text = statement(&self.text.replace('@', "i"));
        optional(self.len.map_or(text.clone(), |len| format!("for i: u16 in 0..{len} {{ {text} }}")), [])
    }
}

#[derive(Clone)]
struct Signature {
    name: String,
    params: Vec<Type>,
    result: Option<Type>,
    /// The first argument is how many levels may follow.
    is_recursive: bool,
}

const MOST_LEVELS: u32 = 3;

struct Generator {
    rng: Rng,
    limits: Limits,
    /// The integer types of this program. A type may be listed often.
    integers: Vec<Type>,
    /// Small enough for the scratchpad of the F8.
    is_small: bool,
    places: Vec<Place>,
    /// The arrays and variables of type `Pair`.
    pairs: Vec<Place>,
    callable: Vec<Signature>,
    result: Option<Type>,
    /// Within a recursive function: those that it calls with `levels - 1`.
    cycle: Vec<Signature>,
    /// The labels of the enclosing loops.
    loops: Vec<String>,
    /// How often the code being made may run in one call.
    trips: u32,
    names: u32,
}

pub fn generate(seed: u64, length: Length) -> Node {
    let mut rng = Rng::with_seed(seed);
    let mut integers = vec![Type::U8; rng.usize(1..5)];
    integers.extend(INTEGERS.into_iter().filter(|&ty| rng.u32(..if ty == Type::U32 { 6 } else { 2 }) == 0));
    let mut generator = Generator {
        is_small: rng.u32(..3) == 0,
        rng,
        limits: length.limits(),
        integers,
        places: Vec::new(),
        pairs: Vec::new(),
        callable: Vec::new(),
        result: None,
        cycle: Vec::new(),
        loops: Vec::new(),
        trips: 1,
        names: 0,
    };
    let mut items = generator.data();
    for _ in 0..generator.rng.u32(..=generator.limits.functions) {
        items.extend(generator.functions());
    }
    items.push(generator.main());
    Node::list("\n", items)
}

fn optional(text: impl Into<String>, children: impl Into<Vec<Node>>) -> Node {
    Node::new(Role::Optional, text, children)
}

impl Generator {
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

    fn length(&mut self) -> u32 {
        if self.is_small {
            self.rng.u32(1..=8)
        } else {
            self.pick(&[2, 3, 8, 8, 16, 16, 31, 64, 128, 129, 200, 256, 257, 300])
        }
    }

    fn data(&mut self) -> Vec<Node> {
        let fields = [self.integer_type(), self.any_type()];
        let mut items = vec![
            "use sys;".to_owned(),
            "enum Suit { A, B, C = 3, D = 0x80 }".to_owned(),
            format!("struct Pair {{ a: {}, b: {} }}", fields[0].name(), fields[1].name()),
            "#[packed] struct Bits { #[bits(3)] low: u8, flag: bool, #[bits(4)] high: i8 }".to_owned(),
            "param DEVICE: u16 = 0xE000;".to_owned(),
            "#[at(DEVICE)] device latch: [u8; 2];".to_owned(),
            "fn total(bytes: &[u8]) -> u8 { var sum = 0; for byte in bytes { sum = (sum << 1) + byte; } sum }".to_owned(),
            "fn bump(byte: &mut u8, by: u8) { *byte += by; }".to_owned(),
            "fn same(pair: Pair) -> Pair { pair }".to_owned(),
        ];
        if self.one_in(3) {
            self.places.push(Place::array("latch[@]", Type::U8, 2, true));
        }
        for _ in 0..self.rng.u32(1..=self.limits.globals) {
            let (ty, len) = (self.any_type(), self.length());
            let (name, ty_name) = (self.name("g"), ty.name());
            let indexed = format!("{name}[@]");
            items.push(match self.rng.u32(..12) {
                0..=4 => {
                    self.places.push(Place::scalar(&name, ty, true));
                    let attribute = if self.one_in(10) { "#[shared] " } else { "" };
                    format!("{attribute}var {name}: {ty_name} = {};", self.literal(ty))
                }
                5..=7 => {
                    self.places.push(Place::array(indexed, ty, len, true));
                    let attribute =
                        self.pick(&["", "", "", "", "", "", "", "", "#[align(1)] ", "#[align(16)] "]);
                    format!("{attribute}var {name}: [{ty_name}; {len}];")
                }
                8 | 9 => {
                    self.places.push(Place::array(indexed, ty, len, false));
                    let values: Vec<String> = (0..len).map(|_| self.literal(ty)).collect();
                    format!("const {name}: [{ty_name}; {len}] = [{}];", values.join(", "))
                }
                10 => {
                    let pair = if self.one_in(2) {
                        Place::scalar(&name, ty, true)
                    } else {
                        Place::array(indexed, ty, len, true)
                    };
                    let field =
                        |(field, ty)| Place { text: format!("{}.{field}", pair.text), ty, ..pair.clone() };
                    self.places.extend(["a", "b"].into_iter().zip(fields).map(field));
                    let declared = pair.len.map_or("Pair".into(), |len| format!("[Pair; {len}]"));
                    self.pairs.push(pair);
                    format!("var {name}: {declared};")
                }
                _ => {
                    let fields = [("low", Type::U8), ("flag", Type::Bool), ("high", Type::I8)];
                    self.places
                        .extend(fields.map(|(field, ty)| Place::scalar(format!("{name}.{field}"), ty, true)));
                    format!("var {name}: Bits;")
                }
            });
        }
        items.into_iter().map(|text| optional(text, [])).collect()
    }

    /// One function, or two that call each other.
    fn functions(&mut self) -> Vec<Node> {
        let is_recursive = self.one_in(4);
        let count = if is_recursive && self.one_in(3) { 2 } else { 1 };
        let mut signature = || Signature {
            name: self.name("f"),
            params: (0..self.rng.u32(..4)).map(|_| self.any_type()).collect(),
            result: (!self.one_in(4)).then(|| if self.one_in(4) { Type::Bool } else { self.any_type() }),
            is_recursive,
        };
        let group: Vec<Signature> = (0..count).map(|_| signature()).collect();
        self.cycle = if is_recursive { group.clone() } else { Vec::new() };
        let functions = group.iter().map(|signature| self.function(signature)).collect();
        self.cycle.clear();
        self.callable.extend(group);
        functions
    }

    fn function(&mut self, signature: &Signature) -> Node {
        let outer = self.places.len();
        let mut params = Vec::new();
        let mut attribute =
            self.pick(&["", "", "", "#[inline(never)]", "#[inline(never)]", "#[inline]"]).to_owned();
        if signature.is_recursive {
            params.push("levels: u8".to_owned());
            self.places.push(Place::scalar("levels", Type::U8, false));
            attribute = format!("#[max_depth({})]", MOST_LEVELS + 1);
        }
        for &ty in &signature.params {
            let name = self.name("p");
            params.push(format!("var {name}: {}", ty.name()));
            self.places.push(Place::scalar(name, ty, true));
        }
        self.result = signature.result;
        let count = self.rng.u32(..=self.limits.statements);
        let mut body = self.statements(count, self.limits.depth);
        body.extend(signature.result.map(|ty| Node::new(Role::Fixed, "return @;", [self.expression(ty, 3)])));
        self.places.truncate(outer);
        let result = signature.result.map_or(String::new(), |ty| format!(" -> {}", ty.name()));
        optional(
            format!("{attribute}\nfn {}({}){result} {{\n@\n}}", signature.name, params.join(", ")),
            [Node::list("\n", body)],
        )
    }

    fn main(&mut self) -> Node {
        // The device holds noise until it is written.
        let has_device = self.places.iter().any(|place| place.text.starts_with("latch"));
        let mut body = Vec::from_iter(has_device.then(|| optional("latch[0] = input; latch[1] = 0;", [])));
        for place in self.places.clone().into_iter().filter(|place| place.mutable && place.ty != Type::Suit) {
            body.extend(self.one_in(2).then(|| self.fill(&place)));
        }
        self.places.push(Place::scalar("input", Type::U8, false));
        self.result = None;
        let count = self.rng.u32(1..=self.limits.statements);
        body.extend(self.statements(count, self.limits.depth));
        for callee in self.callable.clone() {
            body.push(self.call_statement(&callee, 2));
        }
        let result = self.expression(Type::U16, 1);
        for place in self.places.clone().into_iter().filter(|place| place.mutable) {
            body.extend((!self.one_in(6)).then(|| print(&place)));
        }
        Node::new(
            Role::Fixed,
            "fn main(input: u8) -> u16 {\n@\nreturn @;\n}",
            [Node::list("\n", body), result],
        )
    }

    /// Gives it a value that is only known at run time.
    fn fill(&mut self, place: &Place) -> Node {
        let cast =
            if place.ty == Type::Bool { "& 4 != 0".to_owned() } else { format!("as {}", place.ty.name()) };
        let seed = if place.len.is_some() { "(i + input as u16)" } else { "input as u16" };
        let (operator, number) = (self.pick(&['^', '^', '-', '*']), self.rng.u16(..));
        place.for_each(|target| format!("{target} = ({seed} {operator} {number}) {cast};"))
    }
}

fn print(place: &Place) -> Node {
    let (min, max) = place.ty.limits();
    place.for_each(|value| {
        let higher = (8..(max - min).ilog2())
            .step_by(8)
            .map(|shift| format!(" sys::put(({value} >> {shift}) as u8);"));
        format!("sys::put({value} as u8);") + &String::from_iter(higher)
    })
}
