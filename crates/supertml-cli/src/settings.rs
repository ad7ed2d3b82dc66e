//! The library's settings that the flags stand for.

use std::path::PathBuf;

use supertml::{Method, ReadOptions, Settings};

use crate::flags::{Columns, Fit, Network, Pictures, Reading, Render};

impl Columns {
    pub fn settings(&self) -> Settings {
        let Self { target, task, drop, seed } = self.clone();
        Settings { target, task, drop, seed, ..Settings::default() }
    }
}

impl Pictures {
    fn settings(&self, columns: &Columns) -> Settings {
        let Self { size, gauges, importance, marks } = self.clone();
        Settings { size, gauges, importance, marks, ..columns.settings() }
    }
}

impl Render {
    pub fn settings(&self) -> Settings {
        Settings { method: self.method, ..self.pictures.settings(&self.columns) }
    }
}

impl Fit {
    /// Beside the model, unless that goes to a device or a pipe.
    fn checkpoint(&self) -> Option<PathBuf> {
        let wanted = self.method != Method::Cells && (self.output.is_file() || !self.output.exists());
        wanted.then(|| self.output.with_added_extension("checkpoint"))
    }

    pub fn settings(&self) -> Settings {
        let Network { backbone, weights, stages, epochs, batch_size, learning_rate, validation, device, resume } =
            self.network.clone();
        Settings {
            method: self.method,
            weight: self.weight.clone(),
            eval_weight: self.eval_weight.clone(),
            group: self.group.clone(),
            time: self.time.clone(),
            metric: self.metric,
            positive: self.positive.clone(),
            threshold: self.threshold,
            baseline: self.baseline,
            time_limit: self.time_limit,
            backbone,
            weights,
            stages,
            epochs,
            batch_size,
            learning_rate,
            validation,
            device,
            checkpoint: self.checkpoint(),
            resume,
            ..self.pictures.settings(&self.columns)
        }
    }
}

impl Reading {
    pub fn options(&self) -> ReadOptions {
        let Self { no_header, names, missing, types, sheet, separator, decimal, date_order, encoding } = self.clone();
        ReadOptions { no_header, names, missing, types, sheet, separator, decimal, date_order, encoding }
    }
}
