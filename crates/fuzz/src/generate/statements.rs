//! Random statements.

use super::{Generator, INTEGERS, Place, SUITS, Signature, Type, optional};
use crate::tree::{Node, Role};

/// Nested loops stay under so many trips in all.
const MOST_TRIPS: u32 = 600;

impl Generator {
    /// What they declare stays in scope.
    pub(super) fn statements(&mut self, count: u32, depth: u32) -> Vec<Node> {
        (0..count).map(|_| self.statement(depth)).collect()
    }

    fn block(&mut self, depth: u32) -> Node {
        let (outer, count) = (self.places.len(), self.rng.u32(1..=self.shape.nested_statements));
        let mut statements = self.statements(count, depth);
        statements.extend(self.one_in(5).then(|| self.jump()).flatten());
        self.places.truncate(outer);
        Node::list("\n", statements)
    }

    pub(super) fn statement(&mut self, depth: u32) -> Node {
        let (inner, values) = (depth.saturating_sub(1), self.shape.expression_depth);
        self.work += self.trips;
        match self.rng.u32(..if depth == 0 { 13 } else { 24 }) {
            0..=2 => self.declaration(),
            3 => optional(self.output("@"), [self.expression(Type::U8, 2)]),
            4 if let Some(callee) = self.some_callee(|_| true) => self.call_statement(&callee, 2),
            5 | 6 if self.trips < 4 && !self.cycle.is_empty() => {
                let callee = self.pick(&self.cycle.clone());
                optional("if levels != 0 {\n@\n}", [self.call_statement(&callee, 2)])
            }
            7 if !self.pairs.is_empty() => {
                let [to, from] = [(); 2].map(|()| self.pick(&self.pairs.clone()));
                optional(self.pick(&["@ = @;", "@ = same(@);"]), [self.access(&to, 1), self.access(&from, 1)])
            }
            8 if !self.records.is_empty() && self.trips < 20 && self.one_in(4) => self.record_copy(),
            4..=12 => self.assignment(),
            13 | 14 => optional("if @ {\n@\n}", [self.expression(Type::Bool, values), self.block(inner)]),
            15 | 16 => {
                let (condition, then, otherwise) =
                    (self.expression(Type::Bool, values), self.block(inner), self.block(inner));
                // Sides that start or end alike can be merged.
                let common = if self.one_in(2) { self.assignment() } else { optional("", []) };
                optional(
                    "if @ {\n@\n@\n} else {\n@\n@\n}",
                    [condition, then, common.clone(), otherwise, common],
                )
            }
            17 => self.matching(inner),
            18 => self.while_loop(inner),
            19 if depth == self.shape.depth && self.one_in(3) => self.pressure(),
            _ => self.for_loop(inner),
        }
    }

    /// A statement that makes a byte count.
    fn output(&self, byte: &str) -> String {
        match self.is_pure {
            true => format!("checksum = (checksum << 1 | checksum >> 7) ^ ({byte});"),
            false => format!("sys::put({byte});"),
        }
    }

    pub(super) fn call_statement(&mut self, callee: &Signature, depth: u32) -> Node {
        let call = self.call(callee, depth);
        match callee.result {
            Some(Type::Bool) => optional(format!("if @ {{ {} }}", self.output("1")), [call]),
            Some(_) => optional(self.output("@ as u8"), [call]),
            None => optional("@;", [call]),
        }
    }

    fn declaration(&mut self) -> Node {
        let (name, ty) = (self.name("v"), self.any_type());
        let value = self.expression(ty, self.shape.expression_depth);
        if self.one_in(8) {
            let len = self.rng.u32(1..6);
            self.places.push(Place::array(format!("{name}[@]"), ty, len, true));
            return optional(format!("var {name}: [{}; {len}] = [@; {len}];", ty.name()), [value]);
        }
        self.places.push(Place::scalar(&name, ty, true));
        optional(format!("var {name}: {} = @;", ty.name()), [value])
    }

    pub(super) fn assignment(&mut self) -> Node {
        let Some(place) = self.some_place(|place| place.mutable) else { return optional("", []) };
        let target = self.access(&place, 2);
        if place.ty == Type::U8 && place.text.starts_with('g') && !place.text.contains('.') && self.one_in(8)
        {
            return optional("bump(&mut @, @);", [target, self.operand(Type::U8, 1)]);
        }
        if INTEGERS.contains(&place.ty) && self.one_in(2) {
            let operator = self.pick(&["+=", "+=", "+=", "-=", "^=", "|=", "&="]);
            return optional(format!("@ {operator} @;"), [target, self.operand(place.ty, 2)]);
        }
        optional("@ = @;", [target, self.expression(place.ty, self.shape.expression_depth)])
    }

    /// Many values that are all alive at once.
    fn pressure(&mut self) -> Node {
        let outer = self.places.len();
        let mut statements: Vec<Node> = (0..self.rng.u32(5..14)).map(|_| self.declaration()).collect();
        statements.push(self.statement(1));
        for place in self.places.split_off(outer) {
            statements.push(optional(self.output("@ as u8"), [self.access(&place, 0)]));
        }
        optional("{\n@\n}", [Node::list("\n", statements)])
    }

    fn jump(&mut self) -> Option<Node> {
        if !self.loops.is_empty() && !self.one_in(4) {
            let label = self.pick(&self.loops.clone());
            return Some(optional(format!("{} {label};", self.pick(&["break", "continue"])), []));
        }
        self.result.map(|ty| optional("return @;", [self.expression(ty, 1)]))
    }

    fn matching(&mut self, depth: u32) -> Node {
        let ty = if self.one_in(3) { Type::Suit } else { self.integer_type() };
        let mut patterns: Vec<String> = SUITS.map(String::from).into();
        let mut value = self.expression(ty, 2);
        if ty != Type::Suit {
            let is_dense = self.one_in(2);
            let mut cases: Vec<i64> = (0..self.rng.u32(1..9))
                .map(|_| if is_dense { self.rng.i64(0..8) } else { self.number(ty) })
                .collect();
            cases.sort_unstable();
            cases.dedup();
            let pattern = |cases: &[i64]| match *cases {
                [first, last] if last % 2 == 0 => format!("{first}..={last}"),
                _ => cases.iter().map(i64::to_string).collect::<Vec<_>>().join(" | "),
            };
            patterns = cases.chunks(self.rng.usize(1..4)).map(pattern).chain(["_".into()]).collect();
            value = Node::new(Role::Fixed, if is_dense { "@ & 7" } else { "@" }, [value]);
        }
        let arms = patterns.iter().map(|pattern| {
            Node::new(Role::Fixed, format!("{pattern} => {{\n@\n}}"), [self.block(depth.min(1))])
        });
        optional("match @ {\n@\n}", [value, Node::list("\n", arms.collect())])
    }

    /// The label and the body of a loop.
    fn body(&mut self, trips: u32, depth: u32, counter: Place) -> (String, Node) {
        let (label, outer) = (self.name("'l"), self.trips);
        self.trips *= trips.max(1);
        self.work += self.trips;
        self.loops.push(label.clone());
        self.places.push(counter);
        let body = if self.one_in(3) { self.assignment() } else { self.block(depth) };
        self.places.pop();
        self.loops.pop();
        self.trips = outer;
        (label, body)
    }

    fn for_loop(&mut self, depth: u32) -> Node {
        let (name, ty) = (self.name("i"), self.integer_type());
        let (min, max) = ty.limits();
        let wanted = self
            .some_place(|place| place.len.is_some())
            .and_then(|array| array.len)
            .filter(|_| self.one_in(2));
        let trips = wanted
            .unwrap_or_else(|| self.pick(&[1, 2, 3, 4, 5, 8, 8, 12, 128, 256]))
            .min(MOST_TRIPS / self.trips)
            .max(1);
        let span = (i64::from(trips) - 1).min(max - min);
        let first = self.pick(&[0, 0, 0, 0, 1, 3, -2, 120, 250, min, max]).clamp(min, max - span);
        let (from, to) = (ty.literal(first), ty.literal(first + span));
        let (range, bounds) = match self.rng.u32(..6) {
            // The end is only known at run time, and may be before the start.
            0 | 1 if span < 100 => {
                let shorter = Node::new(
                    Role::Fixed,
                    format!("({from} + ((@ % {}) as {}))", span + 1, ty.name()),
                    [self.expression(Type::U8, 1)],
                );
                (
                    self.pick(&[
                        format!("{from}..@"),
                        format!("{from}..=@"),
                        format!("@..{to}"),
                        format!("@..={to}"),
                    ]),
                    vec![shorter],
                )
            }
            2 | 3 if first + span < max => (format!("{from}..{}", ty.literal(first + span + 1)), vec![]),
            _ => (format!("{from}..={to}"), vec![]),
        };
        let range = if self.one_in(4) { format!("({range}).rev()") } else { range };
        let counter = Place { range: Some((first, first + span)), ..Place::scalar(&name, ty, false) };
        let (label, body) = self.body(trips, depth, counter);
        optional(
            format!("{label}: for {name}: {} in {range} {{\n@\n}}", ty.name()),
            [bounds, vec![body]].concat(),
        )
    }

    /// A loop that keeps its own count.
    fn while_loop(&mut self, depth: u32) -> Node {
        let (name, ty, trips, step) =
            (self.name("n"), self.integer_type(), self.rng.i64(1..9), self.rng.i64(1..4));
        let condition =
            if self.one_in(2) { self.expression(Type::Bool, 2) } else { Node::new(Role::Fixed, "true", []) };
        let (label, body) = self.body(trips as u32, depth, Place::scalar(&name, ty, false));
        let (declared, end) = (format!("var {name}: {}", ty.name()), trips * step);
        let text = match self.rng.u32(..3) {
            0 => format!("{declared} = 0;\n{label}: while {name} < {end} && @ {{\n{name} += {step};\n@\n}}"),
            1 => format!("{declared} = {end};\n{label}: while @ && {name} != 0 {{\n{name} -= {step};\n@\n}}"),
            _ => format!(
                "{declared} = 0;\n{label}: loop {{\n{name} += {step};\nif {name} > {end} || !@ {{ break; }}\n@\n}}"
            ),
        };
        optional(text, [condition, body])
    }
}
