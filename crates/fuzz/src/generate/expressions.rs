//! Random expressions.

use super::{Generator, INTEGERS, MOST_LEVELS, Place, Signature, Type};
use crate::tree::{Node, Role};

const MOST_WORK_OF_A_CALL: u32 = 1000;

fn node(ty: Type, text: impl Into<String>, children: impl Into<Vec<Node>>) -> Node {
    Node::new(Role::Expression(ty.literal(1)), text, children)
}

impl Generator {
    /// Small numbers, single bits and the ends of the type are the likeliest.
    pub(super) fn number(&mut self, ty: Type) -> i64 {
        let (min, max) = ty.limits();
        let number = match self.rng.u32(..8) {
            0..=2 => self.rng.i64(-3..=9),
            3 => 1 << self.rng.u32(..=max.ilog2()),
            4 => (1 << self.rng.u32(..=max.ilog2())) - 1,
            5 => self.pick(&[min, min + 1, max - 1, max, 127, 128, 255, 256]),
            _ => self.rng.i64(min..=max),
        };
        min + (number - min).rem_euclid(max - min + 1)
    }

    pub(super) fn literal(&mut self, ty: Type) -> String {
        ty.literal(self.number(ty))
    }

    fn constant(&mut self, ty: Type) -> Node {
        node(ty, self.literal(ty), [])
    }

    /// Recent places are the likeliest, so that values are used again.
    pub(super) fn some_place(&mut self, fits: impl Fn(&Place) -> bool) -> Option<Place> {
        let places: Vec<Place> = self.places.iter().filter(|place| fits(place)).cloned().collect();
        let skipped = if self.one_in(2) { places.len().saturating_sub(3) } else { 0 };
        (!places.is_empty()).then(|| self.pick(&places[skipped..]))
    }

    pub(super) fn access(&mut self, place: &Place, depth: u32) -> Node {
        Node::new(Role::Fixed, &place.text, Vec::from_iter(place.len.map(|len| self.index(len, depth))))
    }

    /// An index below `len`.
    fn index(&mut self, len: u32, depth: u32) -> Node {
        let ty = if len > 256 || self.one_in(5) { Type::U16 } else { Type::U8 };
        let fits = |place: &Place| {
            place.range.is_some_and(|(first, last)| {
                first >= 0 && last <= u16::MAX.into() && last - first < len.into()
            })
        };
        let counter = self.some_place(fits).filter(|_| !self.one_in(5));
        if let Some(Place { text, range: Some((first, last)), ty: counted_in, .. }) = counter {
            let most = i64::from(len) - 1 - last;
            let offset = if self.one_in(2) { most.min(0) } else { self.rng.i64(-first..=most) };
            let ty = if counted_in == Type::U8 { ty } else { Type::U16 };
            let index =
                format!("{text} as {} {} {}", ty.name(), if offset < 0 { '-' } else { '+' }, offset.abs());
            return node(ty, index, []);
        }
        let inner = self.expression(ty, depth.saturating_sub(1));
        let mask = (1 << len.ilog2()) - 1;
        match self.rng.u32(..6) {
            0 => node(ty, ty.literal(self.rng.u32(..len).into()), []),
            1 if len < 256 => node(ty, format!("@ % {len}"), [inner]),
            2 => node(ty, format!("(@ & {}) + {}", mask / 2, self.rng.u32(..len - mask / 2)), [inner]),
            _ => node(ty, format!("@ & {mask}"), [inner]),
        }
    }

    /// A function that fits, and that is quick enough to be called as often as this code runs.
    pub(super) fn some_callee(&mut self, fits: impl Fn(&Signature) -> bool) -> Option<Signature> {
        let is_quick = |callee: &Signature| callee.work.saturating_mul(self.trips) < MOST_WORK_OF_A_CALL;
        let callees: Vec<_> =
            self.callable.iter().filter(|each| fits(each) && is_quick(each)).cloned().collect();
        self.rng.choice(callees)
    }

    pub(super) fn call(&mut self, callee: &Signature, depth: u32) -> Node {
        let mut args = Vec::new();
        self.work = self.work.saturating_add(callee.work.saturating_mul(self.trips));
        if self.cycle.iter().any(|member| member.name == callee.name) {
            self.recursions += self.trips;
            args.push(Node::new(Role::Fixed, "levels - 1", []));
        } else if callee.is_recursive {
            args.push(Node::new(Role::Fixed, format!("@ & {MOST_LEVELS}"), [self.expression(Type::U8, 0)]));
        }
        args.extend(callee.params.iter().map(|&ty| self.expression(ty, depth.saturating_sub(1))));
        Node::new(Role::Fixed, format!("{}(@)", callee.name), [Node::list(", ", args)])
    }

    pub(super) fn expression(&mut self, ty: Type, depth: u32) -> Node {
        let Some(inner) = depth.checked_sub(1).filter(|_| !self.one_in(6)) else {
            return self.leaf(ty, depth);
        };
        let gives = |callee: &Signature| callee.result == Some(ty);
        let cycle: Vec<Signature> = self.cycle.iter().filter(|each| gives(each)).cloned().collect();
        match self.rng.u32(..16) {
            0 | 1 if let Some(callee) = self.some_callee(gives) => node(ty, "@", [self.call(&callee, inner)]),
            2 if !cycle.is_empty() && self.trips < 4 => {
                let callee = self.pick(&cycle);
                node(ty, "(if levels != 0 { @ } else { @ })", [self.call(&callee, inner), self.leaf(ty, 0)])
            }
            3 => {
                let parts = [Type::Bool, ty, ty].map(|ty| self.expression(ty, inner));
                node(ty, "(if @ { @ } else { @ })", parts)
            }
            4 if self.one_in(2) => {
                let arms: Vec<String> = (self.rng.u32(..3)..self.rng.u32(3..9))
                    .map(|case| format!("{case} => {}", self.literal(ty)))
                    .collect();
                let text =
                    format!("(match @ & {} {{ {}, _ => @ }})", self.pick(&[7, 15, 255]), arms.join(", "));
                node(ty, text, [self.expression(Type::U8, inner), self.operand(ty, 0)])
            }
            _ if ty == Type::Bool => self.condition(inner),
            _ if ty == Type::Suit => node(ty, "((@ & 1) as Suit)", [self.expression(Type::U8, inner)]),
            _ => self.arithmetic(ty, inner),
        }
    }

    pub(super) fn leaf(&mut self, ty: Type, depth: u32) -> Node {
        let is_usable = |place: &Place| depth > 0 || place.len.is_none();
        if self.one_in(6) {
            return self.constant(ty);
        }
        if let Some(place) =
            self.some_place(|place| place.ty == ty && is_usable(place)).filter(|_| !self.one_in(8))
        {
            return node(ty, "@", [self.access(&place, depth)]);
        }
        match self.some_place(is_usable).filter(|_| INTEGERS.contains(&ty)) {
            Some(place) => node(ty, format!("(@ as {})", ty.name()), [self.access(&place, depth)]),
            None => self.constant(ty),
        }
    }

    /// The right side of an operator is a constant half of the time.
    pub(super) fn operand(&mut self, ty: Type, depth: u32) -> Node {
        if self.one_in(2) { self.constant(ty) } else { self.expression(ty, depth) }
    }

    fn arithmetic(&mut self, ty: Type, depth: u32) -> Node {
        let left = self.expression(ty, depth);
        match self.rng.u32(..24) {
            0..=3 => {
                let count = match self.rng.u32(..6) {
                    0 => self.expression(Type::U8, depth),
                    1 => node(Type::U8, "(@ & 7)", [self.expression(Type::U8, depth)]),
                    _ => node(
                        Type::U8,
                        Type::U8.literal(self.rng.i64(0..=(ty.limits().1.ilog2() + 2).into())),
                        [],
                    ),
                };
                node(ty, format!("(@ {} @)", self.pick(&["<<", ">>"])), [left, count])
            }
            4..=7 => {
                let from = self.any_type();
                node(ty, format!("(@ as {})", ty.name()), [self.expression(from, depth)])
            }
            8 => node(ty, "(!@)", [left]),
            9 if ty.limits().0 < 0 => node(ty, "(-@)", [left]),
            9 => node(ty, "(@ - @)", [self.constant(ty), left]),
            10 if self.trips < 20 => {
                let bytes = self.some_place(|place| {
                    place.ty == Type::U8 && place.text.starts_with('g') && place.text.ends_with(']')
                });
                let Some(Place { text, len: Some(len), .. }) = bytes else { return left };
                let slice = text.replace('@', &format!("{}..{}", self.rng.u32(..len.min(4)), len.min(12)));
                node(ty, format!("(total(&{slice}) as {})", ty.name()), [])
            }
            11..=13 => node(
                ty,
                format!("(@ {} @)", self.pick(&["*", "*", "/", "%"])),
                [left, self.operand(ty, depth)],
            ),
            _ => node(
                ty,
                format!("(@ {} @)", self.pick(&["+", "+", "-", "-", "&", "|", "^"])),
                [left, self.operand(ty, depth)],
            ),
        }
    }

    fn condition(&mut self, depth: u32) -> Node {
        let ty = self.any_type();
        let (text, parts) = match self.rng.u32(..12) {
            0..=2 => (
                format!("(@ {} @)", self.pick(&["&&", "||", "&&", "||", "&", "|", "^"])),
                [Type::Bool; 2].map(|ty| self.expression(ty, depth)),
            ),
            6 if INTEGERS.contains(&ty) => {
                // Two tests of one value.
                let subject = self.leaf(ty, 0);
                let [first, second] = [(); 2].map(|()| {
                    let mask =
                        if self.one_in(3) { format!(" & {}", self.literal(ty)) } else { String::new() };
                    format!("@{mask} {} {}", self.pick(&["==", "!=", "<", ">="]), self.literal(ty))
                });
                (format!("({first} {} {second})", self.pick(&["&&", "||"])), [subject.clone(), subject])
            }
            3 => return node(Type::Bool, "(!@)", [self.expression(Type::Bool, depth)]),
            4 | 5 if INTEGERS.contains(&ty) => (
                format!("(@ & @ {} 0)", self.pick(&["==", "!="])),
                [self.expression(ty, depth), self.operand(ty, depth)],
            ),
            _ => {
                let comparison = self.pick(&["==", "!=", "<", "<=", ">", ">="]);
                (format!("(@ {comparison} @)"), [self.expression(ty, depth), self.operand(ty, depth)])
            }
        };
        node(Type::Bool, text, parts)
    }
}
