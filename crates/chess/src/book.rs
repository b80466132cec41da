//! An opening book: the first moves of many games as one tree, cut to size.

use std::cmp::Reverse;

use crate::{Game, Move};

/// The longest line, in plies.
const DEEPEST: usize = 40;
/// A move is common if one game in so many plays it.
const COMMON: u32 = 500;

/// Every line that has been added. Node 0 is the starting position.
pub struct Book {
    nodes: Vec<Node>,
}

#[derive(Default)]
struct Node {
    ply: usize,
    games: u32,
    children: Vec<(Move, usize)>,
}

/// A move of the book. After it come all its continuations, and then its next alternative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub played: Move,
    pub has_continuation: bool,
    pub has_alternative: bool,
}

impl Default for Book {
    fn default() -> Self {
        Self { nodes: vec![Node::default()] }
    }
}

impl Book {
    /// Adds a game from the starting position, up to its first promotion.
    pub fn add(&mut self, game: &Game) {
        let mut node = 0;
        self.nodes[node].games += 1;
        for &played in game.moves().iter().take(DEEPEST).take_while(|played| played.promotion.is_none()) {
            let known = self.nodes[node].children.iter().find(|(child, _)| *child == played);
            node = known.map(|&(_, child)| child).unwrap_or_else(|| {
                let (child, ply) = (self.nodes.len(), self.nodes[node].ply + 1);
                self.nodes[node].children.push((played, child));
                self.nodes.push(Node { ply, ..Node::default() });
                child
            });
            self.nodes[node].games += 1;
        }
    }

    /// At most `moves` entries. Common moves are kept first, by ply and then by their first game. Rare
    /// ones get the room that is left, the most played first. So no move is kept without those before it.
    pub fn entries(&self, moves: usize) -> Vec<Entry> {
        let common = self.nodes[0].games.div_ceil(COMMON);
        let popularity = |node: usize| self.nodes[node].games.min(common);
        let mut ranked: Vec<_> = (1..self.nodes.len()).collect();
        ranked.sort_by_key(|&node| (Reverse(popularity(node)), self.nodes[node].ply));
        let mut is_kept = vec![false; self.nodes.len()];
        ranked.into_iter().take(moves).for_each(|node| is_kept[node] = true);

        // The last on the stack is written first, and an engine chooses among the first few.
        let stacked = |parent: usize| {
            let mut children = self.nodes[parent].children.clone();
            children.retain(|&(_, child)| is_kept[child]);
            children.sort_by_key(|&(_, child)| popularity(child));
            children.into_iter().enumerate().map(|(index, (played, child))| (played, child, index > 0))
        };
        let (mut entries, mut stack) = (Vec::new(), Vec::from_iter(stacked(0)));
        while let Some((played, node, has_alternative)) = stack.pop() {
            let height = stack.len();
            stack.extend(stacked(node));
            entries.push(Entry { played, has_continuation: stack.len() > height, has_alternative });
        }
        entries
    }
}
