mod bare;
mod commodore;
mod home;
mod ibm_pc;
mod novag;
mod two_cpus;
