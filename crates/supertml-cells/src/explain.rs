//! What an ensemble can tell of its decisions.
