//! The metrics: their names, and how each is read off a finished tally.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::confusion::Outcomes;
use crate::ranking::Ranking;
use crate::tally::{ClassSums, NumberSums};

/// How a metric is worked out. A result that is not finite means that it is undefined on these rows.
pub(crate) enum Formula {
    Classes(fn(&ClassSums) -> f64),
    Numbers(fn(&NumberSums) -> f64),
}

#[derive(PartialEq)]
enum Better {
    Higher,
    Lower,
}

macro_rules! metrics {
    ($($variant:ident: $name:literal, $better:ident, $task:ident($formula:expr);)*) => {
        /// A measure of predictions, defined as in scikit-learn, or for AMS as in the Higgs challenge.
        ///
        /// With more than two classes, precision, recall, F1, AUC and average precision set each class against the
        /// rest and give the plain mean.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Metric {
            $(#[serde(rename = $name)] $variant,)*
        }

        impl Metric {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn higher_is_better(self) -> bool {
                Better::Higher == match self { $(Self::$variant => Better::$better,)* }
            }

            pub(crate) fn formula(self) -> Formula {
                match self { $(Self::$variant => Formula::$task($formula),)* }
            }
        }
    };
}

metrics! {
    Accuracy: "accuracy", Higher, Classes(|sums| sums.confusion.accuracy());
    BalancedAccuracy: "balanced_accuracy", Higher, Classes(|sums| sums.confusion.balanced_accuracy());
    LogLoss: "log_loss", Lower, Classes(|sums| sums.log_loss / sums.confusion.total());
    Auc: "auc", Higher, Classes(|sums| sums.over_rankings(Ranking::auc));
    AveragePrecision: "average_precision", Higher, Classes(|sums| sums.over_rankings(Ranking::average_precision));
    Precision: "precision", Higher, Classes(|sums| sums.over_outcomes(Outcomes::precision));
    Recall: "recall", Higher, Classes(|sums| sums.over_outcomes(Outcomes::recall));
    F1: "f1", Higher, Classes(|sums| sums.over_outcomes(Outcomes::f1));
    Ams: "ams", Higher, Classes(ClassSums::ams);
    Rmse: "rmse", Lower, Numbers(|sums| (sums.squared_error / sums.target.weight).sqrt());
    Mae: "mae", Lower, Numbers(|sums| sums.absolute_error / sums.target.weight);
    R2: "r2", Higher, Numbers(|sums| 1.0 - sums.squared_error / sums.target.squared_deviations);
}

impl Metric {
    pub fn for_regression(self) -> bool {
        matches!(self.formula(), Formula::Numbers(_))
    }

    pub(crate) fn names() -> String {
        Self::ALL.iter().map(|metric| metric.name()).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Metric {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let name = text.trim().to_lowercase().replace(['-', ' '], "_");
        Self::ALL.iter().copied().find(|metric| metric.name() == name).ok_or_else(|| Error::UnknownMetric(text.into()))
    }
}
