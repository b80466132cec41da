//! An IBM PC 5150 with 640 KB and a CGA, and no vendor code.
//!
//! Every interrupt vector leads to an address of its own in the ROM, where the board serves the call itself. A
//! `.com` is loaded as DOS would; a floppy runs its own boot sector, and has no DOS. In the worst case there is
//! less memory, and the seed chooses between the CGA and the MDA, and between DOS 2 and DOS 3.

mod bios;
mod console;
mod dos;
mod keyboard;
mod memory;
mod speaker;
mod video;

use ply8_emu::{Core, I8088};
use ply8_image::{Format, com, fat12};
use ply8_target::FrontEnd;

use self::bios::Floppy;
use self::dos::Dos;
use self::keyboard::Keyboard;
use self::speaker::Speaker;
use self::video::{Adapter, Video};
use crate::{
    Board, BootError, Cell, Computer, Disk, Fault, InputError, Machine, Mapping, Memory, Panel, PanelKind,
    Picture, Processor, Schedule, Setup, Stop, System, Tone,
};

pub(crate) const BOARD: Board =
    Board { name: "ibm-pc", panel: PanelKind::Screen, front_end: FrontEnd::Screen, screens: &[], boot };

const CLOCK_HZ: u32 = 4_772_727;
/// The timer counts to 65,536, once in four clocks.
const TICK_CYCLES: u64 = 4 << 16;
/// Refreshing the RAM takes a clock for every so many of the CPU's, and is charged in slices.
const CYCLES_PER_REFRESH_CLOCK: u64 = 14;
const SLICE: u64 = 4096;
const RAM: usize = 640 * 1024;
const WORST_CASE_RAM: usize = 192 * 1024;
/// What the BIOS, DOS or a resident program may push at any moment.
const BORROWED_STACK: u32 = 128;

type Pc = Computer<System<I8088, u32>, Parts>;

struct Parts {
    /// The program's own segment is in the system's memory instead.
    ram: Vec<u8>,
    video: Video,
    keyboard: Keyboard,
    speaker: Speaker,
    floppy: Option<Floppy>,
    dos: Option<Dos>,
    /// What DOS and the BIOS have printed, and the line that DOS is reading.
    printed: Vec<u8>,
    line: Vec<u8>,
    next_tick: u64,
    /// The CPU's clocks that the refresh has not yet been charged for.
    unrefreshed: u64,
    noise: fastrand::Rng,
}

fn boot(setup: &Setup) -> Result<Box<dyn Machine>, BootError> {
    let (file, format) = setup.image(&[Format::Com, Format::PcDisk])?;
    let mut noise = setup.noise();
    let is_chosen = |bit: u32| setup.is_worst_case && setup.seed >> bit & 1 == 1;
    let segment = if format == Format::Com { noise.u16(0x800..0x1400) } else { fat12::LOAD_SEGMENT };
    let mut ram = vec![0; if setup.is_worst_case { WORST_CASE_RAM } else { RAM }];
    noise.fill(&mut ram);
    let mut memory = Memory::new(&mut noise);
    memory.map(0..0x1_0000, Mapping::Ram);

    let stack = setup.stack_less(BORROWED_STACK).map_err(|problem| file.refuse(problem))?;
    let mut system = System::<I8088, u32>::new(memory, &Setup { stack, ..setup.clone() }, &mut noise);
    system.base = I8088::address(segment, 0);
    let parts = Parts {
        ram,
        video: Video::new(if is_chosen(1) { Adapter::Mda } else { Adapter::Cga }),
        keyboard: Keyboard::default(),
        speaker: Speaker::default(),
        floppy: None,
        dos: None,
        printed: Vec::new(),
        line: Vec::new(),
        next_tick: TICK_CYCLES,
        unrefreshed: 0,
        noise,
    };
    let mut pc = Pc { system, parts, clock_hz: CLOCK_HZ };
    pc.start_bios();
    if format == Format::Com {
        let program = com::read(&file.bytes).map_err(|error| file.refuse(error))?;
        pc.start_under_dos(&program, segment, if is_chosen(2) { 2 } else { 3 });
    } else {
        pc.start_from_floppy(&file.bytes).map_err(|problem| file.refuse(problem))?;
    }
    Ok(Box::new(pc))
}

impl Schedule for Pc {
    fn run(&mut self, cycle: u64) -> Result<Stop, Fault> {
        while self.system.cycles() < cycle {
            let start = self.system.cycles();
            if start >= self.parts.next_tick {
                self.parts.next_tick = (start + 1).next_multiple_of(TICK_CYCLES);
                self.system.cpu.irq = Some(bios::TIMER);
            }
            let mut stop = self.system.run(&mut self.parts, cycle.min(start + SLICE))?;
            self.parts.unrefreshed += self.system.cycles() - start;
            self.system.cpu.stall(self.parts.unrefreshed / CYCLES_PER_REFRESH_CLOCK);
            self.parts.unrefreshed %= CYCLES_PER_REFRESH_CLOCK;
            if stop == Stop::Elapsed {
                stop = self.serve_interrupt()?;
            }
            if stop != Stop::Elapsed {
                return Ok(stop);
            }
        }
        Ok(Stop::Elapsed)
    }
}

impl Panel for Pc {
    fn keys(&self) -> Vec<&'static str> {
        keyboard::labels()
    }

    fn set_key(&mut self, label: &str, down: bool) -> Result<(), InputError> {
        self.parts.keyboard.set(label, down, self.system.cycles())
    }

    fn type_text(&mut self, text: &str) -> Result<(), InputError> {
        self.parts.keyboard.type_text(text, self.system.cycles())
    }

    fn is_typing(&self) -> bool {
        self.parts.keyboard.is_typing(self.system.cycles())
    }

    fn printed(&self) -> &[u8] {
        &self.parts.printed
    }

    fn screen_cells(&self) -> Option<Vec<Vec<Cell>>> {
        Some(self.parts.video.shaded_cells())
    }

    fn screen_text(&self) -> Option<Vec<String>> {
        Some(Cell::text(&self.parts.video.cells()))
    }

    fn picture(&self) -> Option<Picture> {
        Some(self.parts.video.picture())
    }

    fn present_tone(&self) -> Option<Tone> {
        self.parts.speaker.present_tone(self.system.cycles())
    }

    fn take_tones(&mut self) -> Vec<Tone> {
        std::mem::take(&mut self.parts.speaker.tones)
    }

    fn disk(&self) -> Option<&Disk> {
        self.parts.dos.as_ref().map(|dos| &dos.disk)
    }

    fn insert_disk(&mut self, disk: Disk) -> Result<(), InputError> {
        self.parts.dos.as_mut().ok_or(InputError::NoDrive)?.disk = disk;
        Ok(())
    }
}
