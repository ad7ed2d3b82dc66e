//! A page about a model and a table.
