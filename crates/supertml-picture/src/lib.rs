//! Draws table rows as SuperTML pictures.

mod gauge;
mod gauge_mark;
mod glyph;
mod number;
mod pen;
mod picture;
mod sample;

pub use gauge::{Gauge, Reading};
pub use number::NumberFormat;
pub use pen::{Mark, Pen};
pub use picture::{Picture, Rect};
