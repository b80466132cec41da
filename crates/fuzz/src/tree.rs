//! Source text as a tree, which knows just enough to be shrunk.

use std::fmt::{self, Display, Formatter};

/// What may take the place of a node.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Role {
    Fixed,
    /// An item or a statement: nothing, or a statement inside it.
    Optional,
    /// An expression: this constant, or an expression of the same type inside it.
    Expression(String),
}

#[derive(Clone, Debug)]
pub struct Node {
    role: Role,
    /// Each `@` stands for the next child.
    text: String,
    children: Vec<Node>,
}

impl Node {
    pub(crate) fn new(role: Role, text: impl Into<String>, children: impl Into<Vec<Node>>) -> Node {
        Node { role, text: text.into(), children: children.into() }
    }

    pub(crate) fn list(separator: &str, children: Vec<Node>) -> Node {
        Node::new(Role::Fixed, vec!["@"; children.len()].join(separator), children)
    }

    fn flat(&self) -> String {
        let mut children = self.children.iter().map(Node::flat);
        self.text.split('@').map(|piece| piece.to_owned() + &children.next().unwrap_or_default()).collect()
    }

    /// The nearest nodes inside that have this role.
    fn parts<'n>(&'n self, role: &Role, found: &mut Vec<&'n Node>) {
        for child in &self.children {
            if child.role == *role { found.push(child) } else { child.parts(role, found) }
        }
    }

    fn simpler(&self) -> Vec<Node> {
        let mut parts = Vec::new();
        self.parts(&self.role, &mut parts);
        let parts: Vec<Node> = parts.into_iter().cloned().collect();
        match &self.role {
            Role::Expression(constant) if self.text != *constant => {
                std::iter::once(Node::new(self.role.clone(), constant, [])).chain(parts).collect()
            }
            Role::Optional if parts.is_empty() => vec![Node::list("", parts)],
            Role::Optional => vec![Node::list("", Vec::new()), Node::list("\n", parts)],
            _ => Vec::new(),
        }
    }

    fn at(&mut self, path: &[usize]) -> &mut Node {
        path.iter().fold(self, |node, &step| &mut node.children[step])
    }
}

impl Display for Node {
    /// Indents by braces, and leaves out empty lines.
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let mut depth = 0;
        for line in self.flat().lines().filter(|line| !line.is_empty()) {
            depth -= usize::from(line.starts_with('}'));
            writeln!(f, "{}{line}", "    ".repeat(depth))?;
            depth += usize::from(line.ends_with('{'));
        }
        Ok(())
    }
}

/// Simplifies a program for as long as it still fails. Many attempts do not compile, and
/// `still_fails` must say no to those.
pub fn shrink(mut program: Node, mut still_fails: impl FnMut(&str) -> bool) -> Node {
    while shrink_at(&mut program, &mut Vec::new(), &mut still_fails) {}
    program
}

fn shrink_at(root: &mut Node, path: &mut Vec<usize>, still_fails: &mut impl FnMut(&str) -> bool) -> bool {
    let mut shrunk = false;
    for simpler in root.at(path).simpler() {
        let before = std::mem::replace(root.at(path), simpler);
        shrunk = still_fails(&root.to_string());
        if shrunk {
            break;
        }
        *root.at(path) = before;
    }
    // Uses come after definitions, and must go first.
    for child in (0..root.at(path).children.len()).rev() {
        path.push(child);
        shrunk |= shrink_at(root, path, still_fails);
        path.pop();
    }
    shrunk
}
