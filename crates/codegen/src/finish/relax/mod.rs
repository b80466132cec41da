//! Branch relaxation: gives every branch a form that reaches.
//!
//! Branches start short. One that is out of reach goes by way of another jump to the same place, or
//! takes the absolute form. Where that would destroy a live register, as the F8's does, it goes by
//! way of a branch island: a new short jump in between.
//!
//! It ends, in linear time. Each step either places an island, or changes one jump in a way that is
//! never undone and that a jump allows once: it is unfused, detoured, or made absolute. Islands are
//! jumps themselves, and enough of them side by side push each other out of reach for ever. So their
//! number is limited in proportion to the code, and past the limit this gives up. A step can affect
//! only the branches within reach of it, and only those are looked at again.

mod buffer;

use index_vec::IndexVec;
use ply8_ir::Location;
use ply8_isa::{FieldKind, Form, Places};

use super::flow::live_places;
use crate::backend::Backend;
use crate::code::{Code, Exit, Label, Line};
use crate::mir::Condition;
use crate::select::Regs;
use crate::weights::{BYTE, Weight};
use buffer::Buffer;

/// Every short branch reaches this far.
pub const LONGEST_NEAR: i32 = 126;
/// And none reaches this far.
const BEYOND_NEAR: i32 = 136;
/// An island is put this far along the way, which leaves room for later growth.
pub const STRIDE: i32 = 100;
/// A jump may go by way of another that is this near.
const DETOUR: i32 = STRIDE + 15;
/// A function may have one island for so many bytes.
const BYTES_PER_ISLAND: i32 = 32;

#[derive(Clone, Copy)]
pub enum Item {
    Label(Label),
    Line(Line),
    Jump { form: &'static Form, to: Label, location: Location },
}

impl Item {
    pub fn label(&self) -> Option<Label> {
        if let Item::Label(label) = *self { Some(label) } else { None }
    }

    pub fn form(&self) -> Option<&'static Form> {
        match *self {
            Item::Label(_) => None,
            Item::Line(Line { form, .. }) | Item::Jump { form, .. } => Some(form),
        }
    }

    pub fn size(&self) -> u32 {
        self.form().map_or(0, |form| form.size.into())
    }
}

/// An item, and what a jump needs to change its form.
#[derive(Clone, Copy)]
pub struct Slot {
    item: Item,
    condition: Option<Condition>,
    /// How often it is taken.
    weight: Weight,
    /// The instruction that a fused branch has swallowed.
    fused: Option<Line>,
    /// It is a branch that is always taken, in place of a longer jump.
    stands_for_jump: bool,
    /// It goes by way of another jump already.
    detoured: bool,
}

struct Layout<'a> {
    backend: &'a dyn Backend,
    slots: Buffer,
    /// The block that each label leads to, by jumps alone.
    destinations: IndexVec<Label, Label>,
    live: IndexVec<Label, Places>,
    islands_left: i32,
}

/// `None` if the function would need too many islands in this order.
pub fn lay_out(code: &Code, order: &[Label], backend: &dyn Backend) -> Option<Vec<Item>> {
    let signs = backend.facts().tracked.places(Regs::SIGNS);
    let live = live_places(code, backend, if code.returns_signs { 0 } else { signs });
    let destinations = code.blocks.indices().collect();
    let mut layout = Layout { backend, slots: Buffer::default(), destinations, live, islands_left: 0 };
    // The blocks that only tell a table's entries apart take no room, so a block may run past them.
    let order: Vec<Label> =
        order.iter().copied().filter(|&label| !code.blocks[label].is_within_table()).collect();
    for (position, &label) in order.iter().enumerate() {
        layout.add_block(code, label, order.get(position + 1).copied(), signs);
    }
    layout.islands_left = layout.slots.size() / BYTES_PER_ISLAND;
    let mut position = 0;
    while position < layout.slots.len() {
        position = if layout.reaches(position) {
            position + 1
        } else {
            let first_change = layout.extend_reach(position)?;
            layout.slots.around(first_change, BEYOND_NEAR).start
        };
    }
    Some(layout.slots.into_items())
}

/// The registers that the absolute jump overwrites.
pub fn jump_destroys(backend: &dyn Backend) -> Places {
    backend.facts().jump.far.map_or(0, |far| far.writes & !ply8_isa::places::PC)
}

fn plain(item: Item) -> Slot {
    Slot { item, condition: None, weight: Weight(0.0), fused: None, stands_for_jump: false, detoured: false }
}

impl Layout<'_> {
    fn add_block(&mut self, code: &Code, label: Label, next: Option<Label>, signs: Places) {
        let block = &code.blocks[label];
        self.slots.push(plain(Item::Label(label)));
        // A block that ends as the whole of the next one does, mostly in a return, runs into that.
        let ending =
            next.map(|next| &code.blocks[next]).filter(|next| [block.exit, next.exit] == [Exit::Stop; 2]);
        let shared = ending.map_or(&[][..], |next| &next.lines);
        let own = block
            .lines
            .len()
            .checked_sub(shared.len())
            .filter(|&own| block.lines[own..].iter().map(Line::key).eq(shared.iter().map(Line::key)));
        block.lines[..own.unwrap_or(block.lines.len())]
            .iter()
            .for_each(|&line| self.slots.push(plain(Item::Line(line))));
        let (rest, weight, known) = match block.exit {
            Exit::Stop | Exit::Table { .. } => return,
            Exit::Jump(to) => (to, block.weight, block.known_condition),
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
                let mut slot = self.jump(Some(condition), taken, block.weight, chance, block.location);
                if let Some(form) = fused {
                    self.slots.splice(self.slots.len() - 1..self.slots.len(), &[]);
                    (slot.item, slot.fused) =
                        (Item::Jump { form, to: taken, location: block.location }, last.copied());
                }
                self.slots.push(slot);
                (rest, block.weight.times(1.0 - chance), Some(condition.negated()))
            }
        };
        if Some(rest) != next {
            let jump = self.jump(None, rest, weight, 1.0, block.location);
            let branch = known
                .filter(|_| self.backend.facts().jump.near.is_none())
                .map(|known| self.backend.branch(known).shortest());
            self.slots.push(branch.map_or(jump, |form| Slot {
                item: Item::Jump { form, to: rest, location: block.location },
                stands_for_jump: true,
                ..jump
            }));
        }
    }

    /// A jump in the form that is cheapest if it reaches.
    fn jump(
        &self,
        condition: Option<Condition>,
        to: Label,
        weight: Weight,
        chance: f64,
        location: Location,
    ) -> Slot {
        let reach = condition.map_or(self.backend.facts().jump, |condition| self.backend.branch(condition));
        let cost = |form: &&Form| {
            weight.times(chance).cost(form.size, form.cycles_taken)
                + weight.times(1.0 - chance).cost(0, form.cycles)
        };
        let form = [reach.near, reach.far].into_iter().flatten().min_by_key(cost).expect("a jump has a form");
        Slot { condition, weight: weight.times(chance), ..plain(Item::Jump { form, to, location }) }
    }

    /// False for a short branch whose target is too far.
    fn reaches(&self, position: usize) -> bool {
        let Item::Jump { form, to, .. } = self.slots[position].item else { return true };
        let distance = self.slots.label_offset(to) - self.slots.offset(position);
        form.fields[0].kind != FieldKind::Relative
            || distance.abs() < BEYOND_NEAR && form.encode(0x100, &[(0x100 + distance).into()]).is_ok()
    }

    /// A label for a jump that leads on to `to`.
    fn label_towards(&mut self, to: Label) -> Label {
        self.destinations.push(self.destinations[to]);
        self.live.push(self.live[to])
    }

    /// A label in the middle of the code, where anything may be live.
    fn plain_label(&mut self) -> Label {
        self.destinations.push(self.destinations.next_idx());
        self.live.push(!0)
    }

    fn replace(&mut self, position: usize, new: &[Slot]) {
        self.slots.splice(position..position + 1, new);
    }

    /// Returns the first position that has changed.
    fn extend_reach(&mut self, position: usize) -> Option<usize> {
        let slot = self.slots[position];
        let Item::Jump { form, to, location } = slot.item else { unreachable!("all else reaches") };
        let (backend, retarget) = (self.backend, |form, to| Item::Jump { form, to, location });
        let far = backend.facts().jump.far.expect("every CPU has an absolute jump");
        if let (Some(line), Some(condition)) = (slot.fused, slot.condition) {
            let branch =
                Slot { item: retarget(backend.branch(condition).shortest(), to), fused: None, ..slot };
            self.replace(position, &[plain(Item::Line(line)), branch]);
            return Some(position);
        }
        if slot.stands_for_jump {
            self.replace(position, &[Slot { item: retarget(far, to), stands_for_jump: false, ..slot }]);
            return Some(position);
        }
        let own_far = slot.condition.map_or(Some(far), |condition| backend.branch(condition).far);
        let harmless = jump_destroys(backend) & self.live[to] == 0;
        let growth = own_far.map_or(far.size, |own| own.size - form.size);
        let worth_a_detour =
            !slot.detoured && (!harmless || slot.weight.cost(0, far.cycles) < i64::from(growth) * BYTE);
        if let Some(via) = worth_a_detour.then(|| self.detour(position, to, harmless)).flatten() {
            let label = self.label_towards(to);
            self.replace(position, &[Slot { item: retarget(form, label), detoured: true, ..slot }]);
            self.slots.splice(via..via, &[plain(Item::Label(label))]);
            return Some(position.min(via));
        } else if !harmless {
            return self.add_island(position, form, to, location);
        } else if let Some(own_far) = own_far {
            self.replace(position, &[Slot { item: retarget(own_far, to), ..slot }]);
        } else if let Some(condition) = slot.condition {
            let (past, opposite) = (self.plain_label(), condition.negated());
            let over = retarget(backend.branch(opposite).shortest(), past);
            let over = Slot { item: over, condition: Some(opposite), ..slot };
            let jump = Slot { item: retarget(far, to), condition: None, ..slot };
            self.replace(position, &[over, jump, plain(Item::Label(past))]);
        }
        Some(position)
    }

    /// A jump nearby that is taken whenever this one is, and that gets to the same place. If there is
    /// no `harmless` long jump to fall back on, it is enough that it lies on the way.
    fn detour(&self, position: usize, to: Label, harmless: bool) -> Option<usize> {
        let condition = self.slots[position].condition;
        let mut nearby = self.slots.around(position, DETOUR).filter_map(|other| {
            let slot = &self.slots[other];
            let Item::Jump { to: theirs, .. } = slot.item else { return None };
            let is_taken =
                slot.fused.is_none() && !slot.stands_for_jump && [None, condition].contains(&slot.condition);
            (is_taken && self.destinations[theirs] == self.destinations[to]).then_some((other, theirs))
        });
        let progress = self.progress(position, to);
        let on_the_way =
            nearby.clone().map(|(other, _)| other).filter(|&other| !harmless && progress(other) > 0);
        let direct = nearby.find(|&(other, theirs)| theirs == to && self.reaches(other));
        direct.map(|(other, _)| other).or_else(|| on_the_way.max_by_key(|&other| progress(other)))
    }

    /// How many bytes nearer to `to` a position is than `from`.
    fn progress(&self, from: usize, to: Label) -> impl Fn(usize) -> i32 {
        let start = self.slots.offset(from);
        let direction = (self.slots.label_offset(to) - start).signum();
        move |position| (self.slots.offset(position) - start) * direction
    }

    /// The best place for an island is far along, and after a jump, so that nothing has to go round it.
    fn add_island(
        &mut self,
        position: usize,
        form: &'static Form,
        to: Label,
        location: Location,
    ) -> Option<usize> {
        self.islands_left = Some(self.islands_left - 1).filter(|&left| left >= 0)?;
        let after_jump = |at: usize| {
            at > 0 && matches!(self.slots[at - 1], Slot { item: Item::Jump { .. }, condition: None, .. })
        };
        let progress = self.progress(position, to);
        let is_gap = |&at: &usize| {
            progress(at) > 0 && !matches!(self.slots[at].item, Item::Line(Line { glued: true, .. }))
        };
        let gaps = self.slots.around(position, STRIDE).filter(is_gap);
        let at = gaps.max_by_key(|&at| progress(at) + if after_jump(at) { STRIDE * 3 / 4 } else { 0 })?;
        let falls_in = !after_jump(at);
        drop(progress);

        let (slot, near) = (self.slots[position], self.backend.facts().jump.shortest());
        let jump = |to| Slot { weight: slot.weight, ..plain(Item::Jump { form: near, to, location }) };
        let (island, past) = (self.label_towards(to), self.plain_label());
        self.replace(position, &[Slot { item: Item::Jump { form, to: island, location }, ..slot }]);
        let all = [jump(past), plain(Item::Label(island)), jump(to), plain(Item::Label(past))];
        self.slots.splice(at..at, &all[usize::from(!falls_in)..]);
        Some(position.min(at))
    }
}
