mod bare;
mod home;
mod ibm_pc;
mod novag;
mod two_cpus;
