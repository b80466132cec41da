//! The timing of the bus unit, which fills a queue of four bytes while the execution unit works.
//!
//! [`State::tick`] defines one clock. The unit has few states, so its answer to each request is worked
//! out for all of them at compile time, and costs the core one look-up.

/// The clocks of a transfer, and those after it.
const T1: u8 = 0;
const T3: u8 = 2;
const T4: u8 = 3;
const FIRST_IDLE: u8 = 4;
const IDLE: u8 = 5;

const CAPACITY: u8 = 4;
/// The length of [`Queue::ENDLESS`].
const ENDLESS: u8 = 7;

/// The bus unit as the execution unit finds it in some clock.
#[derive(Clone, Copy)]
struct State {
    phase: u8,
    length: u8,
    /// Whether the latest transfer is a fetch of code.
    fetching: bool,
    /// Whether a fetch has been decided on. It starts two clocks after that.
    scheduled: bool,
    /// Set by the fetch that fills the queue, and cleared only while the bus is idle.
    full: bool,
    /// Set by a jump until it has its target.
    suspended: bool,
}

impl State {
    const COUNT: usize = 1 << 10;

    const fn unpack(Queue(bits): Queue) -> State {
        State {
            length: bits as u8 & 7,
            phase: (bits >> 3) as u8 & 7,
            fetching: bits & 0x40 != 0,
            scheduled: bits & 0x80 != 0,
            full: bits & 0x100 != 0,
            suspended: bits & 0x200 != 0,
        }
    }

    const fn pack(self) -> Queue {
        let switches = self.fetching as u16
            | (self.scheduled as u16) << 1
            | (self.full as u16) << 2
            | (self.suspended as u16) << 3;
        Queue(self.length as u16 & 7 | (self.phase as u16) << 3 | switches << 6)
    }

    const fn may_schedule(self) -> bool {
        !(self.suspended || self.full || self.scheduled) && (self.phase == T3 || self.phase > T4)
    }

    /// The next clock.
    const fn tick(self) -> State {
        let mut next = self;
        if self.phase == T4 && self.fetching && self.length < CAPACITY {
            next.length += 1;
        }
        if self.phase >= T4 && self.scheduled {
            (next.phase, next.fetching, next.scheduled) = (T1, true, false);
        } else {
            next.scheduled |= self.may_schedule();
            next.phase = if self.phase < IDLE { self.phase + 1 } else { IDLE };
        }
        if next.phase == T3 && next.fetching && next.length == CAPACITY - 1 {
            next.full = true;
        }
        let room = if next.phase == FIRST_IDLE && next.fetching { 2 } else { 1 };
        if next.phase > T4 && next.length + room <= CAPACITY {
            next.full = false;
        }
        next
    }

    /// Waits for a byte and takes it.
    const fn take(mut self) -> Answer {
        let mut clocks = 0;
        while self.length == 0 && clocks < SETTLED {
            (self, clocks) = (self.tick(), clocks + 1);
        }
        if self.length != ENDLESS {
            self.length = self.length.saturating_sub(1);
        }
        Answer { clocks, queue: self.pack() }
    }

    /// Transfers one byte of data, up to its T3. A fetch that is under way goes first; one that is only
    /// scheduled is dropped.
    const fn transfer(mut self) -> Answer {
        let clocks = if self.phase == T1 || self.phase == T3 || self.may_schedule() { 6 } else { 5 };
        if self.phase <= T4 && self.fetching && self.length < CAPACITY {
            self.length += 1;
        }
        // The queue counts as full for as long as the bus stays busy.
        self.full = self.length >= CAPACITY || (self.full && self.phase < T3);
        (self.phase, self.fetching, self.scheduled) = (T3, false, false);
        Answer { clocks, queue: self.pack() }
    }

    /// Stops fetching, and waits for the T4 of a transfer that is under way.
    const fn suspend(mut self) -> Answer {
        (self.suspended, self.scheduled) = (true, false);
        let mut clocks = 0;
        while self.phase < T4 {
            (self, clocks) = (self.tick(), clocks + 1);
        }
        Answer { clocks, queue: self.pack() }
    }
}

/// The state of the bus unit: how many bytes are queued, and what the bus is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Queue(u16);

/// How long a request takes, and the state in its last clock.
#[derive(Clone, Copy)]
pub(super) struct Answer {
    pub clocks: u8,
    pub queue: Queue,
}

/// Left alone for this many clocks, the unit is idle with a full queue.
const SETTLED: u8 = 24;

macro_rules! for_each_state {
    ($request:ident) => {{
        let mut answers = [Answer { clocks: 0, queue: Queue(0) }; State::COUNT];
        let mut bits = 0;
        while bits < State::COUNT {
            answers[bits] = State::unpack(Queue(bits as u16)).$request();
            bits += 1;
        }
        answers
    }};
}

static TAKE: [Answer; State::COUNT] = for_each_state!(take);
static TRANSFER: [Answer; State::COUNT] = for_each_state!(transfer);
static SUSPEND: [Answer; State::COUNT] = for_each_state!(suspend);
static AFTER: [[Queue; State::COUNT]; SETTLED as usize + 1] = {
    let mut after = [[Queue(0); State::COUNT]; SETTLED as usize + 1];
    let mut bits = 0;
    while bits < State::COUNT {
        let (mut state, mut clocks) = (State::unpack(Queue(bits as u16)), 0);
        while clocks < after.len() {
            after[clocks][bits] = state.pack();
            (state, clocks) = (state.tick(), clocks + 1);
        }
        bits += 1;
    }
    after
};

impl Queue {
    /// An instruction's first byte has just arrived and been taken, as after a jump.
    pub const EMPTY: Queue =
        State { phase: T1, length: 0, fetching: true, scheduled: false, full: false, suspended: false }
            .pack();
    /// An instruction's first byte has been taken from a full queue, and the bus is idle.
    pub const FULL: Queue = Queue::idle(CAPACITY - 1);
    /// What Intel's table of clocks assumes: until the next jump no byte is waited for, and none is fetched.
    pub const ENDLESS: Queue = Queue::idle(ENDLESS);

    const fn idle(length: u8) -> Queue {
        State { phase: IDLE, length, fetching: true, scheduled: false, full: true, suspended: false }.pack()
    }

    /// The bytes that it holds when this clock ends.
    pub fn length(self) -> u8 {
        State::unpack(self.after(1)).length
    }

    #[inline(always)]
    fn index(self) -> usize {
        usize::from(self.0) % State::COUNT
    }

    #[inline(always)]
    pub(super) fn after(self, clocks: u32) -> Queue {
        AFTER[clocks.min(SETTLED.into()) as usize][self.index()]
    }

    #[inline(always)]
    pub(super) fn take(self) -> Answer {
        TAKE[self.index()]
    }

    #[inline(always)]
    pub(super) fn transfer(self) -> Answer {
        TRANSFER[self.index()]
    }

    #[inline(always)]
    pub(super) fn suspend(self) -> Answer {
        SUSPEND[self.index()]
    }

    /// Empties a suspended queue. Fetching may start again in the next clock, which this is.
    #[inline(always)]
    pub(super) fn flush(self) -> Queue {
        State { length: 0, full: false, suspended: false, ..State::unpack(self.after(1)) }.pack()
    }
}
