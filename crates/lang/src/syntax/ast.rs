//! A module as the checker reads it: the syntax without its punctuation, comments and parentheses.

use ply8_source::Span;

use crate::types::Int;

#[derive(Debug, Default)]
pub struct Module {
    pub items: Vec<Item>,
    pub imports: Vec<Import>,
    pub assertions: Vec<Expr>,
    /// A syntax error made the parser skip an item, so a name may be missing for that reason.
    pub incomplete: bool,
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// Names joined by `::`; never empty.
pub type Path = Vec<Name>;

/// One name, or one `*`, of a `use`.
#[derive(Debug)]
pub struct Import {
    pub public: bool,
    /// The first name of the path is the path of a file, given in quotes.
    pub quoted: bool,
    pub path: Path,
    /// `None` for `*`.
    pub name: Option<Name>,
}

#[derive(Debug)]
pub struct Attribute {
    pub name: Name,
    pub argument: Option<Expr>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Item {
    pub attributes: Vec<Attribute>,
    pub public: bool,
    pub name: Name,
    pub kind: ItemKind,
}

#[derive(Debug)]
pub enum ItemKind {
    Data(Data),
    Function(Function),
    Struct(Vec<Field>),
    Enum { repr: Option<Type>, variants: Vec<(Name, Option<Expr>)> },
    Alias(Option<Type>),
}

#[derive(Debug)]
pub struct Data {
    pub keyword: DataKeyword,
    pub ty: Type,
    pub value: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataKeyword {
    Const,
    Param,
    Var,
    Device,
}

#[derive(Debug)]
pub struct Field {
    pub attributes: Vec<Attribute>,
    pub name: Name,
    pub ty: Type,
}

#[derive(Debug)]
pub struct Function {
    pub qualifier: Option<Qualifier>,
    pub params: Vec<Param>,
    pub result: Option<Type>,
    pub body: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Qualifier {
    Const,
    Extern,
    Export,
}

#[derive(Debug)]
pub struct Param {
    pub binding: Binding,
    pub name: Name,
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Let,
    Var,
    Const,
}

#[derive(Debug)]
pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum TypeKind {
    Named(Path),
    /// The length is `None` for `_`.
    Array(Box<Type>, Option<Box<Expr>>),
    Slice(Box<Type>),
    Loan {
        mutable: bool,
        target: Box<Type>,
    },
    Never,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind {
    Number(u32, Option<Int>),
    Bool(bool),
    Char(Text),
    String(Text),
    Path(Path),
    Array(Vec<Expr>),
    Repeat(Box<Expr>, Box<Expr>),
    Struct(Path, Vec<(Name, Expr)>),
    Field(Box<Expr>, Name),
    Index(Box<Expr>, Box<Expr>),
    Call(Path, Vec<Expr>),
    /// A call such as `.len()` or `.min(3)`.
    Method(Box<Expr>, Name, Vec<Expr>),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    Dereference(Box<Expr>),
    Loan {
        mutable: bool,
        target: Box<Expr>,
    },
    Cast(Box<Expr>, Type),
    Binary(Operator, Box<Expr>, Box<Expr>),
    Range(Range),
    Assign(Option<Operator>, Box<Expr>, Box<Expr>),
    Let(Box<Local>),
    Block {
        statements: Vec<Expr>,
        tail: Option<Box<Expr>>,
    },
    If {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Option<Box<Expr>>,
    },
    Match(Box<Expr>, Vec<Arm>),
    Loop {
        label: Option<Name>,
        kind: Box<Loop>,
        body: Box<Expr>,
    },
    Break(Option<Name>, Option<Box<Expr>>),
    Continue(Option<Name>),
    Return(Option<Box<Expr>>),
    /// A statement with a syntax error, and the expressions in it that could be read.
    Faulty(Vec<Expr>),
}

#[derive(Debug)]
pub struct Local {
    pub binding: Binding,
    pub name: Name,
    pub ty: Option<Type>,
    pub value: Option<Expr>,
}

#[derive(Debug)]
pub struct Range {
    pub start: Option<Box<Expr>>,
    pub end: Option<Box<Expr>>,
    pub inclusive: bool,
}

#[derive(Debug)]
pub enum Loop {
    Forever,
    While(Expr),
    For {
        name: Name,
        ty: Option<Type>,
        over: Expr,
    },
    /// A labelled block.
    Once,
}

#[derive(Debug)]
pub struct Arm {
    /// Alternatives: `_`, ranges and constants.
    pub patterns: Vec<Expr>,
    pub guard: Option<Expr>,
    pub body: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    pub letters: Vec<Letter>,
    /// Written with `b`, so it ignores the target's encoding.
    pub ascii: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Letter {
    Char(char),
    Raw(u8),
}

impl Text {
    pub fn new(text: &str) -> Self {
        Text { letters: text.chars().map(Letter::Char).collect(), ascii: false }
    }

    pub fn plain(&self) -> String {
        let plain = |letter: &Letter| match *letter {
            Letter::Char(character) => character,
            Letter::Raw(byte) => char::from(byte),
        };
        self.letters.iter().map(plain).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Mul,
    Div,
    Rem,
    Add,
    Sub,
    Shl,
    Shr,
    BitAnd,
    BitXor,
    BitOr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    And,
    Or,
}

impl Operator {
    pub const COMPARISON: u8 = 3;

    /// Each with its symbol and how tightly it binds. The order is that of the variants.
    pub const ALL: [(Operator, &str, u8); 18] = [
        (Operator::Mul, "*", 9),
        (Operator::Div, "/", 9),
        (Operator::Rem, "%", 9),
        (Operator::Add, "+", 8),
        (Operator::Sub, "-", 8),
        (Operator::Shl, "<<", 7),
        (Operator::Shr, ">>", 7),
        (Operator::BitAnd, "&", 6),
        (Operator::BitXor, "^", 5),
        (Operator::BitOr, "|", 4),
        (Operator::Eq, "==", Operator::COMPARISON),
        (Operator::Ne, "!=", Operator::COMPARISON),
        (Operator::Lt, "<", Operator::COMPARISON),
        (Operator::Le, "<=", Operator::COMPARISON),
        (Operator::Gt, ">", Operator::COMPARISON),
        (Operator::Ge, ">=", Operator::COMPARISON),
        (Operator::And, "&&", 2),
        (Operator::Or, "||", 1),
    ];

    pub fn from_symbol(symbol: &str) -> Option<Operator> {
        Operator::ALL.iter().find(|row| row.1 == symbol).map(|row| row.0)
    }

    pub fn symbol(self) -> &'static str {
        Operator::ALL[self as usize].1
    }

    pub fn precedence(self) -> u8 {
        Operator::ALL[self as usize].2
    }

    /// Whether the result has the type of the left operand.
    pub fn is_arithmetic(self) -> bool {
        self.precedence() > Operator::COMPARISON
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Operator::Shl | Operator::Shr)
    }
}

impl Expr {
    /// The name, if this is a path of one name.
    pub fn as_name(&self) -> Option<&Name> {
        match &self.kind {
            ExprKind::Path(path) if path.len() == 1 => path.first(),
            _ => None,
        }
    }
}

pub fn span_of(path: &[Name]) -> Span {
    path[0].span.to(path[path.len() - 1].span)
}
