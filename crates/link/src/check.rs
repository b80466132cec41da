//! The rules that make an object safe to link, whoever wrote it.

use crate::{ADDRESS_SPACE, Definition, LinkError, Object, Placement, Section, SectionKind};

impl Object {
    /// Checks that every index, offset and size is in range.
    pub fn check(&self) -> Result<(), LinkError> {
        let bad = |reason| Err(LinkError::BadObject { object: self.name.clone(), reason });
        for section in &self.sections {
            if let Some(fault) = self.fault_in(section) {
                return bad(format!("section `{}` {fault}", section.name));
            }
        }
        for symbol in &self.symbols {
            if matches!(symbol.definition, Definition::InSection { section, .. } if section >= self.sections.len())
            {
                return bad(format!("symbol `{}` lies in a section that does not exist", symbol.name));
            }
        }
        Ok(())
    }

    fn fault_in(&self, section: &Section) -> Option<String> {
        let size = section.size;
        let stored = if section.kind == SectionKind::Ram { 0 } else { size as usize };
        if section.bytes.len() != stored {
            return Some(format!("holds {} bytes, not {stored}", section.bytes.len()));
        }
        let limit = match section.placement {
            Placement::Fixed(address) => ADDRESS_SPACE - u32::from(address),
            Placement::Floating { align } if !align.is_power_of_two() => {
                return Some(format!("is aligned to {align}, which is not a power of two"));
            }
            // Size alone is no fault here: the linker says by how much the program overflows.
            Placement::Floating { .. } | Placement::ZeroPage => 1 << 24,
            Placement::WithinPage => 256,
        };
        if size > limit {
            return Some(format!("has {size} bytes, and its placement allows {limit}"));
        }
        section.relocations.iter().find_map(|relocation| {
            if (relocation.offset as usize).saturating_add(relocation.kind.size()) > stored {
                Some(format!("has a relocation at offset {}, outside its bytes", relocation.offset))
            } else if relocation.symbol >= self.symbols.len() {
                Some(format!("has a relocation for symbol {}, which does not exist", relocation.symbol))
            } else {
                None
            }
        })
    }
}
