//! Commodore's `.prg`: a load address, then a BASIC program whose one line, `10 SYS`, enters the code.

use crate::cursor::Cursor;
use crate::{Memory, Result, malformed, unfit};

/// Where a machine loads its programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Model {
    /// Where `LOAD` puts a BASIC program.
    pub basic_start: u16,
    /// `LOAD` would write into registers from here on.
    devices_start: usize,
}

pub const C64: Model = Model { basic_start: 0x0801, devices_start: 0xd000 };
pub const C128: Model = Model { basic_start: 0x1c01, devices_start: 0xff00 };

const SYS: u8 = 0x9e;
/// The load address, and a line's link and number.
const FIRST_TOKEN: usize = 6;

/// Puts the BASIC line in front, unless the program starts where BASIC does and so brings its own.
pub fn write(model: Model, memory: &Memory) -> Result<Vec<u8>> {
    check_end(model, memory)?;
    let basic_start = model.basic_start;
    let mut body = memory.window(basic_start, memory.end().saturating_sub(basic_start.into()), 0);
    if memory.start() != basic_start {
        let line = sys_line(basic_start, memory.entry());
        let (start, lowest) = (memory.start(), basic_start + line.len() as u16);
        if start < lowest {
            return unfit(format!(
                "the program starts at {start:#06x}; start it at {lowest:#06x} or later to leave room for the \
                 BASIC line, or at {basic_start:#06x} with a line of its own"
            ));
        }
        body[..line.len()].copy_from_slice(&line);
    }
    Ok([&basic_start.to_le_bytes()[..], &body].concat())
}

fn sys_line(basic_start: u16, entry: u16) -> Vec<u8> {
    let digits = entry.to_string();
    let next_line = basic_start + 6 + digits.len() as u16;
    [&next_line.to_le_bytes()[..], &[10, 0, SYS], digits.as_bytes(), &[0, 0, 0]].concat()
}

/// The loaded bytes, BASIC line included, entered where that line says.
pub fn read(model: Model, file: &[u8]) -> Result<Memory> {
    let mut cursor = Cursor::new(file);
    cursor.expect(&model.basic_start.to_le_bytes(), "the load address")?;
    let memory = load(model, file)?;
    let next_line = cursor.word("the BASIC line's link")?;
    cursor.word("the BASIC line's number")?;
    cursor.take(cursor.rest().iter().take_while(|&&byte| byte != 0).count(), "the BASIC line")?;
    cursor.expect(&[0], "the end of the BASIC line")?;
    if usize::from(next_line) != usize::from(model.basic_start) + cursor.offset() - 2 {
        return malformed(
            2,
            format!("the BASIC line's link, {next_line:#06x}, does not point past the line"),
        );
    }
    Ok(memory)
}

/// Takes what the machine would. A file for another address than BASIC's is entered at its start.
pub fn load(model: Model, file: &[u8]) -> Result<Memory> {
    let memory = contents(model, file)?;
    if memory.start() != model.basic_start {
        return Ok(memory);
    }
    let line = file.get(FIRST_TOKEN..).unwrap_or_default().trim_ascii_start();
    let Some(argument) = line.strip_prefix(&[SYS]) else {
        return malformed(
            FIRST_TOKEN.min(file.len()),
            "it does not begin with SYS, so it needs Commodore's BASIC: ply8 has no vendor's ROM",
        );
    };
    let text = argument.iter().skip_while(|byte| b" (".contains(byte));
    let digits: String = text.map(|&byte| char::from(byte)).take_while(char::is_ascii_digit).collect();
    match digits.parse() {
        Ok(entry) => Ok(memory.with_entry(entry)),
        Err(_) => malformed(file.len() - argument.len(), "SYS is not followed by an address"),
    }
}

/// The bytes at their load address, whatever they are.
pub fn contents(model: Model, file: &[u8]) -> Result<Memory> {
    let mut cursor = Cursor::new(file);
    let memory = Memory::at(cursor.word("the load address")?, cursor.rest())?;
    check_end(model, &memory).map(|()| memory)
}

fn check_end(Model { devices_start, .. }: Model, memory: &Memory) -> Result<()> {
    match memory.end().saturating_sub(devices_start) {
        0 => Ok(()),
        excess => unfit(format!("the program runs {excess} bytes into the devices at {devices_start:#06x}")),
    }
}
