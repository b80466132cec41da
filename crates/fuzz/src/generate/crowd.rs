//! More busy variables than a CPU's fast memory holds, so that the others must do without it.

use super::functions::NEVER_INLINED;
use super::{Generator, Place, Signature, Type, optional};
use crate::tree::Node;

impl Generator {
    /// The variables, and a function whose loop makes each depend on the one before.
    pub(super) fn crowd(&mut self) -> Vec<Node> {
        let (mut members, mut bytes) = (Vec::new(), 0);
        while bytes < self.shape.crowd_bytes {
            let ty = self.pick(&[Type::U8, Type::U16, Type::U16, Type::I16]);
            members.push(Place { is_for_main: false, ..Place::scalar(self.name("c"), ty, true) });
            bytes += ty.bytes();
        }
        let declaration =
            |member: &Place| optional(format!("var {}: {};", member.text, member.ty.name()), []);
        let mut items = vec![in_rows(members.iter().map(declaration).collect())];

        let signature = Signature::new("churn", &[Type::U16], Some(Type::U16));
        items.push(self.function(NEVER_INLINED, &signature, |this| {
            let seed = this.places[this.places.len() - 1].text.clone();
            let (mut steps, mut previous) = (Vec::new(), &seed);
            for member in &members {
                let operator = this.pick(&["+=", "+=", "-=", "^="]);
                steps.push(optional(format!("{} {operator} {previous} as {};", member.text, member.ty.name()), []));
                previous = &member.text;
            }
            this.work += 3 * members.len() as u32;
            let text = format!("for round in 0..3 {{\n@\n{seed} += {previous} as u16 + 0x135;\n}}\nsys::put({seed} as u8); sys::put(({seed} >> 8) as u8);");
            vec![optional(text, [in_rows(steps)])]
        }));
        self.offer([signature]);
        // All of them would leave other places few uses.
        self.rng.shuffle(&mut members);
        self.places.extend(members.into_iter().take(12).map(|member| Place { is_for_main: true, ..member }));
        items
    }
}

/// Several to a line, so that they do not count for most of the program's length.
fn in_rows(nodes: Vec<Node>) -> Node {
    Node::list("\n", nodes.chunks(8).map(|row| Node::list(" ", row.into())).collect())
}
