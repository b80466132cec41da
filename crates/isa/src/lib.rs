//! Instruction tables for ply8's CPUs.
//!
//! Internal to ply8: this API may change in any release.
