//! Large structs, which are copied and swapped whole.

use super::data::print;
use super::functions::NEVER_INLINED;
use super::{Generator, Place, Signature, Type, optional};
use crate::tree::{Node, Role};

impl Generator {
    /// The struct, an array of it, and functions that fill, shuffle and print that.
    pub(super) fn records(&mut self) -> Vec<Node> {
        let len = self.pick(&[2, 4, 4, 5, 9]);
        let array = Place::array("records[@]", Type::U8, len, true);
        let (mut declared, mut fields, mut bytes) = (Vec::new(), Vec::new(), 0);
        while bytes < self.shape.record_bytes {
            let (name, ty) = (self.name("m"), if self.one_in(2) { Type::U16 } else { self.integer_type() });
            let field = |suffix: String| Place {
                text: format!("records[@].{name}{suffix}"),
                ty,
                is_for_main: false,
                ..array.clone()
            };
            let count = self.one_in(12).then(|| self.rng.u32(1..5));
            match count {
                Some(count) => fields.extend((0..count).map(|index| field(format!("[{index}]")))),
                None => fields.push(field(String::new())),
            }
            let ty_name = count.map_or(ty.name().into(), |count| format!("[{}; {count}]", ty.name()));
            declared.push(format!("{name}: {ty_name}"));
            bytes += ty.bytes() * count.unwrap_or(1);
        }
        let mut items = vec![
            optional(format!("struct Record {{ {} }}", declared.join(", ")), []),
            optional(format!("var records: [Record; {len}];"), []),
            optional("fn copy(to: &mut Record, from: &Record) { *to = *from; }", []),
        ];
        let for_each = |heading: &str, statements: Vec<String>| {
            let statements = statements.into_iter().map(|text| optional(text, [])).collect();
            optional(format!("{heading} {{ for i: u16 in 0..{len} {{ @ }} }}"), [Node::list(" ", statements)])
        };
        items.push(for_each(
            "fn fill_records(input: u8)",
            fields.iter().map(|field| self.fill(field)).collect(),
        ));
        items.push(for_each("fn print_records()", fields.iter().map(print).collect()));

        self.records.push(array);
        self.rng.shuffle(&mut fields);
        self.places.extend(fields.into_iter().take(4));
        let signature = Signature::new(self.name("f"), &[Type::U8, Type::U8], None);
        items.push(self.function(NEVER_INLINED, &signature, |this| vec![this.record_swap()]));
        self.offer([signature]);
        items
    }

    pub(super) fn record_copy(&mut self) -> Node {
        let [to, from] = [(); 2].map(|()| self.record());
        self.work += self.trips * self.shape.record_bytes;
        optional(self.pick(&["@ = @;", "@ = @;", "copy(&mut @, &@);"]), [to, from])
    }

    fn record_swap(&mut self) -> Node {
        let [one, other] = [(); 2].map(|()| self.record());
        self.work += 3 * self.shape.record_bytes;
        let between = if self.one_in(3) { self.assignment() } else { Node::new(Role::Fixed, "", []) };
        optional("let held = @;\n@ = @;\n@\n@ = held;", [one.clone(), one, other.clone(), between, other])
    }

    fn record(&mut self) -> Node {
        let record = self.pick(&self.records.clone());
        self.access(&record, 1)
    }
}
