//! The ply8 pipeline as a library: from Ply source to images.
//!
//! Internal to ply8: this API may change in any release.
