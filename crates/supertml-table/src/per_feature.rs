//! A small table that gives a number to each feature of another.

use crate::error::{Checked, Result, fail};
use crate::names::Finder;
use crate::wording::quote;
use crate::{Data, Schema};

impl Schema {
    /// Reads rows of a column's name and a number, zero or more, under any header. A date's parts share its number,
    /// a feature without a row gets zero, and rows for columns that are no features are passed over.
    pub fn number_per_feature(&self, data: &Data) -> Result<Vec<f64>> {
        self.match_numbers(data).map_err(|fault| data.blame(fault))
    }

    fn match_numbers(&self, data: &Data) -> Checked<Vec<f64>> {
        let mut reader = data.reader(None)?;
        // A column ahead of the two is an index, as pandas writes one.
        let (2 | 3, last) = (reader.header.names.len(), reader.header.names.len().saturating_sub(1)) else {
            fail!("it must have two columns: a column's name, and a number");
        };
        let columns: Vec<String> = self.columns.iter().map(|column| column.name.clone()).collect();
        let (finder, mut numbers) = (Finder::new(&columns), vec![None; self.features.len()]);
        while let Some(block) = reader.next_block()? {
            let (names, texts) = (block.cells(last - 1)?, block.cells(last)?);
            for (row, (name, text)) in names.texts().zip(texts.texts()).enumerate() {
                let place = block.place(row);
                let column = &columns[finder.find_for_flag(name, &place.to_string(), !self.had_header)?];
                let Some(number) =
                    text.replace(',', ".").parse().ok().filter(|number| (0.0..f64::INFINITY).contains(number))
                else {
                    fail!(
                        "{place}, column {}: {} is not a number, zero or more",
                        quote(&reader.header.names[last]),
                        quote(text)
                    );
                };
                for (slot, _) in numbers.iter_mut().zip(&self.features).filter(|(_, feature)| &feature.column == column)
                {
                    if slot.replace(number).is_some() {
                        fail!("{place}: {} has a number already", quote(name));
                    }
                }
            }
        }
        if numbers.iter().flatten().all(|&number| number == 0.0) {
            fail!("it gives no feature a number above zero");
        }
        Ok(numbers.into_iter().map(Option::unwrap_or_default).collect())
    }
}
