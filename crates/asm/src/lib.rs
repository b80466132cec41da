//! The macro assembler and disassembler of ply8.
//!
//! Internal to ply8: this API may change in any release.
