//! Jumps, calls and interrupts. Each suspends fetching, and empties the queue when it has its target.

use super::access::Pointer;
use super::*;

impl I8088 {
    /// Returns in the clock after the bus has come to rest.
    #[inline(always)]
    pub(super) fn suspend(&mut self) {
        self.wait_for(self.queue.suspend());
        self.idle(1);
    }

    /// Returns in the next clock.
    #[inline(always)]
    pub(super) fn flush(&mut self, ip: u16) {
        (self.ip, self.queue, self.stale) = (ip, self.queue.flush(), (0, 0));
        self.cycles += 1;
    }

    /// The chip's own IP runs ahead with the queue, and takes two clocks to put right.
    #[inline(always)]
    fn suspend_and_correct(&mut self) {
        self.suspend();
        self.idle(2);
    }

    #[inline]
    pub(super) fn jump_by(&mut self, distance: u16) {
        self.suspend_and_correct();
        self.idle(1);
        self.flush(self.ip.wrapping_add(distance));
    }

    /// Takes a distance in this clock. The clocks after it depend on whether the jump is taken.
    #[inline(always)]
    pub(super) fn branch(&mut self, taken: bool, [to_jump, to_go_on]: [u32; 2], bus: &mut impl Bus<u32>) {
        let distance = self.fetch(bus) as i8 as u16;
        self.idle(if taken { to_jump } else { to_go_on });
        if taken {
            self.jump_by(distance);
        }
    }

    #[inline]
    pub(super) fn call(&mut self, target: u16, bus: &mut impl Bus<u32>) {
        self.suspend_and_correct();
        self.idle(1);
        self.enter(target, bus);
    }

    /// The first fetch at the target goes before the push.
    #[inline(always)]
    fn enter(&mut self, target: u16, bus: &mut impl Bus<u32>) {
        let back = self.ip;
        self.flush(target);
        self.idle(2);
        self.push(back, bus);
    }

    pub(super) fn call_far(&mut self, target: Pointer, bus: &mut impl Bus<u32>) {
        self.suspend_and_correct();
        self.idle(1);
        self.push_and_enter_far(target, bus);
    }

    fn push_and_enter_far(&mut self, target: Pointer, bus: &mut impl Bus<u32>) {
        self.push(self.segments[CS], bus);
        self.segments[CS] = target.segment;
        self.idle(3);
        self.enter(target.offset, bus);
    }

    pub(super) fn jump_far(&mut self, target: Pointer) {
        self.suspend();
        self.idle(1);
        self.segments[CS] = target.segment;
        self.flush(target.offset);
    }

    /// Pops IP, and CS too if `far`.
    pub(super) fn leave(&mut self, far: bool, bus: &mut impl Bus<u32>) {
        let ip = self.pop(bus);
        self.idle(1);
        self.suspend();
        self.idle(if far { 2 } else { 1 });
        if far {
            self.segments[CS] = self.pop(bus);
            self.idle(1);
        }
        self.flush(ip);
    }

    #[inline(never)]
    pub(super) fn interrupt(&mut self, vector: u8, bus: &mut impl Bus<u32>) {
        let entry = Pointer { segment: 0, offset: 4 * u16::from(vector) };
        self.idle(2);
        let offset = self.read(true, entry, bus);
        self.idle(2);
        let segment = self.read(true, entry.plus(2), bus);
        self.idle(1);
        self.suspend();
        self.idle(1);
        self.push(self.flags, bus);
        self.flags &= !(INTERRUPT | TRAP);
        self.idle(6);
        self.push_and_enter_far(Pointer { segment, offset }, bus);
    }
}
