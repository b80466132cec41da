//! Walks through the ways of running a pattern, like an odometer whose wheels appear as it turns.

use smallvec::SmallVec;

#[derive(Default)]
pub struct Choices {
    /// For each choice met on this run: the option taken, and how many there are.
    path: SmallVec<[(u8, u8); 32]>,
    /// How many of them have left their first option.
    detours: usize,
    next: usize,
    /// Some way was left out for having too many detours.
    pub pruned: bool,
}

impl Choices {
    pub fn choose(&mut self, options: usize) -> usize {
        if options < 2 {
            return 0;
        }
        if self.next == self.path.len() {
            self.path.push((0, options as u8));
        }
        self.next += 1;
        self.path[self.next - 1].0.into()
    }

    /// Moves on to the next way that leaves the first option at most `detours` times.
    pub fn advance(&mut self, detours: usize) -> bool {
        self.next = 0;
        while let Some((taken, options)) = self.path.pop() {
            self.detours -= usize::from(taken > 0);
            if taken + 1 < options {
                if self.detours < detours {
                    self.detours += 1;
                    self.path.push((taken + 1, options));
                    return true;
                }
                self.pruned = true;
            }
        }
        false
    }
}
