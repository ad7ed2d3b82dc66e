//! From a table and settings to a model. The methods differ only in how their networks are trained.

mod apart;
mod cells;
mod checkpoint;
mod design;
mod finetune;
mod fitted;
mod held_out;
mod jitter;
mod preflight;
mod run;
mod schedule;
mod scoring;

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use supertml_score::{Decision, Fold, Objective, Truth, constant_prediction};
use supertml_table::Rows;
use supertml_trees::Columns;

pub use self::apart::Part;
pub(crate) use self::design::design;
pub use self::fitted::Fitted;
use self::held_out::HeldOut;
pub use self::preflight::{check_outputs, check_test};
use crate::error::require;
use crate::evaluate::take_truth;
use crate::model::{Facts, Network};
use crate::wording::quote;
use crate::{Data, Method, Metric, Model, Monitor, Result, Schema, Settings};

/// What every method trains from.
#[derive(Clone, Copy)]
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

/// Learns to predict the target of `settings` from the other columns of `data`.
pub fn fit(data: &Data, settings: &Settings) -> Result<Fitted> {
    fit_with(data, settings, &())
}

/// [`fit`], with a monitor that follows it and may stop it.
pub fn fit_with(data: &Data, settings: &Settings, monitor: &dyn Monitor) -> Result<Fitted> {
    let train = if settings.method == Method::Cells { cells::train } else { finetune::train };
    Fitting::new(data, settings, monitor)?.conclude(train)
}

/// A table that is read and ready to train on. [`fit`] does all the training here; [`Self::train_member`] and
/// [`Self::join`] let other processes share it.
pub struct Fitting<'a> {
    settings: &'a Settings,
    monitor: &'a dyn Monitor,
    schema: Schema,
    rows: Rows,
    truth: Truth,
    columns: Columns,
    metric: Metric,
    decision: Decision,
    deadline: Option<Instant>,
    inputs: Vec<PathBuf>,
    notices: Mutex<Vec<String>>,
}

impl<'a> Fitting<'a> {
    pub fn new(data: &Data, settings: &'a Settings, monitor: &'a dyn Monitor) -> Result<Self> {
        let deadline = settings.time_limit.and_then(|limit| Instant::now().checked_add(limit));
        settings.check()?;
        require!(settings.target.is_some(), "--target must name the column to predict");
        let inputs: Vec<PathBuf> = data.path().into_iter().chain(settings.input_files()).map(Path::to_owned).collect();
        settings.checkpoints().iter().try_for_each(|path| fitted::spare(&inputs, path))?;

        let (schema, mut rows, notices) = Schema::learn(data, &settings.roles())?;
        notices.iter().for_each(|notice| monitor.notice(notice));
        monitor.approve(&schema)?;
        let classes = schema.target().and_then(|target| target.classes.as_deref());
        let truth = take_truth(&mut rows, classes);
        let (metric, decision) = scoring::scoring(settings, &truth, classes)?;
        let (columns, notices) = (Columns::of(&rows.frame), Mutex::new(notices));
        Ok(Self { settings, monitor, schema, rows, truth, columns, metric, decision, deadline, inputs, notices })
    }

    fn with_job<T>(&self, work: impl FnOnce(&Job) -> T) -> T {
        let Self { settings, monitor, deadline, .. } = *self;
        let (schema, rows, columns) = (&self.schema, &self.rows, &self.columns);
        let objective = &Objective::new(&self.truth, rows.weights.as_deref());
        let notify = &|notice: String| {
            monitor.notice(&notice);
            self.notices.lock().expect("no notice panics").push(notice);
        };
        work(&Job { settings, schema, rows, columns, objective, monitor, notify, deadline })
    }

    fn conclude(self, train: impl FnOnce(&Job) -> Result<Trained>) -> Result<Fitted> {
        let (network, facts, held_out) = self.with_job(|job| -> Result<_> {
            warn_of_leaks(job);
            let Trained { network, folds, trial, curve, gains } = train(job)?;
            let (metric, held_out) = (self.metric, HeldOut::new(job, &folds));
            let (decision, readout) = (held_out.tune(self.decision, metric, &held_out.scores), held_out.readout);
            let held_out = if trial.is_some() { HeldOut::new(job, trial.as_slice()) } else { held_out };
            let constant = constant_prediction(&self.truth, job.objective.weights());
            let facts = Facts {
                metric,
                readout,
                decision,
                held_out: held_out.evaluate(&constant, decision, metric),
                constant,
                had_missing: job.rows.frame.columns.iter().map(|values| values.missing() > 0).collect(),
                training_rows: job.rows.frame.rows,
                // JSON has no way to save the others.
                curve: curve.into_iter().filter(|loss| loss.is_finite()).collect(),
                gains: gains.iter().all(|gain| gain.is_finite()).then_some(gains),
                label_type: None,
            };
            Ok((network, facts, held_out.in_input_order()))
        })?;
        let model = Model { schema: self.schema, facts, network };
        model.check_size()?;
        Ok(Fitted {
            model,
            held_out,
            notices: self.notices.into_inner().expect("no notice panics"),
            interrupted: self.monitor.interrupted(),
            checkpoints: self.settings.checkpoints(),
            inputs: self.inputs,
        })
    }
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
