//! Reads the abstract syntax from the lossless tree. Outside [`Kind::Error`], a node has all that the grammar
//! asks for, but a block may lack its `}`.

use ply8_source::{FileId, Span};

use super::ast::{
    Arm, Attribute, Binding, Data, DataKeyword, Expr, ExprKind, Field, Function, Import, Item, ItemKind,
    Local, Loop, Module, Name, Operator, Param, Path, Qualifier, Range, Type, TypeKind,
};
use super::lexer;
use super::tree::{Element, Kind, Leaf, Node, leaves, parts};
use crate::stack;

const WHOLE: &str = "the parser makes only whole nodes";

pub fn abstract_module(file: FileId, tree: &Node) -> Module {
    let mut reader = Reader { file, module: Module::default() };
    for part in parts(tree) {
        match part {
            Element::Node(node) if node.kind() != Kind::Error => reader.declaration(&node),
            _ => reader.module.incomplete = true,
        }
    }
    reader.module
}

pub fn abstract_expression(file: FileId, node: &Node) -> Expr {
    Reader { file, module: Module::default() }.expr(node)
}

struct Reader {
    file: FileId,
    module: Module,
}

fn has(node: &Node, text: &str) -> bool {
    leaves(node).any(|leaf| leaf.text() == text)
}

fn children(node: &Node, kind: Kind) -> impl Iterator<Item = Node> + use<> {
    node.children().filter(move |child| child.kind() == kind)
}

/// The elements of a node's list of this kind.
fn listed(node: &Node, kind: Kind) -> impl Iterator<Item = Node> + use<> {
    children(node, kind).flat_map(|list| list.children())
}

fn binding(node: &Node) -> Binding {
    match leaves(node).next().expect(WHOLE).text() {
        "var" => Binding::Var,
        "const" => Binding::Const,
        _ => Binding::Let,
    }
}

impl Reader {
    fn span(&self, range: rowan::TextRange) -> Span {
        Span::new(self.file, range.into())
    }

    fn word(&self, leaf: &Leaf) -> Name {
        Name { text: leaf.text().to_owned(), span: self.span(leaf.text_range()) }
    }

    /// The last, since `param` and its like are names to the lexer.
    fn last(&self, node: &Node, kind: Kind) -> Option<Name> {
        leaves(node).filter(|leaf| leaf.kind() == kind).last().map(|leaf| self.word(&leaf))
    }

    fn name(&self, node: &Node) -> Name {
        self.last(node, Kind::Name).expect(WHOLE)
    }

    fn path(&self, node: &Node) -> Path {
        leaves(node).filter(|leaf| leaf.kind() == Kind::Name).map(|leaf| self.word(&leaf)).collect()
    }

    fn declaration(&mut self, node: &Node) {
        let public = has(node, "pub");
        let keyword = leaves(node).find(|leaf| leaf.text() != "pub").expect(WHOLE);
        let kind = match node.kind() {
            Kind::Assertion => {
                let assertion = self.value(node).expect(WHOLE);
                return self.module.assertions.push(assertion);
            }
            Kind::Use => return self.imports(&node.first_child().expect(WHOLE), public, false, Vec::new()),
            Kind::Data => ItemKind::Data(Data {
                keyword: match keyword.text() {
                    "const" => DataKeyword::Const,
                    "param" => DataKeyword::Param,
                    "var" => DataKeyword::Var,
                    _ => DataKeyword::Device,
                },
                ty: self.type_in(node).expect(WHOLE),
                value: self.value(node),
            }),
            Kind::Function => ItemKind::Function(Function {
                qualifier: match keyword.text() {
                    "const" => Some(Qualifier::Const),
                    "extern" => Some(Qualifier::Extern),
                    "export" => Some(Qualifier::Export),
                    _ => None,
                },
                params: listed(node, Kind::Params).map(|param| self.param(&param)).collect(),
                result: self.type_in(node),
                body: self.value(node),
            }),
            Kind::Struct => {
                ItemKind::Struct(listed(node, Kind::Fields).map(|field| self.field(&field)).collect())
            }
            Kind::Enum => ItemKind::Enum {
                repr: self.type_in(node),
                variants: listed(node, Kind::Variants).map(|it| (self.name(&it), self.value(&it))).collect(),
            },
            _ => ItemKind::Alias(self.type_in(node)),
        };
        let item = Item { attributes: self.attributes(node), public, name: self.name(node), kind };
        self.module.items.push(item);
    }

    /// `path` has the names before this tree.
    fn imports(&mut self, tree: &Node, public: bool, mut quoted: bool, mut path: Path) {
        for (number, leaf) in leaves(tree).take_while(|leaf| leaf.text() != "as").enumerate() {
            match leaf.kind() {
                Kind::String => {
                    quoted = true;
                    path.push(Name {
                        text: lexer::text(leaf.text()).expect(WHOLE).plain(),
                        ..self.word(&leaf)
                    });
                }
                Kind::Name if number == 0 && leaf.text() == "self" && !path.is_empty() => {}
                Kind::Name => path.push(self.word(&leaf)),
                _ => {}
            }
        }
        let name = match tree.first_child() {
            Some(list) => {
                let branch = |branch| stack::ensure(|| self.imports(&branch, public, quoted, path.clone()));
                return list.children().for_each(branch);
            }
            None if has(tree, "*") => None,
            None if has(tree, "as") => Some(self.name(tree)),
            None => path.last().cloned(),
        };
        self.module.imports.push(Import { public, quoted, path, name });
    }

    fn attributes(&mut self, node: &Node) -> Vec<Attribute> {
        let attribute = |it: Node| Attribute {
            name: self.name(&it),
            argument: self.value(&it),
            span: self.span(it.text_range()),
        };
        children(node, Kind::Attribute).map(attribute).collect()
    }

    fn field(&mut self, node: &Node) -> Field {
        Field {
            attributes: self.attributes(node),
            name: self.name(node),
            ty: self.type_in(node).expect(WHOLE),
        }
    }

    fn param(&mut self, node: &Node) -> Param {
        Param { binding: binding(node), name: self.name(node), ty: self.type_in(node).expect(WHOLE) }
    }

    fn type_in(&mut self, parent: &Node) -> Option<Type> {
        let node = &parent.children().find(|child| child.kind().is_type())?;
        let inner = stack::ensure(|| self.type_in(node)).map(Box::new);
        let kind = match (node.kind(), inner) {
            (Kind::LoanType, Some(target)) => TypeKind::Loan { mutable: has(node, "mut"), target },
            (_, Some(element)) => match self.value(node) {
                None => TypeKind::Slice(element),
                Some(len) if len.as_name().is_some_and(|name| name.text == "_") => {
                    TypeKind::Array(element, None)
                }
                Some(len) => TypeKind::Array(element, Some(Box::new(len))),
            },
            (Kind::NeverType, None) => TypeKind::Never,
            (_, None) => TypeKind::Named(self.path(&node.first_child().expect(WHOLE))),
        };
        Some(Type { kind, span: self.span(node.text_range()) })
    }

    /// The first expression in a node.
    fn value(&mut self, parent: &Node) -> Option<Expr> {
        parent.children().find(|child| child.kind().is_expression()).map(|node| self.expr(&node))
    }

    fn operand(&mut self, parent: &Node, number: usize) -> Box<Expr> {
        Box::new(
            self.expr(&parent.children().filter(|it| it.kind().is_expression()).nth(number).expect(WHOLE)),
        )
    }

    fn all(&mut self, nodes: impl Iterator<Item = Node>) -> Vec<Expr> {
        nodes.map(|node| self.expr(&node)).collect()
    }

    fn expr(&mut self, node: &Node) -> Expr {
        Expr { kind: stack::ensure(|| self.expr_kind(node)), span: self.span(node.text_range()) }
    }

    fn expr_kind(&mut self, node: &Node) -> ExprKind {
        let sign = || leaves(node).next().expect(WHOLE);
        match node.kind() {
            Kind::Literal => literal(&sign()).expect(WHOLE),
            Kind::Path => ExprKind::Path(self.path(node)),
            Kind::Parentheses => self.operand(node, 0).kind,
            Kind::Array => ExprKind::Array(self.all(node.children())),
            Kind::Repeat => ExprKind::Repeat(self.operand(node, 0), self.operand(node, 1)),
            Kind::StructLiteral => ExprKind::Struct(
                self.path(&node.first_child().expect(WHOLE)),
                listed(node, Kind::FieldValues).map(|field| self.field_value(&field)).collect(),
            ),
            Kind::FieldAccess => ExprKind::Field(self.operand(node, 0), self.name(node)),
            Kind::Index => ExprKind::Index(self.operand(node, 0), self.operand(node, 1)),
            Kind::Call => ExprKind::Call(
                self.path(&node.first_child().expect(WHOLE)),
                self.all(listed(node, Kind::Arguments)),
            ),
            Kind::MethodCall => ExprKind::Method(
                self.operand(node, 0),
                self.name(node),
                self.all(listed(node, Kind::Arguments)),
            ),
            Kind::Prefix => match (sign().text(), self.operand(node, 0)) {
                ("-", operand) => ExprKind::Negate(operand),
                ("!", operand) => ExprKind::Not(operand),
                ("*", operand) => ExprKind::Dereference(operand),
                (_, target) => ExprKind::Loan { mutable: has(node, "mut"), target },
            },
            Kind::Cast => ExprKind::Cast(self.operand(node, 0), self.type_in(node).expect(WHOLE)),
            Kind::Binary => {
                let operator = Operator::from_symbol(sign().text()).expect(WHOLE);
                ExprKind::Binary(operator, self.operand(node, 0), self.operand(node, 1))
            }
            Kind::Assign => {
                let operator = sign().text().strip_suffix('=').and_then(Operator::from_symbol);
                ExprKind::Assign(operator, self.operand(node, 0), self.operand(node, 1))
            }
            Kind::Range => {
                let mut bound = |part: Option<Element>| Some(Box::new(self.expr(part?.as_node()?)));
                let (start, end) = (bound(node.first_child_or_token()), bound(node.last_child_or_token()));
                ExprKind::Range(Range { start, end, inclusive: has(node, "..=") })
            }
            Kind::Let => ExprKind::Let(Box::new(Local {
                binding: binding(node),
                name: self.name(node),
                ty: self.type_in(node),
                value: self.value(node),
            })),
            Kind::Block => self.block(node),
            Kind::If => ExprKind::If {
                condition: self.operand(node, 0),
                then: self.operand(node, 1),
                otherwise: has(node, "else").then(|| self.operand(node, 2)),
            },
            Kind::Match => ExprKind::Match(
                self.operand(node, 0),
                listed(node, Kind::Arms).map(|arm| self.arm(&arm)).collect(),
            ),
            Kind::Loop => self.repetition(node),
            Kind::Break => ExprKind::Break(self.last(node, Kind::Label), self.value(node).map(Box::new)),
            Kind::Continue => ExprKind::Continue(self.last(node, Kind::Label)),
            Kind::Return => ExprKind::Return(self.value(node).map(Box::new)),
            _ => ExprKind::Faulty(self.all(outermost_expressions(node).into_iter())),
        }
    }

    fn field_value(&mut self, node: &Node) -> (Name, Expr) {
        let name = self.name(node);
        let value = self.value(node);
        (name.clone(), value.unwrap_or_else(|| Expr { span: name.span, kind: ExprKind::Path(vec![name]) }))
    }

    fn block(&mut self, node: &Node) -> ExprKind {
        let mut statements = self.all(node.children());
        let parts: Vec<Element> = parts(node).collect();
        let tail = match &parts[..] {
            [.., before, Element::Token(closer)] if closer.text() == "}" => {
                statements.pop_if(|_| before.as_node().is_some()).map(Box::new)
            }
            // Items may have been taken for its statements, and none of those is worth a message.
            _ => {
                self.module.incomplete = true;
                return ExprKind::Faulty(statements);
            }
        };
        ExprKind::Block { statements, tail }
    }

    fn repetition(&mut self, node: &Node) -> ExprKind {
        let kind = match leaves(node).find(|leaf| leaf.kind() == Kind::Keyword).as_ref().map(Leaf::text) {
            None => Loop::Once,
            Some("loop") => Loop::Forever,
            Some("while") => Loop::While(*self.operand(node, 0)),
            Some(_) => {
                Loop::For { name: self.name(node), ty: self.type_in(node), over: *self.operand(node, 0) }
            }
        };
        let body = Box::new(self.expr(&node.last_child().expect(WHOLE)));
        ExprKind::Loop { label: self.last(node, Kind::Label), kind: Box::new(kind), body }
    }

    fn arm(&mut self, node: &Node) -> Arm {
        Arm {
            patterns: self.all(listed(node, Kind::Patterns)),
            guard: self.all(listed(node, Kind::Guard)).pop(),
            body: *self.operand(node, 0),
        }
    }
}

fn literal(leaf: &Leaf) -> Option<ExprKind> {
    Some(match leaf.kind() {
        Kind::Number => {
            lexer::number(leaf.text()).map(|(value, suffix)| ExprKind::Number(value, suffix)).ok()?
        }
        Kind::Char => ExprKind::Char(lexer::text(leaf.text())?),
        Kind::String => ExprKind::String(lexer::text(leaf.text())?),
        _ => ExprKind::Bool(leaf.text() == "true"),
    })
}

fn outermost_expressions(error: &Node) -> Vec<Node> {
    let within = |child: Node| match child.kind() {
        kind if kind.is_expression() => vec![child],
        kind if kind.is_type() => Vec::new(),
        _ => outermost_expressions(&child),
    };
    error.children().flat_map(within).collect()
}
