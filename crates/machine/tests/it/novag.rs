//! The Novag boards' wiring, probed by a few instructions each.

use ply8_machine::mk3870::Ports;
use ply8_machine::{BootError, ImageFile, Light, Machine, Setup};

fn chip(name: &str, mut bytes: Vec<u8>, size: usize) -> ImageFile {
    bytes.resize(size, 0xFF);
    ImageFile { name: name.into(), bytes }
}

fn micro_chess(program: &[u8]) -> Box<dyn Machine> {
    let files = vec![chip("microchess.rom", program.to_vec(), 4096)];
    ply8_machine::boot("microchess", &Setup { files, ..Setup::default() }).unwrap()
}

/// `program` starts at $E000, and `handler`, for IRQ and NMI, at $E100.
fn super_sensor(program: &[u8], handler: &[u8], battery: Option<Vec<u8>>) -> Box<dyn Machine> {
    let mut rom = chip("sensor.rom", program.to_vec(), 0x2000);
    rom.bytes[0x100..][..handler.len()].copy_from_slice(handler);
    rom.bytes[0x1FFA..].copy_from_slice(&[0x00, 0xE1, 0x00, 0xE0, 0x00, 0xE1]);
    ply8_machine::boot("super-sensor-iv", &Setup { files: vec![rom], battery, ..Setup::default() }).unwrap()
}

fn lit_after(machine: &mut dyn Machine, seconds: f64) -> Vec<&'static str> {
    machine.run_seconds(seconds).unwrap();
    machine.panel().lamps().iter().filter(|lamp| lamp.light != Light::Off).map(|lamp| lamp.name).collect()
}

#[test]
fn the_micro_chess_reads_its_own_latch_with_the_squares() {
    // Writes `latch` to port 1, selects file e, and for ever copies port 1 to the first LED row.
    for (latch, expected) in [(0, &["b"][..]), (4, &["b", "c"])] {
        let mut machine =
            micro_chess(&[0x70 | latch, 0xB1, 0x20, 0x80, 0xB0, 0xA1, 0x22, 0x40, 0xB5, 0x90, 0xFB]);
        machine.panel_mut().set_square(12, true).unwrap();
        machine.panel_mut().set_square(3, true).unwrap();
        assert_eq!(lit_after(machine.as_mut(), 0.1), expected);
    }
}

#[test]
fn toggling_the_buzzer_is_heard_as_one_tone() {
    // 256 rounds of 46 clocks, each of which inverts bit 7 of port 4.
    let mut machine = micro_chess(&[0x70, 0x50, 0x23, 0x80, 0xB4, 0x30, 0x94, 0xFB, 0x90, 0xFF]);
    machine.run_seconds(0.2).unwrap();
    let pitches: Vec<_> = machine.panel_mut().take_tones().iter().map(|tone| tone.hertz.round()).collect();
    assert_eq!(pitches, [(2_250_000.0_f64 / 92.0).round()]);
}

#[test]
fn the_3870_timer_counts_down_and_reloads() {
    let mut ports = Ports::power_on(&mut fastrand::Rng::with_seed(0));
    ports.write(7, 3, 0).unwrap();
    ports.write(6, 0x6A, 100).unwrap();
    assert_eq!([100, 109, 110, 120, 130].map(|now| ports.read(7, 0, now).unwrap()), [3, 3, 2, 1, 3]);
    assert_eq!([100, 129, 130].map(|now| ports.next_timer_interrupt(now)), [Some(130), Some(130), Some(160)]);
}

#[test]
fn the_constellation_family_has_its_files_reversed_between_sensors_and_leds() {
    // Shows on the file LEDs the squares that are pressed on rank 2.
    let scan = [0xA0, 0, 0x8C, 0x00, 0x80, 0xA9, 0x40, 0x8D, 0x00, 0x60, 0xAA, 0xAD, 0x00, 0x80, 0x49, 0xFF];
    let show = [0x8D, 0x00, 0x60, 0x8E, 0x00, 0x80, 0x88, 0xD0, 0xFD, 0x4C, 0x00, 0xE0];
    let mut machine = super_sensor(&[&scan[..], &show].concat(), &[], None);
    machine.panel_mut().set_square(9, true).unwrap();
    machine.panel_mut().set_square(0, true).unwrap();
    assert_eq!(lit_after(machine.as_mut(), 0.1), ["g"]);
}

#[test]
fn a_handler_that_is_shorter_than_the_irq_pulse_is_entered_again() {
    // Clears $00 and waits. The handler counts there in 27 cycles.
    let program = [0xA9, 0, 0x85, 0, 0x58, 0x4C, 0x05, 0xE0];
    let mut machine = super_sensor(&program, &[0xE6, 0, 0x24, 0, 0xEA, 0xEA, 0xEA, 0x40], None);
    machine.run_cycles(10 * 8192 + 100).unwrap();
    assert_eq!(machine.processor().peek(0), 30);
}

#[test]
fn battery_ram_holds_what_the_power_off_handler_left() {
    // inc $05 / rti
    let mut machine = super_sensor(&[0x4C, 0x00, 0xE0], &[0xE6, 5, 0x40], Some(vec![7; 1024]));
    assert_eq!(machine.power_off().unwrap().unwrap()[4..7], [7, 8, 7]);
}

#[test]
fn a_short_rom_is_refused() {
    let setup = Setup { files: vec![chip("microchess.rom", vec![], 4032)], ..Setup::default() };
    assert!(matches!(ply8_machine::boot("microchess", &setup), Err(BootError::BadImage { .. })));
}
