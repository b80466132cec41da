//! Stands in for the crates that have not landed yet.
#![allow(missing_docs, dead_code)]
pub mod ply8_codegen {
    use ply8_source::{Diagnostic, Span};
    use std::ops::Range;
    pub struct Options {
        pub cpu: ply8_isa::Cpu,
        pub goal: ply8_ir::Goal,
        pub rom: Vec<Range<u32>>,
        pub ram: Vec<Range<u32>>,
        pub battery: Vec<Range<u32>>,
        pub stack_reserve: u32,
    }
    #[derive(Clone)]
    pub struct Output {
        pub object: ply8_link::Object,
        pub functions: Vec<FunctionCode>,
        pub init: FunctionCode,
        pub tables: Vec<Placed>,
        pub variables: Vec<Placed>,
        pub ram_used: u32,
        pub stack: Range<u32>,
        pub machine_ir: String,
    }
    #[derive(Clone)]
    pub struct Placed {
        pub name: String,
        pub bytes: u32,
    }
    #[derive(Clone)]
    pub struct FunctionCode {
        pub name: String,
        pub bytes: u32,
        pub lines: Vec<Line>,
    }
    #[derive(Clone)]
    pub struct Line {
        pub offset: u32,
        pub size: u8,
        pub cycles: u8,
        pub label: Option<String>,
        pub text: String,
        pub span: Span,
    }
    pub fn generate(_: &ply8_ir::Program, _: &Options) -> Result<Output, Vec<Diagnostic>> {
        Err(Diagnostic::error("no code generator yet").into())
    }
}
