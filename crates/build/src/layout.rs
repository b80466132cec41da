//! Fits a program's objects into the machine's memory.

use std::ops::Range;

use ply8_link::{Layout, LinkError, Linked, Object, Placement, SectionKind};
use ply8_source::Diagnostic;

use crate::recipe::Recipe;

pub(crate) fn link(
    recipe: &Recipe,
    assembled: &[Object],
    code: Option<&ply8_codegen::Output>,
) -> Result<Linked, Vec<Diagnostic>> {
    let mut objects: Vec<_> = assembled.iter().chain(code.map(|code| &code.object)).cloned().collect();
    let layout = layout(recipe, assembled);
    let mut errors = match ply8_link::link(&objects, &layout) {
        Ok(linked) => return Ok(linked),
        Err(errors) => errors,
    };
    // The code generator puts a table that finds no room past the end. Set afloat, it shows by how
    // much the whole is too large.
    if code.is_some() && errors.iter().any(|error| matches!(error, LinkError::OutsideRom { .. })) {
        let generated = objects.last_mut().into_iter().flat_map(|object| &mut object.sections);
        for table in generated.filter(|section| section.kind == SectionKind::Data) {
            (table.placement, table.keep) = (Placement::ANYWHERE, true);
        }
        errors = ply8_link::link(&objects, &layout).err().unwrap_or(errors);
    }
    let diagnostic = |error: &LinkError| match error {
        LinkError::Overflow { .. } | LinkError::NoGap { .. } => Diagnostic::lack_of_room(error.to_string()),
        _ => Diagnostic::error(error.to_string()),
    };
    Err(errors.iter().map(diagnostic).collect())
}

fn layout(recipe: &Recipe, assembled: &[Object]) -> Layout {
    let mut layout = Layout { rom: recipe.program.rom.clone(), ram: recipe.program.ram.clone() };
    // Where a loader puts the program in RAM, the user's own `org` may lie anywhere.
    let mut images =
        recipe.target.description.images.iter().filter(|image| image.program == recipe.program.name);
    if recipe.is_users_assembly && !images.any(|image| image.format.is_rom()) {
        let sections = assembled.iter().flat_map(|object| &object.sections);
        layout.rom.extend(sections.filter_map(|section| match section.placement {
            Placement::Fixed(start) => Some(start.into()..u32::from(start) + section.bytes.len() as u32),
            _ => None,
        }));
    }
    layout
}

/// What is left of some regions beside the fixed sections of assembly.
pub(crate) fn free(regions: &[Range<u32>], assembled: &[Object]) -> Vec<Range<u32>> {
    let mut free = regions.to_vec();
    for section in assembled.iter().flat_map(|object| &object.sections) {
        if let (Placement::Fixed(address), 1..) = (section.placement, section.size) {
            let taken = u32::from(address)..u32::from(address) + section.size;
            let halves =
                |it: &Range<u32>| [it.start..it.end.min(taken.start), it.start.max(taken.end)..it.end];
            free = free.iter().flat_map(halves).filter(|half| !half.is_empty()).collect();
        }
    }
    free
}
