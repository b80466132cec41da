mod flat;
mod i8048;
mod programs;
mod vectors;
