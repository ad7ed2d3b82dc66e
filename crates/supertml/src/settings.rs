//! What a user may choose. Messages name each setting by its flag in the `supertml` program.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use supertml_nets::{BACKBONES, Backbone, Engine};
use supertml_table::Roles;

use crate::error::require;
use crate::{MarkKinds, Metric, Result, Size, Task};

const MOST_MEMBERS: usize = 100;

/// The words that users choose by.
pub const METHODS: &[(&str, Method)] = &[("cells", Method::Cells), ("ef", Method::Ef), ("vf", Method::Vf)];
pub const DEVICES: &[(&str, Device)] = &[("cpu", Device::Cpu), ("gpu", Device::Gpu)];
pub const MARKS: &[(&str, MarkKinds)] =
    &[("both", MarkKinds::Both), ("digits", MarkKinds::Digits), ("gauges", MarkKinds::Gauges)];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// Text and gauges under a frozen CNN, with small heads that learn.
    #[default]
    Cells,
    /// The paper's Algorithm 2: text in equal cells, and the whole CNN fine-tuned.
    Ef,
    /// The paper's Algorithm 1: cell and font size follow importance.
    Vf,
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(METHODS.iter().find(|(_, method)| method == self).expect("every method has a name").0)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Device {
    #[default]
    Cpu,
    /// Needs the `gpu` feature.
    Gpu,
}

impl Device {
    pub(crate) fn engine(self) -> Result<Engine> {
        Ok(if self == Self::Gpu { Engine::gpu()? } else { Engine::cpu() })
    }
}

/// Every `None` has a default that follows from the table.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The column to predict. Only [`crate::render`] can do without.
    pub target: Option<String>,
    pub method: Method,
    pub task: Option<Task>,
    /// Columns that are not to be features.
    pub drop: Vec<String>,
    /// A column of weights for training and scoring.
    pub weight: Option<String>,
    /// A column of weights for scoring alone.
    pub eval_weight: Option<String>,
    /// Rows with the same value here are held out together.
    pub group: Option<String>,
    /// The latest rows by this column are held out.
    pub time: Option<String>,
    /// The headline metric. F1, balanced accuracy and AMS also tune the decision threshold.
    pub metric: Option<Metric>,
    /// What AMS rescales the weights of signal and of background to; the Higgs challenge's totals by default.
    pub ams_totals: Option<[f64; 2]>,
    /// The positive one of two classes; the rarer by default.
    pub positive: Option<String>,
    /// The probability from which the positive class is predicted.
    pub threshold: Option<f64>,
    /// Also score boosted trees on the same held-out rows.
    pub baseline: bool,
    /// How many networks are averaged, each of which holds out one fold. `ef` and `vf` have one by default.
    pub members: Option<usize>,
    pub seed: u64,
    pub time_limit: Option<Duration>,
    /// timm's name. For `cells`, `none` has the heads read raw pixels.
    pub backbone: Option<String>,
    /// A safetensors or `.pth` file of the backbone's weights, in place of the hub's; `none` for random ones.
    pub weights: Option<PathBuf>,
    /// How many of the backbone's stages are kept.
    pub stages: Option<usize>,

    /// `cells`: how numbers are drawn.
    pub marks: MarkKinds,

    /// `ef` and `vf`, as is all that follows: the side of the picture.
    pub size: Option<Size>,
    pub gauges: bool,
    /// `vf`: a table of column names and their importance, in place of the trees' gains.
    pub importance: Option<PathBuf>,
    pub epochs: Option<usize>,
    pub batch_size: Option<usize>,
    /// The peak of the one-cycle schedule.
    pub learning_rate: Option<f32>,
    /// The share of rows held out; 0 for none.
    pub validation: Option<f64>,
    pub device: Device,
    /// Where the state is written after each epoch. Further members add `.2`, `.3` and so on.
    pub checkpoint: Option<PathBuf>,
    /// Go on from `checkpoint`.
    pub resume: bool,
}

impl Settings {
    pub fn new(target: impl Into<String>) -> Self {
        Self { target: Some(target.into()), ..Self::default() }
    }

    /// Refuses what can be refused before the table is read.
    pub(crate) fn check(&self) -> Result<()> {
        let (method, tuning) = (self.method, self.method != Method::Cells);
        let for_tuning = [
            ("--size", self.size.is_some()),
            ("--epochs", self.epochs.is_some()),
            ("--batch-size", self.batch_size.is_some()),
            ("--learning-rate", self.learning_rate.is_some()),
            ("--validation", self.validation.is_some()),
            ("--device gpu", self.device == Device::Gpu),
            ("--resume", self.resume),
        ];
        for (flag, given) in for_tuning {
            require!(tuning || !given, "{flag} is for --method ef and vf, not {method}");
        }
        require!(!tuning || self.marks == MarkKinds::Both, "--marks is for --method cells; {method} takes --gauges");
        require!(method == Method::Vf || self.importance.is_none(), "--importance is for --method vf, not {method}");
        let has_backbone = self.backbone()?.is_some();
        require!(has_backbone || self.weights.is_none(), "--weights needs --backbone to say whose weights they are");
        require!(has_backbone || self.stages.is_none(), "--stages needs a --backbone to cut");
        require!(
            self.group.is_none() || self.time.is_none(),
            "--group and --time each choose the held-out rows; give one"
        );
        require!(self.epochs != Some(0), "--epochs must be at least 1, not 0");
        require!(self.batch_size != Some(0), "--batch-size must be at least 1, not 0");
        require!(self.time_limit != Some(Duration::ZERO), "--time-limit must be above 0");
        if let Some(rate) = self.learning_rate {
            require!(rate > 0.0 && rate.is_finite(), "--learning-rate must be above 0, not {rate}");
        }
        if let Some(share) = self.validation {
            require!((0.0..1.0).contains(&share), "--validation must be from 0 to below 1, not {share}");
            require!(share > 0.0 || !self.baseline, "--baseline needs held-out rows, and --validation is 0");
            require!(share > 0.0 || self.time.is_none(), "--time needs held-out rows, and --validation is 0");
        }
        if let Some(threshold) = self.threshold {
            require!((0.0..=1.0).contains(&threshold), "--threshold must be from 0 to 1, not {threshold}");
        }
        if let Some(totals @ [signal, background]) = self.ams_totals {
            require!(self.metric == Some(Metric::Ams), "--ams-totals is for --metric ams");
            require!(
                totals.iter().all(|total| total.is_finite() && *total > 0.0),
                "--ams-totals must be two finite numbers above 0, not {signal},{background}"
            );
        }
        if let Some(members) = self.members {
            let fewest = if tuning { 1 } else { 2 };
            require!(
                (fewest..=MOST_MEMBERS).contains(&members),
                "--members must be from {fewest} to {MOST_MEMBERS} for {method}, not {members}"
            );
            require!(
                members == 1 || self.validation.is_none() || self.time.is_some(),
                "--members and --validation each choose the held-out rows; give one"
            );
        }
        Ok(())
    }

    /// `None` if `cells` is to use a trunk of its own.
    pub(crate) fn backbone(&self) -> Result<Option<&'static Backbone>> {
        Ok(match (self.backbone.as_deref(), self.method) {
            (None | Some("none"), Method::Cells) => None,
            (None, _) => Some(&BACKBONES[0]),
            (Some(name), _) => Some(Backbone::named(name)?),
        })
    }

    /// One per member, if there are any.
    pub(crate) fn checkpoints(&self) -> Vec<PathBuf> {
        let Some(first) = self.checkpoint.as_ref().filter(|_| self.method != Method::Cells) else { return Vec::new() };
        let others = (2..=self.members.unwrap_or(1)).map(|member| first.with_added_extension(member.to_string()));
        std::iter::once(first.clone()).chain(others).collect()
    }

    pub(crate) fn input_files(&self) -> impl Iterator<Item = &Path> {
        self.weights.as_deref().into_iter().chain(self.importance.as_deref())
    }

    pub(crate) fn roles(&self) -> Roles {
        Roles {
            target: self.target.clone(),
            task: self.task,
            drop: self.drop.clone(),
            weight: self.weight.clone(),
            eval_weight: self.eval_weight.clone(),
            group: self.group.clone(),
            time: self.time.clone(),
        }
    }
}
