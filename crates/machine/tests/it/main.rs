mod bare;
mod novag;
