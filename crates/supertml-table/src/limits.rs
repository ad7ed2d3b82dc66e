//! The sizes past which a table is refused.

pub const MAX_COLUMNS: usize = 20_000;
/// Row numbers are `u32`, whose largest value marks a missing code.
pub const MAX_ROWS: usize = u32::MAX as usize - 1;
pub const MAX_CELL_BYTES: usize = 1 << 20;
pub const MAX_ROW_BYTES: usize = 16 << 20;
pub const MAX_CLASSES: usize = 1_000;
/// Of one column.
pub const MAX_CATEGORIES: usize = 1_000_000;
/// Of all parts of a workbook, once decompressed.
pub const MAX_WORKBOOK_BYTES: u64 = 1 << 30;
/// Rows times columns of a sheet, empty cells included.
pub const MAX_SHEET_CELLS: usize = 100_000_000;
