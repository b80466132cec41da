//! What a person does at a machine, written as text: `run\n`, `{F1}`, `{JOY2 UP for 0.5}`, `{e2}`, `{wait 2}`.

use std::str::FromStr;

/// How long a named key is held, unless it is given a time.
const STROKE_SECONDS: f64 = 0.1;

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Type(String),
    /// Holds a key, by its label, or a square.
    Press {
        label: String,
        seconds: f64,
    },
    Wait(f64),
}

impl Action {
    pub fn press(label: &str) -> Self {
        Self::Press { label: label.to_owned(), seconds: STROKE_SECONDS }
    }

    /// What a key of the host's keyboard does on a machine whose own keys have these labels. It is given as its
    /// character, or by its name in a browser, such as `ArrowUp`. With `is_joystick`, the arrows and the space bar work one.
    pub fn of_host_key(key: &str, own_keys: &[&str], is_joystick: bool) -> Option<Self> {
        let labels: &[&str] = match key {
            "ArrowUp" => &["JOY2 UP", "UP"],
            "ArrowDown" => &["JOY2 DOWN", "DOWN"],
            "ArrowLeft" => &["JOY2 LEFT", "LEFT"],
            "ArrowRight" => &["JOY2 RIGHT", "RIGHT"],
            " " => &["JOY2 FIRE", "PUSH"],
            "," => &["TWIST LEFT"],
            "." => &["TWIST RIGHT"],
            "Escape" => &["ESC", "RUN/STOP", "BREAK"],
            "Home" => &["HOME"],
            _ => &[],
        };
        let has = |label: &&&str| own_keys.contains(label) && (is_joystick || !label.starts_with("JOY"));
        if let Some(label) = labels.iter().find(has) {
            return Some(Self::press(label));
        }
        let text = match key {
            "Enter" => "\n",
            "Backspace" => "\x08",
            "Tab" => "\t",
            "Escape" => "\x1b",
            _ if key.chars().count() == 1 => key,
            _ => return key.strip_prefix('F')?.parse::<u8>().ok().map(|_| Self::press(key)),
        };
        Some(Self::Type(text.to_owned()))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Keys(pub Vec<Action>);

impl Keys {
    fn add_character(&mut self, character: char) {
        match self.0.last_mut() {
            Some(Action::Type(text)) => text.push(character),
            _ => self.0.push(Action::Type(character.into())),
        }
    }
}

impl FromStr for Keys {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (mut keys, text) = (Keys::default(), text.replace("\r\n", "\n"));
        let mut rest = text.chars();
        while let Some(character) = rest.next() {
            match character {
                '\\' => keys.add_character(match rest.next() {
                    Some('n' | 'r') => '\n',
                    Some('t') => '\t',
                    Some('b') => '\x08',
                    Some('e') => '\x1b',
                    Some(literal @ ('\\' | '{' | '}')) => literal,
                    _ => return Err(r"a `\` must begin one of \n \r \t \b \e \\ \{ \}".into()),
                }),
                '{' => {
                    let (inside, after) =
                        rest.as_str().split_once('}').ok_or(r"a `{` is not closed; `\{` types one")?;
                    keys.0.push(action(inside.trim())?);
                    rest = after.chars();
                }
                _ => keys.add_character(character),
            }
        }
        Ok(keys)
    }
}

fn action(text: &str) -> Result<Action, String> {
    Ok(match (text.strip_prefix("wait "), text.rsplit_once(" for ")) {
        (Some(time), _) => Action::Wait(seconds(time)?),
        (_, Some((label, time))) => Action::Press { label: label.trim().to_owned(), seconds: seconds(time)? },
        _ => Action::press(text),
    })
}

pub fn seconds(text: &str) -> Result<f64, String> {
    const MOST: f64 = 1e6;
    let number = text.trim().parse().ok().filter(|seconds| (0.0..=MOST).contains(seconds));
    number.ok_or_else(|| format!("`{text}` is no number of seconds from 0 to {MOST}"))
}
