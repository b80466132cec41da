//! Writing a table row by row, and looking rows up.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::{Cpu, Field, FieldKind, Form, MAX_SIZE, Places};

/// A table being written.
pub(crate) struct Rows {
    cpu: Cpu,
    forms: Vec<Form>,
}

/// The row just added, open for its details.
pub(crate) struct Row<'a>(&'a mut Form);

impl Rows {
    pub fn new(cpu: Cpu) -> Rows {
        Rows { cpu, forms: Vec::new() }
    }

    /// Adds a form whose fields follow `opcode` in the order of their placeholders.
    pub fn add(&mut self, syntax: impl Into<String>, opcode: &[u8], cycles: u8) -> Row<'_> {
        let syntax = syntax.into();
        let mut template = [0; MAX_SIZE];
        template[..opcode.len()].copy_from_slice(opcode);
        let mut size = opcode.len() as u8;
        let mut fields = Vec::new();
        for name in syntax.split(['{', '}']).skip(1).step_by(2) {
            let kind = FieldKind::from_placeholder(name).expect("the tables use only known placeholders");
            let offset = if kind == FieldKind::InBank { size - 1 } else { size };
            fields.push(Field { kind, offset });
            size = offset + kind.size() as u8;
        }
        Row(self.forms.push_mut(Form {
            cpu: self.cpu,
            syntax,
            template,
            fields,
            size,
            cycles,
            cycles_taken: cycles,
            page_penalty: false,
            documented: true,
            reads: 0,
            writes: 0,
        }))
    }

    pub fn finish(self) -> Table {
        Table { forms: self.forms, by_syntax: OnceLock::new(), by_first_byte: OnceLock::new() }
    }
}

impl Row<'_> {
    pub fn reads(self, places: Places) -> Self {
        self.0.reads |= places;
        self
    }

    pub fn writes(self, places: Places) -> Self {
        self.0.writes |= places;
        self
    }

    /// Both reads and writes.
    pub fn updates(self, places: Places) -> Self {
        self.reads(places).writes(places)
    }

    pub fn taken(self, cycles: u8) -> Self {
        self.0.cycles_taken = cycles;
        self
    }

    pub fn page_penalty(self, applies: bool) -> Self {
        self.0.page_penalty = applies;
        self
    }

    pub fn documented(self, documented: bool) -> Self {
        self.0.documented = documented;
        self
    }

    /// Moves the only field ahead of the last opcode byte, as the Z80's indexed bit instructions have it.
    pub fn opcode_last(self) -> Self {
        self.0.template.swap(2, 3);
        self.0.fields[0].offset = 2;
        self
    }

    /// Exchanges two fields of one size, as the 8086 stores `segment:offset`.
    pub fn last_field_first(self) -> Self {
        self.0.fields.reverse();
        self
    }
}

/// A finished table. Each index is built when first used.
pub(crate) struct Table {
    forms: Vec<Form>,
    by_syntax: OnceLock<FxHashMap<&'static str, &'static Form>>,
    by_first_byte: OnceLock<Vec<Vec<&'static Form>>>,
}

impl Table {
    pub fn forms(&self) -> &[Form] {
        &self.forms
    }

    pub fn find(&'static self, syntax: &str) -> Option<&'static Form> {
        let index = || {
            let mut index = FxHashMap::with_capacity_and_hasher(self.forms.len(), Default::default());
            for form in &self.forms {
                let shortest = index.entry(form.syntax.as_str()).or_insert(form);
                if form.size < shortest.size {
                    *shortest = form;
                }
            }
            index
        };
        self.by_syntax.get_or_init(index).get(syntax).copied()
    }

    pub fn starting_with(&'static self, byte: u8) -> impl Iterator<Item = &'static Form> {
        let index = self.by_first_byte.get_or_init(|| {
            let mut index = vec![Vec::new(); 256];
            for form in &self.forms {
                match form.opcode_mask()[0] {
                    0xff => index[usize::from(form.template[0])].push(form),
                    mask => (0..=255)
                        .filter(|byte| byte & mask == form.template[0])
                        .for_each(|byte| index[usize::from(byte)].push(form)),
                }
            }
            index
        });
        index[usize::from(byte)].iter().copied()
    }
}
