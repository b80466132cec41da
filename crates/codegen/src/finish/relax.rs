//! Gives every branch a form that reaches.
//!
//! Branches start short and only grow, so the layout settles. One that is out of reach goes by way
//! of another jump to the same place, or takes the absolute form. Where that would destroy a live
//! register, as the F8's does, it goes by way of a new short jump placed in between.

use index_vec::{IndexVec, index_vec};
use ply8_isa::{FieldKind, Form, Places};
use ply8_source::Span;

use super::flow::live_places;
use crate::backend::Backend;
use crate::code::{Code, Exit, Label, Line};
use crate::mir::Condition;
use crate::weights::{BYTE, Weight};

/// A stepping stone is put this far along the way, which leaves room for later growth.
const STRIDE: i32 = 100;

#[derive(Clone, Copy)]
pub enum Item {
    Label(Label),
    Line(Line),
    Jump { form: &'static Form, to: Label, span: Span },
}

impl Item {
    pub fn size(&self) -> u32 {
        match self {
            Item::Label(_) => 0,
            Item::Line(Line { form, .. }) | Item::Jump { form, .. } => form.size.into(),
        }
    }
}

/// An item, and what a jump needs to change its form.
#[derive(Clone, Copy)]
struct Slot {
    item: Item,
    condition: Option<Condition>,
    /// How often it is taken.
    weight: Weight,
    /// The instruction that a fused branch has swallowed.
    fused: Option<Line>,
    /// It is a branch that is always taken, in place of a longer jump.
    sure: bool,
    /// It goes by way of another jump already.
    detoured: bool,
}

struct Layout<'a> {
    backend: &'a dyn Backend,
    slots: Vec<Slot>,
    live: IndexVec<Label, Places>,
}

pub fn lay_out(code: &Code, order: &[Label], backend: &dyn Backend) -> Vec<Item> {
    let signs = backend.facts().tracked.0[7];
    let live = live_places(code, backend, if code.returns_signs { 0 } else { signs });
    let mut layout = Layout { backend, slots: Vec::new(), live };
    for (position, &label) in order.iter().enumerate() {
        layout.add_block(code, label, order.get(position + 1).copied(), signs);
    }
    while let Some(position) = layout.first_out_of_reach() {
        layout.extend_reach(position);
    }
    layout.slots.into_iter().map(|slot| slot.item).collect()
}

fn plain(item: Item) -> Slot {
    Slot { item, condition: None, weight: Weight(0.0), fused: None, sure: false, detoured: false }
}

impl Layout<'_> {
    fn add_block(&mut self, code: &Code, label: Label, next: Option<Label>, signs: Places) {
        let block = &code.blocks[label];
        self.slots.push(plain(Item::Label(label)));
        self.slots.extend(block.lines.iter().map(|&line| plain(Item::Line(line))));
        let (rest, weight, sure) = match block.exit {
            Exit::Stop => return,
            Exit::Jump(to) => (to, block.weight, block.sure),
            Exit::Branch { condition, then, otherwise, chance } => {
                let turned = Some(then) == next || Some(otherwise) != next && chance < 0.5;
                let (condition, taken, rest, chance) = if turned {
                    (condition.negated(), otherwise, then, 1.0 - chance)
                } else {
                    (condition, then, otherwise, chance)
                };
                let flags_die = (self.live[taken] | self.live[rest]) & signs == 0;
                let last = block.lines.last().filter(|line| flags_die && !line.glued);
                let fused = last.and_then(|line| self.backend.fused_branch(line.form, condition));
                let mut slot = self.jump(Some(condition), taken, block.weight, chance, block.span);
                if let Some(form) = fused {
                    self.slots.pop();
                    (slot.item, slot.fused) =
                        (Item::Jump { form, to: taken, span: block.span }, last.copied());
                }
                self.slots.push(slot);
                (rest, block.weight.times(1.0 - chance), Some(condition.negated()))
            }
        };
        if Some(rest) != next {
            let jump = self.jump(None, rest, weight, 1.0, block.span);
            let branch = sure
                .filter(|_| self.backend.facts().jump.near.is_none())
                .map(|sure| self.backend.branch(sure).shortest());
            self.slots.push(branch.map_or(jump, |form| Slot {
                item: Item::Jump { form, to: rest, span: block.span },
                sure: true,
                ..jump
            }));
        }
    }

    /// A jump in the form that is cheapest if it reaches.
    fn jump(&self, condition: Option<Condition>, to: Label, weight: Weight, chance: f64, span: Span) -> Slot {
        let reach = condition.map_or(self.backend.facts().jump, |condition| self.backend.branch(condition));
        let cost = |form: &&Form| {
            weight.times(chance).cost(form.size, form.cycles_taken)
                + weight.times(1.0 - chance).cost(0, form.cycles)
        };
        let form = [reach.near, reach.far].into_iter().flatten().min_by_key(cost).expect("a jump has a form");
        Slot { condition, weight: weight.times(chance), ..plain(Item::Jump { form, to, span }) }
    }

    /// The offset of each slot, and of each label.
    fn offsets(&self) -> (Vec<i32>, IndexVec<Label, i32>) {
        let (mut slots, mut labels, mut offset) =
            (Vec::with_capacity(self.slots.len()), index_vec![0; self.live.len()], 0);
        for slot in &self.slots {
            if let Item::Label(label) = slot.item {
                labels[label] = offset;
            }
            slots.push(offset);
            offset += slot.item.size() as i32;
        }
        (slots, labels)
    }

    fn first_out_of_reach(&self) -> Option<usize> {
        let (offsets, labels) = self.offsets();
        let fails = |position: &usize| matches!(self.slots[*position].item, Item::Jump { form, to, .. } if !reaches(form, offsets[*position], labels[to]));
        (0..self.slots.len()).find(fails)
    }

    fn new_label(&mut self, like: Label) -> Label {
        self.live.push(self.live[like])
    }

    fn extend_reach(&mut self, position: usize) {
        let slot = self.slots[position];
        let Item::Jump { form, to, span } = slot.item else { return };
        let (facts, retarget) = (self.backend.facts(), |form, to| Item::Jump { form, to, span });
        if let (Some(line), Some(condition)) = (slot.fused, slot.condition) {
            let branch =
                Slot { item: retarget(self.backend.branch(condition).shortest(), to), fused: None, ..slot };
            self.slots.splice(position..=position, [plain(Item::Line(line)), branch]);
            return;
        }
        let far = facts.jump.far.expect("every CPU has an absolute jump");
        if slot.sure {
            self.slots[position] = Slot { item: retarget(far, to), sure: false, ..slot };
            return;
        }
        let own_far = slot.condition.map_or(Some(far), |condition| self.backend.branch(condition).far);
        let harmless = far.writes & facts.tracked.0[0] & self.live[to] == 0;
        let growth = own_far.map_or(far.size, |own| own.size - form.size);
        let worth_a_detour =
            !slot.detoured && (!harmless || slot.weight.cost(0, far.cycles) < i64::from(growth) * BYTE);
        if let Some(stone) = self.existing_stone(position).filter(|_| worth_a_detour) {
            let label = self.new_label(to);
            self.slots[position] = Slot { item: retarget(form, label), detoured: true, ..slot };
            self.slots.insert(stone, plain(Item::Label(label)));
        } else if !harmless {
            self.new_stone(position);
        } else if let Some(own_far) = own_far {
            self.slots[position].item = retarget(own_far, to);
        } else if let Some(condition) = slot.condition {
            let past = self.new_label(to);
            self.live[past] = !0;
            let opposite = condition.negated();
            let over = Slot {
                item: retarget(self.backend.branch(opposite).shortest(), past),
                condition: Some(opposite),
                ..slot
            };
            self.slots.splice(
                position..=position,
                [over, Slot { item: retarget(far, to), condition: None, ..slot }, plain(Item::Label(past))],
            );
        }
    }

    /// A jump within reach that goes to the same place whenever this one would, and gets there.
    fn existing_stone(&self, position: usize) -> Option<usize> {
        let (offsets, labels) = self.offsets();
        let Slot { item: Item::Jump { to, .. }, condition, .. } = self.slots[position] else { return None };
        let serves = |&other: &usize| {
            let slot = &self.slots[other];
            matches!(slot.item, Item::Jump { form, to: theirs, .. } if theirs == to && reaches(form, offsets[other], labels[to]))
                && slot.fused.is_none()
                && !slot.sure
                && (slot.condition.is_none() || slot.condition == condition)
                && (offsets[other] - offsets[position]).abs() < STRIDE + 16
        };
        (0..self.slots.len()).find(serves)
    }

    fn new_stone(&mut self, position: usize) {
        let (offsets, labels) = self.offsets();
        let slot = self.slots[position];
        let Item::Jump { form, to, span } = slot.item else { return };
        let direction = (labels[to] - offsets[position]).signum();
        let progress = |at: usize| (offsets[at] - offsets[position]) * direction;
        let is_gap = |at: &usize| {
            (1..=STRIDE).contains(&progress(*at))
                && !matches!(self.slots[*at].item, Item::Line(Line { glued: true, .. }))
        };
        let after_jump = |at: usize| {
            at > 0 && matches!(self.slots[at - 1], Slot { item: Item::Jump { .. }, condition: None, .. })
        };
        let gaps = (0..self.slots.len()).filter(is_gap);
        let at = gaps
            .max_by_key(|&at| progress(at) + if after_jump(at) { STRIDE * 3 / 4 } else { 0 })
            .expect("no instruction is that long");
        let falls_in = !after_jump(at);

        let near = self.backend.facts().jump.shortest();
        let jump = |to| Slot { weight: slot.weight, ..plain(Item::Jump { form: near, to, span }) };
        let (stone, past) = (self.new_label(to), self.new_label(to));
        self.slots[position].item = Item::Jump { form, to: stone, span };
        let all = [jump(past), plain(Item::Label(stone)), jump(to), plain(Item::Label(past))];
        self.slots.splice(at..at, all[usize::from(!falls_in)..].iter().copied());
        self.live[past] = !0;
    }
}

fn reaches(form: &Form, from: i32, to: i32) -> bool {
    form.fields[0].kind != FieldKind::Relative
        || (to - from).abs() < 0x100 && form.encode(0x100, &[(0x100 + to - from).into()]).is_ok()
}
