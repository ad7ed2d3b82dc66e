//! A model as an ONNX graph. docs/deployment.md gives the form of its inputs and outputs.

use std::path::Path;

use supertml_cells::Source;
use supertml_onnx::Attribute::Int;
use supertml_onnx::{Element, Onnx, Value};
use supertml_score::{Decision, Readout};
use supertml_table::{DatePart, FeatureKind, write_atomically};

use crate::model::Network;
use crate::{Error, Method, Model, Result, Schema};

impl Model {
    /// Writes an ONNX graph that gives this model's predictions, whole or not at all.
    pub fn export(&self, path: impl AsRef<Path>) -> Result<()> {
        let onnx = Onnx::default();
        let outputs = match &self.network {
            Network::Cells(cells) => cells.export(&onnx, &sources(&onnx, &self.schema)),
            Network::Ef(cnn) | Network::Vf(cnn) => cnn.graph.export(&onnx, &cnn.members),
        };
        self.export_readout(&onnx, outputs);
        let categorical = self.schema.features().iter().filter(|feature| feature.kind == FeatureKind::Category);
        let categories: serde_json::Value =
            categorical.map(|feature| (&feature.column, feature.categories())).collect();
        let bytes = onnx
            .finish(vec![("supertml", self.summary().to_string()), ("categories", categories.to_string())])
            .ok_or_else(|| {
                Error::Setting("an ONNX file holds 2 GB at most, and this model needs more; fit fewer --members".into())
            })?;
        Ok(write_atomically(path.as_ref(), |file| file.write_all(&bytes))?)
    }

    fn export_readout(&self, onnx: &Onnx, outputs: Value) {
        let (temperature, doubt) = match self.facts.readout {
            Readout::Softmax { temperature, doubt } => (temperature as f32, doubt as f32),
            Readout::Scaled { mean, deviation } => {
                let scaled = onnx.by("Mul", onnx.cast(onnx.reshape(outputs, &[]), Element::Double), deviation);
                return onnx.output("prediction", onnx.by("Add", scaled, mean), Element::Double, &[]);
            }
        };
        let shares = onnx.along_row("Softmax", &[onnx.by("Div", outputs, temperature)]);
        let shares = onnx.by("Add", onnx.by("Mul", shares, 1.0 - doubt), doubt / self.width() as f32);
        onnx.output("probabilities", shares, Element::Float, &[self.width()]);
        let class = if let Decision { positive: Some(positive), threshold: Some(threshold), .. } = self.facts.decision {
            let share = onnx.along_row("Gather", &[shares, onnx.scalar(positive as i64)]);
            let [yes, no] = [positive, 1 - positive].map(|class| onnx.scalar(class as i64));
            onnx.op("Where", &[onnx.by("GreaterOrEqual", share, threshold as f32), yes, no])
        } else {
            onnx.op_with("ArgMax", &[shares], vec![("axis", Int(1)), ("keepdims", Int(0))])
        };
        onnx.output("class", class, Element::Integer, &[]);
        // Accelerators for CNNs have no strings.
        if let Some(labels) = self.classes().filter(|_| self.method() == Method::Cells) {
            onnx.output("prediction", onnx.op("Gather", &[onnx.strings(labels), class]), Element::Text, &[]);
        }
    }
}

/// Adds an input for each column, and returns a source for each feature.
fn sources(onnx: &Onnx, schema: &Schema) -> Vec<Source> {
    let inputs = schema.features_by_column().flat_map(|features| {
        let element = if features[0].kind == FeatureKind::Number { Element::Double } else { Element::Text };
        let input = onnx.input(&features[0].column, element, &[]);
        features.iter().map(move |feature| (feature, input))
    });
    // All inputs are named first, so that each gets its column's name.
    let inputs: Vec<_> = inputs.collect();
    let sources = inputs.into_iter().map(|(feature, values)| match (feature.kind, feature.date_part) {
        (_, Some(part)) => Source::Numbers { values: date_part(onnx, part, values), missing: Vec::new() },
        (FeatureKind::Number, _) => Source::Numbers { values, missing: schema.missing_numbers() },
        (FeatureKind::Category, _) => Source::Categories { values, codes: schema.spellings(feature) },
        (FeatureKind::Text, _) => Source::Text(values),
    });
    sources.collect()
}

/// From days since 1970. Doubles hold these whole numbers exactly, and keep NaN.
fn date_part(onnx: &Onnx, part: DatePart, days: Value) -> Value {
    const MILLIS_PER_HOUR: f64 = 3_600_000.0;
    let (plus, times) = (|x, number: f64| onnx.by("Add", x, number), |x, number: f64| onnx.by("Mul", x, number));
    let quotient = |x, divisor: f64| onnx.op("Floor", &[onnx.by("Div", x, divisor)]);
    let rest = |x, divisor: f64| onnx.op("Sub", &[x, times(quotient(x, divisor), divisor)]);
    let hours = || quotient(plus(times(days, 24.0 * MILLIS_PER_HOUR), 0.5), MILLIS_PER_HOUR);
    match part {
        DatePart::Time => days,
        DatePart::Hour => rest(hours(), 24.0),
        DatePart::Weekday => plus(rest(plus(quotient(hours(), 24.0), 3.0), 7.0), 1.0),
        DatePart::Month => {
            // Counted from 1 March of year 0, a leap day ends its century and its run of four years.
            let within = |day, days_in_four: f64| quotient(rest(plus(times(day, 4.0), 3.0), days_in_four), 4.0);
            let day_of_year = within(within(plus(quotient(hours(), 24.0), 719_468.0), 146_097.0), 1461.0);
            plus(rest(plus(quotient(plus(times(day_of_year, 5.0), 2.0), 153.0), 2.0), 12.0), 1.0)
        }
    }
}
