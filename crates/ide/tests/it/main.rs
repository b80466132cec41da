mod answers;
mod format;
mod programs;
