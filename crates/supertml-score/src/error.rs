use crate::Metric;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("at least 2 folds are needed, not {0}")]
    TooFewFolds(usize),
    #[error("at least 2 rows are needed, one to train on and one to check on, but there are {0}")]
    TooFewRows(usize),
    #[error("every row is in the same group, so none can be held out; choose a column with at least 2 groups")]
    OneGroup,
    #[error("the fraction of rows to hold out must be above 0 and below 1, not {0}")]
    Fraction(f64),
    #[error("no {0} can be held out without taking a whole class away from training")]
    NothingToSpare(&'static str),
    #[error("at least 2 different times are needed to hold out the latest rows")]
    OneTime,
    #[error("there is no metric {0:?}; choose from {names}", names = Metric::names())]
    UnknownMetric(String),
}
