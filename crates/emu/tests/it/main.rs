mod flat;
mod programs;
mod vectors;
