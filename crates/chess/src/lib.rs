//! PGN and EPD reading and the referee for ply8.
//!
//! Internal to ply8: this API may change in any release.
