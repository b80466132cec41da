mod flat;
mod i8048;
mod i8088;
mod programs;
mod vectors;
