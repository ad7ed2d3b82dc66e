//! Runs the real program, as a user would.

mod ams;
mod awkward_tables;
mod decisions;
mod explain;
mod files;
mod finetune;
mod fit;
mod held_out;
mod inspect;
mod members;
mod predict;
mod render;
mod report;
mod stopping;
mod support;
