//! A program as the host's machine code.

use cranelift_codegen::ir::{AbiParam, Signature, Type, types};
use cranelift_codegen::isa::CallConv;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, default_libcall_names};
use index_vec::IndexVec;
use ply8_ir::analysis::{CallGraph, Cfg};
use ply8_ir::interpreter::Memory;
use ply8_ir::{Function, FunctionId, Program};

use crate::arithmetic::type_of;
use crate::layout::Layout;
use crate::request::Site;
use crate::translate::{Plan, Translator};
use crate::{Run, inlining};

/// Room for the switch of stacks, and for a signal's handler.
const SPARE_STACK: usize = 256 << 10;
/// A return address, a frame pointer and padding.
const CALL_BYTES: usize = 64;

/// Is given the run's memory.
pub(crate) type Entry = unsafe extern "C" fn(*mut u8);

/// Compiled once, for any number of runs on any threads.
pub struct Executable {
    pub(crate) program: Program,
    pub(crate) main: FunctionId,
    pub(crate) layout: Layout,
    pub(crate) sites: Vec<Site>,
    pub(crate) entry: Entry,
    /// No run needs more.
    pub(crate) stack_bytes: usize,
    _code: Code,
}

/// Frees the machine code, which a module on its own would leak.
struct Code(Option<JITModule>);

// SAFETY: nothing is done with the module through a shared reference.
unsafe impl Sync for Code {}

impl Drop for Code {
    fn drop(&mut self) {
        if let Some(module) = self.0.take() {
            // SAFETY: each run borrows the executable, so none is left.
            unsafe { module.free_memory() }
        }
    }
}

impl Executable {
    /// Compiles `main` and all that it calls. The program must pass [`Program::check`].
    pub fn compile(program: &Program, main: FunctionId) -> Result<Executable, String> {
        Self::try_compile(program, main).map_err(|error| format!("cannot make native code: {error}"))
    }

    /// Makes ready to run `main`. `seed` chooses the noise in persistent objects, as it does in the interpreter.
    pub fn start(&self, args: &[u32], seed: u64) -> Result<Run<'_>, String> {
        Run::new(self, args, seed)
    }

    fn try_compile(program: &Program, main: FunctionId) -> Result<Executable, Box<dyn std::error::Error>> {
        let mut code = Code(None);
        let module = code.0.insert(module_for_host()?);
        let layout = Layout::of(program).ok_or("the program has over 2 GB of data")?;
        let graph = CallGraph::new(program);
        let (is_inlined, is_reached) = (inlining::choose(program, &graph), graph.reachable([main]));
        let hosts_convention = module.isa().default_call_conv();
        let mut declare = |signature| module.declare_anonymous_function(&signature).map_err(Box::new);
        let mut symbols: IndexVec<FunctionId, Option<FuncId>> = IndexVec::new();
        for (id, function) in program.functions.iter_enumerated() {
            let is_compiled = is_reached[id] && !is_inlined[id] && !function.is_extern();
            symbols.push(is_compiled.then(|| declare(signature(function))).transpose()?);
        }
        let entry = declare(procedure(&[types::I64], hosts_convention))?;
        let pause = declare(procedure(&[types::I64, types::I32, types::I64], CallConv::PreserveAll))?;

        let cfgs = program.functions.iter().map(Cfg::new).collect();
        let plan = Plan { program, layout: &layout, memory: Memory::new(program, 0), cfgs, symbols, pause };
        let (mut sites, mut context, mut stack_bytes) = (Vec::new(), module.make_context(), SPARE_STACK);
        let functions = plan.symbols.iter_enumerated().filter_map(|(id, &symbol)| Some((Some(id), symbol?)));
        for (id, symbol) in functions.chain([(None, entry), (None, pause)]) {
            module.clear_context(&mut context);
            context.func.signature = module.declarations().get_function_decl(symbol).signature.clone();
            Translator::run(&plan, module, &mut sites, &mut context.func, |translator| match id {
                Some(id) => translator.function(id),
                None if symbol == pause => translator.pause(),
                None => translator.entry(main),
            });
            module.define_function(symbol, &mut context)?;
            let frame = context.compiled_code().and_then(|code| code.buffer.frame_layout());
            let passed = context.func.signature.params.len() + context.func.signature.returns.len();
            let frame = frame.ok_or("a frame has no known size")?.frame_to_fp_offset as usize
                + 8 * passed
                + CALL_BYTES;
            stack_bytes += frame * id.map_or(1, |id| most_activations(program, &graph, id));
        }
        module.finalize_definitions()?;
        // SAFETY: it was compiled with this signature, in the host's own convention.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(module.get_finalized_function(entry)) };
        Ok(Executable { program: program.clone(), main, layout, sites, entry, stack_bytes, _code: code })
    }
}

fn module_for_host() -> Result<JITModule, Box<dyn std::error::Error>> {
    let mut flags = settings::builder();
    flags.set("opt_level", "speed")?;
    flags.set("enable_verifier", "false")?;
    flags.set("unwind_info", "false")?;
    flags.enable("enable_multi_ret_implicit_sret")?;
    flags.enable("enable_probestack")?;
    flags.set("probestack_strategy", "inline")?;
    let isa = cranelift_native::builder()?.finish(settings::Flags::new(flags))?;
    Ok(JITModule::new(JITBuilder::with_isa(isa, default_libcall_names())))
}

/// A function also takes the run's memory and the count of steps, and gives back the count.
fn signature(function: &Function) -> Signature {
    let params = function.params().iter().map(|&param| type_of(function.types[param]));
    let results = function.results.iter().map(|&ty| type_of(ty));
    Signature {
        params: [types::I64; 2].into_iter().chain(params).map(AbiParam::new).collect(),
        returns: [types::I64].into_iter().chain(results).map(AbiParam::new).collect(),
        call_conv: CallConv::Fast,
    }
}

fn procedure(params: &[Type], call_conv: CallConv) -> Signature {
    Signature { params: params.iter().copied().map(AbiParam::new).collect(), ..Signature::new(call_conv) }
}

/// Between two activations of a function lies one of a function of its cycle that has a `max_depth`.
fn most_activations(program: &Program, graph: &CallGraph, id: FunctionId) -> usize {
    let max_depth = |id: FunctionId| program.functions[id].max_depth.map(|depth| depth as usize);
    let cycle = &graph.components[graph.component(id)];
    1 + max_depth(id).unwrap_or_else(|| cycle.iter().filter_map(|&id| max_depth(id)).sum())
}
