//! A trained ensemble: look-up tables and heads.

use std::borrow::Cow;

use rayon::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use supertml_kernels::{Buffer, simd};
use supertml_score::{Objective, Truth};
use supertml_table::{Feature, Frame};

use crate::Codebook;
use crate::embedding::{Vector, WIDTH, look_up};
use crate::head::Head;
use crate::marked::Marked;

/// Rows that go through a head at once.
const BLOCK: usize = 192;
/// Keeps an exponential link finite.
pub(crate) const MOST_EXPONENT: f32 = 20.0;

/// From a head's output to the member's.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Link {
    Identity,
    /// Makes effects multiply, for a target that is never negative. `zero` is where 0 lies on the standardised scale.
    /// The gradient is passed through unchanged, which turns squared error into Poisson deviance.
    Exponential {
        zero: f32,
    },
}

fn range(values: &[f64]) -> [f64; 2] {
    values.iter().fold([f64::INFINITY, f64::NEG_INFINITY], |[least, most], &value| [least.min(value), most.max(value)])
}

impl Link {
    /// Where a target is never negative, half the members add effects and half multiply them.
    pub fn of(objective: &Objective, member: usize) -> Self {
        match objective.truth {
            Truth::Numbers(values) if member.is_multiple_of(2) && range(values)[0] >= 0.0 => {
                Self::Exponential { zero: objective.standardise(0.0) }
            }
            _ => Self::Identity,
        }
    }

    pub fn apply(self, outputs: &mut [f32]) {
        if let Self::Exponential { zero } = self {
            outputs
                .iter_mut()
                .for_each(|output| *output = -zero * (*output / (-zero).max(1.0)).min(MOST_EXPONENT).exp_m1());
        }
    }
}

/// The last touch to the mean of the members' outputs.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Trim {
    pub gain: f32,
    /// The least and the most of a standardised target, which no prediction passes.
    pub range: Option<[f32; 2]>,
}

impl Trim {
    /// Without a gain.
    pub fn of(objective: &Objective) -> Self {
        let range = match objective.truth {
            Truth::Numbers(values) => Some(range(values).map(|value| objective.standardise(value))),
            Truth::Classes { .. } => None,
        };
        Self { gain: 1.0, range }
    }

    pub fn apply(self, outputs: &mut [f32]) {
        let [least, most] = self.range.unwrap_or([f32::MIN, f32::MAX]);
        outputs.iter_mut().for_each(|output| *output = (*output * self.gain).clamp(least, most));
    }

    fn is_sound(self) -> bool {
        self.gain.is_finite() && self.range.is_none_or(|[least, most]| least <= most)
    }
}

/// A member without its numbers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Outline {
    /// The features that it reads.
    pub columns: Vec<usize>,
    pub head: Head,
    pub link: Link,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Tabled {
    pub outline: Outline,
    /// Per column that is read, each mark's embedding.
    pub tables: Vec<Vec<Vector>>,
    #[serde(serialize_with = "write_buffer", deserialize_with = "read_buffer")]
    pub weights: Buffer,
    #[serde(serialize_with = "write_buffer", deserialize_with = "read_buffer")]
    pub biases: Buffer,
}

fn write_buffer<S: Serializer>(buffer: &Buffer, serializer: S) -> Result<S::Ok, S::Error> {
    buffer[..].serialize(serializer)
}

fn read_buffer<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Buffer, D::Error> {
    Ok(Vec::deserialize(deserializer)?[..].into())
}

impl Tabled {
    pub fn outputs(&self, marked: &Marked, rows: &[u32]) -> Vec<f32> {
        let Outline { columns, head, link } = &self.outline;
        let (mut room, mut outputs) = (head.activations(rows.len().min(BLOCK), false), Vec::new());
        for rows in rows.chunks(BLOCK) {
            simd! {
                for (&row, inputs) in rows.iter().zip(room.values[0].as_chunks_mut().0.chunks_exact_mut(columns.len())) {
                    for ((&column, table), input) in columns.iter().zip(&self.tables).zip(inputs) {
                        *input = look_up(table, marked.cell(row as usize, column));
                    }
                }
            }
            outputs.extend_from_slice(head.forward((&self.weights, &self.biases), &mut room, rows.len(), None));
        }
        link.apply(&mut outputs);
        outputs
    }
}

/// All of a model but its tensors.
#[derive(Debug, Serialize, Deserialize)]
pub struct Blueprint {
    codebook: Codebook,
    members: Vec<Outline>,
    trim: Trim,
}

pub struct Cells {
    pub(crate) codebook: Codebook,
    pub(crate) members: Vec<Tabled>,
    pub(crate) trim: Trim,
}

impl Cells {
    pub fn codebook(&self) -> &Codebook {
        &self.codebook
    }

    pub fn members(&self) -> usize {
        self.members.len()
    }

    /// The members' mean outputs, row after row: logits, or the standardised target.
    pub fn outputs(&self, frame: &Frame) -> Vec<f32> {
        const PIECE: usize = 4 * BLOCK;
        let piece = |index: usize| {
            let marked = Marked::new(&self.codebook, frame, index * PIECE..frame.rows.min((index + 1) * PIECE));
            let rows: Vec<u32> = (0..marked.rows() as u32).collect();
            let mut sums = self.members[0].outputs(&marked, &rows);
            for member in &self.members[1..] {
                sums.iter_mut().zip(member.outputs(&marked, &rows)).for_each(|(sum, output)| *sum += output);
            }
            sums.iter_mut().for_each(|sum| *sum /= self.members.len() as f32);
            self.trim.apply(&mut sums);
            sums
        };
        (0..frame.rows.div_ceil(PIECE)).into_par_iter().map(piece).collect::<Vec<_>>().concat()
    }

    pub fn blueprint(&self) -> Blueprint {
        let members = self.members.iter().map(|member| member.outline.clone()).collect();
        Blueprint { codebook: self.codebook.clone(), members, trim: self.trim }
    }

    /// Three vectors per member, by name.
    pub fn tensors(&self) -> Vec<(String, Cow<'_, [f32]>)> {
        let members = self.members.iter().enumerate().flat_map(|(index, member)| {
            let values =
                [member.tables.concat().into_flattened().into(), member.weights[..].into(), member.biases[..].into()];
            tensor_names(index).into_iter().zip(values)
        });
        members.collect()
    }

    /// Puts a saved model together again. `None` if the parts do not suit each other, the features or the outputs.
    pub fn assemble(
        blueprint: Blueprint,
        features: &[Feature],
        outputs: usize,
        tensor: impl Fn(&str) -> Option<Vec<f32>>,
    ) -> Option<Self> {
        let Blueprint { codebook, members, trim } = blueprint;
        let sound = codebook.suits(features) && !members.is_empty() && trim.is_sound();
        let member = |(index, outline): (usize, Outline)| {
            let [tables, weights, biases] = tensor_names(index).map(|name| tensor(&name));
            let (tables, weights, biases, widths) = (tables?, weights?, biases?, &outline.head.widths);
            let mut rest: &[Vector] = tables.as_chunks().0;
            let tables = outline
                .columns
                .iter()
                .map(|&column| Some(rest.split_off(..codebook.columns.get(column)?.len())?.to_vec()));
            let tables: Vec<_> = tables.collect::<Option<_>>()?;
            let fits = widths.len() >= 2
                && widths.iter().all(|width| (1..=weights.len()).contains(width))
                && (widths[0], widths[widths.len() - 1]) == (tables.len() * WIDTH, outputs)
                && widths[1..].iter().sum::<usize>() == biases.len()
                && widths.windows(2).map(|pair| pair[0] * pair[1]).sum::<usize>() == weights.len();
            fits.then(|| Tabled { outline, tables, weights: weights[..].into(), biases: biases[..].into() })
        };
        let members = sound.then(|| members.into_iter().enumerate().map(member).collect::<Option<_>>())??;
        Some(Self { codebook, members, trim })
    }
}

fn tensor_names(member: usize) -> [String; 3] {
    ["tables", "weights", "biases"].map(|part| format!("member.{member}.{part}"))
}
