//! Runs the real program, as a user would.

mod awkward_tables;
mod decisions;
mod files;
mod finetune;
mod fit;
mod held_out;
mod inspect;
mod predict;
mod render;
mod stopping;
mod support;
