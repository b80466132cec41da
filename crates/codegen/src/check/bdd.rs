//! Reduced ordered binary decision diagrams: equal Boolean functions are the same node.

use rustc_hash::FxHashMap;

pub type Bit = u32;

pub const FALSE: Bit = 0;
pub const TRUE: Bit = 1;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    /// Lower variables are nearer to the root.
    variable: u32,
    /// If the variable is clear, and if it is set.
    children: [Bit; 2],
}

pub struct Bdd {
    nodes: Vec<Node>,
    numbers: FxHashMap<Node, Bit>,
    selections: FxHashMap<[Bit; 3], Bit>,
    /// When this is used up, every result is meaningless.
    fuel: u32,
}

impl Default for Bdd {
    fn default() -> Self {
        let nodes = [FALSE, TRUE].map(|bit| Node { variable: u32::MAX, children: [bit; 2] }).into();
        Bdd { nodes, numbers: FxHashMap::default(), selections: FxHashMap::default(), fuel: 0 }
    }
}

impl Bdd {
    /// The results that are kept from one problem to the next, at most.
    const MOST_KEPT: usize = 100_000;

    /// Answers a question in at most `fuel` new steps. No node may be kept from one question to the next.
    pub fn decide(&mut self, fuel: u32, question: impl FnOnce(&mut Self) -> bool) -> Option<bool> {
        self.fuel = fuel;
        let answer = Some(question(self)).filter(|_| self.fuel > 0);
        if answer.is_none() || self.selections.len() > Self::MOST_KEPT {
            *self = Bdd::default();
        }
        answer
    }

    pub fn variable(&mut self, variable: u32) -> Bit {
        self.node(Node { variable, children: [FALSE, TRUE] })
    }

    pub fn not(&mut self, bit: Bit) -> Bit {
        self.select(bit, FALSE, TRUE)
    }

    pub fn and(&mut self, one: Bit, other: Bit) -> Bit {
        self.select(one.min(other), one.max(other), FALSE)
    }

    pub fn or(&mut self, one: Bit, other: Bit) -> Bit {
        self.select(one.min(other), TRUE, one.max(other))
    }

    pub fn xor(&mut self, one: Bit, other: Bit) -> Bit {
        let inverse = self.not(one.max(other));
        self.select(one.min(other), inverse, one.max(other))
    }

    pub fn select(&mut self, condition: Bit, then: Bit, otherwise: Bit) -> Bit {
        let key = [condition, then, otherwise];
        match key {
            [TRUE, result, _] | [FALSE, _, result] | [result, TRUE, FALSE] => return result,
            _ if then == otherwise || self.fuel == 0 => return then,
            _ => {}
        }
        if let Some(&known) = self.selections.get(&key) {
            return known;
        }
        self.fuel -= 1;
        let nodes = key.map(|bit| self.nodes[bit as usize]);
        let variable = nodes[0].variable.min(nodes[1].variable).min(nodes[2].variable);
        let children = [0, 1].map(|side| {
            let part =
                |n: usize| if nodes[n].variable == variable { nodes[n].children[side] } else { key[n] };
            self.select(part(0), part(1), part(2))
        });
        let result = self.node(Node { variable, children });
        self.selections.insert(key, result);
        result
    }

    fn node(&mut self, node: Node) -> Bit {
        if node.children[0] == node.children[1] {
            return node.children[0];
        }
        *self.numbers.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() as Bit - 1
        })
    }
}
