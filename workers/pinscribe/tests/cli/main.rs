//! The program as its users run it, on generated photos.

mod bad_input;
mod consulting;
mod evaluate;
mod models;
mod outputs;
mod reading;
mod records;
mod review;
mod scale;
mod second_run;
mod specimens;
mod support;
mod taxa;
mod transcripts;
mod workers;
