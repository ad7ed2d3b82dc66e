//! From a table and settings to a model. The methods differ only in how their networks are trained.

mod cells;
mod checkpoint;
mod design;
mod finetune;
mod held_out;
mod preflight;
mod run;
mod schedule;

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use supertml_score::{CHALLENGE_TOTALS, Decision, Fold, Objective, Truth, constant_prediction};
use supertml_table::{Kept, Output, OutputColumn, Rows};
use supertml_trees::Columns;

pub(crate) use self::design::design;
use self::held_out::HeldOut;
pub use self::preflight::{check_outputs, check_test};
use crate::error::require;
use crate::evaluate::take_truth;
use crate::model::{Facts, Network};
use crate::wording::quote;
use crate::{Data, Error, Method, Metric, Model, Monitor, Result, Schema, Scores, Settings, refuse_overwrite};

/// What every method trains from.
struct Job<'a> {
    settings: &'a Settings,
    schema: &'a Schema,
    rows: &'a Rows,
    columns: &'a Columns,
    objective: &'a Objective<'a>,
    monitor: &'a dyn Monitor,
    notify: &'a dyn Fn(String),
    deadline: Option<Instant>,
}

/// What every method gives back.
struct Trained {
    network: Network,
    /// Each fold with the outputs for its held-out rows.
    folds: Vec<(Fold, Vec<f32>)>,
    /// The same from another network, whose score is to be reported in place of the folds'.
    trial: Option<(Fold, Vec<f32>)>,
    curve: Vec<f64>,
    /// What boosted trees gained from each feature.
    gains: Vec<f64>,
}

#[derive(Debug)]
pub struct Fitted {
    pub model: Model,
    /// What was inferred, left out or found suspect. A [`Monitor`] has heard these already.
    pub notices: Vec<String>,
    /// Whether the monitor cut the fit short.
    pub interrupted: bool,
    /// The held-out rows in input order: their numbers and folds, counted from 1, and their scores.
    held_out: (Vec<u64>, Vec<u64>, Scores),
    checkpoint: Option<PathBuf>,
    /// The files that were read, which nothing may overwrite.
    inputs: Vec<PathBuf>,
}

impl Fitted {
    /// Saves the model, then deletes the checkpoint of a fit that ran to its end.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        spare(&self.inputs, path.as_ref())?;
        self.model.save(path)?;
        match self.checkpoint.as_ref().filter(|path| !self.interrupted && path.exists()) {
            Some(path) => std::fs::remove_file(path).map_err(|source| Error::Io { path: path.clone(), source }),
            None => Ok(()),
        }
    }

    /// Writes each held-out row's number, its fold, and what a network that had not trained on it predicted.
    pub fn write_held_out(&self, path: impl AsRef<Path>) -> Result<()> {
        let (rows, folds, scores) = self.held_out.clone();
        require!(!rows.is_empty(), "--oof has nothing to write, as no rows were held out");
        spare(&self.inputs, path.as_ref())?;
        let predictions = self.model.decide(scores);
        let mut columns =
            vec![("row".into(), OutputColumn::Integers(rows)), ("fold".into(), OutputColumn::Integers(folds))];
        columns.extend(predictions.columns());
        let mut output = Output::create(Some(path.as_ref()))?;
        output.write(&Kept::default(), &columns)?;
        Ok(output.finish()?)
    }
}

fn spare(inputs: &[PathBuf], output: &Path) -> Result<()> {
    Ok(refuse_overwrite(output, &Vec::from_iter(inputs.iter().map(PathBuf::as_path)))?)
}

/// Learns to predict the target of `settings` from the other columns of `data`.
pub fn fit(data: &Data, settings: &Settings) -> Result<Fitted> {
    fit_with(data, settings, &())
}

/// [`fit`], with a monitor that follows it and may stop it.
pub fn fit_with(data: &Data, settings: &Settings, monitor: &dyn Monitor) -> Result<Fitted> {
    let deadline = settings.time_limit.and_then(|limit| Instant::now().checked_add(limit));
    settings.check()?;
    require!(settings.target.is_some(), "--target must name the column to predict");
    let inputs: Vec<PathBuf> = data.path().into_iter().chain(settings.input_files()).map(Path::to_owned).collect();
    let checkpoint = settings.checkpoint.clone().filter(|_| settings.method != Method::Cells);
    checkpoint.iter().try_for_each(|path| spare(&inputs, path))?;
    let notices = Mutex::new(Vec::new());
    let notify = |notice: String| {
        monitor.notice(&notice);
        notices.lock().expect("no notice panics").push(notice);
    };

    let (schema, mut rows, reading_notices) = Schema::learn(data, &settings.roles())?;
    reading_notices.into_iter().for_each(notify);
    monitor.approve(&schema)?;
    let classes = schema.target().and_then(|target| target.classes.as_deref());
    let truth = take_truth(&mut rows, classes);
    let metric = metric(settings, &truth)?;
    let decision = Decision {
        positive: positive(settings, &truth, classes)?,
        threshold: settings.threshold,
        ams_totals: (metric == Metric::Ams).then(|| settings.ams_totals.unwrap_or(CHALLENGE_TOTALS)),
    };
    let (objective, columns) = (Objective::new(&truth, rows.weights.as_deref()), Columns::of(&rows.frame));
    let job = Job {
        settings,
        schema: &schema,
        rows: &rows,
        columns: &columns,
        objective: &objective,
        monitor,
        notify: &notify,
        deadline,
    };
    warn_of_leaks(&job);

    let Trained { network, folds, trial, curve, gains } =
        if settings.method == Method::Cells { cells::train(&job) } else { finetune::train(&job) }?;
    let held_out = HeldOut::new(&job, &folds);
    let decision = held_out.tune(decision, metric, &held_out.scores);
    let readout = held_out.readout;
    let held_out = if trial.is_some() { HeldOut::new(&job, trial.as_slice()) } else { held_out };
    let constant = constant_prediction(&truth, objective.weights());
    let facts = Facts {
        metric,
        readout,
        decision,
        held_out: held_out.evaluate(&constant, decision, metric),
        constant,
        had_missing: rows.frame.columns.iter().map(|values| values.missing() > 0).collect(),
        training_rows: rows.frame.rows,
        // JSON has no way to save the others.
        curve: curve.into_iter().filter(|loss| loss.is_finite()).collect(),
        gains: gains.iter().all(|gain| gain.is_finite()).then_some(gains),
        label_type: None,
    };
    let (held_out, model) = (held_out.in_input_order(), Model { schema, facts, network });
    model.check_size()?;
    Ok(Fitted {
        held_out,
        notices: notices.into_inner().expect("no notice panics"),
        interrupted: monitor.interrupted(),
        checkpoint,
        inputs,
        model,
    })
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

fn warn_of_leaks(job: &Job) {
    let features = job.schema.features();
    let giveaways = job.columns.giveaways(job.objective.truth, job.settings.seed);
    let mut names: Vec<&str> = giveaways.into_iter().map(|feature| &features[feature].column[..]).collect();
    names.dedup();
    for name in names.into_iter().map(quote) {
        (job.notify)(format!(
            "Column {name} alone nearly gives the target away. If it is not known when you predict, leave it out with --drop."
        ));
    }
    if let (None, [date, ..]) = (&job.settings.time, &job.schema.date_columns()[..]) {
        let date = quote(date);
        (job.notify)(format!(
            "Column {date} holds dates. If the model is to predict later rows, --time {date} scores it on the latest \
             ones; rows held out at random would flatter it."
        ));
    }
}
