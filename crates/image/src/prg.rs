//! The Commodore 64's `.prg`: a load address, then a BASIC program whose one line, `10 SYS`, enters the code.

use crate::cursor::Cursor;
use crate::{Memory, Result, malformed, unfit};

/// Where `LOAD` puts a BASIC program.
pub const BASIC_START: u16 = 0x0801;
/// `LOAD` would write into the video chip from here on.
const IO_START: usize = 0xd000;
const SYS: u8 = 0x9e;

/// Puts the BASIC line in front, unless the program starts at [`BASIC_START`] and so brings its own.
pub fn write(memory: &Memory) -> Result<Vec<u8>> {
    check_end(memory)?;
    let mut body = memory.window(BASIC_START, memory.end().saturating_sub(BASIC_START.into()), 0);
    if memory.start() != BASIC_START {
        let line = sys_line(memory.entry());
        let (start, lowest) = (memory.start(), BASIC_START + line.len() as u16);
        if start < lowest {
            return unfit(format!(
                "the program starts at {start:#06x}; start it at {lowest:#06x} or later to leave room for the \
                 BASIC line, or at {BASIC_START:#06x} with a line of its own"
            ));
        }
        body[..line.len()].copy_from_slice(&line);
    }
    Ok([&BASIC_START.to_le_bytes()[..], &body].concat())
}

fn sys_line(entry: u16) -> Vec<u8> {
    let digits = entry.to_string();
    let next_line = BASIC_START + 6 + digits.len() as u16;
    [&next_line.to_le_bytes()[..], &[10, 0, SYS], digits.as_bytes(), &[0, 0, 0]].concat()
}

/// The loaded bytes, BASIC line included, entered where that line says.
pub fn read(file: &[u8]) -> Result<Memory> {
    let mut cursor = Cursor::new(file);
    cursor.expect(&BASIC_START.to_le_bytes(), "the load address")?;
    let memory = Memory::at(BASIC_START, cursor.rest())?;
    check_end(&memory)?;
    let next_line = cursor.word("the BASIC line's link")?;
    cursor.word("the BASIC line's number")?;
    cursor.expect(&[SYS], "the first BASIC token (SYS)")?;
    let offset = cursor.offset();
    let text = cursor.take(cursor.rest().iter().take_while(|&&byte| byte != 0).count(), "the BASIC line")?;
    cursor.expect(&[0], "the end of the BASIC line")?;
    let Ok(entry) = String::from_utf8_lossy(text).trim_matches([' ', '(', ')']).parse() else {
        return malformed(offset, "SYS is not followed by an address");
    };
    if usize::from(next_line) != usize::from(BASIC_START) + cursor.offset() - 2 {
        return malformed(
            2,
            format!("the BASIC line's link, {next_line:#06x}, does not point past the line"),
        );
    }
    Ok(memory.with_entry(entry))
}

fn check_end(memory: &Memory) -> Result<()> {
    match memory.end().saturating_sub(IO_START) {
        0 => Ok(()),
        excess => unfit(format!("the program runs {excess} bytes into the devices at {IO_START:#06x}")),
    }
}
