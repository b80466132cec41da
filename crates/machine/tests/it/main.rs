mod bare;
mod novag;
mod two_cpus;
