//! Global variables and tables: their declarations, first values and printing.

use super::{Generator, Place, Type, optional};
use crate::tree::Node;

impl Generator {
    fn length(&mut self) -> u32 {
        if self.is_small {
            self.rng.u32(1..=8)
        } else {
            self.pick(&[2, 3, 8, 8, 16, 16, 31, 64, 128, 129, 200, 256, 257, 300])
        }
    }

    pub(super) fn data(&mut self) -> Vec<Node> {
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
        for _ in 0..self.rng.u32(1..=self.shape.globals) {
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

    /// A statement that gives it a value which is only known at run time. In an array, that of element `i`.
    pub(super) fn fill(&mut self, place: &Place) -> String {
        let cast =
            if place.ty == Type::Bool { "& 4 != 0".to_owned() } else { format!("as {}", place.ty.name()) };
        let seed = if place.len.is_some() { "(i + input as u16)" } else { "input as u16" };
        let (operator, number) = (self.pick(&['^', '^', '-', '*']), self.rng.u16(..));
        format!("{} = ({seed} {operator} {number}) {cast};", place.element())
    }
}

/// Statements that print all its bytes. In an array, those of element `i`.
pub(super) fn print(place: &Place) -> String {
    let value = place.element();
    let higher = (1..place.ty.bytes()).map(|byte| format!(" sys::put(({value} >> {}) as u8);", 8 * byte));
    format!("sys::put({value} as u8);") + &String::from_iter(higher)
}
