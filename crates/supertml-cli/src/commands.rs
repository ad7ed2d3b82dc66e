//! What each command does.

use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

use serde_json::json;
use supertml::wording::count;
use supertml::{Data, Error, Model, check_outputs, refuse_overwrite};

use crate::flags::{Command, Evaluate, Fit, Inspect, ModelAndData, Predict, Reading, Render};
use crate::print;
use crate::terminal::{Terminal, notify};

pub enum Outcome {
    Done,
    Interrupted,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Product(#[from] Error),
    #[error("cannot write standard output: {0}")]
    Printing(#[from] io::Error),
}

pub fn run(command: Command) -> Result<Outcome, Failure> {
    let mut outcome = Outcome::Done;
    let text = match command {
        Command::Fit(flags) => fit(&flags, &mut outcome),
        Command::Predict(flags) => predict(&flags),
        Command::Evaluate(flags) => evaluate(&flags),
        Command::Render(flags) => render(&flags),
        Command::Inspect(flags) => inspect(&flags),
    }?;
    io::stdout().write_all(text.as_bytes())?;
    Ok(outcome)
}

/// What a command prints.
type Printed = supertml::Result<String>;

impl Reading {
    fn open(&self, path: &Path) -> supertml::Result<Data> {
        Ok(Data::open(path, &self.options())?)
    }
}

impl ModelAndData {
    fn open(&self) -> supertml::Result<(Model, Data)> {
        if Model::recognises(&self.data) && !Model::recognises(&self.model) {
            return Err(Error::Setting(format!(
                "{} is a model; give it first, and the table second",
                self.data.display()
            )));
        }
        let mut model = Model::load(&self.model)?;
        model.set_device(self.device)?;
        Ok((model, self.reading.open(&self.data)?))
    }
}

fn fit(flags: &Fit, outcome: &mut Outcome) -> Printed {
    let (start, settings) = (Instant::now(), flags.settings());
    let tables: Vec<&Path> = [Some(&*flags.data), flags.test.as_deref()].into_iter().flatten().collect();
    if tables == ["-", "-"].map(Path::new) {
        return Err(Error::Setting("standard input holds one table; give a file for DATA or for --test".into()));
    }
    check_outputs(&settings, &tables, &flags.output, flags.oof.as_deref())?;
    let data = flags.reading.open(&flags.data)?;
    let test = flags.test.as_ref().map(|path| flags.reading.open(path)).transpose()?;

    let fitted = supertml::fit_with(&data, &settings, &Terminal::new(test.as_ref()))?;
    fitted.save(&flags.output)?;
    let (model, seconds) = (&fitted.model, start.elapsed().as_secs_f64());
    notify(&[format!("Saved {} after {seconds:.1} s.", flags.output.display())]);
    if fitted.interrupted {
        *outcome = Outcome::Interrupted;
        if settings.checkpoint.is_some_and(|path| path.exists()) {
            notify(&["The same command with --resume goes on from the last finished epoch."]);
        }
    }
    if let Some(path) = &flags.oof {
        fitted.write_held_out(path)?;
    }
    let test = test.filter(|_| !fitted.interrupted).map(|test| model.evaluate(&test)).transpose()?;
    test.iter().for_each(|test| notify(&test.notices));

    if flags.json {
        let mut json = model.summary();
        json["model"] = flags.output.to_string_lossy().into();
        json["seconds"] = seconds.into();
        json["validation"] = model.held_out().map(|scores| scores.to_json()).into();
        json["test"] = test.map(|scores| scores.to_json()).into();
        return Ok(print::json(&json));
    }
    let test = test.map(|test| print::evaluation(model, &test, "test row", ""));
    Ok([print::held_out(model), test].into_iter().flatten().collect::<Vec<_>>().join("\n"))
}

fn predict(flags: &Predict) -> Printed {
    let output = flags.output.as_deref().filter(|&path| path != "-");
    if let Some(output) = output {
        refuse_overwrite(output, &[&flags.input.model, &flags.input.data])?;
    }
    let (model, data) = flags.input.open()?;
    notify(&model.predict_to(&data, output, &flags.keep)?);
    Ok(String::new())
}

fn evaluate(flags: &Evaluate) -> Printed {
    let (model, data) = flags.input.open()?;
    let evaluation = model.evaluate(&data)?;
    notify(&evaluation.notices);
    if flags.json {
        let mut json = evaluation.to_json();
        model.classes().into_iter().for_each(|classes| json["classes"] = classes.into());
        return Ok(print::json(&json));
    }
    Ok(print::evaluation(&model, &evaluation, "row", ""))
}

fn render(flags: &Render) -> Printed {
    let data = flags.reading.open(&flags.data)?;
    let rendered = match &flags.model {
        Some(model) => Model::load(model)?.render(&data, &flags.output)?,
        None => supertml::render(&data, &flags.settings(), &flags.output)?,
    };
    notify(&rendered.notices);
    Ok(format!("Wrote {} and index.csv to {}.\n", count(rendered.pictures, "picture"), flags.output.display()))
}

fn inspect(flags: &Inspect) -> Printed {
    if Model::recognises(&flags.path) {
        let model = Model::load(&flags.path)?;
        let mut summary = model.summary();
        if flags.json {
            summary["columns"] = json!(model.schema().columns());
            summary["validation"] = model.held_out().map(|scores| scores.to_json()).into();
            return Ok(print::json(&summary));
        }
        let parts =
            [Some(print::summary(&summary)), Some(print::columns(model.schema().columns())), print::held_out(&model)];
        return Ok(parts.into_iter().flatten().collect::<Vec<_>>().join("\n"));
    }
    let inspection = supertml::inspect(&flags.reading.open(&flags.path)?, &flags.columns.settings())?;
    notify(&inspection.notices);
    let (rows, columns) = (inspection.rows, inspection.schema.columns());
    if flags.json {
        return Ok(print::json(&json!({"rows": rows, "columns": columns})));
    }
    Ok(format!("{}, {}\n\n{}", count(rows, "row"), count(columns.len(), "column"), print::columns(columns)))
}
