mod case;
mod cases;
