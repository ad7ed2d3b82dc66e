//! The metric and the decision rule that the settings ask for.

use supertml_score::{CHALLENGE_TOTALS, Decision, Truth, constant_prediction};

use crate::error::require;
use crate::wording::quote;
use crate::{Metric, Result, Settings};

pub(super) fn scoring(settings: &Settings, truth: &Truth, classes: Option<&[String]>) -> Result<(Metric, Decision)> {
    let metric = metric(settings, truth)?;
    let ams_totals = (metric == Metric::Ams).then(|| settings.ams_totals.unwrap_or(CHALLENGE_TOTALS));
    Ok((metric, Decision { positive: positive(settings, truth, classes)?, threshold: settings.threshold, ams_totals }))
}

fn metric(settings: &Settings, truth: &Truth) -> Result<Metric> {
    let (task, default) =
        if truth.is_regression() { ("regression", Metric::Rmse) } else { ("classification", Metric::Accuracy) };
    let metric = settings.metric.unwrap_or(default);
    require!(
        metric.for_regression() == truth.is_regression(),
        "--metric {metric} does not suit {task}; change it or --task"
    );
    Ok(metric)
}

/// The positive one of two classes.
fn positive(settings: &Settings, truth: &Truth, classes: Option<&[String]>) -> Result<Option<usize>> {
    let Some(classes @ [first, second]) = classes else {
        for (flag, given) in [
            ("--positive", settings.positive.is_some()),
            ("--threshold", settings.threshold.is_some()),
            ("--metric ams", settings.metric == Some(Metric::Ams)),
        ] {
            require!(!given, "{flag} needs a target of two classes");
        }
        return Ok(None);
    };
    let Some(label) = &settings.positive else {
        let shares = constant_prediction(truth, None);
        return Ok(Some(usize::from(shares[1] <= shares[0])));
    };
    let exact = classes.iter().position(|class| class == label);
    let (word, number) = (label.trim().to_lowercase(), label.trim().parse::<f64>().ok());
    let alike = |class: &String| class.to_lowercase() == word || (number.is_some() && class.parse().ok() == number);
    let place = exact.or_else(|| classes.iter().position(alike));
    let [label, first, second] = [label, first, second].map(|text| quote(text));
    require!(place.is_some(), "--positive is {label}, but the classes are {first} and {second}");
    Ok(place)
}
