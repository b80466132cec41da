//! Random functions, `main` among them.

use super::data::print;
use super::{Generator, MOST_LEVELS, Place, Signature, Type, optional};
use crate::tree::{Node, Role};

pub(super) const NEVER_INLINED: &str = "#[inline(never)]\n";

impl Signature {
    pub(super) fn new(name: impl Into<String>, params: &[Type], result: Option<Type>) -> Signature {
        Signature { name: name.into(), params: params.into(), result, is_recursive: false, work: 1 }
    }
}

impl Generator {
    /// One function, or two that call each other.
    pub(super) fn functions(&mut self) -> Vec<Node> {
        let is_recursive = self.one_in(4);
        let count = if is_recursive && self.one_in(3) { 2 } else { 1 };
        let mut signature = || {
            let params: Vec<Type> = (0..self.rng.u32(..4)).map(|_| self.any_type()).collect();
            let result = match self.is_pure {
                true => Some(self.integer_type()),
                false => (!self.one_in(4)).then(|| if self.one_in(4) { Type::Bool } else { self.any_type() }),
            };
            Signature { is_recursive, ..Signature::new(self.name("f"), &params, result) }
        };
        let group: Vec<Signature> = (0..count).map(|_| signature()).collect();
        self.cycle = if is_recursive { group.clone() } else { Vec::new() };
        let functions = group.iter().map(|signature| {
            let heading = match is_recursive {
                true => &format!("#[max_depth({})]\n", MOST_LEVELS + 1),
                false => self.pick(&["", "", "", NEVER_INLINED, NEVER_INLINED, "#[inline]\n"]),
            };
            self.function(heading, signature, Self::usual_body)
        });
        let functions = functions.collect();
        self.cycle.clear();
        self.offer(group);
        functions
    }

    fn usual_body(&mut self) -> Vec<Node> {
        let count = self.rng.u32(..=self.shape.statements);
        self.statements(count, self.shape.depth)
    }

    /// Lets later code call the functions that have been made since the last offer.
    pub(super) fn offer(&mut self, group: impl IntoIterator<Item = Signature>) {
        let activations = (self.recursions + 1).saturating_pow(MOST_LEVELS);
        let work = self.work.saturating_mul(activations).max(1);
        self.callable.extend(group.into_iter().map(|signature| Signature { work, ..signature }));
        (self.work, self.recursions) = (0, 0);
    }

    /// `heading` stands before `fn`. While `body` is called, the parameters are the last places.
    pub(super) fn function(
        &mut self,
        heading: &str,
        signature: &Signature,
        body: impl FnOnce(&mut Self) -> Vec<Node>,
    ) -> Node {
        let outer = self.places.len();
        let mut params = Vec::new();
        if signature.is_recursive {
            params.push("levels: u8".to_owned());
            self.places.push(Place::scalar("levels", Type::U8, false));
        }
        for &ty in &signature.params {
            let name = self.name("p");
            params.push(format!("var {name}: {}", ty.name()));
            self.places.push(Place::scalar(name, ty, true));
        }
        self.result = signature.result;
        let mut statements = Vec::from_iter(self.is_pure.then(|| optional("var checksum: u8;", [])));
        statements.extend(body(self));
        statements.extend(signature.result.map(|ty| {
            let checksum = if self.is_pure { format!(" ^ checksum as {}", ty.name()) } else { String::new() };
            Node::new(
                Role::Fixed,
                format!("return @{checksum};"),
                [self.expression(ty, self.shape.expression_depth)],
            )
        }));
        self.places.truncate(outer);
        let result = signature.result.map_or(String::new(), |ty| format!(" -> {}", ty.name()));
        optional(
            format!("{heading}fn {}({}){result} {{\n@\n}}", signature.name, params.join(", ")),
            [Node::list("\n", statements)],
        )
    }

    /// `on_tick`, which the glue's interrupt handler calls, and functions that it shares with other code.
    pub(super) fn handler(&mut self) -> Vec<Node> {
        let globals = (self.places.clone(), std::mem::take(&mut self.pairs));
        self.places.retain(|place| !place.mutable);
        self.is_pure = true;
        let mut items = self.functions();
        let signature = Signature::new("on_tick", &[Type::U8], Some(Type::U16));
        items.push(self.function("", &signature, |this| {
            let callee = this.pick(&this.callable.clone());
            [vec![this.call_statement(&callee, 1)], this.usual_body()].concat()
        }));
        self.offer([signature]);
        self.is_pure = false;
        (self.places, self.pairs) = globals;
        items
    }

    /// The function that the glue's `relay` calls. Only later functions call assembly, and it calls only
    /// earlier ones, so none of those is running when it is entered.
    pub(super) fn callback(&mut self) -> Node {
        let signature = Signature::new("callback", &[Type::U16, Type::U8], Some(Type::U16));
        let function = self.function("export ", &signature, Self::usual_body);
        self.offer([Signature::new("relay", &[Type::U8, Type::U16], Some(Type::U16))]);
        self.offer([Signature::new("mix", &[Type::U16, Type::U8], Some(Type::U16))]);
        self.places.push(Place::scalar("mailbox", Type::U8, true));
        function
    }

    /// A `match` in a loop that takes every arm. The arms are short, to keep the cost down.
    pub(super) fn wide_match(&mut self) -> Node {
        let signature = Signature::new(self.name("f"), &[Type::U8], None);
        let function = self.function(NEVER_INLINED, &signature, |this| {
            let offset = this.places[this.places.len() - 1].text.clone();
            let mut cases: Vec<u8> = (0..=255).collect();
            if this.one_in(2) {
                this.rng.shuffle(&mut cases);
            }
            cases.truncate(this.shape.arms as usize);
            this.places.push(Place { range: Some((0, 255)), ..Place::scalar("case", Type::U8, false) });
            let depth = std::mem::replace(&mut this.shape.expression_depth, 0);
            let mut arms: Vec<Node> = (cases.iter())
                .map(|case| {
                    optional(format!("{case} => {{ @ sum += {}; }}", this.rng.u8(1..)), [this.small_step()])
                })
                .collect();
            this.shape.expression_depth = depth;
            this.work += 256;
            arms.push(Node::new(Role::Fixed, "_ => {}", []));
            let text = format!(
                "var sum: u8;\nfor case in 0..256 {{\nmatch case + {offset} {{\n@\n}}\nsys::put(sum);\n}}"
            );
            vec![optional(text, [Node::list("\n", arms)])]
        });
        self.offer([signature]);
        function
    }

    /// An assignment without any expression inside its parts, or now and then nothing.
    fn small_step(&mut self) -> Node {
        let place =
            self.some_place(|place| place.mutable && place.ty.bytes() <= 2).filter(|_| self.one_in(2));
        let Some(place) = place else { return optional("", []) };
        optional("@ = @;", [self.access(&place, 0), self.leaf(place.ty, 0)])
    }

    /// It has no result, and so never returns early.
    pub(super) fn long_function(&mut self) -> Node {
        let signature = Signature::new(self.name("f"), &[self.any_type(), self.any_type()], None);
        let count = self.shape.long_function_statements;
        let function = self.function(NEVER_INLINED, &signature, |this| this.statements(count, 1));
        self.offer([signature]);
        function
    }

    pub(super) fn main(&mut self) -> Node {
        let (outer, has_handler) = (self.places.len(), self.shape.has_handler);
        let globals: Vec<Place> = self.places.iter().filter(|place| place.is_for_main).cloned().collect();
        let mut body = Vec::from_iter(has_handler.then(|| optional("start_timer();", [])));
        // The device holds noise until it is written.
        let has_device = globals.iter().any(|place| place.text.starts_with("latch"));
        body.extend(has_device.then(|| optional("latch[0] = input; latch[1] = 0;", [])));
        for place in globals.iter().filter(|place| place.ty != Type::Suit) {
            body.extend(self.one_in(2).then(|| place.for_each(self.fill(place))));
        }
        let has_records = !self.records.is_empty();
        body.extend(has_records.then(|| optional("fill_records(input);", [])));
        self.places.push(Place::scalar("input", Type::U8, false));
        self.result = None;
        let count = self.rng.u32(1..=self.shape.statements);
        body.extend(self.statements(count, self.shape.depth));
        for callee in self.callable.clone() {
            body.push(self.call_statement(&callee, 2));
        }
        let result = self.expression(Type::U16, 1);
        for place in self.places.clone().iter().filter(|place| place.is_for_main) {
            body.extend((!self.one_in(6)).then(|| place.for_each(print(place))));
        }
        body.extend(has_records.then(|| optional("print_records();", [])));
        body.extend(has_handler.then(|| optional("print_ticks();", [])));
        self.places.truncate(outer);
        self.offer([]);
        Node::new(
            Role::Fixed,
            "fn main(input: u8) -> u16 {\n@\nreturn @;\n}",
            [Node::list("\n", body), result],
        )
    }
}
