//! The directives, under all their spellings.

use ply8_link::SectionKind;

use crate::dialects::Rules;
use crate::emitter::Unit;
use crate::evaluator::{Assignment, Linkage};
use crate::preprocessor::{Inclusion, Test};
use crate::scopes::RecordKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Directive {
    Data(Unit),
    TextWithZero,
    /// zmac's `dc`: text with bit 7 set in its last byte, or a count and a byte.
    TextOrRun,
    /// `dc` where nothing says whether zmac's or dasm's is meant.
    Contested,
    /// dasm's `dv`: data that goes through an `eqm`.
    MappedData(Unit),
    Prefix(u8),
    Hex,
    Space(Unit),
    MapCharacter,
    /// AS's `charset`.
    CharacterSet,
    CodePage,
    PushCharacterMap,
    PopCharacterMap,
    Origin,
    /// AS's `rorg`, which moves on by some bytes.
    Skip,
    Phase,
    EndPhase,
    Align,
    Section,
    /// ca65's `.segment`.
    Segment,
    /// `.code` and the like: the segment that is named as the directive is.
    StandardSegment,
    /// dasm's `seg` and `seg.u`.
    Seg(SectionKind),
    /// M80's `aseg`, `cseg`, `dseg` and `common`.
    RelocatableSegment,
    /// AS's `segment`.
    AddressSpace,
    PushSegment,
    PopSegment,
    Assign(Assignment),
    Enumerate {
        restarts: bool,
    },
    /// AS's `public`, and its `global`, which puts the section's name in front.
    Publish {
        is_qualified: bool,
    },
    AutoImport,
    /// The flag is for the zero page.
    Link(Linkage, bool),
    Subroutine,
    Procedure,
    Scope,
    EndScope,
    /// It may repeat the name.
    EndSection,
    Local,
    Record(RecordKind),
    EndRecord,
    /// Space for one structure.
    Tag,
    Define,
    Function,
    Undefine,
    MacroPackage,
    If(Test),
    ElseIf,
    Case,
    Else,
    EndIf,
    Macro,
    DeleteMacro,
    While,
    Repeat,
    ForEach,
    ForEachCharacter,
    EndBlock,
    ExitMacro,
    Include(Inclusion),
    /// A command of MRAS's, which the dialect would take for a comment.
    MrasCommand,
    /// Lines up to a delimiter.
    Comment,
    IncludeBinary,
    IncludeFolder,
    End,
    Processor,
    AssumeBank,
    PromoteJumps,
    Feature,
    Error,
    Warning,
    Print,
    PrintDelimited,
    Assert,
    Unsupported,
    /// It changes no byte: it concerns another assembler's listing, or allows what is allowed anyway.
    Ignored,
}

/// The spellings of each directive. One without a dot is also taken with it.
const SPELLINGS: &[(&str, Directive)] = &[
    ("db defb byte dc dc.b defm dm text ascii .byt", Directive::Data(Unit::Byte)),
    ("dw defw word dc.w .addr", Directive::Data(Unit::Word)),
    ("long dc.l dd .dword", Directive::Data(Unit::Long)),
    ("dc.s .dbyt", Directive::Data(Unit::SwappedWord)),
    (".lobytes", Directive::Data(Unit::LowByte)),
    (".hibytes", Directive::Data(Unit::HighByte)),
    (".bankbytes", Directive::Data(Unit::BankByte)),
    (".faraddr", Directive::Data(Unit::Triple)),
    (".asciiz .asciz", Directive::TextWithZero),
    ("hex", Directive::Hex),
    ("ds defs res ds.b res.b .block .fill .space", Directive::Space(Unit::Byte)),
    ("ds.w res.w", Directive::Space(Unit::Word)),
    ("ds.l res.l", Directive::Space(Unit::Long)),
    (".charmap", Directive::MapCharacter),
    (".pushcharmap", Directive::PushCharacterMap),
    (".popcharmap", Directive::PopCharacterMap),
    ("org", Directive::Origin),
    ("rorg phase", Directive::Phase),
    ("rend dephase .reloc", Directive::EndPhase),
    ("align", Directive::Align),
    ("section", Directive::Section),
    (".segment", Directive::Segment),
    (".code .rodata .data .bss .zeropage", Directive::StandardSegment),
    ("seg", Directive::Seg(SectionKind::Code)),
    ("seg.u", Directive::Seg(SectionKind::Ram)),
    (".pushseg", Directive::PushSegment),
    (".popseg", Directive::PopSegment),
    ("equ", Directive::Assign(Assignment::Constant)),
    ("defl set", Directive::Assign(Assignment::Variable)),
    ("export public", Directive::Link(Linkage::Export, false)),
    ("exportzp", Directive::Link(Linkage::Export, true)),
    ("import extern extrn .forceimport", Directive::Link(Linkage::Import, false)),
    ("importzp", Directive::Link(Linkage::Import, true)),
    ("global .globl", Directive::Link(Linkage::Either, false)),
    ("globalzp", Directive::Link(Linkage::Either, true)),
    (".autoimport", Directive::AutoImport),
    ("subroutine", Directive::Subroutine),
    ("proc", Directive::Procedure),
    (".scope", Directive::Scope),
    ("endp .endproc .endscope", Directive::EndScope),
    ("local", Directive::Local),
    (".struct", Directive::Record(RecordKind::Struct)),
    (".union", Directive::Record(RecordKind::Union)),
    (".enum", Directive::Record(RecordKind::Enum)),
    (".endstruct .endunion .endenum", Directive::EndRecord),
    (".tag", Directive::Tag),
    (".define eqm", Directive::Define),
    (".undefine .undef", Directive::Undefine),
    (".macpack", Directive::MacroPackage),
    ("if", Directive::If(Test::True)),
    ("ifdef", Directive::If(Test::Defined(true))),
    ("ifndef", Directive::If(Test::Defined(false))),
    ("ifconst", Directive::If(Test::Constant(true))),
    ("ifnconst", Directive::If(Test::Constant(false))),
    (".ifblank", Directive::If(Test::Blank(true))),
    (".ifnblank", Directive::If(Test::Blank(false))),
    (".ifref", Directive::If(Test::Used(true))),
    (".ifnref", Directive::If(Test::Used(false))),
    (".ifp02", Directive::If(Test::Always(true))),
    (".ifpc02 .ifpsc02 .ifp816 .ifp4510", Directive::If(Test::Always(false))),
    ("elseif", Directive::ElseIf),
    ("else", Directive::Else),
    ("endif eif", Directive::EndIf),
    ("macro mac", Directive::Macro),
    (".delmacro .delmac", Directive::DeleteMacro),
    ("rept repeat", Directive::Repeat),
    ("irp", Directive::ForEach),
    ("irpc", Directive::ForEachCharacter),
    ("endm endr repend .endmacro .endmac .endrepeat .endrep", Directive::EndBlock),
    ("exitm mexit .exitmacro .exitmac", Directive::ExitMacro),
    ("include", Directive::Include(Inclusion::Plain)),
    ("incbin", Directive::IncludeBinary),
    ("incdir", Directive::IncludeFolder),
    ("end", Directive::End),
    ("processor cpu .setcpu .p02 .pc02 .psc02 .p816 .p4510 .z80", Directive::Processor),
    (".feature", Directive::Feature),
    ("error err .fatal", Directive::Error),
    ("warning", Directive::Warning),
    ("echo .out", Directive::Print),
    ("assert", Directive::Assert),
    (
        "aseg title subttl trace relaxed list nolist eject page .listbytes .pagelen .pagelength",
        Directive::Ignored,
    ),
    (
        ".debuginfo .dbg .fileopt .fopt .smart .case .linecont .localchar .a8 .i8 .pushcpu .popcpu",
        Directive::Ignored,
    ),
    (".condes .constructor .destructor .interruptor .a16 .i16", Directive::Unsupported),
];

impl Directive {
    /// The common spellings, then the dialect's own.
    pub fn spellings(rules: &Rules) -> impl Iterator<Item = (&'static str, Directive)> {
        let each = |&(names, directive): &(&'static str, Directive)| {
            names.split(' ').map(move |name| (name, directive))
        };
        SPELLINGS.iter().chain(rules.directives).flat_map(each)
    }

    /// Whether the word before it is the name of what it defines.
    pub fn names_its_label(self) -> bool {
        matches!(self, Directive::Assign(_) | Directive::Macro | Directive::Define | Directive::Function)
    }

    /// Whether it sees to the label before it itself.
    pub fn takes_label(self) -> bool {
        self.names_its_label() || matches!(self, Directive::Origin | Directive::Phase | Directive::Align)
    }

    pub fn opens_body(self) -> bool {
        use Directive::*;
        matches!(self, Macro | Repeat | While | ForEach | ForEachCharacter)
    }

    pub fn ends_block(self) -> bool {
        matches!(self, Directive::Else | Directive::EndIf | Directive::EndBlock)
    }

    /// Whether it means something without operands.
    pub fn stands_alone(self) -> bool {
        use Directive::*;
        self.ends_block()
            || matches!(
                self,
                EndPhase | StandardSegment | PushSegment | PopSegment | Procedure | Scope | EndScope
            )
            || matches!(
                self,
                Record(_) | EndRecord | ExitMacro | End | Processor | If(Test::Blank(_) | Test::Always(_))
            )
            || matches!(self, Prefix(_) | RelocatableSegment | PushCharacterMap | PopCharacterMap)
    }

    /// Whether its operand is often just a symbol.
    pub fn takes_symbols(self) -> bool {
        use Directive::*;
        matches!(self, Data(_) | Origin | Link(..) | Procedure | Scope | Local | If(_) | Macro)
    }
}
