//! Matches a schema's columns to those of a later table.

use super::{Labels, Wanted};
use crate::cell::is_value;
use crate::column::scalars::{Notation, Scalars};
use crate::column::strings::Strings;
use crate::column::{Column, Filling};
use crate::error::{Checked, fail};
use crate::names::{Finder, Header, Hint, repeated_name, suggestion};
use crate::options::ReadOptions;
use crate::schema::{Schema, WeightColumn};
use crate::wording::{list, quote};

/// The columns to read.
pub struct Sources {
    /// One for each of the schema's columns of features.
    pub features: Vec<Column>,
    pub target: Option<Column>,
    pub weight: Option<Column>,
    pub eval_weight: Option<Column>,
    pub kept: Vec<usize>,
    pub notices: Vec<String>,
}

impl Sources {
    pub fn find(schema: &Schema, header: &Header, wanted: &Wanted, options: &ReadOptions) -> Checked<Sources> {
        let matcher = Matcher { schema, header, options, finder: Finder::new(&header.names) };
        let (mut features, mut absent) = (Vec::with_capacity(schema.features.len()), Vec::new());
        for feature in schema.features_by_column().map(|features| &features[0]) {
            match matcher.column(&feature.column, feature.notation.as_ref())? {
                Some(column) => features.push(column),
                None => absent.push(feature.column.as_str()),
            }
        }
        if !absent.is_empty() {
            return matcher.lacks(&absent, "the model needs");
        }
        let mut sources =
            Sources { features, target: None, weight: None, eval_weight: None, kept: Vec::new(), notices: Vec::new() };
        if let Some(target) = schema.target().filter(|_| wanted.labels != Labels::Ignored) {
            sources.target =
                matcher.column(&target.column, target.classes.is_none().then_some(&schema.target_notation))?;
        }
        if wanted.labels == Labels::Required {
            match schema.target() {
                None => fail!("it cannot be scored, because the schema was learnt without a target"),
                Some(target) if sources.target.is_none() => {
                    return matcher.lacks(&[&target.column], "must hold the true labels");
                }
                Some(_) => {}
            }
            sources.weight = matcher.weights(schema.weight.as_ref(), &mut sources.notices)?;
            sources.eval_weight = matcher.weights(schema.eval_weight.as_ref(), &mut sources.notices)?;
        }
        for name in &wanted.keep {
            let column = matcher.finder.find_for_flag(name, "--keep", header.absent)?;
            if !sources.kept.contains(&column) {
                sources.kept.push(column);
            }
        }
        Ok(sources)
    }

    pub fn all(&self) -> impl Iterator<Item = &Column> {
        self.features.iter().chain(&self.target).chain(&self.weight).chain(&self.eval_weight)
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut Column> {
        self.features.iter_mut().chain(&mut self.target).chain(&mut self.weight).chain(&mut self.eval_weight)
    }
}

struct Matcher<'a> {
    schema: &'a Schema,
    header: &'a Header,
    options: &'a ReadOptions,
    finder: Finder<'a>,
}

impl Matcher<'_> {
    fn was_in_training(&self, name: &str) -> bool {
        self.schema.columns.iter().any(|column| column.name == name)
    }

    fn column(&self, name: &str, notation: Option<&Notation>) -> Checked<Option<Column>> {
        let Some(source) = self.finder.find(name, |other| self.was_in_training(other))? else { return Ok(None) };
        if self.header.hints[source] == Hint::Repeated && !self.was_in_training(&repeated_name(name, 2)) {
            fail!(
                "its header has {} more than once, and the model needs that column; remove or rename the wrong one",
                quote(name)
            );
        }
        let cells = match notation {
            Some(notation) => Filling::Scalars(Scalars::new(notation.clone(), self.options, true)),
            None => Filling::Strings(Strings::default()),
        };
        Ok(Some(Column { source, cells }))
    }

    fn weights(&self, weight: Option<&WeightColumn>, notices: &mut Vec<String>) -> Checked<Option<Column>> {
        let Some(WeightColumn { column: name, notation }) = weight else { return Ok(None) };
        let column = self.column(name, Some(notation))?;
        if column.is_none() {
            notices.push(format!("There is no column {}, so rows are not weighed by it.", quote(name)));
        }
        Ok(column)
    }

    fn lacks<T>(&self, absent: &[&str], because: &str) -> Checked<T> {
        const EXPLAINED: usize = 5;
        let spare: Vec<&String> = self.header.names.iter().filter(|name| !self.was_in_training(name)).collect();
        let explain = |name: &&str| format!("{}{}", quote(name), suggestion(name, spare.iter().copied()));
        let mut names = absent.iter().take(EXPLAINED).map(explain).collect::<Vec<_>>().join(", ");
        if absent.len() > EXPLAINED {
            names += &format!(" and {} more", absent.len() - EXPLAINED);
        }
        let looks_headerless = spare.len() == self.header.names.len() && spare.iter().any(|name| is_value(name));
        let hint = if looks_headerless { ". If its first line is data, pass --no-header" } else { "" };
        fail!("it has no column {names}, which {because}. Its columns are {}{hint}", list(&self.header.names))
    }
}
