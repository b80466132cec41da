//! What is debugged: a build, and the work that it is given.

use ply8_build::{
    BUNDLED, Build, Debugging, Lowered, Opt, Options, Program, Purpose, Report, Target, Toolchain,
};
use ply8_chess::Position;
use ply8_drive::ProbeMap;
use ply8_probe::{Outline, Probes, Symbols};
use ply8_source::{Sources, Span};

use crate::code::CodeMap;

pub(crate) const NO_ADDRESSES: &str = "the interpreter has no addresses";

const ON_BARE_CPU: &str = "traced code does not fit this machine, so the engine runs on the bare CPU, with the \
    machine's parameters; `--opt size` or `speed` runs it on the machine, with fewer variables to show";
const TRACED_FOR_SIZE: &str =
    "unoptimised code does not fit, so it is optimised for size; every variable can still be shown";
const UNTRACED: &str =
    "traced code does not fit, so it is optimised for size, and many variables cannot be shown";

#[derive(Clone)]
pub enum Job {
    /// A program's `main`. Only a bare CPU and the interpreter have an input for it.
    Main { input: u8 },
    /// An engine searches behind the harness. Without a position it has that of a new game.
    Search { position: Option<Position>, depth: u8 },
}

pub(crate) enum Built {
    Interpreted(Box<Lowered>),
    /// With the number of the program that boots.
    Compiled(Box<Build>, usize),
}

pub struct Subject {
    pub(crate) built: Built,
    pub(crate) target: Target,
    pub(crate) job: Job,
    pub(crate) is_traced: bool,
    pub(crate) probe_map: ProbeMap,
    pub(crate) code: CodeMap,
    /// Those of a program that is all assembly.
    no_symbols: Symbols,
    /// How the build had to give way to fit the machine.
    pub concession: Option<&'static str>,
}

impl Subject {
    /// With the parameters of `target`.
    pub fn interpreted(
        toolchain: &Toolchain,
        target: &Target,
        options: &Options,
        job: Job,
    ) -> Result<Subject, Report> {
        let mut options = options.clone();
        (options.debugging, options.checked, options.prints) = (Debugging::Traced, true, true);
        let purpose = if matches!(job, Job::Main { .. }) { Purpose::Ship } else { Purpose::Harness };
        let built = Built::Interpreted(Box::new(toolchain.lower(target, &options, purpose)?));
        Ok(Subject::new(built, target, job, true))
    }

    /// Optimised code is left as it is shipped, unless `traces`. Otherwise the build is the plainest traced one that fits.
    pub fn compiled(
        toolchain: &Toolchain,
        target: &Target,
        options: &Options,
        job: Job,
        traces: bool,
    ) -> Result<Subject, Report> {
        let target = &target.with_first_memory_map();
        let build = |target: &Target, opt, debugging| {
            let mut options = options.clone();
            (options.opt, options.debugging, options.prints) = (opt, debugging, true);
            let build = match job {
                Job::Main { .. } => toolchain.build(target, &options)?,
                Job::Search { .. } => toolchain.harness(target, &options, None)?,
            };
            let is_traced = debugging == Debugging::Traced && build.programs()[0].internals().code.is_some();
            let first = build.media().first().map(|medium| medium.program.name());
            let booted = build.programs().iter().position(|it| Some(it.name()) == first).unwrap_or(0);
            Ok(Subject::new(Built::Compiled(Box::new(build), booted), target, job.clone(), is_traced))
        };
        if matches!(options.opt, Some(Opt::Size | Opt::Speed)) {
            return build(target, options.opt, if traces { Debugging::Traced } else { Debugging::Described });
        }
        let lacks_room =
            |built: &Result<Subject, Report>| built.as_ref().is_err_and(|it| it.lack_of_room().is_some());
        let built = build(target, Some(Opt::None), Debugging::Traced);
        if !lacks_room(&built) {
            return built;
        }
        let conceding = |concession| move |subject| Subject { concession: Some(concession), ..subject };
        // Behind the harness, an engine needs nothing of its machine but the CPU.
        let (mut target, mut opts) = (target.clone(), &[Opt::Size][..]);
        let mut concession = TRACED_FOR_SIZE;
        if matches!(job, Job::Search { .. }) && !target.is_bare() {
            let bare = toolchain.target(target.description.main_program().cpu.name())?;
            (target, opts, concession) = (target.on_bare_cpu(bare), &[Opt::None, Opt::Size], ON_BARE_CPU);
        }
        let traced =
            opts.iter().map(|&opt| build(&target, Some(opt), Debugging::Traced)).find(|it| !lacks_room(it));
        match traced {
            Some(built) => built.map(conceding(concession)),
            None => build(&target, Some(Opt::Size), Debugging::Described).map(conceding(UNTRACED)),
        }
    }

    fn new(built: Built, target: &Target, job: Job, is_traced: bool) -> Subject {
        let (probe_map, code, no_symbols) = Default::default();
        let target = target.clone();
        let mut subject =
            Subject { built, target, job, is_traced, probe_map, code, no_symbols, concession: None };
        subject.probe_map = match (&subject.built, subject.program()) {
            (Built::Interpreted(lowered), _) => ProbeMap::interpreted(lowered),
            (_, program) => program.map(ProbeMap::of).unwrap_or_default(),
        };
        subject.code =
            subject.program().map(|program| CodeMap::of(program, subject.symbols())).unwrap_or_default();
        subject
    }

    pub fn warnings(&self) -> Report {
        match &self.built {
            Built::Interpreted(lowered) => Report::new(&lowered.sources, lowered.compiled.warnings.clone()),
            Built::Compiled(build, booted) => build.programs()[*booted].warnings(),
        }
    }

    /// The one that boots. The interpreter has none.
    pub fn program(&self) -> Option<&Program> {
        let Built::Compiled(build, booted) = &self.built else { return None };
        Some(&build.programs()[*booted])
    }

    pub(crate) fn sources(&self) -> &Sources {
        match &self.built {
            Built::Interpreted(lowered) => &lowered.sources,
            Built::Compiled(build, booted) => build.programs()[*booted].internals().sources,
        }
    }

    fn notes(&self) -> (&Outline, &Probes, &Option<Symbols>) {
        match &self.built {
            Built::Interpreted(it) => (&it.compiled.outline, &it.compiled.probes, &it.compiled.symbols),
            Built::Compiled(build, booted) => {
                let notes = build.programs()[*booted].internals().notes;
                (&notes.outline, &notes.probes, &notes.symbols)
            }
        }
    }

    pub(crate) fn outline(&self) -> &Outline {
        self.notes().0
    }

    pub(crate) fn probes(&self) -> &Probes {
        self.notes().1
    }

    pub(crate) fn symbols(&self) -> &Symbols {
        self.notes().2.as_ref().unwrap_or(&self.no_symbols)
    }

    pub(crate) fn line_of(&self, span: Span) -> u32 {
        self.sources().locate(span).map_or(0, |place| place.line)
    }

    /// As `file:line`. A bundled file goes without its folder in the library.
    pub(crate) fn place(&self, span: Span) -> Option<String> {
        let place = self.sources().locate(span)?;
        let file = place.file.strip_prefix(BUNDLED).and_then(|path| Some(path.split_once('/')?.1));
        Some(format!("{}:{}", file.unwrap_or(place.file), place.line))
    }
}
