//! A run's memory.

use ply8_ir::Ty;

use crate::layout;

/// Memory that the code keeps a pointer to, so no reference to it lasts while the code runs.
pub struct Block(*mut [u64]);

impl Block {
    pub fn new(bytes: u32) -> Block {
        Block(Box::into_raw(vec![0; bytes.div_ceil(8) as usize].into_boxed_slice()))
    }

    pub fn base(&self) -> *mut u8 {
        self.0.cast()
    }

    fn place<T>(&self, offset: u32) -> *mut T {
        let offset = offset as usize;
        assert!(offset + size_of::<T>() <= 8 * self.0.len() && offset.is_multiple_of(size_of::<T>()));
        self.base().wrapping_add(offset).cast()
    }

    pub fn set_deadline(&mut self, steps: u64) {
        // SAFETY: `place` checks bounds and alignment.
        unsafe { *self.place(layout::DEADLINE) = steps }
    }

    pub fn read(&self, offset: u32, ty: Ty) -> u32 {
        // SAFETY: `place` checks bounds and alignment.
        unsafe {
            match ty {
                Ty::I8 => self.place::<u8>(offset).read().into(),
                Ty::I16 => self.place::<u16>(offset).read().into(),
                Ty::I32 => self.place::<u32>(offset).read(),
            }
        }
    }

    pub fn write(&mut self, offset: u32, ty: Ty, bits: u32) {
        // SAFETY: `place` checks bounds and alignment.
        unsafe {
            match ty {
                Ty::I8 => *self.place(offset) = bits as u8,
                Ty::I16 => *self.place(offset) = bits as u16,
                Ty::I32 => *self.place(offset) = bits,
            }
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: it came from a box, and the code has ended.
        drop(unsafe { Box::from_raw(self.0) });
    }
}
