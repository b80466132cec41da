//! A PC in QEMU, through its monitor on a pipe. Its time is the host's.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use ply8_machine::{Controls, Fault, InputError, Panel, Picture, Stop};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::outside::{CGA, read_glyphs};

pub struct Qemu {
    process: Child,
    pipes: RefCell<(ChildStdin, BufReader<ChildStdout>)>,
    folder: TempDir,
    started: Instant,
}

impl Qemu {
    pub fn boot(floppy: &Path) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::copy(floppy, folder.path().join("a.img")).unwrap();
        let mut process = Command::new("qemu-system-i386")
            .args("-M isapc -m 2 -nic none -display none -qmp stdio -boot a".split(' '))
            .args(["-drive", "file=a.img,if=floppy,format=raw"])
            .current_dir(folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("QEMU must be installed");
        let pipes = (process.stdin.take().unwrap(), BufReader::new(process.stdout.take().unwrap()));
        let qemu = Self { process, pipes: RefCell::new(pipes), folder, started: Instant::now() };
        qemu.ask("qmp_capabilities", json!({}));
        qemu
    }

    fn ask(&self, command: &str, arguments: Value) {
        let (input, output) = &mut *self.pipes.borrow_mut();
        writeln!(input, "{}", json!({ "execute": command, "arguments": arguments })).unwrap();
        let mut answers = output.lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        let answer = answers.find(|answer| answer.get("return").or(answer.get("error")).is_some());
        assert!(answer.as_ref().is_some_and(|answer| answer.get("error").is_none()), "{command}: {answer:?}");
    }

    fn dump(&self, command: &str, mut arguments: Value) -> Vec<u8> {
        arguments["filename"] = "dump".into();
        self.ask(command, arguments);
        std::fs::read(self.folder.path().join("dump")).unwrap()
    }
}

impl Drop for Qemu {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Controls for Qemu {
    fn panel(&self) -> &dyn Panel {
        self
    }

    fn panel_mut(&mut self) -> &mut dyn Panel {
        self
    }

    fn seconds(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }

    fn run_seconds(&mut self, seconds: f64) -> Result<Stop, Fault> {
        std::thread::sleep(Duration::from_secs_f64(seconds));
        Ok(Stop::Elapsed)
    }

    fn power_off(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        Ok(None)
    }
}

impl Panel for Qemu {
    fn type_text(&mut self, text: &str) -> Result<(), InputError> {
        for key in text.to_lowercase().chars() {
            self.ask("send-key", json!({ "keys": [{ "type": "qcode", "data": key }], "hold-time": 20 }));
        }
        Ok(())
    }

    fn screen_text(&self) -> Option<Vec<String>> {
        let font = self.dump("pmemsave", json!({ "val": 0xf_fa6e, "size": 1024 }));
        Some(read_glyphs(&self.picture()?, &font))
    }

    fn picture(&self) -> Option<Picture> {
        let ppm = self.dump("screendump", json!({}));
        let [_, size, _, pixels] =
            ppm.splitn(4, |&byte| byte == b'\n').collect::<Vec<_>>().try_into().unwrap();
        let (width, height) = str::from_utf8(size).unwrap().split_once(' ').unwrap();
        let pixels = pixels.as_chunks().0.to_vec();
        Some(crate::mame::resized(
            &Picture { width: width.parse().unwrap(), height: height.parse().unwrap(), pixels },
            CGA,
        ))
    }
}
