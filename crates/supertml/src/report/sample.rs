//! A fair sample of a table's labelled rows, drawn in one pass and in flat memory.

use fastrand::Rng;
use supertml_score::Truth;
use supertml_table::{Frame, Labels, Targets, Wanted};

use crate::evaluate::scoring_weights;
use crate::render::labels;
use crate::{Data, Model, Monitor, Result};

pub(super) struct Sample {
    /// The labelled rows that the table has.
    pub seen: usize,
    pub frame: Frame,
    pub truth: Truth,
    pub weights: Vec<f64>,
    /// Each row's number in the table, from 1, and its target as text.
    pub names: Vec<(u64, String)>,
    pub notices: Vec<String>,
}

struct Drawn {
    /// The rows with the lowest lots are kept.
    lot: u64,
    number: u64,
    label: String,
    /// A class's code, or a value.
    target: f64,
    weight: f64,
}

impl Sample {
    pub fn draw(model: &Model, data: &Data, most: usize, monitor: &dyn Monitor) -> Result<Self> {
        let (mut frame, mut kept, mut seen) = (None::<Frame>, Vec::<Drawn>::new(), 0);
        let (mut rng, mut highest) = (Rng::with_seed(0), u64::MAX);
        let wanted = Wanted { labels: Labels::Required, ..Wanted::default() };
        let notices = model.read_batches(data, &wanted, monitor, |rows| {
            seen += rows.frame.rows;
            let lots = (0..rows.frame.rows as u32).map(|row| (row, rng.u64(..)));
            let (lucky, lots): (Vec<u32>, Vec<u64>) = lots.filter(|&(_, lot)| lot <= highest).unzip();
            let targets = rows.targets.as_ref().expect("the rows were read with labels").select(&lucky);
            for (at, label) in labels(&targets, model.classes()).into_iter().enumerate() {
                let row = lucky[at] as usize;
                let target = match &targets {
                    Targets::Classes { codes, .. } => codes[at].into(),
                    Targets::Numbers(values) => values[at],
                };
                let (number, weight) =
                    (u64::from(rows.positions[row]) + 1, scoring_weights(&rows).map_or(1.0, |all| all[row]));
                kept.push(Drawn { lot: lots[at], number, label: label.unwrap_or_default(), target, weight });
            }
            let frame = frame.get_or_insert_with(|| rows.frame.select(&[]));
            frame.append(rows.frame.select(&lucky));
            if kept.len() > most {
                highest = *Vec::from_iter(kept.iter().map(|row| row.lot)).select_nth_unstable(most - 1).1;
                *frame = frame
                    .select(&Vec::from_iter((0..kept.len() as u32).filter(|&at| kept[at as usize].lot <= highest)));
                kept.retain(|row| row.lot <= highest);
            }
            Ok(())
        })?;
        let targets = kept.iter().map(|row| row.target);
        let truth = match model.classes() {
            Some(classes) => {
                Truth::Classes { codes: targets.map(|code| code as u32).collect(), classes: classes.len() }
            }
            None => Truth::Numbers(targets.collect()),
        };
        Ok(Self {
            seen,
            frame: frame.expect("a table without a labelled row is refused"),
            truth,
            weights: kept.iter().map(|row| row.weight).collect(),
            names: kept.into_iter().map(|row| (row.number, row.label)).collect(),
            notices,
        })
    }
}
