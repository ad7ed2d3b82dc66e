//! Takes a table through a model a little at a time, so that memory stays flat and a monitor is heard.

use supertml_table::{Frame, Rows, Wanted};

use crate::meter::{Meter, go_on};
use crate::model::Network;
use crate::newly_missing::NewlyMissing;
use crate::{Data, Model, Monitor, Result, Scores};

impl Model {
    /// Returns the notices.
    pub(crate) fn read_batches(
        &self,
        data: &Data,
        wanted: &Wanted,
        monitor: &dyn Monitor,
        mut take: impl FnMut(Rows) -> Result<()>,
    ) -> Result<Vec<String>> {
        let (mut batches, mut newly_missing) = (self.schema.read(data, wanted)?, NewlyMissing::new(self));
        for rows in &mut batches {
            let rows = rows?;
            go_on(monitor)?;
            newly_missing.add(&rows.frame);
            take(rows)?;
        }
        Ok([batches.notices(), newly_missing.notices()].concat())
    }

    pub(crate) fn score_batches(
        &self,
        data: &Data,
        wanted: &Wanted,
        monitor: &dyn Monitor,
        mut take: impl FnMut(Rows, Scores) -> Result<()>,
    ) -> Result<Vec<String>> {
        let mut meter = Meter::new(monitor, None);
        self.read_batches(data, wanted, monitor, |rows| {
            meter.plan(rows.frame.rows);
            let scores = self.metered_scores(&rows.frame, &mut meter)?;
            take(rows, scores)
        })
    }

    /// Gives `take` a frame in pieces, each of which the network gets through in a moment.
    pub(crate) fn in_pieces(&self, frame: &Frame, meter: &mut Meter, mut take: impl FnMut(&Frame)) -> Result<()> {
        let piece = match &self.network {
            Network::Cells(_) => 1 << 16,
            Network::Ef(cnn) | Network::Vf(cnn) => cnn.batch_size(),
        };
        for rows in Vec::from_iter(0..frame.rows as u32).chunks(piece) {
            if rows.len() == frame.rows {
                take(frame)
            } else {
                take(&frame.select(rows))
            }
            meter.advance(rows.len())?;
        }
        Ok(())
    }

    pub(crate) fn metered_scores(&self, frame: &Frame, meter: &mut Meter) -> Result<Scores> {
        let mut values = Vec::new();
        self.in_pieces(frame, meter, |piece| values.extend(self.scores(piece).values))?;
        Ok(Scores { width: self.width(), values })
    }
}
