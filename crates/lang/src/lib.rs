//! The Ply language: parser, checker and lowering.
//!
//! Internal to ply8: this API may change in any release.
