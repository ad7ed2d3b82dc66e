//! Draws table rows as SuperTML pictures, with the same pixels on every machine.
//!
//! - A [`Mark`] is what is drawn for one value, and a [`Pen`] draws it.
//! - [`NumberFormat`], [`Gauge`] and [`distinct_spellings`] turn a column's values into marks.
//! - A [`Design`] gives each column a cell, and its [`Painter`] draws whole rows.
//! - An [`ImageFolder`] saves the pictures.
//!
//! ```
//! use supertml_picture::{Design, DesignOptions, Size};
//! use supertml_table::{Frame, Values};
//!
//! let frame = Frame { rows: 2, columns: vec![Values::Numbers(vec![5.1, 4.9]), Values::Numbers(vec![3.5, 3.0])] };
//! let design = Design::learn(&frame, &DesignOptions { size: Size::Pixels(224), gauges: false, importance: None })?;
//! let picture = design.painter().draw(&frame, 0);
//! assert_eq!(picture.pixels.len(), 224 * 224);
//! # Ok::<(), supertml_picture::Error>(())
//! ```

mod class_folders;
mod design;
mod error;
mod folder;
mod gauge;
mod gauge_mark;
mod glyph;
mod layout;
mod number;
mod pen;
mod picture;
mod sample;
mod sheet;
mod spelling;
mod style;
mod typical;

pub use design::{Design, DesignOptions, Painter, Size};
pub use error::{Error, Result};
pub use folder::ImageFolder;
pub use gauge::{Gauge, Reading};
pub use number::NumberFormat;
pub use pen::{Mark, Pen};
pub use picture::{Picture, Rect};
pub use sheet::Sheet;
pub use spelling::distinct_spellings;

/// The smallest side of a [`Design`]'s pictures, in pixels.
pub const SMALLEST_SIDE: usize = 16;
/// The largest side of a [`Design`]'s pictures, in pixels.
pub const LARGEST_SIDE: usize = 4096;
/// Sizes that are chosen or suggested are multiples of this.
const SIDE_STEP: usize = 16;
