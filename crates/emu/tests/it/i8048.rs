//! The 8048: its vectors, and the timer, interrupts and ports that they leave out.

use ply8_emu::{I8048, Pins, TimerMode, UndefinedOpcode};
use serde_json::Value;

use crate::flat::Transfer;
use crate::vectors::{cases, list, number, transfers};

#[derive(Default)]
struct Bench {
    program: Vec<u8>,
    input: u8,
    t0: bool,
    t1: bool,
    interrupt: bool,
    data: Vec<Transfer>,
    ports: Vec<(u8, u8)>,
}

impl Bench {
    fn new(pieces: &[(usize, &[u8])]) -> (I8048, Self) {
        let mut program = vec![0; 0x1000];
        for (address, code) in pieces {
            program[*address..][..code.len()].copy_from_slice(code);
        }
        (I8048::new(|| 0), Self { program, ..Self::default() })
    }

    fn run(&mut self, cpu: &mut I8048, steps: usize) -> usize {
        (0..steps).map(|_| usize::from(cpu.step(self).unwrap())).sum()
    }
}

impl Pins for Bench {
    fn program(&mut self, address: u16) -> u8 {
        self.program[usize::from(address)]
    }

    fn read_data(&mut self, address: u8) -> u8 {
        self.data.push((address.into(), self.input, 'r'));
        self.input
    }

    fn write_data(&mut self, address: u8, value: u8) {
        self.data.push((address.into(), value, 'w'));
    }

    fn read_port(&mut self, _port: u8) -> u8 {
        self.input
    }

    fn write_port(&mut self, port: u8, value: u8) {
        self.ports.push((port, value));
    }

    fn t0(&mut self) -> bool {
        self.t0
    }

    fn t1(&mut self) -> bool {
        self.t1
    }

    fn interrupt(&mut self) -> bool {
        self.interrupt
    }
}

fn load(mut cpu: I8048, state: &Value) -> I8048 {
    [cpu.a, cpu.psw, cpu.timer, cpu.ports[1], cpu.ports[2]] =
        ["a", "psw", "t", "p1", "p2"].map(|name| number(&state[name]));
    [cpu.f1, cpu.memory_bank, cpu.timer_flag, cpu.external_enabled, cpu.timer_enabled, cpu.in_handler] =
        ["f1", "mb", "tf", "ie", "tie", "in_irq"].map(|name| state[name] == 1);
    cpu.pc = number(&state["pc"]);
    cpu.timer_mode =
        [TimerMode::Stopped, TimerMode::Timer, TimerMode::Counter][number::<usize>(&state["tmode"])];
    cpu.ram = std::array::from_fn(|cell| number(&state["r"][cell]));
    cpu
}

#[test]
#[ignore = "needs ../shared"]
fn the_8048_passes_its_vectors() {
    let mut passed = 0;
    for case in cases("i8048") {
        let (name, pins, data) = (&case["name"], &case["pins"], transfers(&case["ports"]));
        let (cpu, mut bench) = Bench::new(&[]);
        for cell in list(&case["initial"]["rom"]) {
            bench.program[number::<usize>(&cell[0])] = number(&cell[1]);
        }
        let port = pins.get("p1").or(pins.get("p2")).map(number);
        bench.input = port.or(data.first().map(|transfer| transfer.1)).unwrap_or(0);
        (bench.t0, bench.t1, bench.interrupt) = (pins["t0"] == 1, pins["t1"] == 1, pins["int"] == 0);

        let mut cpu = load(cpu, &case["initial"]);
        assert_eq!(cpu.step(&mut bench), Ok(number(&case["cycles"])), "{name}");
        assert_eq!(cpu, load(cpu.clone(), &case["final"]), "{name}");
        assert_eq!(bench.data, data, "{name}");
        passed += 1;
    }
    assert_eq!(passed, 6_988);
}

#[test]
fn just_the_26_undefined_opcodes_are_refused() {
    let is_refused = |&opcode: &u8| {
        let (mut cpu, mut bench) = Bench::new(&[(0, &[opcode])]);
        cpu.step(&mut bench) == Err(UndefinedOpcode(opcode)) && cpu.pc == 0
    };
    let refused: Vec<_> = (0..=255).filter(is_refused).map(|opcode| format!("{opcode:02X}")).collect();
    assert_eq!(
        refused.join(" "),
        "01 06 0B 22 33 38 3B 63 66 73 82 87 8B 9B A2 A6 B7 C0 C1 C2 C3 D6 E0 E1 E2 F3"
    );
}

#[test]
fn the_timer_interrupts_after_32_cycles_a_count() {
    // jmp $10; there: mov a,#-2; mov t,a; en tcnti; strt t; and then nothing but nop.
    let (mut cpu, mut bench) = Bench::new(&[(0, &[0x04, 0x10]), (0x10, &[0x23, 0xFE, 0x62, 0x25, 0x55])]);
    bench.run(&mut cpu, 4 + 63);
    assert!(!cpu.timer_flag);
    assert_eq!(bench.run(&mut cpu, 2), 1 + 2);
    assert_eq!((cpu.pc, cpu.timer_flag, cpu.ram[8]), (7, true, 0x14 + 64));
}

#[test]
fn the_counter_counts_falling_edges() {
    let (mut cpu, mut bench) = Bench::new(&[(0, &[0x45])]);
    for level in [false, false, true, true, false, false, true, false, true] {
        bench.t1 = level;
        bench.run(&mut cpu, 1);
    }
    assert_eq!(cpu.timer, 2);
}

#[test]
fn the_pin_comes_before_the_timer_and_handlers_do_not_nest() {
    // Both handlers are: nop; retr. The program is: en i; en tcnti; strt cnt.
    let pieces: &[(usize, &[u8])] = &[(3, &[0x00, 0x93]), (7, &[0x00, 0x93]), (0x810, &[0x05, 0x25, 0x45])];
    let (mut cpu, mut bench) = Bench::new(pieces);
    (cpu.pc, cpu.timer, bench.t1) = (0x810, 0xFF, true);
    bench.run(&mut cpu, 3);
    bench.t1 = false;
    bench.run(&mut cpu, 1);
    let path = [true, true, true, false, true, true].map(|low| {
        bench.interrupt = low;
        bench.run(&mut cpu, 1);
        cpu.pc
    });
    assert_eq!(path, [3, 4, 0x814, 7, 8, 0x814]);
}

#[test]
fn the_bus_and_the_expander_keep_what_was_written() {
    // mov a,#$5A; outl bus,a; orl bus,#1; anl bus,#$0F; movd p5,a; ins a,bus; orld p5,a; movd a,p7; anld p5,a
    let code = [0x23, 0x5A, 0x02, 0x88, 0x01, 0x98, 0x0F, 0x3D, 0x08, 0x8D, 0x0F, 0x9D];
    let (mut cpu, mut bench) = Bench::new(&[(0, &code)]);
    bench.input = 0xC3;
    assert_eq!(bench.run(&mut cpu, 9), 18);
    assert_eq!(bench.ports, [(0, 0x5A), (0, 0x5B), (0, 0x0B), (5, 0x0A), (5, 0x0B), (5, 0x03)]);
    assert_eq!(cpu.a, 0x03);
}
