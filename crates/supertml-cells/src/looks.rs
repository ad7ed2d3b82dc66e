//! What the trunk saw in each mark of a column.

use std::borrow::Cow;

use rayon::prelude::*;
use supertml_picture::{Mark, Pen};

use crate::codebook::{ABSENT, Codebook, Column, FIRST, Marks};
use crate::marked::Marked;
use crate::principal::{Components, components};
use crate::recipe::Recipe;
use crate::steps::Steps;
use crate::{TILE, Trunk};

#[derive(Clone)]
pub(crate) struct Looks {
    /// Components of a mark's gauges, the first so many of which are of its steps, and of its writing.
    pub step_rank: usize,
    pub gauge_rank: usize,
    pub text_rank: usize,
    /// Marks by components, the gauge's first.
    values: Vec<f32>,
    /// How often each mark occurs in the table.
    counts: Vec<f32>,
    /// Marks from here on have writing.
    pub first_written: usize,
    pub marks: usize,
    /// A mark's writing counts half once the mark has been seen this often.
    pub doubt: f32,
    /// Whether each written mark also learns an offset of its own, where the components cannot part them: there
    /// are too many, or only one, which is its own average.
    pub offsets: bool,
}

impl Looks {
    pub fn of_table(codebook: &Codebook, marked: &Marked, trunk: &Trunk, recipe: &Recipe) -> Vec<Self> {
        let columns = codebook.columns.par_iter().enumerate();
        let looks = columns.map_init(Pen::new, |pen, (index, column)| {
            let mut counts = vec![0.0; column.len()];
            marked.count(index, 0..marked.rows(), &mut counts);
            Self::of_column(column, &counts, recipe, &mut |marks| read(trunk, pen, marks))
        });
        looks.collect()
    }

    fn of_column(column: &Column, counts: &[f32], recipe: &Recipe, read: &mut dyn FnMut(&[Mark]) -> Vec<f32>) -> Self {
        let parts: Vec<_> = (0..column.len()).map(|mark| column.parts(mark)).collect();
        let (levels, absent) = (column.levels(), usize::from(ABSENT));
        let is_number = matches!(column.marks, Marks::Number { .. });

        // The missing mark is read with the gauges if there are any, and else with the writing.
        let gauges = if levels == 0 {
            Components::default()
        } else {
            let mut seen = vec![0.0; levels];
            parts
                .iter()
                .zip(counts)
                .filter_map(|(parts, count)| Some((parts.level?, count)))
                .for_each(|(level, count)| seen[level] += count);
            seen.push(counts[absent]);
            let marks: Vec<Mark> = (0..levels).filter_map(|level| column.gauge(level)).chain([Mark::Missing]).collect();
            components(read(&marks), &seen, recipe.gauge_rank, 0.0)
        };
        let first_written = if levels == 0 { absent } else { FIRST + levels };
        let written = parts[first_written..]
            .iter()
            .map(|parts| parts.text.as_deref().map_or(Mark::Missing, |text| column.written(text)));
        // Two values are told apart by their gauges alone.
        let texts = if (1..=2).contains(&levels) {
            Components::default()
        } else {
            // Digits that look alike say less about their values than words that do.
            let whiten = if is_number { 0.5 } else { 0.25 };
            components(read(&written.collect::<Vec<_>>()), &counts[first_written..], recipe.text_rank, whiten)
        };

        let width = gauges.rank + texts.rank;
        let mut values = vec![0.0; parts.len() * width];
        for (mark, parts) in parts.iter().enumerate() {
            let (gauge, text) = values[mark * width..][..width].split_at_mut(gauges.rank);
            if let Some(level) = parts.level.or((mark == absent && column.had_missing).then_some(levels)) {
                gauge.copy_from_slice(&gauges.values[level * gauges.rank..][..gauges.rank]);
            }
            if let Some(index) = mark.checked_sub(first_written) {
                text.copy_from_slice(&texts.values[index * texts.rank..][..texts.rank]);
            }
        }
        Self {
            step_rank: 0,
            gauge_rank: gauges.rank,
            text_rank: texts.rank,
            values,
            counts: counts.to_vec(),
            first_written,
            marks: parts.len(),
            doubt: if is_number { 20.0 } else { 2.0 },
            offsets: if is_number {
                levels == 0 && texts.rank == 0
            } else {
                texts.rank == 0 || parts.len() - FIRST > recipe.text_rank
            },
        }
    }

    /// These looks, led by those of a member's step gauge.
    pub fn with_steps(&self, column: &Column, steps: &Steps, trunk: &Trunk) -> Cow<'_, Self> {
        if steps.is_empty() {
            return Cow::Borrowed(self);
        }
        let places: Vec<Option<usize>> = (0..self.marks).map(|mark| Some(steps.place(column.value(mark)?))).collect();
        let mut seen = vec![0.0; steps.marks()];
        places
            .iter()
            .zip(&self.counts)
            .filter_map(|(place, count)| Some(((*place)?, count)))
            .for_each(|(place, count)| seen[place] += count);
        let marks: Vec<Mark> = (0..steps.marks()).map(|place| steps.mark(place)).collect();
        let Components { rank, values: looks } =
            components(read(trunk, &mut Pen::new(), &marks), &seen, steps.marks(), 0.5);
        let mut values = Vec::with_capacity(self.marks * (rank + self.rank()));
        for (mark, place) in places.into_iter().enumerate() {
            values.extend((0..rank).map(|component| place.map_or(0.0, |place| looks[place * rank + component])));
            values.extend_from_slice(self.whole(mark));
        }
        Cow::Owned(Self {
            step_rank: rank,
            gauge_rank: rank + self.gauge_rank,
            values,
            counts: self.counts.clone(),
            ..*self
        })
    }

    pub fn rank(&self) -> usize {
        self.gauge_rank + self.text_rank
    }

    #[inline(always)]
    pub fn whole(&self, mark: usize) -> &[f32] {
        &self.values[mark * self.rank()..][..self.rank()]
    }

    /// The components of a mark's gauge and of its writing.
    #[inline(always)]
    pub fn of(&self, mark: usize) -> (&[f32], &[f32]) {
        self.whole(mark).split_at(self.gauge_rank)
    }
}

fn read(trunk: &Trunk, pen: &mut Pen, marks: &[Mark]) -> Vec<f32> {
    /// Tiles read at once: their pixels stay in cache.
    const BATCH: usize = 48;
    let mut features = Vec::new();
    for marks in marks.chunks(BATCH) {
        let tiles: Vec<Vec<u8>> = marks.iter().map(|&mark| pen.tile(mark, TILE).pixels).collect();
        features.extend(trunk.read(&tiles.concat()));
    }
    features
}
