//! Settles what goes into one program: the target's description, overruled by the caller's options.

use ply8_lang::{Define, File, Instrumentation};
use ply8_source::Diagnostic;
use ply8_target::{Opt, Param, Program, Settings, Space, size_of};

use crate::files::{ENGINE_SOURCES, TARGETS, Tree, file_name, folder_of};
use crate::{Options, Report, Target, Toolchain};

const HARNESS: &str = "ply8:engine-src/harness.ply";

/// What a program is built for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose<'a> {
    /// What the images hold.
    Ship,
    /// The engine with the command channel for a front end.
    Harness,
    /// Nothing is compiled, but the `#[test]` functions are found.
    ListTests,
    /// The tests of these names, at most 256. The input of `main` chooses one.
    Tests(&'a [&'a str]),
}

#[derive(Clone)]
pub(crate) struct Recipe<'a> {
    tree: &'a Tree,
    pub target: &'a Target,
    pub program: &'a Program,
    pub options: &'a Options,
    pub purpose: Purpose<'a>,
    /// `None` for a program that is all assembly.
    pub root: Option<File>,
    /// `None` for a program that has no engine, or whose front end is the user's.
    pub engine: Option<String>,
    pub bindings: Vec<(String, File)>,
    pub defines: Vec<Define>,
    pub assembly: Vec<File>,
    /// Whether the user's own assembly is the whole program.
    pub is_users_assembly: bool,
    /// Whether the user's own Ply has the `main`, which may then return.
    has_users_main: bool,
    pub opt: Opt,
    pub is_checked: bool,
    pub instrumentation: Instrumentation,
}

/// What the user's own file turns out to be.
enum Own {
    Nothing,
    Engine(File),
    Program(File),
    Assembly(File),
}

impl Own {
    fn open(tree: &Tree, path: Option<&str>) -> Result<Own, Diagnostic> {
        let Some(path) = path else { return Ok(Own::Nothing) };
        // An engine's folder and its tests both stand for the engine.
        let folder = if file_name(path) == "tests.ply" { folder_of(path) } else { path };
        let file = match tree.find("engine.ply", &[folder]) {
            Ok(Some(engine)) => engine,
            _ => tree.require(path, &[""])?,
        };
        let is_assembly = ["asm", "s", "z80", "a65", "a48", "f8", "mac"].iter().any(|extension| {
            path.rsplit_once('.').is_some_and(|(_, own)| own.eq_ignore_ascii_case(extension))
        });
        Ok(match is_assembly || ply8_link::is_elf(&file.bytes) {
            true => Own::Assembly(file),
            false if ply8_lang::has_main(&file) => Own::Program(file),
            false => Own::Engine(file),
        })
    }
}

/// Whether the user's file is a program, rather than an engine or nothing.
pub(crate) fn is_program(tree: &Tree, options: &Options) -> Result<bool, Diagnostic> {
    Ok(matches!(Own::open(tree, options.file.as_deref())?, Own::Program(_) | Own::Assembly(_)))
}

pub(crate) fn is_assembly(tree: &Tree, options: &Options) -> Result<bool, Diagnostic> {
    Ok(matches!(Own::open(tree, options.file.as_deref())?, Own::Assembly(_)))
}

impl<'a> Recipe<'a> {
    pub fn new(
        toolchain: &'a Toolchain,
        target: &'a Target,
        program: &'a Program,
        options: &'a Options,
        purpose: Purpose<'a>,
    ) -> Result<Self, Report> {
        let tree = &toolchain.tree;
        let is_first = program.name == target.description.main_program().name;
        let is_users = is_first || program.has_engine;
        let own = Own::open(tree, options.file.as_deref().filter(|_| is_users))?;
        let find = |path: &str| tree.require(path, &target.search_path());

        let engine = match (&options.engine, &own) {
            (Some(name), _) => toolchain.check_engine(name).map(|()| name.clone())?,
            (None, Own::Engine(file)) if program.engines.contains_key(&engine_name(file)) => {
                engine_name(file)
            }
            (None, _) => target.default_engine().to_owned(),
        };
        let mut settings = automatic_settings(target, program);
        settings.overlay(&program.settings(&engine));
        let (mut root, mut assembly) = (program.root.as_deref(), &program.asm);
        if purpose == Purpose::Harness {
            let harness = program.harness.as_ref().ok_or_else(|| no_harness(target))?;
            settings.overlay(&channel_settings(harness.channel.space, harness.channel.at));
            settings.overlay(&harness.settings);
            (root, assembly) = (Some(HARNESS), harness.asm.as_ref().unwrap_or(assembly));
        }

        // Only the CPU that runs the user's code is listened to.
        let is_checked = options.checked && is_users;
        let asserts = is_checked || matches!(purpose, Purpose::Tests(_));
        let instrumentation =
            Instrumentation { asserts, prints: options.prints, debugging: options.debugging };
        let mut recipe = Recipe {
            tree,
            target,
            program,
            options,
            purpose,
            root: None,
            engine: None,
            bindings: Vec::new(),
            defines: defines(&settings, if is_users { &options.defines } else { &[] }, is_first),
            assembly: Vec::new(),
            is_users_assembly: matches!(own, Own::Assembly(_)),
            has_users_main: matches!(own, Own::Program(_)),
            opt: options.opt.filter(|_| is_users).or(settings.opt).unwrap_or(Opt::Size),
            is_checked,
            instrumentation: if is_users { instrumentation } else { Instrumentation::default() },
        };
        for (name, path) in &settings.modules {
            recipe.bindings.push((name.clone(), find(path)?));
        }
        if !matches!(own, Own::Assembly(_)) {
            recipe.assembly = assembly.iter().map(|path| find(path)).collect::<Result<_, _>>()?;
        }
        for path in options.assembly.iter().filter(|_| is_users) {
            recipe.assembly.push(tree.require(path, &[""])?);
        }

        recipe.add_sources(own, engine, root)?;
        Ok(recipe)
    }

    /// Gives the user's file its part, and fills the other parts from the target and the library.
    fn add_sources(&mut self, own: Own, engine: String, root: Option<&str>) -> Result<(), Diagnostic> {
        let bundled_engine = self.tree.require(&format!("{engine}/engine.ply"), &[ENGINE_SOURCES]);
        match (own, root) {
            (Own::Program(file) | Own::Assembly(file), _) if self.purpose == Purpose::Harness => {
                let error = Diagnostic::error(format!("`{}` is a program, not an engine", file.name));
                return Err(error.help("an engine is a Ply module without `main`"));
            }
            (Own::Assembly(file), _) => self.assembly.insert(0, file),
            (Own::Program(file), _) => self.add_ply(file, bundled_engine.ok()),
            (Own::Engine(file), _) => self.add_engine(engine_name(&file), file, root)?,
            (Own::Nothing, _) if self.program.has_engine => self.add_engine(engine, bundled_engine?, root)?,
            (Own::Nothing, Some(root)) => {
                self.add_ply(self.tree.require(root, &self.target.search_path())?, None)
            }
            (Own::Nothing, None) => {}
        }
        Ok(())
    }

    fn add_engine(&mut self, name: String, engine: File, front_end: Option<&str>) -> Result<(), Diagnostic> {
        self.engine = Some(name);
        if matches!(self.purpose, Purpose::Tests(_) | Purpose::ListTests) {
            self.bind("engine", engine.clone());
            match self.tests_of(&engine)? {
                Some(tests) => self.add_ply(tests, None),
                // `host` stays unbound, so the defaults of its interface serve.
                None => self.root = Some(engine),
            }
            return Ok(());
        }
        let front_end = front_end.ok_or_else(|| {
            Diagnostic::error(format!("`{}` has no `main`, and the target has no front end", engine.name))
        })?;
        self.add_ply(self.tree.require(front_end, &self.target.search_path())?, Some(engine));
        Ok(())
    }

    /// As with the bundled engines, the `tests.ply` beside an `engine.ply` is its host in tests.
    fn tests_of(&self, engine: &File) -> Result<Option<File>, Diagnostic> {
        let tests = self.tree.find("tests.ply", &[folder_of(&engine.name)]).map_err(Diagnostic::error)?;
        Ok(tests.filter(|_| file_name(&engine.name) == "engine.ply"))
    }

    fn add_ply(&mut self, root: File, engine: Option<File>) {
        engine.into_iter().for_each(|engine| self.bind("engine", engine));
        if self.purpose == Purpose::Harness {
            self.bindings.retain(|(name, _)| name != "host");
        }
        self.bind("host", root.clone());
        self.root = Some(root);
    }

    /// What the target binds comes first.
    fn bind(&mut self, name: &str, file: File) {
        if !self.bindings.iter().any(|(bound, _)| bound == name) {
            self.bindings.push((name.to_owned(), file));
        }
    }

    pub fn for_program(&self, program: &'a Program) -> Recipe<'a> {
        Recipe { program, ..self.clone() }
    }

    /// The same engine in a harness whose channel is at address 0, or `None` if there is no engine.
    pub fn for_training(&self) -> Option<Recipe<'a>> {
        self.engine.as_ref().filter(|_| matches!(self.purpose, Purpose::Ship | Purpose::Harness))?;
        let channel = channel_settings(Space::Memory, 0);
        let mut recipe =
            Recipe { purpose: Purpose::Harness, instrumentation: Instrumentation::default(), ..self.clone() };
        recipe.defines.extend(defines(&channel, &[], false));
        recipe.excuse_unused_defines();
        recipe.bindings.retain(|(name, _)| name != "channel");
        recipe.bind("channel", self.tree.open(&channel.modules["channel"]).ok()??);
        recipe.add_ply(self.tree.open(HARNESS).ok()??, None);
        Some(recipe)
    }

    /// With the target's models of the modules that need assembly.
    pub fn for_interpreter(&self) -> Result<Recipe<'a>, Diagnostic> {
        let mut recipe = self.clone();
        let name = "interrupts::IS_INTERPRETED".to_owned();
        recipe.defines.push(Define { name, value: "true".into(), required: false });
        for (name, path) in &self.program.interpreter_modules {
            recipe.bindings.retain(|(bound, _)| bound != name);
            recipe.bind(name, self.tree.require(path, &self.target.search_path())?);
        }
        Ok(recipe)
    }

    /// For a harness: a parameter of the front end is not in it, and has been checked with the front end.
    pub fn excuse_unused_defines(&mut self) {
        self.defines.iter_mut().for_each(|define| define.required = false);
    }

    /// Finds a file that another asks for, or that a define names if `asker` is `None`.
    pub fn load(&self, path: &str, asker: Option<&str>) -> Result<Option<File>, String> {
        let beside = asker.map_or("", folder_of);
        self.tree.find(path, &[beside, &self.target.folder, ENGINE_SOURCES, TARGETS])
    }

    /// The parameters that are numbers, for assembly, and whether start-up code must expect `main` to return.
    pub fn symbols(&self) -> Vec<(String, i64)> {
        let number = |text: &str| match (text, text.strip_prefix("0x")) {
            ("true", _) => Some(1),
            ("false", _) => Some(0),
            (_, Some(digits)) => i64::from_str_radix(digits, 16).ok(),
            (_, None) => text.parse().ok(),
        };
        let numbers =
            self.defines.iter().filter_map(|define| Some((define.name.clone(), number(&define.value)?)));
        let numbers = numbers.chain([("ply_main_may_return".to_owned(), self.has_users_main.into())]);
        numbers.collect::<std::collections::BTreeMap<_, _>>().into_iter().collect()
    }
}

/// `mine.ply` and `mine/engine.ply` are both called `mine`.
fn engine_name(file: &File) -> String {
    let name = file_name(&file.name);
    match (name.rsplit_once('.').map_or(name, |(stem, _)| stem), file_name(folder_of(&file.name))) {
        (stem, "" | "..") => stem.to_owned(),
        ("engine", folder) => folder.to_owned(),
        (stem, _) => stem.to_owned(),
    }
}

fn no_harness(target: &Target) -> Diagnostic {
    Diagnostic::error(format!("the target `{}` has no command channel", target.name())).help(
        "name two unused ports or addresses in its program: `harness = { space = \"port\", at = 0xF0 }`",
    )
}

/// The parameters that tell how much memory there is. They have their module, so that they set none of the user's.
pub(crate) fn room(program: &Program) -> [(&'static str, u32); 2] {
    [("room::ROM_BYTES", size_of(&program.rom)), ("room::RAM_BYTES", size_of(&program.ram))]
}

/// What follows from the rest of the description.
fn automatic_settings(target: &Target, program: &Program) -> Settings {
    let mut settings = Settings::default();
    let mut set =
        |name: &str, value: u32| settings.params.insert(name.to_owned(), Param::Integer(value.into()));
    set("CLOCK", program.clock);
    for (name, bytes) in room(program) {
        set(name, bytes);
    }
    if let Some(serial) = &target.description.serial {
        set("SERIAL_DATA", serial.data.into());
        set("SERIAL_STATUS", serial.status.into());
        set("SERIAL_CAN_READ", serial.can_read.into());
        set("SERIAL_CAN_WRITE", serial.can_write.into());
        settings.params.insert("SERIAL_SETUP".into(), Param::Text(format!("{:?}", serial.setup)));
        settings.modules.insert("terminal".into(), format!("{TARGETS}/generic/serial-{}.ply", serial.space));
        settings.modules.insert("sys".into(), format!("{TARGETS}/bare/sys.ply"));
    }
    settings
}

fn channel_settings(space: Space, at: u16) -> Settings {
    Settings {
        opt: None,
        modules: [("channel".into(), format!("{ENGINE_SOURCES}/channel/{space}.ply"))].into(),
        params: [("CHANNEL".into(), Param::Integer(at.into()))].into(),
    }
}

/// The user's come last, and so prevail.
fn defines(settings: &Settings, users: &[(String, String)], required: bool) -> Vec<Define> {
    let targets = settings.params.iter().map(|(name, value)| {
        let value = match value {
            Param::Bool(value) => value.to_string(),
            Param::Integer(value) => value.to_string(),
            Param::Text(value) => value.clone(),
        };
        Define { name: name.clone(), value, required: false }
    });
    let users =
        users.iter().map(|(name, value)| Define { name: name.clone(), value: value.clone(), required });
    targets.chain(users).collect()
}
