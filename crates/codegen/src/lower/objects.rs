//! Objects become variables, one for each byte of the element.

use index_vec::{IndexVec, index_vec};
use ply8_ir as ir;
use ply8_ir::{FunctionId, ObjectId, Storage};

use crate::mir::{Array, Bytes, Kind, Memory, Program, Var, Variable};

pub type Objects = IndexVec<ObjectId, Bytes<Var>>;

pub fn declare(source: &ir::Program, foreign: &IndexVec<FunctionId, bool>, program: &mut Program) -> Objects {
    let mut exposed = index_vec![false; source.objects.len()];
    for (_, function) in source.functions.iter_enumerated().filter(|(id, _)| foreign[*id]) {
        for inst in function.blocks.iter().flat_map(|block| &block.insts) {
            if let ir::Op::Load(element) | ir::Op::Store(element, _) = inst.op {
                exposed[element.object] = true;
            }
        }
    }
    let declare = |(id, object): (ObjectId, &ir::Object)| {
        (0..object.element.bytes())
            .map(|byte| program.vars.push(variable(object, byte, exposed[id])))
            .collect()
    };
    source.objects.iter_enumerated().map(declare).collect()
}

/// One byte of each of the object's first values.
pub fn initial_bytes(object: &ir::Object, byte: u32) -> Vec<u8> {
    object.initial.iter().map(|value| (value >> (8 * byte)) as u8).collect()
}

/// An `exposed` object is used by a function that assembly calls.
fn variable(object: &ir::Object, byte: u32, exposed: bool) -> Variable {
    let exclusive = exposed || object.is_pinned() || object.storage != Storage::Ram;
    let len = object.len.max(1);
    let memory = match object.storage {
        Storage::Rom => {
            let mut bytes = initial_bytes(object, byte);
            bytes.resize(len as usize, 0);
            Memory::Rom(bytes)
        }
        Storage::Ram => Memory::Ram,
        Storage::Persistent => Memory::Battery,
        Storage::Shared => Memory::Volatile,
        Storage::Device(space) => Memory::Device(space),
    };
    let array = Array { len, memory, align: object.align, public: object.is_pinned() };
    let suffix = if object.element == ir::Ty::I8 { "" } else { [".low", ".high"][byte as usize] };
    Variable {
        name: format!("{}{suffix}", object.name),
        kind: if len == 1 && !exclusive { Kind::Scalar } else { Kind::Array(array) },
        pin: object.at.map(|address| u32::from(address) + byte * len),
        exclusive,
        global: true,
    }
}
