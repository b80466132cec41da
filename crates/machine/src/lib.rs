//! Emulated chess computers and home computers for ply8.
//!
//! Internal to ply8: this API may change in any release.
