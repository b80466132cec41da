//! The arm, the claw and the men. Lengths and speeds are MAME's guesses; nothing has inertia, slip or backlash.
//!
//! MAME has no far stops, no height and no burnt motors. Those are our own, and stricter than it is.

use std::f64::consts::TAU;
use std::ops::RangeInclusive;

use super::table::{Point, Table};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motor {
    Claw,
    Lift,
    Forearm,
    UpperArm,
}

/// The seconds for a turn of each cam, whose switch is closed for the second half.
const CLAW_TURN: f64 = 0.3;
const LIFT_TURN: f64 = 2.0;
/// The seconds for a degree of each joint, and for a count.
const FOREARM_DEGREE: f64 = 0.01473;
const UPPER_ARM_DEGREE: f64 = 0.01267;
const COUNT: f64 = 0.0003;
/// In degrees from home. The forearm's switch closes just before its stop.
const FOREARM_RANGE: RangeInclusive<f64> = -0.5..=150.0;
const UPPER_ARM_RANGE: RangeInclusive<f64> = -120.0..=70.0;

/// The heights at which the claw passes over the men, and at which it stands on the table.
const CLEAR: f64 = 0.5;
const DOWN: f64 = 0.05;
/// How near to a man's middle the claw touches him.
const TOUCH: f64 = 0.6;
/// How long a motor that cannot turn bears its current.
const BURNING_SECONDS: f64 = 2.0;

pub(super) struct Arm {
    pub men: [Option<char>; Table::PLACES],
    /// How each motor is driven: 1, -1 or 0.
    pub directions: [i8; 4],
    pub jammed: Option<Motor>,
    /// The seconds that each motor has run forwards from home, less those backwards.
    travel: [f64; 4],
    held: Option<char>,
    /// How long the jammed motor has been driven without a rest.
    straining: f64,
    cycle: u64,
    clock_hz: f64,
}

impl Motor {
    pub const ALL: [Self; 4] = [Self::Claw, Self::Lift, Self::Forearm, Self::UpperArm];

    pub fn name(self) -> &'static str {
        ["claw", "lift", "forearm", "upper arm"][self as usize]
    }
}

impl Arm {
    pub const KEPT_BYTES: usize = Table::PLACES + 1;

    /// At home, with the men as at the start of a game.
    pub fn new(clock_hz: u32) -> Self {
        Self {
            men: Table::starting_men(),
            directions: [0; 4],
            jammed: None,
            // Far enough past the cams' edges for the motors' first twitch to do no harm.
            travel: [0.01, 0.01, 0.0, 0.0],
            held: None,
            straining: 0.0,
            cycle: 0,
            clock_hz: clock_hz.into(),
        }
    }

    /// As someone may have pushed it, with the claw up.
    pub fn leave_anywhere(&mut self, noise: &mut fastrand::Rng) {
        self.travel[Motor::Forearm as usize] = noise.f64() * 120.0 * FOREARM_DEGREE;
        self.travel[Motor::UpperArm as usize] = (noise.f64() * 150.0 - 100.0) * UPPER_ARM_DEGREE;
        if self.held.is_none() && noise.bool() {
            self.travel[Motor::Claw as usize] += CLAW_TURN / 2.0;
        }
    }

    /// The men, and last the one in the claw.
    pub fn kept(&self) -> Vec<u8> {
        self.men.iter().chain([&self.held]).map(|man| man.map_or(0, |letter| letter as u8)).collect()
    }

    pub fn restore(&mut self, kept: &[u8]) {
        for (man, &letter) in self.men.iter_mut().chain([&mut self.held]).zip(kept) {
            *man = (letter != 0).then_some(letter.into());
        }
    }

    /// Open, lowered, forearm home, and upper arm past home, from bit 0.
    pub fn switches(&self) -> u8 {
        let [_, lift, forearm, upper_arm] = self.travel;
        let closed = [self.is_open(), lift > LIFT_TURN / 2.0, forearm <= 0.0, upper_arm >= 0.0];
        closed.iter().rev().fold(0, |bits, &is_closed| bits << 1 | u8::from(is_closed))
    }

    pub fn counters(&self) -> u8 {
        let count = |motor: Motor| (self.travel[motor as usize] / COUNT).floor() as i64 as u8 & 15;
        count(Motor::Forearm) << 4 | count(Motor::UpperArm)
    }

    pub fn table(&self) -> Table {
        Table {
            men: self.men,
            joints: self.joints(),
            height: self.height(),
            is_open: self.is_open(),
            held: self.held,
        }
    }

    /// Steps must be short beside any motion. True if a man has been taken or set down. An error completes
    /// "the machine stopped on".
    #[inline]
    pub fn run_until(&mut self, cycle: u64) -> Result<bool, String> {
        let cycles = cycle.saturating_sub(std::mem::replace(&mut self.cycle, cycle));
        if self.directions == [0; 4] {
            self.straining = 0.0;
            return Ok(false);
        }
        self.run(cycles as f64 / self.clock_hz)
    }

    fn run(&mut self, seconds: f64) -> Result<bool, String> {
        let (was_open, was_low) = (self.is_open(), self.is_low());
        let mut directions = self.directions;
        if let Some(motor) = self.jammed {
            let is_driven = std::mem::take(&mut directions[motor as usize]) != 0;
            self.straining = if is_driven { self.straining + seconds } else { 0.0 };
            if self.straining > BURNING_SECONDS {
                return Err(format!(
                    "the {}'s motor driven for {BURNING_SECONDS} s while it is jammed",
                    motor.name()
                ));
            }
        }
        for (travel, direction) in self.travel.iter_mut().zip(directions) {
            *travel += f64::from(direction) * seconds;
        }
        for (motor, turn) in [(Motor::Claw, CLAW_TURN), (Motor::Lift, LIFT_TURN)] {
            if self.travel[motor as usize] >= turn {
                self.travel[motor as usize] -= turn;
            }
        }
        let (forearm, upper_arm) = self.degrees();
        if !FOREARM_RANGE.contains(&forearm) || !UPPER_ARM_RANGE.contains(&upper_arm) {
            let motor = if FOREARM_RANGE.contains(&forearm) { Motor::UpperArm } else { Motor::Forearm };
            return Err(format!("the {} driven past its stop", motor.name()));
        }
        let has_worked_claw = self.is_open() != was_open;
        let has_moved_man = has_worked_claw && if was_open { self.grasp() } else { self.let_go()? };
        let is_swinging = directions[2..] != [0; 2];
        if self.is_low() && (!was_low || is_swinging || has_worked_claw) {
            self.check_contact(is_swinging)?;
        }
        Ok(has_moved_man)
    }

    fn grasp(&mut self) -> bool {
        self.held = self.place_reached().and_then(|place| self.men[place].take());
        self.held.is_some()
    }

    fn let_go(&mut self) -> Result<bool, String> {
        let Some(man) = self.held.take() else { return Ok(false) };
        match self.place_reached() {
            Some(place) if self.men[place].is_none() => self.men[place] = Some(man),
            _ => {
                let place =
                    Table::place_near(self.joints()[3], 0.5).map_or("no place".to_owned(), Table::name);
                return Err(format!("a man dropped from the claw near {place}"));
            }
        }
        Ok(true)
    }

    /// The claw may be among the men only open, empty and still, around one of them.
    fn check_contact(&self, is_swinging: bool) -> Result<(), String> {
        let claw = self.joints()[3];
        let straddled = Table::place_near(claw, Table::GRASP).filter(|_| self.is_open() && !is_swinging);
        let is_hit = |&place: &usize| {
            self.men[place].is_some() && Some(place) != straddled && Table::is_near(place, claw, TOUCH)
        };
        match (0..Table::PLACES).find(is_hit) {
            Some(place) => Err(format!("the claw hitting the man on {}", Table::name(place))),
            None => Ok(()),
        }
    }

    fn place_reached(&self) -> Option<usize> {
        Table::place_near(self.joints()[3], Table::GRASP).filter(|_| self.height() < DOWN)
    }

    fn is_open(&self) -> bool {
        self.travel[Motor::Claw as usize] > CLAW_TURN / 2.0
    }

    /// The lift's switch closes at the bottom, and opens at the top.
    fn height(&self) -> f64 {
        (self.travel[Motor::Lift as usize] / LIFT_TURN * 2.0 - 1.0).abs()
    }

    fn is_low(&self) -> bool {
        self.height() < CLEAR
    }

    fn degrees(&self) -> (f64, f64) {
        let [.., forearm, upper_arm] = self.travel;
        (forearm / FOREARM_DEGREE, upper_arm / UPPER_ARM_DEGREE)
    }

    fn joints(&self) -> [Point; 4] {
        let (forearm, upper_arm) = self.degrees();
        let (mut point, mut angle) = ((0.0, 0.0), 0.0);
        [(0.0, 0.0), (5.43, 180.0 + upper_arm), (1.07, 278.8 + forearm), (5.62, 270.0)].map(
            |(length, turn)| {
                angle += turn / 360.0 * TAU;
                point = (point.0 + length * libm::cos(angle), point.1 + length * libm::sin(angle));
                point
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The seconds of forearm and upper arm that bring the claw from home to g1, as the formulas give them.
    const TO_G1: [(Motor, f64); 2] = [(Motor::Forearm, 1.562), (Motor::UpperArm, -0.971)];
    const OPEN: (Motor, f64) = (Motor::Claw, 0.15);
    const CLOSE: (Motor, f64) = OPEN;
    const LOWER: (Motor, f64) = (Motor::Lift, 1.0);
    const RAISE: (Motor, f64) = LOWER;

    /// Runs one motor after another, backwards for negative seconds.
    fn work(arm: &mut Arm, motions: &[(Motor, f64)]) -> Result<(), String> {
        for &(motor, seconds) in motions {
            arm.directions = Motor::ALL.map(|other| if other == motor { seconds.signum() as i8 } else { 0 });
            for _ in 0..(seconds.abs() * 1000.0) as u32 {
                arm.run_until(arm.cycle + 1)?;
            }
        }
        Ok(())
    }

    fn above_g1() -> Arm {
        let mut arm = Arm::new(1000);
        work(&mut arm, &TO_G1).unwrap();
        arm
    }

    #[test]
    fn a_man_is_taken_and_set_down() {
        let mut arm = above_g1();
        work(&mut arm, &[OPEN, LOWER, CLOSE, RAISE]).unwrap();
        assert_eq!((arm.held, arm.men[6]), (Some('N'), None));
        work(&mut arm, &[LOWER, OPEN, RAISE]).unwrap();
        assert_eq!((arm.held, arm.men), (None, Table::starting_men()));
    }

    #[test]
    fn careless_motions_are_faults() {
        let aside = (Motor::UpperArm, 0.03);
        for (motions, fault) in [
            (&[LOWER][..], "hitting the man on g1"),
            (&[OPEN, aside, LOWER], "hitting the man on"),
            (&[OPEN, LOWER, aside], "hitting the man on g1"),
            (&[OPEN, LOWER, CLOSE, (Motor::UpperArm, 0.1)], "hitting the man on f1"),
            (&[OPEN, LOWER, CLOSE, RAISE, OPEN], "dropped from the claw near g1"),
            (&[(Motor::Forearm, -1.7)], "forearm driven past its stop"),
            (&[(Motor::UpperArm, -1.0)], "upper arm driven past its stop"),
        ] {
            let error = work(&mut above_g1(), motions).unwrap_err();
            assert!(error.contains(fault), "{motions:?}: {error}");
        }
        let mut arm = Arm { jammed: Some(Motor::Lift), ..Arm::new(1000) };
        assert!(work(&mut arm, &[(Motor::Lift, 2.1)]).unwrap_err().contains("jammed"));
    }
}
