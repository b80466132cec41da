//! A set of small numbers whose size follows its members, not the greatest number that could be one.
//!
//! Few of a large function's values are live at any one place, so dense sets for all places would
//! take quadratic time and memory. Only the lowest numbers, which are all that most programs have, are dense.

use std::ops::{BitAnd, BitOr};

const DENSE_WORDS: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SparseBitSet {
    dense: [u64; DENSE_WORDS],
    /// The rest, in order of their keys. None is empty.
    words: Vec<Word>,
}

/// The members from `64 * key` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Word {
    key: usize,
    bits: u64,
}

impl Word {
    fn of(member: usize) -> Word {
        Word { key: member / 64, bits: 1 << (member % 64) }
    }

    fn members(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let bit = (self.bits != 0).then(|| self.bits.trailing_zeros())?;
            self.bits &= self.bits - 1;
            Some(64 * self.key + bit as usize)
        })
    }
}

impl SparseBitSet {
    fn find(&self, key: usize) -> Result<usize, usize> {
        self.words.binary_search_by_key(&key, |word| word.key)
    }

    #[inline(always)]
    fn bits(&self, key: usize) -> u64 {
        if key < DENSE_WORDS { self.dense[key] } else { self.find(key).map_or(0, |at| self.words[at].bits) }
    }

    fn all_words(&self) -> impl Iterator<Item = Word> {
        let dense = self.dense.iter().enumerate().map(|(key, &bits)| Word { key, bits });
        dense.filter(|word| word.bits != 0).chain(self.words.iter().copied())
    }

    #[inline(always)]
    pub fn contains(&self, member: usize) -> bool {
        self.bits(member / 64) >> (member % 64) & 1 != 0
    }

    pub fn is_empty(&self) -> bool {
        self.dense == [0; DENSE_WORDS] && self.words.is_empty()
    }

    pub fn insert(&mut self, member: usize) {
        let word = Word::of(member);
        match self.words.last_mut() {
            _ if word.key < DENSE_WORDS => self.dense[word.key] |= word.bits,
            Some(last) if last.key == word.key => last.bits |= word.bits,
            _ => match self.find(word.key) {
                Ok(at) => self.words[at].bits |= word.bits,
                Err(at) => self.words.insert(at, word),
            },
        }
    }

    pub fn remove(&mut self, member: usize) {
        let word = Word::of(member);
        if word.key < DENSE_WORDS {
            self.dense[word.key] &= !word.bits;
        } else if let Ok(at) = self.find(word.key) {
            self.words[at].bits &= !word.bits;
            if self.words[at].bits == 0 {
                self.words.remove(at);
            }
        }
    }

    pub fn set(&mut self, member: usize, is_in: bool) {
        if is_in { self.insert(member) } else { self.remove(member) }
    }

    pub fn clear(&mut self) {
        self.dense.fill(0);
        self.words.clear();
    }

    /// The members, in order.
    pub fn ones(&self) -> impl Iterator<Item = usize> + '_ {
        self.all_words().flat_map(Word::members)
    }

    pub fn union_with(&mut self, other: &Self) {
        (0..DENSE_WORDS).for_each(|key| self.dense[key] |= other.dense[key]);
        if self.words.is_empty() {
            return self.words.extend_from_slice(&other.words);
        }
        let mut missing = Vec::new();
        for &word in &other.words {
            match self.find(word.key) {
                Ok(at) => self.words[at].bits |= word.bits,
                Err(_) => missing.push(word),
            }
        }
        if !missing.is_empty() {
            self.words.append(&mut missing);
            // A stable sort merges the two runs in linear time.
            self.words.sort_by_key(|word| word.key);
        }
    }

    pub fn difference_with(&mut self, other: &Self) {
        (0..DENSE_WORDS).for_each(|key| self.dense[key] &= !other.dense[key]);
        self.words.retain_mut(|word| {
            word.bits &= !other.bits(word.key);
            word.bits != 0
        });
    }

    pub fn difference<'s>(&'s self, other: &'s Self) -> impl Iterator<Item = usize> + 's {
        self.all_words().flat_map(|word| Word { bits: word.bits & !other.bits(word.key), ..word }.members())
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        self.difference(other).next().is_none()
    }
}

impl BitAnd for &SparseBitSet {
    type Output = SparseBitSet;

    fn bitand(self, other: Self) -> SparseBitSet {
        let (short, long) = if self.words.len() <= other.words.len() { (self, other) } else { (other, self) };
        let common = short.words.iter().map(|&word| Word { bits: word.bits & long.bits(word.key), ..word });
        SparseBitSet {
            dense: std::array::from_fn(|key| self.dense[key] & other.dense[key]),
            words: common.filter(|word| word.bits != 0).collect(),
        }
    }
}

impl BitOr for &SparseBitSet {
    type Output = SparseBitSet;

    fn bitor(self, other: Self) -> SparseBitSet {
        let mut union = self.clone();
        union.union_with(other);
        union
    }
}

impl Extend<usize> for SparseBitSet {
    fn extend<I: IntoIterator<Item = usize>>(&mut self, members: I) {
        members.into_iter().for_each(|member| self.insert(member));
    }
}

impl FromIterator<usize> for SparseBitSet {
    fn from_iter<I: IntoIterator<Item = usize>>(members: I) -> Self {
        let mut set = SparseBitSet::default();
        set.extend(members);
        set
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::SparseBitSet;

    #[test]
    fn it_agrees_with_an_ordered_set() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let (span, count) = (random.usize(1..3000), random.usize(..40));
            let [a, b]: [Vec<usize>; 2] =
                [(); 2].map(|()| (0..count).map(|_| random.usize(..span)).collect());
            let [x, y]: [SparseBitSet; 2] = [&a, &b].map(|list| list.iter().copied().collect());
            let [a, b] = [a, b].map(BTreeSet::from_iter);
            let agree = |found: SparseBitSet, wanted: BTreeSet<usize>| {
                assert!(found.ones().eq(wanted.iter().copied()));
                assert!((0..span).all(|member| found.contains(member) == wanted.contains(&member)));
                assert_eq!(found, wanted.into_iter().collect(), "equal sets have one form");
            };
            agree(&x | &y, &a | &b);
            agree(&x & &y, &a & &b);
            agree(x.difference(&y).collect(), &a - &b);
            assert_eq!(x.is_subset(&y), a.is_subset(&b));
            let (mut at_once, mut singly) = (x.clone(), x);
            at_once.difference_with(&y);
            b.iter().for_each(|&member| singly.remove(member));
            agree(at_once, &a - &b);
            agree(singly, &a - &b);
        }
    }
}
