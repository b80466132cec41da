//! What a person sees and hears of a machine.

/// An LED or an indicator of a display.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lamp {
    /// `a` to `h`, `1` to `8`, or the word printed beside it, such as `White` or `Set Up`.
    pub name: &'static str,
    pub light: Light,
}

/// Multiplexing is too fast to see, so a lamp that is driven in turn with others is `On`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Light {
    Off,
    On,
    Blinking,
}

/// A place on a screen, as a terminal with colours can show it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    pub character: char,
    pub ink: [u8; 3],
    pub paper: [u8; 3],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    pub width: usize,
    pub height: usize,
    /// Red, green and blue, row by row from the top left.
    pub pixels: Vec<[u8; 3]>,
}

impl Picture {
    /// Asks `pixel` for the colour at each `x` and `y`.
    pub fn draw(width: usize, height: usize, pixel: impl Fn(usize, usize) -> [u8; 3]) -> Self {
        Self { width, height, pixels: (0..width * height).map(|at| pixel(at % width, at / width)).collect() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tone {
    /// Seconds since power-on.
    pub start: f64,
    pub seconds: f64,
    pub hertz: f64,
}
