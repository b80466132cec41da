//! VICE's C128 without a display or Commodore's ROMs, stepped through its binary monitor.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use ply8_machine::Picture;

const OPTIONS: &str = "-console -default +sound -warp -drive8type 0 -VDC16KB -controlport2device 37 -binarymonitor \
                       -basiclo zeros16 -basichi zeros16 -kernal64 zeros8 -basic64 zeros8";
const KERNALS: [&str; 8] = ["", "de", "fi", "fr", "it", "no", "se", "ch"];
const FONTS: [&str; 6] = ["en", "de", "fr", "se", "ch", "no"];

const SET_MEMORY: u8 = 0x02;
const SET_REGISTERS: u8 = 0x32;
const STOPPED: u8 = 0x62;
const STEP: u8 = 0x71;
const DISPLAY: u8 = 0x84;
const SET_JOYPORT: u8 = 0xa2;

pub struct Vice {
    process: Child,
    monitor: TcpStream,
}

/// The Z80 starts first, and hands over to the 8502, which waits.
fn kernal() -> Vec<u8> {
    let mut rom = vec![0; 0x4000];
    rom[0x1000..][..7].copy_from_slice(&[0x3e, 0xb1, 0x01, 0x05, 0xd5, 0xed, 0x79]);
    rom[0x2000..][..3].copy_from_slice(&[0x4c, 0x00, 0xe0]);
    rom[0x3ffc..][..2].copy_from_slice(&[0x00, 0xe0]);
    rom
}

impl Vice {
    pub fn start(folder: &Path, arguments: &[&str]) -> Self {
        let font = ply8_image::stand_ins::c64_font().repeat(2);
        for (name, bytes) in
            [("kernal", kernal()), ("font", font), ("zeros8", vec![0; 0x2000]), ("zeros16", vec![0; 0x4000])]
        {
            std::fs::write(folder.join(name), bytes).unwrap();
        }
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let mut process = Command::new("x128")
            .args(OPTIONS.split_whitespace())
            .args(KERNALS.iter().flat_map(|country| [format!("-kernal{country}"), "./kernal".into()]))
            .args(FONTS.iter().flat_map(|country| [format!("-charg{country}"), "./font".into()]))
            .args(["-binarymonitoraddress", &format!("ip4://{address}")])
            .args(arguments)
            .env("HOME", folder)
            .current_dir(folder)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .expect("VICE must be installed");
        let monitor = loop {
            assert_eq!(process.try_wait().unwrap(), None, "VICE has ended");
            match TcpStream::connect(address) {
                Ok(monitor) => break monitor,
                Err(_) => std::thread::sleep(Duration::from_millis(50)),
            }
        };
        monitor.set_nodelay(true).unwrap();
        monitor.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        let mut vice = Self { process, monitor };
        // The simulated contacts start closed.
        vice.set_joystick(0);
        vice
    }

    fn ask(&mut self, command: u8, body: &[u8]) -> Vec<u8> {
        let request = [&[2, 2][..], &(body.len() as u32).to_le_bytes(), &[0; 4], &[command], body].concat();
        self.monitor.write_all(&request).unwrap();
        self.receive(if command == SET_REGISTERS { command - 1 } else { command })
    }

    /// Passes over other answers and events.
    fn receive(&mut self, kind: u8) -> Vec<u8> {
        loop {
            let mut header = [0; 12];
            self.monitor.read_exact(&mut header).unwrap();
            let mut body = vec![0; u32::from_le_bytes(header[2..6].try_into().unwrap()) as usize];
            self.monitor.read_exact(&mut body).unwrap();
            assert_eq!(header[7], 0, "VICE refuses the command {kind:#x}");
            if header[6] == kind {
                return body;
            }
        }
    }

    pub fn write(&mut self, address: u16, bytes: &[u8]) {
        let [first, last] = [address, address + bytes.len() as u16 - 1].map(u16::to_le_bytes);
        self.ask(SET_MEMORY, &[&[1][..], &first, &last, &[0; 3], bytes].concat());
    }

    pub fn jump(&mut self, address: u16) {
        const PC: u8 = 3;
        self.ask(SET_REGISTERS, &[&[0, 1, 0, 3, PC][..], &address.to_le_bytes()].concat());
    }

    pub fn step(&mut self, instructions: u16) {
        self.ask(STEP, &[&[0][..], &instructions.to_le_bytes()].concat());
        self.receive(STOPPED);
    }

    /// The second joystick's contacts that are closed.
    pub fn set_joystick(&mut self, closed: u8) {
        self.ask(SET_JOYPORT, &[1, 0, !closed, 0]);
    }

    /// The whole frame, with the number of each pixel's colour for its red.
    pub fn picture(&mut self, has_forty_columns: bool) -> Picture {
        let answer = self.ask(DISPLAY, &[has_forty_columns.into(), 0]);
        let width = usize::from(u16::from_le_bytes([answer[4], answer[5]]));
        let pixels: Vec<_> = answer[21..].iter().map(|&colour| [colour, 0, 0]).collect();
        Picture { width, height: pixels.len() / width, pixels }
    }
}

impl Drop for Vice {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
