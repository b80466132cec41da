mod advice;
mod agreement;
mod case;
mod cases;
mod limits;
mod manual;
mod mutation;
mod requests;
