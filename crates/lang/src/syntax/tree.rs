//! The lossless tree. Its tokens, comments and white space included, spell the file exactly.

use rowan::GreenNodeBuilder;

use super::lexer::Token;

pub type Node = rowan::SyntaxNode<Ply>;
pub type Leaf = rowan::SyntaxToken<Ply>;
pub type Element = rowan::SyntaxElement<Ply>;

macro_rules! kinds {
    ($($(#[$comment:meta])* $kind:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind { $($(#[$comment])* $kind,)* }

        const KINDS: &[Kind] = &[$(Kind::$kind,)*];
    };
}

kinds! {
    Whitespace,
    Comment,
    /// What follows the end of the text, such as a Ctrl-Z and all after it.
    Padding,
    Name,
    Keyword,
    Symbol,
    Label,
    Number,
    Char,
    String,
    /// Text that is no token. It has been reported.
    Faulty,
    /// Only the parser sees this one.
    End,

    File,
    /// A statement or an item with a fault, around those of its parts that could be read.
    Error,
    Assertion,
    Use,
    /// A path in a `use`, with its `*`, its `as` or its list.
    UseTree,
    UseList,
    Attribute,
    /// A `const`, `param`, `var` or `device`.
    Data,
    Function,
    Params,
    Param,
    Struct,
    Fields,
    Field,
    Enum,
    Variants,
    Variant,
    Alias,
    Arguments,
    FieldValues,
    FieldValue,
    Arms,
    Arm,
    Patterns,
    Guard,

    NamedType,
    ArrayType,
    LoanType,
    NeverType,

    Literal,
    Path,
    Parentheses,
    Array,
    Repeat,
    StructLiteral,
    FieldAccess,
    Index,
    Call,
    MethodCall,
    Prefix,
    Cast,
    Binary,
    Range,
    Assign,
    /// A `let`, `var` or `const` in a block.
    Let,
    Block,
    If,
    Match,
    Loop,
    Break,
    Continue,
    Return,
}

impl Kind {
    pub fn is_trivia(self) -> bool {
        self <= Kind::Padding
    }

    pub fn is_type(self) -> bool {
        (Kind::NamedType..=Kind::NeverType).contains(&self)
    }

    pub fn is_expression(self) -> bool {
        self >= Kind::Literal
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ply {}

impl rowan::Language for Ply {
    type Kind = Kind;

    fn kind_from_raw(raw: rowan::SyntaxKind) -> Kind {
        KINDS[usize::from(raw.0)]
    }

    fn kind_to_raw(kind: Kind) -> rowan::SyntaxKind {
        kind.into()
    }
}

impl From<Kind> for rowan::SyntaxKind {
    fn from(kind: Kind) -> Self {
        Self(kind as u16)
    }
}

/// A node's own tokens and nodes, without comments and white space.
pub fn parts(node: &Node) -> impl Iterator<Item = Element> + use<> {
    node.children_with_tokens().filter(|part| !part.kind().is_trivia())
}

/// A node's own tokens, without comments and white space.
pub fn leaves(node: &Node) -> impl Iterator<Item = Leaf> + use<> {
    parts(node).filter_map(Element::into_token)
}

/// A node that the parser has read, by the positions of its first token and of the one after its last.
pub(super) struct Extent {
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
}

/// `tokens` are all there are, but `extents` count only those that are no trivia, and each comes after those
/// inside it. Trivia goes in the innermost node that has tokens on both sides of it.
pub(super) fn build(tokens: &[Token], extents: &[Extent]) -> Node {
    let mut builder = GreenNodeBuilder::new();
    let (mut starts, mut extents) = (Vec::new(), extents.iter().peekable());
    builder.start_node(Kind::File.into());
    for token in tokens {
        starts.extend((!token.kind.is_trivia()).then(|| builder.checkpoint()));
        builder.token(token.kind.into(), token.text);
        while let Some(extent) = extents.next_if(|extent| extent.end == starts.len()) {
            builder.start_node_at(starts[extent.start], extent.kind.into());
            builder.finish_node();
        }
    }
    builder.finish_node();
    Node::new_root(builder.finish())
}
