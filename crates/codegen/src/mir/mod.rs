//! The machine IR: operations on bytes and words, in variables that each have one fixed address.
//!
//! It is not in SSA form. Globals, locals, parameters and results are all plain variables of the
//! whole program, so one liveness analysis and one interference graph serve them all. Where words
//! have been split, an operation that needs a carry takes both bytes at once, as its [`Parts`].

pub mod builder;

pub mod flow;
pub mod interference;
pub mod liveness;
pub mod names;
mod op;
mod text;

use index_vec::{IndexVec, define_index_type};
use ply8_ir::{DebugInfo, Location, VariablePart};
use ply8_ir::{FunctionId, Linkage, Space};
use ply8_isa::{Places, f8, places};
use ply8_source::Span;

pub use op::{
    Alu, Condition, Element, Flag, Index, Op, Parts, Place, Shift, Src, TableSplit, Test, WideOp, Width, one,
};

define_index_type! { pub struct Var = u32; }
define_index_type! { pub struct BlockId = u32; }

pub type VarSet = ply8_ir::analysis::SparseBitSet;

pub struct Program {
    pub vars: IndexVec<Var, Variable>,
    /// Numbered as in the SSA form, and followed by `root`.
    pub functions: IndexVec<FunctionId, Function>,
    /// Clears RAM and sets initial values.
    pub init: FunctionId,
    /// Stands for the start-up code: it calls `init`, then `main`. It is analysed, never emitted.
    pub root: FunctionId,
    /// Groups of functions that call one another, each after all that it calls.
    pub groups: Vec<Group>,
    pub debug: DebugInfo,
}

pub struct Group {
    pub functions: Vec<FunctionId>,
    pub recursive: bool,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub kind: Kind,
    /// Of the scalar, or of each element.
    pub width: Width,
    /// Its first bytes at start, until `ply_init` has been made to store them.
    pub initial: Vec<u8>,
    /// As lowering left it, it has one definition, which comes before its uses.
    pub temporary: bool,
    /// The address that the source or a calling convention demands.
    pub pin: Option<Address>,
    /// Something that the analysis cannot see uses it, so it shares its bytes with nothing.
    pub exclusive: bool,
    pub global: bool,
    /// For a global or an array, what it is in the source. A scalar may hold other values at times.
    pub source: Option<VariablePart>,
    /// For the low or the high bytes of a jump table: its number, and 0 or 1. They are filled in when it is linked.
    pub jump_table: Option<(u32, u8)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// One value, which may be cached in registers.
    Scalar,
    /// Values that are reached only as [`Element`]s.
    Array(Array),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    /// In bytes.
    pub len: u32,
    pub memory: Memory,
    pub align: Option<u32>,
    /// Assembly knows it by name.
    pub public: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Memory {
    Ram,
    /// RAM that is read and written exactly as the program says.
    Volatile,
    Battery,
    Rom(Vec<u8>),
    Device(Space),
}

/// A place in memory, or, from [`SCRATCHPAD`] on, in a register file that is not mapped there.
pub type Address = u32;
/// A gap after the end of memory keeps the two from merging into one free range.
pub const SCRATCHPAD: Address = 0x1_1000;

/// The places of the instruction table through which an instruction may reach an address.
pub fn places_of_home(address: Address) -> Places {
    match address.checked_sub(SCRATCHPAD) {
        None => places::MEMORY | places::PORTS,
        Some(cell @ ..16) => f8::SCRATCHPAD | f8::register(cell as u8),
        Some(_) => f8::SCRATCHPAD,
    }
}

impl Variable {
    pub fn scalar(name: String) -> Self {
        Variable {
            name,
            kind: Kind::Scalar,
            width: Width::Byte,
            initial: Vec::new(),
            temporary: false,
            pin: None,
            exclusive: false,
            global: false,
            source: None,
            jump_table: None,
        }
    }

    /// One more local of the function.
    pub fn local_of(function: &Function) -> Self {
        Variable { exclusive: function.foreign, ..Variable::scalar(format!("{}.local", function.name)) }
    }

    pub fn array(&self) -> Option<&Array> {
        match &self.kind {
            Kind::Scalar => None,
            Kind::Array(array) => Some(array),
        }
    }

    pub fn size(&self) -> u32 {
        self.array().map_or(self.width.bytes(), |array| array.len)
    }

    /// Only the program's own, visible accesses matter, so they may be moved, merged or dropped.
    pub fn is_plain(&self) -> bool {
        self.array().is_none_or(|array| match array.memory {
            Memory::Ram => !self.exclusive,
            Memory::Rom(_) => true,
            Memory::Volatile | Memory::Battery | Memory::Device(_) => false,
        })
    }

    pub fn is_ram(&self) -> bool {
        self.array().is_none_or(|array| !matches!(array.memory, Memory::Rom(_) | Memory::Device(_)))
    }
}

pub struct Function {
    pub name: String,
    pub linkage: Linkage,
    pub max_depth: Option<u32>,
    /// How often the training run called it.
    pub calls: Option<f64>,
    pub params: Vec<Var>,
    pub results: Vec<Var>,
    /// No edge leads to the first.
    pub blocks: IndexVec<BlockId, Block>,
    /// Assembly may call it at any time.
    pub foreign: bool,
    /// The number, from 1, of the interrupt handler that it runs in; 0 for the main program.
    pub thread: u32,
    pub names: names::Names,
    pub span: Span,
}

pub const ENTRY: BlockId = BlockId::from_raw_unchecked(0);

#[derive(Clone, Debug)]
pub struct Block {
    pub insts: Vec<Inst>,
    pub exit: Exit,
    pub location: Location,
    /// Its runs for each activation, where the jumps do not show them: in a recursion that has become a loop.
    pub frequency: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Inst {
    pub op: Op,
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Exit {
    Jump(BlockId),
    Branch {
        test: Test,
        then: BlockId,
        otherwise: BlockId,
        /// That the test holds, if a profile tells.
        chance: Option<f64>,
    },
    /// `link` holds the return address, if the CPU has no stack for it and calls have replaced it.
    Return {
        link: Parts<Var>,
    },
    Unreachable,
}

impl Exit {
    pub fn test(&self) -> Option<&Test> {
        if let Exit::Branch { test, .. } = self { Some(test) } else { None }
    }

    pub fn successors(&self) -> Parts<BlockId> {
        match *self {
            Exit::Jump(to) => [to].into_iter().collect(),
            Exit::Branch { then, otherwise, .. } => [then, otherwise].into(),
            Exit::Return { .. } | Exit::Unreachable => Parts::new(),
        }
    }

    pub fn retarget(&mut self, mut map: impl FnMut(BlockId) -> BlockId) {
        match self {
            Exit::Jump(to) => *to = map(*to),
            Exit::Branch { then, otherwise, .. } => (*then, *otherwise) = (map(*then), map(*otherwise)),
            Exit::Return { .. } | Exit::Unreachable => {}
        }
    }

    pub fn each_use(&self, mut visit: impl FnMut(Var)) {
        match self {
            Exit::Branch { test, .. } => test.sources().iter().for_each(|src| src.each_var(&mut visit)),
            Exit::Return { link } => link.iter().copied().for_each(visit),
            Exit::Jump(_) | Exit::Unreachable => {}
        }
    }

    fn rename(&mut self, map: &impl Fn(Var) -> Var) {
        match self {
            Exit::Branch { test, .. } => test.each_source_mut(|src| src.rename(map)),
            Exit::Return { link } => link.iter_mut().for_each(|var| *var = map(*var)),
            Exit::Jump(_) | Exit::Unreachable => {}
        }
    }
}

impl Block {
    /// Every operand and result of the instructions and the exit.
    pub fn sources(&self) -> Vec<Src> {
        let mut sources = Vec::new();
        for inst in &self.insts {
            inst.op.each_source(|_, src| sources.push(src));
            sources.extend(inst.op.places().into_iter().map(Src::from));
        }
        if let Exit::Branch { test, .. } = &self.exit {
            sources.extend(test.sources());
        }
        sources
    }

    pub fn empty(exit: Exit, location: Location) -> Self {
        Block { insts: Vec::new(), exit, location, frequency: None }
    }
}

impl Function {
    pub fn ops(&self) -> impl Iterator<Item = &Op> {
        self.blocks.iter().flat_map(|block| &block.insts).map(|inst| &inst.op)
    }

    pub fn callees(&self) -> impl Iterator<Item = FunctionId> {
        self.ops().filter_map(Op::callee)
    }

    pub fn returns(&self) -> bool {
        self.blocks.iter().any(|block| matches!(block.exit, Exit::Return { .. }))
    }

    pub fn is_extern(&self) -> bool {
        matches!(self.linkage, Linkage::Extern { .. })
    }

    /// Visits every variable that the code names, as often as it does.
    pub fn each_var(&self, mut visit: impl FnMut(Var)) {
        self.params.iter().chain(&self.results).copied().for_each(&mut visit);
        for block in &self.blocks {
            block.insts.iter().for_each(|inst| inst.op.each_var(&mut visit));
            block.exit.each_use(&mut visit);
        }
    }
}

impl Program {
    pub fn var_set(&self) -> VarSet {
        VarSet::default()
    }

    pub fn has_profile(&self) -> bool {
        self.functions.iter().any(|function| function.calls.is_some())
    }

    /// Recomputes [`Program::groups`] from the calls.
    pub fn find_groups(&mut self) {
        let mut graph = petgraph::graphmap::DiGraphMap::<FunctionId, ()>::new();
        for (id, function) in self.functions.iter_enumerated() {
            graph.add_node(id);
            function.callees().for_each(|callee| _ = graph.add_edge(id, callee, ()));
        }
        let group = |functions: Vec<FunctionId>| {
            let recursive = functions.len() > 1 || graph.contains_edge(functions[0], functions[0]);
            Group { functions, recursive }
        };
        self.groups = petgraph::algo::kosaraju_scc(&graph).into_iter().map(group).collect();
    }

    pub fn callees_first(&self) -> impl DoubleEndedIterator<Item = FunctionId> {
        self.groups.iter().flat_map(|group| &group.functions).copied()
    }

    /// Whether a call of assembly may lead to an exported function that makes calls of its own.
    pub fn assembly_calls_back(&self) -> bool {
        let mut exports =
            self.functions.iter().filter(|function| function.foreign && function.linkage == Linkage::Export);
        exports.any(|function| function.callees().next().is_some())
    }

    /// Whether code is generated for the function.
    pub fn is_emitted(&self, id: FunctionId) -> bool {
        id != self.root && !self.functions[id].is_extern()
    }

    pub fn rename(&mut self, map: impl Fn(Var) -> Var) {
        self.functions.iter_mut().for_each(|function| function.names.rename(|var| [Some(map(var))]));
        self.rename_code(map);
    }

    fn rename_code(&mut self, map: impl Fn(Var) -> Var) {
        for function in &mut self.functions {
            function.params.iter_mut().chain(&mut function.results).for_each(|var| *var = map(*var));
            for block in &mut function.blocks {
                block.insts.iter_mut().for_each(|inst| inst.op.rename(&map));
                block.exit.rename(&map);
            }
        }
    }

    /// Drops the variables that nothing names, which keeps sets of variables short.
    pub fn compact(&mut self) {
        let mut used = vec![false; self.vars.len()];
        self.functions.iter().for_each(|function| function.each_var(|var| used[var.index()] = true));
        let old = std::mem::take(&mut self.vars);
        let numbers: IndexVec<Var, Option<Var>> = old
            .into_iter_enumerated()
            .map(|(var, variable)| {
                let keep = used[var.index()] || variable.array().is_some_and(|array| array.public);
                keep.then(|| self.vars.push(variable))
            })
            .collect();
        self.functions.iter_mut().for_each(|function| function.names.rename(|var| [numbers[var]]));
        self.rename_code(|var| numbers[var].expect("a named variable is kept"));
    }
}

pub fn members(set: &VarSet) -> impl Iterator<Item = Var> {
    set.ones().map(Var::from_usize)
}
