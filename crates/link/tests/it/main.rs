//! The linker, seen from outside. The assembler's tests link real sources too.

mod elf;
mod placement;
mod programs;
mod symbols;
