//! MAME on a pipe, so that the operators of `verify` can play in it as they do in the bundled machines.

mod game;
mod remote;

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

pub use game::{play_and_compare, play_ten_moves};
use ply8_machine::Picture;
pub use remote::{Driver, Remote};

const OPTIONS: &str =
    "-noreadconfig -video none -sound none -nothrottle -skip_gameinfo -autoboot_script serve.lua";
/// MAME skips its warning screens only in a run that is limited to less than five minutes.
const TIME_LIMIT: [&str; 2] = ["-seconds_to_run", "299"];

/// Without a display, and also looked for where Debian puts it.
pub fn command(program: &str) -> Command {
    let path = format!("{}:/usr/games", std::env::var("PATH").unwrap_or_default());
    let mut command = Command::new(program);
    command.env("PATH", path).env("SDL_VIDEODRIVER", "dummy");
    command
}

pub struct Mame {
    process: Child,
    pipes: RefCell<(ChildStdin, BufReader<ChildStdout>)>,
}

impl Mame {
    /// Runs in `folder`, where MAME leaves files. `arguments` name the machine, its ROM path and its media.
    pub fn start(folder: &Path, arguments: &[&str]) -> Self {
        Self::start_program("mame", folder, &[arguments, &TIME_LIMIT].concat())
    }

    /// Another MAME than the one on the path, and with no limit to the run.
    pub fn start_program(program: &str, folder: &Path, arguments: &[&str]) -> Self {
        std::fs::write(folder.join("serve.lua"), include_str!("serve.lua")).unwrap();
        let mut process = command(program)
            .args(arguments)
            .args(OPTIONS.split(' '))
            .current_dir(folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(std::fs::File::create(folder.join("mame.log")).unwrap())
            .spawn()
            .expect("MAME must be installed");
        let pipes = (process.stdin.take().unwrap(), BufReader::new(process.stdout.take().unwrap()));
        Self { process, pipes: RefCell::new(pipes) }
    }

    /// What a piece of Lua returns. It may use `machine`, `screen` and `run(seconds)`.
    pub fn eval(&self, lua: &str) -> Vec<u8> {
        let (input, output) = &mut *self.pipes.borrow_mut();
        // If MAME has gone, what it printed says more than the broken pipe.
        let _ = writeln!(input, "{}", lua.replace('\n', " "));
        let mut chatter = String::new();
        for line in output.by_ref().lines() {
            let line = line.unwrap();
            if let Some(length) = line.strip_prefix('@') {
                let mut answer = vec![0; length.parse().unwrap()];
                output.read_exact(&mut answer).unwrap();
                return answer;
            }
            chatter += &line;
        }
        panic!("MAME ended at `{lua}`: {chatter}");
    }

    pub fn number(&self, lua: &str) -> f64 {
        String::from_utf8(self.eval(lua)).unwrap().parse().unwrap()
    }

    /// Gives the emulated time afterwards.
    pub fn run_seconds(&self, seconds: f64) -> f64 {
        self.number(&format!("return run({seconds})"))
    }

    pub fn set_input(&self, port: &str, mask: u32, down: bool) {
        let action = if down { "set_value(1)" } else { "clear_value()" };
        self.eval(&format!("machine.ioport.ports['{port}']:field({mask}):{action}"));
    }

    pub fn read(&self, cpu: &str, address: u32, length: u32) -> Vec<u8> {
        let last = address + (length - 1);
        self.eval(&format!("return machine.devices['{cpu}'].spaces.program:read_range({address}, {last}, 8)"))
    }

    pub fn picture(&self) -> Picture {
        let width = self.number("return screen.width") as usize;
        let bytes = self.eval("return screen:pixels()");
        let pixels: Vec<_> = bytes.chunks(4).map(|pixel| [pixel[2], pixel[1], pixel[0]]).collect();
        Picture { width, height: pixels.len() / width, pixels }
    }
}

pub fn resized(picture: &Picture, (width, height): (usize, usize)) -> Picture {
    let pixel =
        |x, y| picture.pixels[y * picture.height / height * picture.width + x * picture.width / width];
    Picture::draw(width, height, pixel)
}

impl Drop for Mame {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
