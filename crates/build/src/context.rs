//! Finds the programs that a module is part of. Its names mean something only under their bindings and parameters.

use ply8_isa::Cpu;
use ply8_lang::{Analysis, File, has_function, has_main};
use ply8_source::Diagnostic;

use crate::files::{BUNDLED, ENGINE_SOURCES, TARGETS, folder_of, join, tidy};
use crate::recipe::{Purpose, Recipe};
use crate::{Options, Program, Report, Target, Toolchain, pipeline};

/// How many folders above a module's own are searched for its program.
const FOLDERS_UP: usize = 2;

/// One program, as far as the front end cares.
#[derive(Clone)]
pub struct Context {
    /// The machine.
    pub target: Target,
    /// The user's file and the engine.
    pub options: Options,
    /// Among the target's.
    program: usize,
    role: Role,
}

#[derive(Clone, Debug, PartialEq)]
enum Role {
    Ship,
    Tests,
    Harness,
    /// With the target's models of the modules that need assembly.
    Interpreted,
    /// A module that no program uses is its own root.
    Alone(String),
}

impl Context {
    /// The first of the programs that a build with these options ships.
    pub fn shipped(target: Target, options: Options) -> Context {
        Context { target, options, program: 0, role: Role::Ship }
    }

    /// Equal for two contexts of the same program.
    pub fn key(&self) -> String {
        let Context { target, options, program, role } = self;
        format!("{:?}", (&target.folder, target.name(), &options.file, &options.engine, program, role))
    }

    /// The same program for each CPU that can have it: for all bare ones, or else for its own machine.
    pub fn on_each_cpu(&self, toolchain: &Toolchain) -> Vec<Context> {
        let bare = Cpu::with_back_end().filter_map(|cpu| toolchain.target(cpu.name()).ok());
        match self.target.is_bare() {
            true => bare.map(|target| Context { target, ..self.clone() }).collect(),
            false => vec![self.clone()],
        }
    }
}

/// By a function that every engine has.
fn is_engine(file: &File) -> bool {
    file.name.ends_with("/engine.ply") || has_function(file, "think") && has_function(file, "new_game")
}

fn errors(analysis: &Analysis) -> usize {
    analysis.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count()
}

fn includes(analysis: &Analysis, file: &str) -> bool {
    analysis.sources.files().any(|id| analysis.sources.name(id) == file)
}

impl Toolchain {
    /// Whether a file is a program or an engine, and so can be built.
    #[doc(hidden)]
    pub fn is_root(&self, file: &str) -> bool {
        matches!(self.tree.open(file), Ok(Some(file)) if has_main(&file) || is_engine(&file))
    }

    /// The likeliest program that has the file, for `target` if that is given. `options` go with each try.
    #[doc(hidden)]
    pub fn context_of(
        &self,
        file: &str,
        target: Option<&Target>,
        options: &Options,
    ) -> Result<(Context, Analysis), Report> {
        let file = self.tree.require(file, &[""])?.name;
        let candidates = self.candidates(&file, target, options).into_iter();
        let mut analysed = candidates.filter_map(|context| Some((self.analyse(&context).ok()?, context)));
        if let Some((analysis, context)) = analysed.find(|(analysis, _)| includes(analysis, &file)) {
            return Ok(if target.is_none() {
                self.on_likeliest_target(context, analysis)
            } else {
                (context, analysis)
            });
        }
        let target = target.cloned().map_or_else(|| self.plainest_target(), Ok)?;
        let context = Context { target, options: options.clone(), program: 0, role: Role::Alone(file) };
        self.analyse(&context).map(|analysis| (context, analysis))
    }

    /// Every program that may have the file: those near it, or for a bundled file, all that are bundled.
    #[doc(hidden)]
    pub fn contexts_around(&self, file: &str) -> Vec<Context> {
        self.candidates(&tidy(file), None, &Options::default())
    }

    /// On a bare CPU, a program that needs a machine's modules has errors where it uses them, or in them.
    fn on_likeliest_target(&self, context: Context, analysis: Analysis) -> (Context, Analysis) {
        let Analysis { sources, diagnostics, .. } = &analysis;
        let is_about_modules = |error: &Diagnostic| {
            let line =
                sources.locate(error.span()).map(|at| (at.file, sources.line(error.span().file, at.line)));
            line.is_some_and(|(file, line)| {
                file.starts_with(BUNDLED) || line.split_whitespace().any(|word| word == "use")
            })
        };
        let is_free = context.target.is_bare()
            && diagnostics.iter().any(is_about_modules)
            && self.is_program(&context.options).unwrap_or(false);
        let mut best = (context, analysis);
        for name in self.target_names().iter().filter(|_| is_free) {
            if errors(&best.1) > 0
                && let Ok(target) = self.target(name)
                && let other = (Context { target, ..best.0.clone() })
                && let Ok(analysis) = self.analyse(&other)
                && errors(&analysis) < errors(&best.1)
            {
                best = (other, analysis);
            }
        }
        best
    }

    fn plainest_target(&self) -> Result<Target, Report> {
        self.target(Cpu::Z80.name())
    }

    fn candidates(&self, file: &str, target: Option<&Target>, options: &Options) -> Vec<Context> {
        let Ok(plainest) = target.cloned().map_or_else(|| self.plainest_target(), Ok) else {
            return Vec::new();
        };
        let first = Context::shipped(plainest, options.clone());
        let mut all =
            if file.starts_with(BUNDLED) { self.bundled(file, &first) } else { self.nearby(file, &first) };
        all.retain(|context| target.is_none_or(|target| target.name() == context.target.name()));
        all
    }

    /// The file's own target or engine comes first.
    fn bundled(&self, file: &str, first: &Context) -> Vec<Context> {
        let is_outside = |folder: &str, name: &str| !file.starts_with(&format!("{folder}/{name}/"));
        let (mut engines, mut targets) = (self.engine_names(), self.target_names());
        engines.sort_by_key(|name| (is_outside(ENGINE_SOURCES, name), name != first.target.default_engine()));
        targets.sort_by_key(|name| is_outside(TARGETS, name));
        let of_engines = engines.into_iter().flat_map(|engine| {
            let options = Options { engine: Some(engine), ..first.options.clone() };
            [Role::Ship, Role::Tests].map(|role| Context { role, options: options.clone(), ..first.clone() })
        });
        let targets = targets.iter().filter_map(|name| self.target(name).ok());
        let of_targets = targets.flat_map(|target| programs_of(Context { target, ..first.clone() }));
        if file.starts_with(TARGETS) {
            of_targets.chain(of_engines).collect()
        } else {
            of_engines.chain(of_targets).collect()
        }
    }

    /// Folder by folder upwards: a `target.toml`, and each program or engine, the file itself first.
    fn nearby(&self, file: &str, first: &Context) -> Vec<Context> {
        let (mut all, mut folder, mut own_target) = (Vec::new(), folder_of(file).to_owned(), None);
        let is_root = self.is_root(file);
        for _ in 0..=FOLDERS_UP {
            let names = self.tree.user.list(&folder);
            if let Ok(target) = self.target(&join(&folder, "target.toml")) {
                all.extend(programs_of(Context { target: target.clone(), ..first.clone() }));
                own_target = own_target.or(Some(target));
            }
            let mut roots: Vec<_> =
                names.iter().filter(|name| name.ends_with(".ply")).map(|name| join(&folder, name)).collect();
            roots.retain(|root| !is_root && self.is_root(root));
            roots.sort();
            for root in
                roots.into_iter().chain((is_root && folder == folder_of(file)).then(|| file.to_owned()))
            {
                let options = Options { file: Some(root), ..first.options.clone() };
                let roles = if matches!(self.is_program(&options), Ok(true)) {
                    vec![Role::Ship]
                } else {
                    vec![Role::Ship, Role::Tests]
                };
                for target in own_target.iter().chain([&first.target]) {
                    let with = |role: &Role| Context {
                        target: target.clone(),
                        options: options.clone(),
                        program: 0,
                        role: role.clone(),
                    };
                    all.extend(roles.iter().map(with));
                }
            }
            folder = tidy(&join(&folder, ".."));
        }
        all
    }

    fn recipe<'a>(&'a self, context: &'a Context) -> Result<Recipe<'a>, Report> {
        let Context { target, options, program, role } = context;
        let purpose = match role {
            Role::Tests => Purpose::ListTests,
            Role::Harness => Purpose::Harness,
            Role::Ship | Role::Interpreted | Role::Alone(_) => Purpose::Ship,
        };
        let mut recipe = Recipe::new(self, target, &target.description.programs[*program], options, purpose)?;
        if let Role::Alone(file) = role {
            (recipe.root, recipe.purpose) = (Some(self.tree.require(file, &[""])?), Purpose::ListTests);
        }
        Ok(if *role == Role::Interpreted { recipe.for_interpreter()? } else { recipe })
    }

    /// It fails only if a file that the target names cannot be read.
    #[doc(hidden)]
    pub fn analyse(&self, context: &Context) -> Result<Analysis, Report> {
        let analysis = pipeline::with_request(&self.recipe(context)?, ply8_lang::analyse);
        Ok(analysis.ok_or_else(|| Diagnostic::error("this needs a program in Ply, not in assembly"))?)
    }

    /// The program as it would be shipped, but optimised for size.
    #[doc(hidden)]
    pub fn compile_for_size(&self, context: &Context) -> Result<Program, Report> {
        let options = Options { opt: Some(ply8_target::Opt::Size), ..context.options.clone() };
        let role = if context.role == Role::Tests { Role::Ship } else { context.role.clone() };
        pipeline::compile(&self.recipe(&Context { options, role, ..context.clone() })?, None)
    }
}

/// Each of a target's programs in Ply, and the other ways in which its first is built.
fn programs_of(context: Context) -> Vec<Context> {
    let programs = &context.target.description.programs;
    let shipped = (0..programs.len())
        .filter(|&number| programs[number].root.is_some())
        .map(|number| (number, Role::Ship));
    let harness = programs[0].harness.is_some().then_some((0, Role::Harness));
    let interpreted = (!programs[0].interpreter_modules.is_empty()).then_some((0, Role::Interpreted));
    shipped
        .chain(harness)
        .chain(interpreted)
        .map(|(program, role)| Context { program, role, ..context.clone() })
        .collect()
}
