//! Matrix products on slices.

use crate::timer::{Kind, Span};

/// A view of a slice as a matrix.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a> {
    values: &'a [f32],
    rows: usize,
    columns: usize,
    row_step: usize,
    column_step: usize,
}

impl<'a> Matrix<'a> {
    /// Row after row, with no gaps.
    pub fn new(values: &'a [f32], rows: usize, columns: usize) -> Self {
        Self::spaced(values, rows, columns, columns)
    }

    /// Rows that start `row_step` values apart.
    pub fn spaced(values: &'a [f32], rows: usize, columns: usize, row_step: usize) -> Self {
        assert!(holds(values.len(), rows, columns, row_step), "a {rows} x {columns} matrix overruns its slice");
        Self { values, rows, columns, row_step, column_step: 1 }
    }

    #[must_use]
    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, row_step: self.column_step, column_step: self.row_step, ..self }
    }

    /// The product, row after row.
    pub fn times(self, right: Matrix) -> Vec<f32> {
        let mut out = vec![0.0; self.rows * right.columns];
        multiply(&mut out, right.columns, self, right, Write::Replace);
        out
    }
}

fn holds(len: usize, rows: usize, columns: usize, row_step: usize) -> bool {
    rows == 0
        || columns == 0
        || (columns <= row_step && (rows - 1).saturating_mul(row_step).saturating_add(columns) <= len)
}

/// What a product does to the values already in its output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Write {
    Replace,
    Add,
}

impl Write {
    /// For sums over pieces: the first piece replaces, and the rest add.
    pub fn for_piece(index: usize) -> Self {
        if index == 0 { Self::Replace } else { Self::Add }
    }
}

/// Writes `left` times `right` to `out`, whose rows start `out_step` values apart. Runs on the calling thread.
pub fn multiply(out: &mut [f32], out_step: usize, left: Matrix, right: Matrix, write: Write) {
    assert_eq!(left.columns, right.rows);
    assert!(holds(out.len(), left.rows, right.columns, out_step));
    let span = Span::new(Kind::Products);
    span.count(2 * left.rows * left.columns * right.columns);
    // SAFETY: each of the three matrices was checked to lie within its slice, and `out` is borrowed alone.
    unsafe {
        gemm::gemm(
            left.rows,
            right.columns,
            left.columns,
            out.as_mut_ptr(),
            1,
            out_step as isize,
            write == Write::Add,
            left.values.as_ptr(),
            left.column_step as isize,
            left.row_step as isize,
            right.values.as_ptr(),
            right.column_step as isize,
            right.row_step as isize,
            1.0,
            1.0,
            false,
            false,
            false,
            gemm::Parallelism::None,
        );
    }
}

/// Writes the transpose of `values`, which has `columns` to a row, to `out`.
pub fn transpose(values: &[f32], columns: usize, out: &mut [f32]) {
    /// Rows read at once: few enough to stay in one cache set when `columns` is a power of two.
    const BAND: usize = 8;
    let rows = values.len() / columns;
    for (index, band) in values.chunks(BAND * columns).enumerate() {
        let lines = out.chunks_exact_mut(rows).map(|line| &mut line[index * BAND..]);
        if band.len() == BAND * columns {
            let band: [&[f32]; BAND] = std::array::from_fn(|row| &band[row * columns..][..columns]);
            for (column, line) in (0..columns).zip(lines) {
                line[..BAND].copy_from_slice(&band.map(|row| row[column]));
            }
        } else {
            for (column, line) in lines.enumerate() {
                line.iter_mut().zip(band.chunks_exact(columns)).for_each(|(out, row)| *out = row[column]);
            }
        }
    }
}
