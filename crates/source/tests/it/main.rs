mod decoding;
mod diagnostics;
