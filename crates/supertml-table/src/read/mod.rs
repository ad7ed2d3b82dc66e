//! Fits a later table to a schema, batch by batch.

mod columns;
mod words;

use self::columns::Sources;
use self::words::{LabelLog, Unseen};
use crate::cell::missing::MissingTokens;
use crate::column::convention::Evidence;
use crate::column::scalars::Scalars;
use crate::column::{Column, Filling, fill, fill_from};
use crate::error::{Checked, Place, Result, fail};
use crate::frame::{Frame, Values, pick};
use crate::rows::{Kept, KeptColumn, Rows, Targets, check_targets, check_weights};
use crate::schema::{FeatureKind, Schema};
use crate::source::Data;
use crate::source::block::Block;
use crate::source::layout::Memory;
use crate::source::reader::Reader;
use crate::wording::{count, quote};

/// About 4 MB of text. It does not depend on the number of threads, so neither do the batches.
const BLOCKS_PER_BATCH: usize = 32;

/// What to read beside the features.
#[derive(Clone, Debug, Default)]
pub struct Wanted {
    pub labels: Labels,
    /// Columns to pass on unchanged.
    pub keep: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Labels {
    #[default]
    Ignored,
    /// Also reads the weight columns. Rows with no label are left out and counted.
    Required,
    /// Keeps every row.
    IfPresent,
}

/// A table as batches of typed rows, in input order. It ends after an error.
pub struct Batches<'a> {
    schema: &'a Schema,
    data: &'a Data,
    reader: Reader<'a>,
    sources: Sources,
    missing: MissingTokens,
    labels: Labels,
    /// For each column of features.
    unseen: Vec<Unseen>,
    label_log: LabelLog,
    unlabelled: usize,
    has_ended: bool,
}

impl Schema {
    /// Reads a table as the training table was read, matching columns by name. Memory does not grow with its length.
    pub fn read<'a>(&'a self, data: &'a Data, wanted: &Wanted) -> Result<Batches<'a>> {
        let memory = Memory {
            columns: &self.columns,
            target: self.target().map(|target| target.column.as_str()),
            had_header: self.had_header,
        };
        let reader = data.reader(Some(&memory)).map_err(|fault| data.blame(fault))?;
        let sources = Sources::find(self, &reader.header, wanted, &data.options).map_err(|fault| data.blame(fault))?;
        Ok(Batches {
            schema: self,
            data,
            reader,
            unseen: vec![Unseen::default(); sources.features.len()],
            sources,
            missing: MissingTokens::new(self.missing_tokens.iter().chain(&data.options.missing)),
            labels: wanted.labels,
            label_log: LabelLog::default(),
            unlabelled: 0,
            has_ended: false,
        })
    }
}

impl Iterator for Batches<'_> {
    type Item = Result<Rows>;

    fn next(&mut self) -> Option<Result<Rows>> {
        if self.has_ended {
            return None;
        }
        let next = self.next_rows().map_err(|fault| self.data.blame(fault)).transpose();
        self.has_ended = !matches!(next, Some(Ok(_)));
        next
    }
}

impl Batches<'_> {
    /// What the user should know about the rows read so far, a sentence each.
    pub fn notices(&self) -> Vec<String> {
        let mut notices = self.reader.notices();
        notices.extend_from_slice(&self.sources.notices);
        for column in self.sources.all() {
            let (name, Filling::Scalars(scalars)) = (&self.reader.header.names[column.source], &column.cells) else {
                continue;
            };
            notices.extend(scalars.convention_notice(name, false));
            if scalars.tally.serials > 0 {
                notices.push(format!(
                    "Column {} has dates written as plain numbers, which were read as spreadsheet days, Unix time \
                     or YYYYMMDD by their size.",
                    quote(name)
                ));
            }
        }
        notices.extend(
            self.schema
                .features_by_column()
                .zip(&self.unseen)
                .filter_map(|(features, unseen)| unseen.notice(&features[0].column)),
        );
        notices.extend(self.schema.classes().into_iter().flat_map(|classes| self.label_log.notices(classes)));
        if self.unlabelled > 0 {
            notices.push(format!("Left out {} with no label.", count(self.unlabelled, "row")));
        }
        notices
    }

    fn next_rows(&mut self) -> Checked<Option<Rows>> {
        loop {
            let Some(blocks) = self.fill()? else { return self.check_whole().map(|()| None) };
            if blocks.is_empty() {
                continue;
            }
            let rows = self.take_rows(&blocks)?;
            self.reader.recycle(blocks);
            if rows.frame.rows > 0 {
                return Ok(Some(rows));
            }
        }
    }

    fn check_whole(&self) -> Checked<()> {
        if self.reader.rows == 0 && !self.data.is_in_memory() {
            return Err(self.reader.lacks_rows());
        }
        match (self.labels, self.schema.target(), self.schema.classes()) {
            (Labels::Required, Some(target), _) if self.unlabelled == self.reader.rows => {
                fail!("no row has a label in column {}", quote(&target.column))
            }
            (Labels::Required, _, Some(classes)) => self.label_log.expect_some_known(classes),
            _ => Ok(()),
        }
    }

    /// Reads the next blocks into the columns, a second time for any whose convention they change.
    fn fill(&mut self) -> Checked<Option<Vec<Block>>> {
        let mut columns: Vec<&mut Column> = self.sources.all_mut().collect();
        let before: Vec<_> =
            columns.iter_mut().map(|column| column.scalars().map(|scalars| scalars.tally.clone())).collect();
        let mut blocks = Vec::new();
        let keep = |block: &Block| blocks.push(block.clone());
        if !fill_from(&mut self.reader, BLOCKS_PER_BATCH, &mut columns, &self.missing, keep)? {
            return Ok(None);
        }
        let names = &self.reader.header.names;
        let evidence = Evidence::of(columns.iter_mut().filter_map(|column| Some(&column.scalars()?.tally)));
        let mut again = Vec::new();
        for (column, before) in columns.into_iter().zip(before) {
            let name = &names[column.source];
            let (Some(scalars), Some(before)) = (column.scalars(), before) else { continue };
            if let Some(spot) = &scalars.tally.first_bad {
                fail!(
                    "{} is not a {}, as the column was in training. Correct it, or pass --missing {} if it means \
                     that there is no value",
                    spot.in_column(name),
                    scalars.noun(),
                    quote(&spot.text)
                );
            }
            scalars.expect_settled(name, &evidence)?;
            if scalars.settle(&evidence) {
                if before.has_doubts() {
                    return scalars.changed_too_late(name);
                }
                (scalars.values, scalars.tally) = (Vec::new(), before);
                again.push(column);
            }
        }
        blocks.iter().try_for_each(|block| fill(&mut again, block, &self.missing))?;
        Ok(Some(blocks))
    }

    fn take_rows(&mut self, blocks: &[Block]) -> Checked<Rows> {
        let first_row = blocks[0].first_row;
        let place = |position: u32| -> Place {
            let block = &blocks[blocks.partition_point(|block| block.first_row <= position) - 1];
            block.place((position - block.first_row) as usize)
        };
        let mut positions: Vec<u32> = (first_row..self.reader.rows as u32).collect();
        let mut frame = Frame { rows: positions.len(), columns: self.take_features() };
        let mut targets = self.take_targets(|row| place(first_row + row as u32))?;
        let labelled = targets.as_ref().filter(|_| self.labels == Labels::Required).and_then(Targets::labelled_rows);
        if let Some(rows) = &labelled {
            self.unlabelled += frame.rows - rows.len();
            (frame, positions, targets) =
                (frame.select(rows), pick(&positions, rows), targets.map(|targets| targets.select(rows)));
        }
        let names = &self.reader.header.names;
        let weights = |column: &mut Column| {
            let mut weights = column.scalars().map(Scalars::take_values).unwrap_or_default();
            if let Some(rows) = &labelled {
                weights = pick(&weights, rows);
            }
            check_weights(&weights, &names[column.source], |row| place(positions[row])).map(|()| weights)
        };
        let (weights, eval_weights) = (
            self.sources.weight.as_mut().map(weights).transpose()?,
            self.sources.eval_weight.as_mut().map(weights).transpose()?,
        );
        let kept = self
            .sources
            .kept
            .iter()
            .map(|&column| KeptColumn::gather(&names[column], column, blocks, labelled.as_deref()));
        let kept = Kept { columns: kept.collect::<Checked<_>>()? };
        Ok(Rows { frame, targets, weights, eval_weights, groups: None, times: None, positions, kept })
    }

    fn take_features(&mut self) -> Vec<Values> {
        let mut values = Vec::with_capacity(self.schema.features.len());
        for ((features, column), unseen) in
            self.schema.features_by_column().zip(&mut self.sources.features).zip(&mut self.unseen)
        {
            match &mut column.cells {
                Filling::Scalars(scalars) if features[0].is_date_part() => {
                    let days = scalars.take_values();
                    values.extend(
                        features
                            .iter()
                            .filter_map(|feature| feature.date_part)
                            .map(|part| Values::Numbers(part.of_all(&days))),
                    );
                }
                Filling::Scalars(scalars) => values.push(Values::Numbers(scalars.take_values())),
                Filling::Strings(strings) => values.push(match (features[0].kind, strings.take()) {
                    (FeatureKind::Text, strings) => strings.into_text(&self.missing),
                    (_, strings) => unseen.categories(strings, &features[0].categories, &self.missing),
                }),
            }
        }
        values
    }

    fn take_targets(&mut self, place: impl Fn(usize) -> Place) -> Checked<Option<Targets>> {
        let Some(column) = &mut self.sources.target else { return Ok(None) };
        match (&mut column.cells, self.schema.classes()) {
            (Filling::Strings(strings), Some(classes)) => {
                self.label_log.classes(strings.take(), classes, &self.missing).map(Some)
            }
            (Filling::Strings(_), None) => Ok(None),
            (Filling::Scalars(scalars), _) => {
                let numbers = scalars.take_values();
                check_targets(&numbers, &self.reader.header.names[column.source], place)?;
                Ok(Some(Targets::Numbers(numbers)))
            }
        }
    }
}
