//! Runs the SSA form on the host itself: in the interpreter, or as native code with the same meaning.

use ply8_build::{Lowered, Report};
use ply8_ir::interpreter::{self, Execution, Interpreter};
use ply8_source::Diagnostic;

use crate::ProbeMap;

/// The two targets that are no machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Executor {
    Interpreter,
    Native,
}

impl Executor {
    pub const ALL: [Executor; 2] = [Executor::Interpreter, Executor::Native];

    pub fn named(target: &str) -> Option<Executor> {
        Self::ALL.into_iter().find(|executor| executor.name() == target)
    }

    pub const fn name(self) -> &'static str {
        match self {
            Executor::Interpreter => "interp",
            Executor::Native => "native",
        }
    }

    /// As a sentence names it.
    pub fn title(self) -> &'static str {
        match self {
            Executor::Interpreter => "the interpreter",
            Executor::Native => "the native target",
        }
    }
}

/// A program from which any number of runs can be started.
pub struct Hosted {
    pub lowered: Lowered,
    pub probes: ProbeMap,
    pub(crate) executor: Executor,
    main: ply8_ir::FunctionId,
    #[cfg(feature = "native")]
    code: Option<ply8_native::Executable>,
}

impl Hosted {
    pub fn new(lowered: Lowered, executor: Executor) -> Result<Hosted, Report> {
        let program = &lowered.compiled.program;
        let main =
            program.function_named("main").ok_or_else(|| Diagnostic::error("the program has no `main`"))?;
        if executor == Executor::Native && !cfg!(feature = "native") {
            let error = Diagnostic::error("this ply8 was built without the cargo feature `native`");
            return Err(error.help("the target `interp` gives the same results").into());
        }
        #[cfg(feature = "native")]
        let code = (executor == Executor::Native).then(|| ply8_native::Executable::compile(program, main));
        Ok(Hosted {
            #[cfg(feature = "native")]
            code: code.transpose().map_err(Diagnostic::error)?,
            probes: ProbeMap::interpreted(&lowered),
            lowered,
            executor,
            main,
        })
    }

    /// Makes ready to run `main`, with the noise of `seed` in persistent memory.
    pub(crate) fn start(&self, args: &[u32], seed: u64) -> Result<Box<dyn Execution + Send + '_>, String> {
        #[cfg(feature = "native")]
        if let Some(code) = &self.code {
            return Ok(Box::new(code.start(args, seed)?));
        }
        let options = interpreter::Options { seed, count_blocks: false };
        let mut interpreter = Interpreter::new(&self.lowered.compiled.program, &options);
        interpreter.start(self.main, args);
        Ok(Box::new(interpreter))
    }
}
