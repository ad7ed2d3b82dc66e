//! A member's first layer: each column's looks, projected to a few values.

use std::borrow::Cow;
use std::ops::Range;

use fastrand::Rng;
use supertml_kernels::{Matrix, Write, multiply, simd};

use crate::codebook::MarkId;
use crate::looks::Looks;
use crate::marked::Marked;

/// Values per column: one AVX2 vector.
pub(crate) const WIDTH: usize = 8;
pub(crate) type Vector = [f32; WIDTH];

const ZERO: Vector = [0.0; WIDTH];
/// A column has a gate each for its steps, its gauge's outline, its gauge's detail and its writing.
pub(crate) const GATES: usize = 4;
/// Components in a gauge's outline.
const OUTLINE: usize = 2;

#[inline(always)]
fn add_scaled(sum: &mut [f32], factor: f32, vector: &[f32]) {
    for (sum, value) in sum.iter_mut().zip(vector) {
        *sum += factor * value;
    }
}

/// A cell's embedding, from a table of its column's marks.
#[inline(always)]
pub(crate) fn look_up(table: &[Vector], (marks, share): Cell) -> Vector {
    if let [mark] = marks {
        return table[usize::from(*mark)];
    }
    let mut sum = ZERO;
    marks.iter().for_each(|&mark| add_scaled(&mut sum, share, &table[usize::from(mark)]));
    sum
}

/// A cell's marks, and the share that each has in its embedding.
type Cell<'a> = (&'a [MarkId], f32);

/// One column as one member reads it. Its weights are a vector per component, then perhaps one per written mark.
pub(crate) struct Channel<'a> {
    pub column: usize,
    looks: Cow<'a, Looks>,
    emphasis: f32,
    /// How far each mark's writing counts, from how often the member's rows have it.
    trust: Vec<f32>,
    vectors: Range<usize>,
    /// The looks that the last batch was embedded from: of every mark if there are few, else of each row.
    seen: Vec<f32>,
}

impl Channel<'_> {
    fn gate(&self, component: usize) -> usize {
        let Looks { step_rank, gauge_rank, .. } = *self.looks;
        [step_rank, gauge_rank.min(step_rank + OUTLINE), gauge_rank].iter().filter(|&&end| component >= end).count()
    }

    /// With fewer marks than rows, it is quicker to embed each mark once.
    fn by_mark(&self, rows: usize) -> bool {
        self.looks.marks < rows
    }

    #[inline(always)]
    fn add_look(&self, sums: &mut [f32], mark: usize, share: f32) {
        let ((gauge, text), (for_gauge, for_text)) = (self.looks.of(mark), sums.split_at_mut(self.looks.gauge_rank));
        add_scaled(for_gauge, share, gauge);
        if mark >= self.looks.first_written {
            add_scaled(for_text, share * self.trust[mark], text);
        }
    }

    /// The looks of all marks, one after another.
    fn all_looks(&self) -> Vec<f32> {
        let rank = self.looks.rank();
        let mut seen = vec![0.0; self.looks.marks * rank];
        (0..self.looks.marks).for_each(|mark| self.add_look(&mut seen[mark * rank..][..rank], mark, 1.0));
        seen
    }

    /// Writes the projections of `count` looks to `out`, `step` vectors apart.
    fn project(
        &self,
        (weights, gates): (&[Vector], &[f32]),
        seen: &[f32],
        count: usize,
        out: &mut [Vector],
        step: usize,
    ) {
        let gated = weights[..self.looks.rank()].iter().enumerate();
        let gated: Vec<Vector> =
            gated.map(|(at, vector)| vector.map(|value| value * self.emphasis * gates[self.gate(at)])).collect();
        let (seen, gated) =
            (Matrix::new(seen, count, gated.len()), Matrix::new(gated.as_flattened(), gated.len(), WIDTH));
        multiply(out.as_flattened_mut(), step * WIDTH, seen, gated, Write::Replace);
    }

    /// Where a mark's own offset is among the channel's weights, and how far it counts.
    #[inline(always)]
    fn offset(&self, mark: MarkId) -> Option<(usize, f32)> {
        let written = usize::from(mark).checked_sub(self.looks.first_written).filter(|_| self.looks.offsets)?;
        Some((self.looks.rank() + written, self.emphasis * self.trust[usize::from(mark)]))
    }

    fn table(&self, (weights, gates): (&[Vector], &[f32]), seen: &[f32]) -> Vec<Vector> {
        let mut table = vec![ZERO; self.looks.marks];
        self.project((weights, gates), seen, self.looks.marks, &mut table, 1);
        for (vector, mark) in table.iter_mut().zip(0..) {
            if let Some((at, gain)) = self.offset(mark) {
                add_scaled(vector, gain, &weights[at]);
            }
        }
        table
    }

    /// Writes each row's embedding to `out`, `step` vectors apart.
    #[inline(always)]
    fn forward(
        &mut self,
        own: (&[Vector], &[f32]),
        (marked, rows): (&Marked, &[u32]),
        out: &mut [Vector],
        step: usize,
    ) {
        let (mut seen, column) = (std::mem::take(&mut self.seen), self.column);
        let cells = || rows.iter().map(|&row| marked.cell(row as usize, column));
        if self.by_mark(rows.len()) {
            if seen.is_empty() {
                seen = self.all_looks();
            }
            let table = self.table(own, &seen);
            for (cell, out) in cells().zip(out.iter_mut().step_by(step)) {
                *out = look_up(&table, cell);
            }
        } else {
            let rank = self.looks.rank();
            seen.resize(rows.len() * rank, 0.0);
            for (row, (marks, share)) in cells().enumerate() {
                let look = &mut seen[row * rank..][..rank];
                if let &[mark] = marks {
                    let mark = usize::from(mark);
                    look.copy_from_slice(self.looks.whole(mark));
                    if mark >= self.looks.first_written {
                        look[self.looks.gauge_rank..].iter_mut().for_each(|value| *value *= self.trust[mark]);
                    }
                } else {
                    look.fill(0.0);
                    marks.iter().for_each(|&mark| self.add_look(look, mark.into(), share));
                }
            }
            self.project(own, &seen, rows.len(), out, step);
            for ((marks, share), out) in cells().zip(out.iter_mut().step_by(step)).take_while(|_| self.looks.offsets) {
                marks
                    .iter()
                    .filter_map(|&mark| self.offset(mark))
                    .for_each(|(at, gain)| add_scaled(out, share * gain, &own.0[at]));
            }
        }
        self.seen = seen;
    }

    /// From the gradients of the last batch's embeddings, `step` vectors apart, to those of the weights and gates.
    #[inline(always)]
    fn backward(
        &self,
        (weights, gates): (&[Vector], &[f32]),
        (marked, rows): (&Marked, &[u32]),
        (slopes, step): (&[Vector], usize),
        (weight_slopes, gate_slopes): (&mut [Vector], &mut [f32]),
    ) {
        let (rank, by_mark) = (self.looks.rank(), self.by_mark(rows.len()));
        let mut table = vec![ZERO; if by_mark { self.looks.marks } else { 0 }];
        weight_slopes[rank..].fill(ZERO);
        for (&row, slope) in rows.iter().zip(slopes.iter().step_by(step)).take_while(|_| by_mark || self.looks.offsets)
        {
            let (marks, share) = marked.cell(row as usize, self.column);
            for &mark in marks {
                if let Some(sum) = table.get_mut(usize::from(mark)) {
                    add_scaled(sum, share, slope);
                }
                if let Some((at, gain)) = self.offset(mark) {
                    add_scaled(&mut weight_slopes[at], share * gain, slope);
                }
            }
        }
        let (count, slopes, step) = if by_mark { (table.len(), &table[..], 1) } else { (rows.len(), slopes, step) };
        let (seen, slopes) =
            (Matrix::new(&self.seen, count, rank), Matrix::spaced(slopes.as_flattened(), count, WIDTH, step * WIDTH));
        multiply(weight_slopes.as_flattened_mut(), WIDTH, seen.transposed(), slopes, Write::Replace);

        gate_slopes.fill(0.0);
        for (component, (slope, weight)) in weight_slopes[..rank].iter_mut().zip(weights).enumerate() {
            let gate = self.gate(component);
            gate_slopes[gate] +=
                self.emphasis * slope.iter().zip(weight).map(|(slope, weight)| slope * weight).sum::<f32>();
            *slope = slope.map(|slope| slope * self.emphasis * gates[gate]);
        }
    }
}

/// The columns that a member reads. Weights and gates are passed in, as the optimiser owns them.
pub(crate) struct Embedding<'a> {
    pub channels: Vec<Channel<'a>>,
}

impl<'a> Embedding<'a> {
    /// `columns` gives each column that is read, with its looks and how loud it starts.
    pub fn new(columns: impl Iterator<Item = (usize, Cow<'a, Looks>, f32)>) -> Self {
        let mut end = 0;
        let channels = columns.map(|(column, looks, emphasis)| {
            let start = end;
            end += looks.rank() + if looks.offsets { looks.marks - looks.first_written } else { 0 };
            Channel { column, trust: vec![0.0; looks.marks], looks, emphasis, vectors: start..end, seen: Vec::new() }
        });
        Self { channels: channels.collect() }
    }

    /// Trusts each mark's writing by how often `rows` have it. One that they lack takes the average look.
    pub fn trust(&mut self, marked: &Marked, rows: &[u32]) {
        self.channels.iter_mut().for_each(|channel| channel.trust.fill(0.0));
        for rows in rows.chunks(1024) {
            for channel in &mut self.channels {
                marked.count(channel.column, rows.iter().map(|&row| row as usize), &mut channel.trust);
            }
        }
        for Channel { trust, looks, seen, .. } in &mut self.channels {
            seen.clear();
            trust.iter_mut().for_each(|count| *count /= *count + looks.doubt);
        }
    }

    /// Starting weights and gates. `detail` is the gate of each gauge's detail.
    pub fn initial(&self, detail: f32, rng: &mut Rng) -> (Vec<f32>, Vec<f32>) {
        const BOUND: f32 = 1.2;
        const STEPS: f32 = 0.5;
        /// Digits start quiet: they matter only where exact values do.
        const DIGITS: f32 = 0.2;
        let (mut weights, mut gates) = (Vec::new(), Vec::new());
        for Channel { looks, vectors, .. } in &self.channels {
            weights.extend((0..looks.rank() * WIDTH).map(|_| BOUND * (2.0 * rng.f32() - 1.0)));
            weights.resize(vectors.end * WIDTH, 0.0);
            gates.extend([STEPS, 1.0, detail, if looks.gauge_rank > 0 { DIGITS } else { 1.0 }]);
        }
        (weights, gates)
    }

    /// Every mark's embedding, channel by channel.
    pub fn tables(&self, weights: &[Vector], gates: &[f32]) -> Vec<Vec<Vector>> {
        let tables =
            self.channels.iter().zip(gates.chunks_exact(GATES)).map(|(channel, gates)| {
                channel.table((&weights[channel.vectors.clone()], gates), &channel.all_looks())
            });
        tables.collect()
    }

    /// Fills `out`, which is rows by channels.
    pub fn forward(&mut self, weights: &[Vector], gates: &[f32], batch: (&Marked, &[u32]), out: &mut [Vector]) {
        let step = self.channels.len();
        for (index, (channel, gates)) in self.channels.iter_mut().zip(gates.chunks_exact(GATES)).enumerate() {
            simd!(channel.forward((&weights[channel.vectors.clone()], gates), batch, &mut out[index..], step));
        }
    }

    /// From the gradient of [`Self::forward`]'s output to those of the weights and gates.
    pub fn backward(
        &self,
        (weights, gates): (&[Vector], &[f32]),
        batch: (&Marked, &[u32]),
        slopes: &[Vector],
        (weight_slopes, gate_slopes): (&mut [Vector], &mut [f32]),
    ) {
        let gates = gates.chunks_exact(GATES).zip(gate_slopes.chunks_exact_mut(GATES));
        for (index, (channel, (gates, gate_slopes))) in self.channels.iter().zip(gates).enumerate() {
            let (own, slopes) = (channel.vectors.clone(), (&slopes[index..], self.channels.len()));
            simd!(channel.backward(
                (&weights[own.clone()], gates),
                batch,
                slopes,
                (&mut weight_slopes[own], gate_slopes)
            ));
        }
    }
}
