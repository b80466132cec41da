//! Edits of a function that several passes need.

use index_vec::{IndexVec, index_vec};
use ply8_ir::analysis::Cfg;
use ply8_ir::{BlockId, Builder, Edge, Function, Inst, Mention, Op, Operand, Terminator, Value};
use rustc_hash::FxHashMap;

/// Replacements of values, gathered during a pass and made at its end.
#[derive(Default)]
pub struct Substitution(FxHashMap<Value, Operand>);

impl Substitution {
    pub fn replace(&mut self, value: Value, with: impl Into<Operand>) {
        self.0.insert(value, self.resolve(with.into()));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn resolve(&self, mut operand: Operand) -> Operand {
        while let Some(&next) = operand.as_value().and_then(|value| self.0.get(&value)) {
            operand = next;
        }
        operand
    }

    pub fn update<'o>(&self, operands: impl Iterator<Item = &'o mut Operand>) {
        operands.for_each(|operand| *operand = self.resolve(*operand));
    }

    /// Returns whether there was anything to replace.
    pub fn apply(&self, function: &mut Function) -> bool {
        if !self.is_empty() {
            self.update(function.operands_mut());
            self.move_mentions(function);
        }
        !self.is_empty()
    }

    /// Gives each replacement the mentions of the value that it replaces.
    pub fn move_mentions(&self, function: &mut Function) {
        function.mentions.update(|mention| {
            let value = self.resolve(mention.value.into()).as_value()?;
            // What replaces a parameter was not made for that parameter's variable.
            (value == mention.value || mention.location.is_some()).then_some(Mention { value, ..mention })
        });
    }
}

pub fn use_counts(function: &Function) -> IndexVec<Value, u32> {
    let mut counts = index_vec![0; function.types.len()];
    function.operands().filter_map(Operand::as_value).for_each(|value| counts[value] += 1);
    counts
}

/// The block that defines each value.
pub fn homes(function: &Function) -> IndexVec<Value, BlockId> {
    let mut homes = index_vec![Function::ENTRY; function.types.len()];
    for (id, block) in function.blocks.iter_enumerated() {
        block.definitions().for_each(|value| homes[value] = id);
    }
    homes
}

/// The operation that gives each value that is not a parameter.
pub fn definitions(function: &Function) -> IndexVec<Value, Option<&Op>> {
    let mut ops = index_vec![None; function.types.len()];
    for inst in function.insts() {
        inst.results.iter().for_each(|&result| ops[result] = Some(&inst.op));
    }
    ops
}

/// Keeps the items whose flag is set.
pub fn retain_flagged<T>(items: &mut Vec<T>, keep: &[bool]) {
    let mut flags = keep.iter();
    items.retain(|_| flags.next() == Some(&true));
}

/// Removes parameters of blocks other than the entry, with their arguments.
pub fn retain_params(function: &mut Function, keep: impl Fn(Value) -> bool) -> bool {
    let mut flags: IndexVec<BlockId, Vec<bool>> =
        function.blocks.iter().map(|block| block.params.iter().map(|&param| keep(param)).collect()).collect();
    flags[Function::ENTRY].fill(true);
    if flags.iter().flatten().all(|&kept| kept) {
        return false;
    }
    function.edges_mut().for_each(|edge| retain_flagged(&mut edge.args, &flags[edge.block]));
    function.blocks.iter_mut().zip(&flags).for_each(|(block, keep)| retain_flagged(&mut block.params, keep));
    true
}

/// Drops unreachable blocks, and puts the rest in reverse postorder. Returns whether it dropped any.
pub fn sort_blocks(function: &mut Function) -> bool {
    let order = function.reverse_postorder();
    let mut old: IndexVec<BlockId, _> = std::mem::take(&mut function.blocks).into_iter().map(Some).collect();
    let mut numbers = index_vec![Function::ENTRY; old.len()];
    for &id in &order {
        numbers[id] = function.blocks.next_idx();
        function.blocks.extend(old[id].take());
    }
    function.edges_mut().for_each(|edge| edge.block = numbers[edge.block]);
    order.len() < old.len()
}

/// Numbers the values in order of definition, without gaps.
pub fn renumber_values(function: &mut Function) {
    let old_types = std::mem::take(&mut function.types);
    let mut numbers: IndexVec<Value, Option<Value>> = index_vec![None; old_types.len()];
    for value in function.blocks.iter_mut().flat_map(|block| block.definitions_mut()) {
        let number = function.types.push(old_types[*value]);
        numbers[std::mem::replace(value, number)] = Some(number);
    }
    for operand in function.operands_mut() {
        if let Operand::Value(value) = operand {
            *value = numbers[*value].unwrap_or(Value::new(0));
        }
    }
    function.mentions.update(|mention| Some(Mention { value: numbers[mention.value]?, ..mention }));
}

/// Makes each region hand on its values only as arguments, so that it can be copied.
///
/// Every block outside the region in which such a value is live gets a parameter for it. Most are
/// needless, and the pass `params` takes them away again. Only the first block of a region may have
/// edges into it from outside, and all blocks must be reachable.
pub fn close_regions(function: &mut Function, cfg: &Cfg, region: impl Fn(BlockId) -> Option<usize>) {
    let homes = homes(function);
    let escapes = |value: Value, to| region(homes[value]).is_some() && region(homes[value]) != region(to);
    let mut pending: Vec<(BlockId, Value)> = Vec::new();
    for (id, block) in function.blocks.iter_enumerated() {
        pending.extend(block.operands().filter_map(Operand::as_value).map(|value| (id, value)));
    }
    pending.retain(|&(block, value)| escapes(value, block));

    let mut names: FxHashMap<(BlockId, Value), Value> = FxHashMap::default();
    let mut added: IndexVec<BlockId, Vec<Operand>> = index_vec![Vec::new(); function.blocks.len()];
    while let Some((block, value)) = pending.pop() {
        if escapes(value, block) && !names.contains_key(&(block, value)) {
            names.insert((block, value), function.add_param(block, function.types[value]));
            added[block].push(value.into());
            pending.extend(cfg.predecessors(block).iter().map(|&from| (from, value)));
        }
    }
    for (id, block) in function.blocks.iter_mut_enumerated() {
        block.terminator.edges_mut().for_each(|edge| edge.args.extend(&added[edge.block]));
        for operand in block.operands_mut() {
            if let Some(&name) = operand.as_value().and_then(|value| names.get(&(id, value))) {
                *operand = name.into();
            }
        }
    }
}

/// Copies a closed region. Edges among its blocks lead to the copies, but for those to the first.
pub fn copy_region(function: &mut Function, blocks: &[BlockId]) -> Vec<BlockId> {
    let copies = copy_blocks(function, blocks);
    copies.iter().for_each(|&copy| retarget(function, copy, copies[0], blocks[0]));
    copies
}

/// Copies blocks whose values leave them only as arguments. All edges among them lead to the copies.
pub fn copy_blocks(function: &mut Function, blocks: &[BlockId]) -> Vec<BlockId> {
    let copies: Vec<BlockId> =
        blocks.iter().map(|&id| function.blocks.push(function.blocks[id].clone())).collect();
    let mut renaming = Substitution::default();
    for &copy in &copies {
        for value in function.blocks[copy].definitions_mut() {
            let fresh = function.types.push(function.types[*value]);
            function.mentions.copy(*value, fresh);
            renaming.replace(std::mem::replace(value, fresh), fresh);
        }
    }
    let inner: FxHashMap<BlockId, BlockId> = blocks.iter().copied().zip(copies.iter().copied()).collect();
    for &copy in &copies {
        renaming.update(function.blocks[copy].operands_mut());
        for edge in function.blocks[copy].terminator.edges_mut() {
            edge.block = *inner.get(&edge.block).unwrap_or(&edge.block);
        }
    }
    copies
}

/// Makes the edges of a block that lead to `old` lead to `new`.
pub fn retarget(function: &mut Function, from: BlockId, old: BlockId, new: BlockId) {
    let edges = function.blocks[from].terminator.edges_mut();
    edges.filter(|edge| edge.block == old).for_each(|edge| edge.block = new);
}

/// Empties the blocks that are not reached, and leaves the others their numbers.
pub fn empty_unreachable(function: &mut Function) {
    let mut is_reached: IndexVec<BlockId, bool> = index_vec![false; function.blocks.len()];
    function.reverse_postorder().into_iter().for_each(|id| is_reached[id] = true);
    for (block, _) in function.blocks.iter_mut().zip(is_reached).filter(|(_, is_reached)| !is_reached) {
        (block.params, block.insts, block.terminator) = (Vec::new(), Vec::new(), Terminator::Unreachable);
    }
}

/// An edge of a block, numbered as by [`Terminator::edges`].
pub fn edge_mut(function: &mut Function, block: BlockId, number: usize) -> &mut Edge {
    function.blocks[block].terminator.edges_mut().nth(number).expect("the edge was found in this block")
}

/// Puts the code of each instruction through `expand`, which appends code to the builder, in new
/// blocks too, and gives the operands that replace the results. With `None` the instruction stays.
pub fn expand(
    function: &mut Function,
    mut expand: impl FnMut(&mut Builder, &Inst) -> Option<Vec<Operand>>,
) -> bool {
    let mut changed = sort_blocks(function);
    let mut substitution = Substitution::default();
    for id in function.blocks.indices() {
        let block = &mut function.blocks[id];
        let (insts, location) = (std::mem::take(&mut block.insts), block.location);
        let terminator = std::mem::replace(&mut block.terminator, Terminator::Unreachable);
        let mut builder = Builder::new(function, id);
        for mut inst in insts {
            substitution.update(inst.op.operands_mut());
            builder.location = inst.location;
            match expand(&mut builder, &inst) {
                Some(results) => {
                    inst.results.iter().zip(results).for_each(|(&old, new)| substitution.replace(old, new));
                    changed = true;
                }
                None => builder.function.blocks[builder.block].insts.push(inst),
            }
        }
        builder.location = location;
        builder.terminate(terminator);
    }
    substitution.apply(function);
    changed
}
