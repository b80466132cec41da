//! Cartridge, disk, tape and ROM-set formats for ply8.
//!
//! Internal to ply8: this API may change in any release.
