//! Where each construct has spaces, and where its lines may break.

use ply8_lang::syntax::{Element, Kind, Node, Operator, deeply, leaves, parts};

use super::printer::{Group, Piece};
use super::table;
use super::writer::Writer;

/// The braces of a `struct` or an `enum` stay on one line up to this width.
const SHORT_DECLARATION: usize = 88;

pub fn file<'a>(tree: &Node, text: &'a str) -> Vec<Piece<'a>> {
    let mut layout = Layout { out: Writer::new(tree, text), text, is_flat: false };
    let mut is_between = false;
    for item in tree.children() {
        layout.out.gap(Piece::HardLine);
        layout.out.comments(is_between);
        layout.node(&item);
        is_between = true;
    }
    layout.out.comments(is_between);
    layout.out.pieces
}

struct Layout<'a> {
    out: Writer<'a>,
    text: &'a str,
    /// In a table, a value is never broken.
    is_flat: bool,
}

fn symbol(element: &Element) -> &str {
    element.as_token().map_or("", |token| token.text())
}

/// Whether a space stands between two parts of a node.
fn is_spaced(parent: Kind, left: &Element, right: &Element) -> bool {
    match (parent, symbol(left), symbol(right)) {
        (_, "mut", _) => true,
        // `&&` would be another token.
        (_, "&", _) => right.as_node().and_then(Node::first_token).is_some_and(|first| first.text() == "&"),
        (Kind::Prefix | Kind::Range | Kind::Attribute | Kind::Index | Kind::Assertion, ..) => false,
        (_, "(" | "[" | "." | "::", _) | (_, _, ")" | "]" | "." | "::" | ":" | ";") => false,
        _ => !matches!(right.kind(), Kind::Arguments | Kind::Params),
    }
}

fn precedence(binary: &Node) -> Option<u8> {
    Some(
        Operator::from_symbol(leaves(binary).next().filter(|_| binary.kind() == Kind::Binary)?.text())?
            .precedence(),
    )
}

/// Whether a block may stay on one line: it has one statement, and that has no statements of its own.
fn is_simple(block: &Node) -> bool {
    let is_compound = |node: &Node| match node.kind() {
        Kind::If => !is_choice(node),
        kind => matches!(kind, Kind::Loop | Kind::Match | Kind::Block | Kind::Let),
    };
    let statements = parts(block).filter(|part| !matches!(symbol(part), "{" | "}"));
    let statements: Vec<Element> = statements.take(3).collect();
    match &statements[..] {
        [] => true,
        [Element::Node(only)] | [Element::Node(only), Element::Token(_)] => !is_compound(only),
        _ => false,
    }
}

/// The `if`s of a chain, and its last `else` block.
fn chain(first: &Node) -> impl Iterator<Item = Node> {
    std::iter::successors(Some(first.clone()), |link| {
        link.children().nth(2).filter(|_| link.kind() == Kind::If)
    })
}

/// The blocks of an `if` and of each `else`.
fn branches(first: &Node) -> impl Iterator<Item = Node> {
    chain(first).filter_map(|link| if link.kind() == Kind::If { link.children().nth(1) } else { Some(link) })
}

/// Whether an `if` chooses among values: it ends in an `else`, and each of its blocks is one expression.
fn is_choice(first: &Node) -> bool {
    let is_value = |block: Node| {
        parts(&block).count() == 3
            && block.first_child().is_some_and(|it| it.kind() != Kind::If)
            && is_simple(&block)
    };
    chain(first).last().is_some_and(|last| last.kind() == Kind::Block) && branches(first).all(is_value)
}

impl<'a> Layout<'a> {
    fn gap(&mut self, gap: Piece<'a>) {
        match gap {
            Piece::Line if self.is_flat => self.out.gap(Piece::Space),
            Piece::SoftLine if self.is_flat => {}
            _ => self.out.gap(gap),
        }
    }

    fn grouped(&mut self, group: Group, contents: impl FnOnce(&mut Self)) {
        self.out.open(group);
        contents(self);
        self.out.close();
    }

    fn indented(&mut self, contents: impl FnOnce(&mut Self)) {
        self.out.pieces.push(Piece::Indent);
        contents(self);
        self.out.pieces.push(Piece::Dedent);
    }

    fn element(&mut self, element: &Element) {
        match element {
            Element::Node(node) => self.node(node),
            Element::Token(_) => self.out.token(),
        }
    }

    fn node(&mut self, node: &Node) {
        deeply(|| match node.kind() {
            Kind::Block => self.grouped(Group::Plain, |this| this.block(node, is_simple(node))),
            Kind::If => self.grouped(Group::Plain, |this| this.conditional(node)),
            Kind::Loop | Kind::Match => self.grouped(Group::Plain, |this| this.headed(node)),
            Kind::Binary => self.grouped(Group::Plain, |this| this.operations(node)),
            Kind::Arms => self.arms(node),
            Kind::Patterns => self.grouped(Group::Plain, |this| this.patterns(node)),
            Kind::Array if node.first_child().is_some() && table::is_table(node) => self.table(node),
            Kind::Arguments if is_hugged(node) => self.hugged(node),
            Kind::Array | Kind::Arguments | Kind::Params => {
                self.list(node, Group::Plain, [Piece::SoftLine, Piece::Line])
            }
            Kind::UseList => self.list(node, Group::Plain, [Piece::SoftLine, Piece::FillLine]),
            Kind::FieldValues => self.list(node, Group::Plain, [Piece::Line; 2]),
            Kind::Fields | Kind::Variants => {
                self.list(node, Group::Narrow(SHORT_DECLARATION), [Piece::Line; 2])
            }
            Kind::Function => self.function(node),
            _ => self.in_a_row(node.kind(), &Vec::from_iter(parts(node))),
        })
    }

    fn in_a_row(&mut self, parent: Kind, parts: &[Element]) {
        for (number, part) in parts.iter().enumerate() {
            let previous = number.checked_sub(1).map(|number| &parts[number]);
            let is_value =
                previous.is_some_and(|it| parent == Kind::Assign && number == 2 || symbol(it) == "=");
            if is_value && may_hang(part) {
                self.grouped(Group::Hanging, |this| this.element(part));
                continue;
            }
            match previous {
                Some(attribute)
                    if attribute.kind() == Kind::Attribute && matches!(parent, Kind::Struct | Kind::Enum) =>
                {
                    self.gap(Piece::HardLine)
                }
                Some(previous) if is_spaced(parent, previous, part) => self.gap(Piece::Space),
                _ => {}
            }
            self.element(part);
        }
    }

    /// The body stays on the signature's line only if all of it fits there.
    fn function(&mut self, node: &Node) {
        let all = Vec::from_iter(parts(node));
        let Some(body) = node.last_child().filter(|last| last.kind() == Kind::Block) else {
            return self.in_a_row(Kind::Function, &all);
        };
        let (attributes, signature) =
            all[..all.len() - 1].split_at(all.partition_point(|it| it.kind() == Kind::Attribute));
        for attribute in attributes {
            self.element(attribute);
            self.gap(Piece::HardLine);
        }
        self.grouped(Group::Plain, |this| {
            this.in_a_row(Kind::Function, signature);
            this.gap(Piece::Space);
            this.block(&body, is_simple(&body));
        });
    }

    /// Its breaks belong to the group around it.
    fn block(&mut self, node: &Node, may_be_flat: bool) {
        let line = if may_be_flat { Piece::Line } else { Piece::HardLine };
        let inside = Vec::from_iter(parts(node).skip(1));
        let statements = &inside[..inside.len() - 1];
        self.out.token();
        if statements.is_empty() && !self.out.is_at_comment() {
            return self.out.token();
        }
        self.indented(|this| {
            for (number, statement) in statements.iter().enumerate() {
                if number == 0 || statement.as_node().is_some() {
                    this.gap(line);
                    this.out.comments(number > 0);
                }
                this.element(statement);
            }
            if statements.is_empty() {
                this.gap(line);
            }
            this.out.comments(!statements.is_empty());
        });
        self.gap(line);
        self.out.token();
    }

    /// If what stands before a `{` takes several lines, the `{` has one of its own.
    fn head(&mut self, head: &Node) {
        let is_chain = head.kind() == Kind::Binary;
        self.grouped(Group::Plain, |this| {
            if is_chain {
                this.operations(head)
            } else {
                this.node(head)
            }
            this.gap(if is_chain { Piece::Line } else { Piece::Space });
        });
    }

    fn conditional(&mut self, first: &Node) {
        let may_be_flat = branches(first).all(|block| is_simple(&block));
        for (number, link) in chain(first).enumerate() {
            if number > 0 {
                self.gap(Piece::Space);
                self.out.token();
                self.gap(Piece::Space);
            }
            if let (Kind::If, [condition, block, ..]) = (link.kind(), &Vec::from_iter(link.children())[..]) {
                self.out.token();
                self.gap(Piece::Space);
                self.head(condition);
                self.block(block, may_be_flat);
            } else {
                self.block(&link, may_be_flat);
            }
        }
    }

    /// A loop or a `match`.
    fn headed(&mut self, node: &Node) {
        let mut before = Vec::from_iter(parts(node));
        let Some(Element::Node(body)) = before.pop() else { return };
        let head = before.pop_if(|last| last.kind().is_expression());
        self.in_a_row(node.kind(), &before);
        self.gap(Piece::Space);
        head.iter().filter_map(Element::as_node).for_each(|head| self.head(head));
        if body.kind() == Kind::Block { self.block(&body, is_simple(&body)) } else { self.arms(&body) }
    }

    /// Operators that bind alike break alike.
    fn operations(&mut self, last: &Node) {
        let same = |node: &Node| node.first_child().filter(|left| precedence(left) == precedence(last));
        let chain = Vec::from_iter(std::iter::successors(Some(last.clone()), same));
        chain.last().and_then(Node::first_child).iter().for_each(|first| self.node(first));
        self.indented(|this| {
            for operand in chain.iter().rev().filter_map(Node::last_child) {
                this.gap(Piece::Line);
                this.out.token();
                this.gap(Piece::Space);
                this.node(&operand);
            }
        });
    }

    fn patterns(&mut self, node: &Node) {
        for (number, part) in parts(node).enumerate() {
            if number > 0 {
                self.gap(if symbol(&part) == "|" { Piece::FillLine } else { Piece::Space });
            }
            self.element(&part);
        }
    }

    fn arms(&mut self, node: &Node) {
        self.out.token();
        self.indented(|this| {
            for (number, arm) in node.children().enumerate() {
                this.gap(Piece::HardLine);
                this.out.comments(number > 0);
                this.node(&arm);
                let ends_in_block = arm.last_child().is_some_and(|body| body.kind() == Kind::Block);
                this.out.comma((!ends_in_block).then_some(Piece::Text(",")));
            }
            this.out.comments(node.first_child().is_some());
        });
        self.gap(Piece::HardLine);
        self.out.token();
    }

    /// `edge` is the gap inside each bracket, and `between` that after each comma.
    fn list(&mut self, node: &Node, group: Group, [edge, between]: [Piece<'a>; 2]) {
        self.bracketed(node, group, edge, |this, number, element| {
            this.gap(if number == 0 { edge } else { between });
            this.out.comments(number > 0);
            this.node(element);
        });
    }

    fn bracketed(
        &mut self,
        node: &Node,
        group: Group,
        edge: Piece<'a>,
        mut each: impl FnMut(&mut Self, usize, &Node),
    ) {
        let count = node.children().count();
        self.grouped(group, |this| {
            this.out.token();
            this.indented(|this| {
                for (number, element) in node.children().enumerate() {
                    each(this, number, &element);
                    let last = (!this.is_flat).then_some(Piece::CommaIfBroken);
                    this.out.comma(if number + 1 < count { Some(Piece::Text(",")) } else { last });
                }
                this.out.comments(count > 0);
            });
            if count > 0 {
                this.gap(edge);
            }
            this.out.token();
        });
    }

    fn hugged(&mut self, arguments: &Node) {
        self.out.token();
        arguments.children().for_each(|only| self.node(&only));
        self.out.comma(None);
        self.out.token();
    }

    fn table(&mut self, node: &Node) {
        let padding = table::padding(node, self.text);
        self.bracketed(node, Group::Plain, Piece::SoftLine, |this, number, value| {
            match (number > 0 && this.out.is_on_new_line(), number, &padding) {
                (true, ..) => this.gap(Piece::HardLine),
                (false, 0, _) => this.gap(Piece::SoftLine),
                (false, _, None) => this.gap(Piece::FillLine),
                (false, _, Some(_)) => {}
            }
            this.out.comments(number > 0);
            this.out.pieces.extend(padding.as_ref().map(|spaces| Piece::Padding(spaces[number])));
            let was_flat = std::mem::replace(&mut this.is_flat, true);
            this.node(value);
            this.is_flat = was_flat;
        });
    }
}

/// Whether it opens with a bracket that can end the first line.
fn is_bracketed(node: &Node) -> bool {
    match node.kind() {
        Kind::Prefix => node.first_child().as_ref().is_some_and(|operand| operand.kind() == Kind::Array),
        kind => matches!(kind, Kind::Array | Kind::StructLiteral | Kind::Block | Kind::Match),
    }
}

/// One bracketed argument shares the lines of the parentheses.
fn is_hugged(arguments: &Node) -> bool {
    matches!(&Vec::from_iter(arguments.children().take(2))[..], [only] if is_bracketed(only))
}

fn may_hang(value: &Element) -> bool {
    value.as_node().is_some_and(|value| !is_bracketed(value))
}
