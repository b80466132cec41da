//! Decides whether two terms are equal for all values of their unknowns, by comparing their bits as BDDs.
//!
//! Cut points count as unknowns at first. If that fails, they are opened one by one, and what is known
//! on the path is brought in. Products, quotients and shifts by a variable would make the BDDs huge, so
//! they are uninterpreted: two are equal if their operands are. So "yes" is always a proof, and "no" means that none was found.

use std::cmp::Reverse;

use ply8_isa::semantics::{Expr, Id, Operator, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::bdd::{Bdd, Bit, FALSE, TRUE};
use super::terms::Terms;

/// How many cut points one proof may open.
const MOST_OPENED: usize = 12;
/// How many of the latest assumptions are searched for a contradiction.
const MOST_DOUBTED: usize = 8;
/// How many steps the BDDs of one attempt may take. A sum of words takes about a thousand.
const FUEL: u32 = 2_000_000;

type Ids = SmallVec<[Id; 8]>;
type Bits = SmallVec<[Bit; 16]>;

/// Which cut point is opened next. The newest is usually right, but may lead down a chain that the
/// value does not depend on.
#[derive(Clone, Copy, PartialEq)]
enum Opening {
    NewestFirst,
    NearestFirst,
}

struct Fact {
    bit: Id,
    leaves: Ids,
}

pub struct Prover<'a> {
    terms: &'a Terms,
    bdd: Bdd,
    /// Bits that are set on the present path.
    facts: Vec<Fact>,
    /// The positions in `facts`, by each fact's first leaf.
    facts_by_leaf: FxHashMap<Id, Vec<usize>>,
}

impl<'a> Prover<'a> {
    pub fn new(terms: &'a Terms) -> Self {
        Prover { terms, bdd: Bdd::default(), facts: Vec::new(), facts_by_leaf: FxHashMap::default() }
    }

    pub fn assume(&mut self, bit: Value) {
        let leaves = self.leaves(bit.id, &[]);
        if let Some(&first) = leaves.first() {
            self.facts_by_leaf.entry(first).or_default().push(self.facts.len());
            self.facts.push(Fact { bit: bit.id, leaves });
        }
    }

    pub fn assumptions(&self) -> usize {
        self.facts.len()
    }

    /// Forgets all but the first `kept` assumptions.
    pub fn backtrack(&mut self, kept: usize) {
        for fact in self.facts.drain(kept..) {
            self.facts_by_leaf.entry(fact.leaves[0]).or_default().pop();
        }
    }

    /// A first attempt, which opens nothing and assumes only the bit `given`.
    pub fn plainly_equal(&mut self, one: Value, other: Value, given: Option<Value>) -> bool {
        one == other
            || self.attempt([one.id, other.id], given.map(|bit| bit.id).as_slice(), &[]) == Some(true)
    }

    pub fn equal(&mut self, one: Value, other: Value) -> bool {
        self.plainly_equal(one, other, None)
            || [Opening::NewestFirst, Opening::NearestFirst]
                .into_iter()
                .any(|order| self.equal_if_opened(one, other, order))
    }

    /// Whether the assumptions cannot all hold, so that no run takes the present path.
    pub fn is_contradictory(&mut self) -> bool {
        let (terms, count) = (self.terms, self.facts.len());
        (0..count)
            .rev()
            .take(MOST_DOUBTED)
            .any(|position| self.equal(terms.value(self.facts[position].bit), terms.constant(1, 0)))
    }

    fn equal_if_opened(&mut self, one: Value, other: Value, order: Opening) -> bool {
        let (mut opened, mut seen) = (Ids::new(), Ids::new());
        loop {
            let sides = [one, other].map(|side| self.leaves(side.id, &opened));
            let new: Ids = sides.iter().flatten().copied().collect();
            new.iter().for_each(|leaf| seen.extend((!seen.contains(leaf)).then_some(*leaf)));
            match self.attempt([one.id, other.id], &self.facts_about(&seen), &opened) {
                Some(false) if opened.len() < MOST_OPENED => {}
                answer => return answer == Some(true),
            }
            // What only one side has is most likely to be made of what the other has.
            let rank = |&leaf: &Id| {
                let distance =
                    seen.iter().position(|&met| met == leaf).filter(|_| order == Opening::NearestFirst);
                (sides.iter().any(|side| !side.contains(&leaf)), Reverse(distance), leaf)
            };
            let closed =
                new.into_iter().filter(|&leaf| self.terms.is_cut_point(leaf) && !opened.contains(&leaf));
            let Some(next) = closed.max_by_key(rank) else { return false };
            opened.push(next);
        }
    }

    /// The facts that speak of nothing but these.
    fn facts_about(&self, leaves: &[Id]) -> Vec<Id> {
        let positions = leaves.iter().filter_map(|leaf| self.facts_by_leaf.get(leaf)).flatten();
        let facts = positions.map(|&position| &self.facts[position]);
        facts
            .filter(|fact| fact.leaves.iter().all(|leaf| leaves.contains(leaf)))
            .map(|fact| fact.bit)
            .collect()
    }

    fn leaves(&self, root: Id, opened: &[Id]) -> Ids {
        let (mut leaves, mut next) = (Ids::new(), 0);
        let mut found: SmallVec<[(Id, u8); 32]> = [(root, self.terms.value(root).bits)].into_iter().collect();
        while let Some(&(id, count)) = found.get(next) {
            match inside(self.terms, id, opened) {
                Some(expr) => sources(self.terms, expr, count)
                    .for_each(|part| found.extend((!found.contains(&part)).then_some(part))),
                None => leaves.extend((!leaves.contains(&id)).then_some(id)),
            }
            next += 1;
        }
        leaves
    }

    fn attempt(&mut self, sides: [Id; 2], given: &[Id], opened: &[Id]) -> Option<bool> {
        self.bdd.decide(FUEL, |bdd| {
            let (known, applications) = Default::default();
            let mut circuit =
                Circuit { terms: self.terms, bdd, opened, given: TRUE, known, applications, bytes: 0 };
            let given = given.iter().fold(TRUE, |all, &fact| {
                let fact = circuit.bits(fact)[0];
                circuit.bdd.and(all, fact)
            });
            circuit.given = given;
            let [one, other] = sides.map(|side| circuit.bits(side));
            one.iter()
                .zip(&other)
                .all(|(&one, &other)| one == other || bdd.and(given, one) == bdd.and(given, other))
        })
    }
}

/// `None` if the term counts as an unknown.
fn inside(terms: &Terms, id: Id, opened: &[Id]) -> Option<Expr> {
    terms.expr(id).filter(|_| !terms.is_cut_point(id) || opened.contains(&id))
}

/// The operands on which the low `count` bits depend, each with how many of its own low bits matter. So a byte
/// that an instruction for words has made does not bring in all that ever happened to the high byte.
fn sources(terms: &Terms, expr: Expr, count: u8) -> impl Iterator<Item = (Id, u8)> {
    expr.operands().filter_map(move |id| match expr {
        Expr::Extract { low, .. } => Some((id, low + count)),
        Expr::Concat { low, .. } if count <= terms.value(low).bits => (id == low).then_some((id, count)),
        Expr::Binary(operator, ..) if works_upward(operator) => Some((id, count)),
        _ => Some((id, terms.value(id).bits)),
    })
}

/// Whether no bit of the result depends on a higher bit of an operand.
fn works_upward(operator: Operator) -> bool {
    matches!(operator, Operator::Add | Operator::Sub | Operator::And | Operator::Or | Operator::Xor)
}

/// The bits of terms, low first.
struct Circuit<'a> {
    terms: &'a Terms,
    bdd: &'a mut Bdd,
    opened: &'a [Id],
    /// Only the cases in which this holds matter.
    given: Bit,
    known: FxHashMap<Id, Bits>,
    /// The uninterpreted operations so far: their operands, and the unknowns that are their results.
    applications: FxHashMap<(Operator, [Bits; 2]), Bits>,
    /// How many bytes of unknowns have been given variables.
    bytes: u32,
}

impl Circuit<'_> {
    fn bits(&mut self, id: Id) -> Bits {
        if let Some(known) = self.known.get(&id) {
            return known.clone();
        }
        let width = usize::from(self.terms.value(id).bits);
        let bits: Bits = match inside(self.terms, id, self.opened) {
            None => self.unknown(width as u32),
            Some(Expr::Constant(value)) => {
                (0..width).map(|bit| if value >> bit & 1 == 1 { TRUE } else { FALSE }).collect()
            }
            Some(Expr::Extract { from, low }) => {
                self.low_bits(from, usize::from(low) + width)[low.into()..].into()
            }
            Some(Expr::Concat { low, high }) => self.bits(low).into_iter().chain(self.bits(high)).collect(),
            Some(Expr::Binary(operator, left, right)) => {
                let (left, right) = (self.bits(left), self.bits(right));
                self.binary(operator, &left, &right)
            }
            Some(Expr::Select { condition, then, otherwise }) => {
                let (condition, pairs) =
                    (self.bits(condition)[0], self.bits(then).into_iter().zip(self.bits(otherwise)));
                pairs.map(|(then, otherwise)| self.bdd.select(condition, then, otherwise)).collect()
            }
        };
        self.known.insert(id, bits.clone());
        bits
    }

    /// Looks at no more than [`sources`] gives.
    fn low_bits(&mut self, id: Id, count: usize) -> Bits {
        let width = |id| usize::from(self.terms.value(id).bits);
        match inside(self.terms, id, self.opened)
            .filter(|_| count < width(id) && !self.known.contains_key(&id))
        {
            Some(Expr::Concat { low, .. }) if count <= width(low) => self.low_bits(low, count),
            Some(Expr::Binary(operator, left, right)) if works_upward(operator) => {
                let (left, right) = (self.low_bits(left, count), self.low_bits(right, count));
                self.binary(operator, &left, &right)
            }
            _ => self.bits(id)[..count].into(),
        }
    }

    /// The bytes are interleaved, high bits first, which keeps sums and comparisons small. Unknowns
    /// are numbered afresh in each problem, so problems of one shape share their nodes.
    fn unknown(&mut self, width: u32) -> Bits {
        let first = self.bytes;
        self.bytes += width.div_ceil(8);
        (0..width).map(|bit| self.bdd.variable((7 - bit % 8) << 16 | (first + bit / 8))).collect()
    }

    fn binary(&mut self, operator: Operator, left: &[Bit], right: &[Bit]) -> Bits {
        let (bdd, pairs) = (&mut *self.bdd, left.iter().copied().zip(right.iter().copied()));
        match operator {
            Operator::And => pairs.map(|(left, right)| bdd.and(left, right)).collect(),
            Operator::Or => pairs.map(|(left, right)| bdd.or(left, right)).collect(),
            Operator::Xor => pairs.map(|(left, right)| bdd.xor(left, right)).collect(),
            Operator::Equal => {
                let equal = pairs.fold(TRUE, |so_far, (left, right)| {
                    let differs = bdd.xor(left, right);
                    bdd.select(differs, FALSE, so_far)
                });
                [equal].into_iter().collect()
            }
            Operator::Add | Operator::Sub | Operator::Below => {
                let (mut result, mut carry) = (Bits::new(), FALSE);
                for (left, right) in pairs {
                    let differs = bdd.xor(left, right);
                    result.extend((operator != Operator::Below).then(|| bdd.xor(differs, carry)));
                    let [then, otherwise] =
                        if operator == Operator::Add { [carry, right] } else { [right, carry] };
                    carry = bdd.select(differs, then, otherwise);
                }
                result.extend((operator == Operator::Below).then_some(carry));
                result
            }
            _ => self.uninterpreted(operator, [left, right]),
        }
    }

    fn uninterpreted(&mut self, operator: Operator, operands: [&[Bit]; 2]) -> Bits {
        let mut operands =
            operands.map(|bits| bits.iter().map(|&bit| self.bdd.and(self.given, bit)).collect::<Bits>());
        if operator.commutes() {
            operands.sort();
        }
        let key = (operator, operands);
        let result =
            self.applications.get(&key).cloned().unwrap_or_else(|| self.unknown(key.1[0].len() as u32));
        self.applications.insert(key, result.clone());
        result
    }
}
