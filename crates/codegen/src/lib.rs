//! The code generator of ply8.
//!
//! Internal to ply8: this API may change in any release.
