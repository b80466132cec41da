//! From the written form to the model: fills in defaults and finds what cannot be.

use std::collections::BTreeSet;
use std::ops::Range;

use ply8_isa::Cpu;
use toml::Spanned;

use crate::{
    Channel, Encoding, Format, Harness, Image, Param, Problem, Program, Settings, Space, Target, syntax,
};

/// The clocks that the emulators' time keeping is made for.
const CLOCKS: Range<u32> = 10_000..100_000_001;

pub fn target(mut file: syntax::Target) -> Result<Target, Vec<Problem>> {
    if file.board.as_ref().is_none_or(|board| board.get_ref() == Target::GENERIC) {
        complete_generic(&mut file);
    }
    // A bare target's name stands for its board.
    if let Some(board) =
        file.board.as_mut().filter(|board| Cpu::with_back_end().any(|cpu| cpu.info().name == board.get_ref()))
    {
        *board.get_mut() = Target::BARE.into();
    }
    let mut checker = Checker::default();
    for screen in file.screen.iter().filter(|screen| !screen.get_ref().is_sound()) {
        let message =
            "the board must lie within `picture`, `margin` within a square, and `prompt_row` below two rows";
        checker.refuse(screen.span(), message);
    }
    let name = checker.name(&file.name);
    for program in file.program {
        checker.program(program);
    }
    match checker.programs.first() {
        None if checker.problems.is_empty() => {
            checker.refuse(file.name.span(), "a target needs a `[[program]]`")
        }
        Some(main) => {
            let main = main.clone();
            if let Some(serial) = &file.serial {
                for address in [serial.get_ref().data, serial.get_ref().status] {
                    checker.device(&main, serial.get_ref().space, address.into(), serial.span());
                }
                if serial.get_ref().can_read == 0 || serial.get_ref().data == serial.get_ref().status {
                    let message = "a serial port needs a bit in `can_read`, and `status` apart from `data`";
                    checker.refuse(serial.span(), message);
                }
            }
        }
        None => {}
    }
    if !checker.problems.is_empty() {
        return Err(checker.problems);
    }
    let images = file.image.into_iter().map(|image| checker.image(image, &name)).collect();
    if !checker.problems.is_empty() {
        return Err(checker.problems);
    }
    Ok(Target {
        title: file.title.unwrap_or_else(|| name.clone()),
        name,
        board_place: file.board.as_ref().map(Spanned::span),
        engine_place: file.engine.as_ref().map(Spanned::span),
        board: file.board.map_or_else(|| Target::GENERIC.to_owned(), Spanned::into_inner),
        engine: file.engine.map_or_else(|| "micro".to_owned(), Spanned::into_inner),
        front_end: file.front_end,
        screens: file.screen.into_iter().map(Spanned::into_inner).collect(),
        start: file.start,
        serial: file.serial.map(Spanned::into_inner),
        programs: checker.programs,
        images,
    })
}

/// A home-built board need say no more than its hardware: it gets the bundled start-up code, the
/// console, and one ROM image.
fn complete_generic(file: &mut syntax::Target) {
    let Some(program) = file.program.first_mut().map(Spanned::get_mut) else { return };
    let (Some(cpu), Some(clock), Some(rom)) = (program.cpu, &program.clock, &program.rom) else { return };
    if !cpu.info().has_back_end {
        return;
    }
    if program.asm.is_none() {
        program.asm = Some(vec![format!("generic/start-{cpu}.asm")]);
        program.root.get_or_insert_with(|| "frontends/console/main.ply".into());
    }
    let size = |regions: &[syntax::Region]| -> u32 {
        regions.iter().map(|it| u32::from(it.get_ref().1.saturating_sub(it.get_ref().0)) + 1).sum()
    };
    for (name, value) in [
        ("MACHINE_SPEED", (clock.get_ref() / cpu.info().relative_cycles).clamp(1, u16::MAX.into())),
        ("RECORD_PLIES", (size(program.ram.as_deref().unwrap_or_default()) / 16).clamp(2, 1024)),
        ("BOOK_MOVES", (size(rom).saturating_sub(8192) / 16).min(1000)),
    ] {
        program.params.entry(name.into()).or_insert(Param::Integer(value.into()));
    }
    let ends = || rom.iter().flat_map(|region| <[u16; 2]>::from(*region.get_ref()));
    if let (true, Some(first), Some(last)) = (file.image.is_empty(), ends().min(), ends().max()) {
        let place = file.name.span();
        let image = syntax::Image {
            file: Some(Spanned::new(place.clone(), format!("{}.rom", file.name))),
            window: Some(Spanned::new(place.clone(), (first, last))),
            ..syntax::Image::default()
        };
        file.image.push(Spanned::new(place, image));
    }
}

#[derive(Default)]
struct Checker {
    programs: Vec<Program>,
    /// Every path that an image is written to, in small letters as some file systems see it.
    outputs: BTreeSet<String>,
    problems: Vec<Problem>,
}

impl Checker {
    fn refuse(&mut self, place: Range<usize>, message: impl Into<String>) {
        self.problems.push(Problem { message: message.into(), place });
    }

    /// Names become names of folders and files.
    fn name(&mut self, name: &Spanned<String>) -> String {
        let text = name.get_ref();
        if text.is_empty() || !text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_') {
            self.refuse(name.span(), format!("`{text}` is no name: use letters, digits, `-` and `_`"));
        }
        text.clone()
    }

    fn earlier_program(&mut self, name: &Spanned<String>) -> Option<Program> {
        let found = self.programs.iter().find(|program| program.name == *name.get_ref()).cloned();
        if found.is_none() {
            let known: Vec<_> = self.programs.iter().map(|program| format!("`{}`", program.name)).collect();
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            self.refuse(name.span(), format!("no program is named `{name}`; there are: {known}"));
        }
        found
    }

    fn program(&mut self, written: Spanned<syntax::Program>) {
        let place = written.span();
        let written = written.into_inner();
        let base = match (&written.like, written.cpu, &written.clock, &written.rom) {
            (Some(like), ..) => self.earlier_program(like),
            (None, Some(cpu), Some(_), Some(_)) => Some(blank_program(cpu, written.root.is_some())),
            _ => return self.refuse(place, "a program needs `cpu`, `clock` and `rom`, or else `like`"),
        };
        let Some(mut program) = base else { return };

        program.name = written.name.as_ref().map_or_else(|| "main".to_owned(), |name| self.name(name));
        if self.programs.iter().any(|other| other.name == program.name) {
            let place = written.name.as_ref().map_or(place.clone(), Spanned::span);
            self.refuse(
                place,
                format!("two programs are named `{}`: give each its own `name`", program.name),
            );
        }
        program.cpu = written.cpu.unwrap_or(program.cpu);
        if let Some(clock) = &written.clock {
            program.clock = *clock.get_ref();
            if !CLOCKS.contains(&program.clock) {
                let (slowest, fastest) = (CLOCKS.start, CLOCKS.end - 1);
                self.refuse(
                    clock.span(),
                    format!("the clock is in hertz, {slowest} to {fastest}, not {clock}"),
                );
            }
        }
        self.memory(&mut program, &written, &place);

        program.stack_reserve = written.stack_reserve.map_or(program.stack_reserve, u32::from);
        program.restarts = written.restarts.unwrap_or(program.restarts);
        program.ix = written.ix.unwrap_or(program.ix);
        program.entry = written.entry.or(program.entry);
        program.asm = written.asm.unwrap_or(program.asm);
        program.root = written.root.or(program.root);
        program.has_engine = written.has_engine.unwrap_or(program.has_engine);
        program.encoding.alphabet = written.encoding.unwrap_or(program.encoding.alphabet);
        program.encoding.characters.extend(written.characters);
        program.common.overlay(&Settings {
            opt: written.opt,
            modules: written.modules,
            params: written.params,
        });
        for (engine, settings) in &written.engines {
            program.engines.entry(engine.clone()).or_default().overlay(settings);
        }
        program.interpreter_modules.extend(written.interpreter_modules);
        if let Some(harness) = written.harness {
            program.harness = Some(self.harness(&program, harness));
        }
        if !program.cpu.info().has_back_end && program.root.is_some() {
            let message =
                format!("Ply is not compiled for the {}: leave `root` out and use `asm`", program.cpu);
            self.refuse(place, message);
        }
        self.programs.push(program);
    }

    fn memory(&mut self, program: &mut Program, written: &syntax::Program, place: &Range<usize>) {
        let lists = [(&mut program.rom, &written.rom), (&mut program.ram, &written.ram)];
        for (regions, written) in lists.into_iter().chain([(&mut program.battery, &written.battery)]) {
            if let Some(written) = written {
                *regions = written.iter().map(|region| self.region(region)).collect();
            }
        }
        if program.rom.is_empty() {
            self.refuse(place.clone(), "`rom` needs at least one region");
        }
        let place_of = |list: &Option<Vec<syntax::Region>>, index: usize| {
            list.as_ref().map_or(place.clone(), |regions| regions[index].span())
        };
        let rom = program.rom.iter().enumerate().map(|(i, region)| (region, place_of(&written.rom, i)));
        let ram = program.ram.iter().enumerate().map(|(i, region)| (region, place_of(&written.ram, i)));
        let all: Vec<_> = rom.chain(ram.filter(|_| !program.cpu.info().separate_ram)).collect();
        for (index, (region, place)) in all.iter().enumerate() {
            let overlaps = |other: &Range<u32>| other.start < region.end && region.start < other.end;
            if let Some((other, _)) = all[..index].iter().find(|(other, _)| overlaps(other)) {
                self.refuse(place.clone(), format!("{} overlaps {}", show(region), show(other)));
            }
        }
        for (index, region) in program.battery.iter().enumerate() {
            if !region.clone().all(|address| program.ram.iter().any(|ram| ram.contains(&address))) {
                let message = format!("battery RAM {} must be listed in `ram` too", show(region));
                self.refuse(place_of(&written.battery, index), message);
            }
        }
        program.ram_for_code = written.ram_for_code.as_ref().map_or(0, |bytes| (*bytes.get_ref()).into());
        if let Some(bytes) = written.ram_for_code.as_ref().filter(|_| program.with_ram_for_code().is_none()) {
            let message =
                "`ram_for_code` must be a part of a region of `ram` that starts where one of `rom` ends";
            self.refuse(bytes.span(), message);
        }
    }

    fn region(&mut self, region: &syntax::Region) -> Range<u32> {
        let &(first, last) = region.get_ref();
        if last < first {
            let message = format!("a region is [first, last], but {last:#06x} lies before {first:#06x}");
            self.refuse(region.span(), message);
        }
        u32::from(first)..u32::from(last.max(first)) + 1
    }

    fn harness(&mut self, program: &Program, written: syntax::Harness) -> Harness {
        let channel = Channel { space: written.space, at: *written.at.get_ref() };
        let before = self.problems.len();
        for address in [0, 1].map(|offset| u32::from(channel.at) + offset) {
            if self.problems.len() == before {
                self.device(program, channel.space, address, written.at.span());
            }
        }
        let settings = Settings { opt: None, modules: written.modules, params: written.params };
        Harness { channel, asm: written.asm, settings }
    }

    fn device(&mut self, program: &Program, space: Space, address: u32, place: Range<usize>) {
        let taken = program.rom.iter().chain(&program.ram).find(|region| region.contains(&address));
        let message = match (space, taken) {
            (Space::Port, _) if !program.cpu.info().ports => {
                format!("the {} has no ports: use `\"memory\"`", program.cpu)
            }
            (Space::Port, _) if address > 0xff => format!("ports end at 0xff, so {address:#x} is none"),
            (Space::Memory, _) if address > 0xffff => format!("memory ends at 0xffff, before {address:#x}"),
            (Space::Memory, Some(region)) => format!("{address:#06x} lies in the region {}", show(region)),
            _ => return,
        };
        self.refuse(place, message);
    }

    fn image(&mut self, written: Spanned<syntax::Image>, target: &str) -> Image {
        let place = written.span();
        let written = written.into_inner();
        let format = written.format.unwrap_or(Format::RAW);
        if written.file.is_none() && written.mame.is_empty() {
            self.refuse(place.clone(), "an image needs `file` or `mame`");
        }
        for (key, is_given, its_format, is_needed) in [
            ("window", written.window.is_some(), Format::RAW, false),
            ("source", written.source.is_some(), Format::Copy, true),
        ] {
            if is_given && format != its_format {
                self.refuse(
                    place.clone(),
                    format!("`{key}` belongs to the format `{its_format}`, not `{format}`"),
                );
            } else if is_needed && !is_given && format == its_format {
                self.refuse(place.clone(), format!("the format `{format}` needs `{key}`"));
            }
        }
        let program = written.program.and_then(|name| self.earlier_program(&name)).map(|found| found.name);
        Image {
            file: written.file.map(|file| self.output(target, file)),
            mame: written.mame.into_iter().map(|path| self.output("/mame", path)).collect(),
            format,
            program: program.unwrap_or_else(|| self.programs[0].name.clone()),
            window: written.window.map(|window| self.region(&window)),
            fill: written.fill.unwrap_or(0xff),
            label: written.label.unwrap_or_else(|| "PLY8".to_owned()),
            source: written.source,
            stand_in: written.stand_in,
        }
    }

    fn output(&mut self, folder: &str, path: Spanned<String>) -> String {
        let text = path.get_ref();
        if text.contains(['\\', ':', '\0']) || text.split('/').any(|part| ["", ".", ".."].contains(&part)) {
            self.refuse(path.span(), format!("`{text}` must be a plain path inside the output folder"));
        } else if !self.outputs.insert(format!("{folder}/{text}").to_lowercase()) {
            self.refuse(path.span(), format!("two images are written to `{text}`"));
        }
        path.into_inner()
    }
}

fn blank_program(cpu: Cpu, has_engine: bool) -> Program {
    Program {
        name: String::new(),
        cpu,
        clock: 0,
        rom: Vec::new(),
        ram: Vec::new(),
        battery: Vec::new(),
        ram_for_code: 0,
        stack_reserve: 0,
        restarts: false,
        ix: false,
        entry: None,
        asm: Vec::new(),
        root: None,
        has_engine,
        encoding: Encoding::default(),
        common: Settings::default(),
        engines: Default::default(),
        interpreter_modules: Default::default(),
        harness: None,
    }
}

fn show(region: &Range<u32>) -> String {
    format!("{:#06x}-{:#06x}", region.start, region.end - 1)
}
