//! Results as text for people.

use serde_json::Value;
use supertml::wording::{amount, count, number, printable, quote};
use supertml::{ColumnSummary, Evaluation, Measures, Method, Model, score_text};

/// A confusion matrix of more classes than this is left to `--json`.
const MOST_CLASSES_SHOWN: usize = 20;

pub fn json(value: &Value) -> String {
    format!("{value:#}\n")
}

/// Lines up cells in columns.
pub fn table(rows: &[Vec<String>], right_aligned: impl Fn(usize) -> bool) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
            let (cell, gap) = (printable(cell), " ".repeat(width - cell.chars().count()));
            if right_aligned(column) { gap + &cell } else { cell + &gap }
        });
        format!("  {}\n", cells.collect::<Vec<_>>().join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}

pub fn held_out(model: &Model) -> Option<String> {
    let scores = model.held_out()?;
    let whole = model.method() == Method::Cells && model.summary()["training_rows"] == scores.model.rows;
    let noun = if whole { "out-of-fold row" } else { "held-out row" };
    Some(evaluation(model, scores, noun, " (early stopping makes them slightly hopeful)"))
}

/// The model's own metric comes first. `noun` is what the title calls a row.
pub fn evaluation(model: &Model, evaluation: &Evaluation, noun: &str, caveat: &str) -> String {
    let scored = count(evaluation.model.rows, noun);
    if evaluation.model.metrics.is_empty() {
        return format!("No score is defined on {scored}.\n");
    }
    let scorers = [
        ("model", Some(&evaluation.model)),
        ("trees", evaluation.trees.as_ref()),
        ("constant", Some(&evaluation.constant)),
    ];
    let scorers: Vec<(&str, &Measures)> =
        scorers.into_iter().filter_map(|(name, measures)| Some((name, measures?))).collect();
    let mut metrics: Vec<_> = evaluation.model.metrics.iter().map(|&(metric, _)| metric).collect();
    metrics.sort_by_key(|&metric| metric != model.metric());
    let mut rows = vec![row("", scorers.iter().map(|(name, _)| name.to_string()))];
    for metric in metrics {
        rows.push(row(metric.name(), scorers.iter().map(|(_, measures)| score_text(metric, measures.get(metric)))));
    }
    let mut text = format!("Scores on {scored}{caveat}:\n{}", table(&rows, |column| column > 0));

    let summary = model.summary();
    if let Some(positive) = summary["positive"].as_str() {
        let threshold = summary["threshold"]
            .as_f64()
            .map(|threshold| format!(", predicted when its probability is at least {}", number(threshold)));
        text += &format!("The positive class is {}{}.\n", quote(positive), threshold.unwrap_or_default());
    }
    if let (Some(classes), Some(confusion)) = (model.classes(), &evaluation.model.confusion)
        && classes.len() <= MOST_CLASSES_SHOWN
    {
        let labels = classes.iter().map(String::as_str).chain(["(other)"]);
        let mut rows = vec![row("true \\ predicted", classes.iter().cloned())];
        rows.extend(labels.zip(confusion).map(|(label, counts)| row(label, counts.iter().copied().map(amount))));
        text += &format!("\n{}", table(&rows, |column| column > 0));
    }
    text
}

fn row(first: &str, rest: impl IntoIterator<Item = String>) -> Vec<String> {
    std::iter::once(first.to_owned()).chain(rest).collect()
}

pub fn summary(summary: &Value) -> String {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let text = |value: &Value| {
        value.as_array().map_or_else(|| plain(value), |items| items.iter().map(plain).collect::<Vec<_>>().join(", "))
    };
    let rows = summary.as_object().into_iter().flatten().map(|(name, value)| vec![name.replace('_', " "), text(value)]);
    table(&rows.collect::<Vec<_>>(), |_| false)
}

pub fn columns(columns: &[ColumnSummary]) -> String {
    let mut rows = vec![["column", "type", "missing", "distinct", "examples"].map(String::from).to_vec()];
    if columns.iter().all(|column| column.examples.is_empty()) {
        rows[0][4].clear();
    }
    rows.extend(columns.iter().map(|column| {
        let distinct = format!("{}{}", column.distinct, if column.distinct_is_lower_bound { "+" } else { "" });
        let left_out = column.left_out.as_ref().map(|reason| format!("  (left out: {reason})")).unwrap_or_default();
        let notes = (column.examples.join(", ") + &left_out).trim_start().to_owned();
        row(&column.name, [column.kind.to_string(), column.missing.to_string(), distinct, notes])
    }));
    table(&rows, |column| (2..=3).contains(&column))
}
