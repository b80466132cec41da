mod bare;
mod home;
mod novag;
mod two_cpus;
