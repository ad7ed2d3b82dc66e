//! A fit whose members train in other processes.

use serde::{Deserialize, Serialize};
use supertml_cells::{Finished, Scouted};

use super::cells::Folded;
use super::finetune::{Plan, Tuned};
use super::{Fitted, Fitting};
use crate::error::require;
use crate::{Error, Method, Result};

/// One member's work in one pass, as bytes that only this version of SuperTML reads.
#[derive(Clone, Debug)]
pub struct Part(pub Vec<u8>);

#[derive(Serialize, Deserialize)]
enum Work {
    Scouted(Scouted),
    Finished(Box<Finished>),
    Tuned(Tuned),
}

impl Fitting<'_> {
    /// How many members there are to train.
    pub fn members(&self) -> Result<usize> {
        require!(self.deadline.is_none(), "--time-limit cannot be shared among members that train apart");
        self.with_job(|job| match job.settings.method {
            Method::Cells => Ok(Folded::new(job)?.folds.len()),
            Method::Ef | Method::Vf => Ok(Plan::new(job)?.folds.len()),
        })
    }

    /// How often each member is trained. Those of `cells` stop together, so a first pass finds out where.
    pub fn passes(&self) -> usize {
        if self.settings.method == Method::Cells { 2 } else { 1 }
    }

    /// One pass of one member. `earlier` holds all parts of the pass before, in the members' order.
    ///
    /// # Panics
    /// Here and in [`Self::join`], if the parts come from another table or other settings.
    pub fn train_member(&self, member: usize, earlier: &[Part]) -> Result<Part> {
        let earlier = open(earlier, |work| if let Work::Scouted(scouted) = work { Some(scouted) } else { None })?;
        let work = self.with_job(|job| -> Result<_> {
            Ok(match job.settings.method {
                Method::Cells if earlier.is_empty() => Work::Scouted(Folded::new(job)?.scout(member)),
                Method::Cells => Work::Finished(Folded::new(job)?.retrace(member, &earlier).into()),
                Method::Ef | Method::Vf => Work::Tuned(Plan::new(job)?.tune(member)?),
            })
        })?;
        let mut bytes = Vec::new();
        ciborium::into_writer(&work, &mut bytes).expect("the work is plain data");
        Ok(Part(bytes))
    }

    /// From the last pass's parts to what [`crate::fit`] gives for the same table and settings.
    pub fn join(self, parts: &[Part]) -> Result<Fitted> {
        self.conclude(|job| match job.settings.method {
            Method::Cells => Folded::new(job)?
                .join(open(parts, |work| if let Work::Finished(member) = work { Some(*member) } else { None })?),
            Method::Ef | Method::Vf => Ok(Plan::new(job)?
                .join(open(parts, |work| if let Work::Tuned(member) = work { Some(member) } else { None })?)),
        })
    }
}

fn open<T>(parts: &[Part], wanted: impl Fn(Work) -> Option<T>) -> Result<Vec<T>> {
    let opened: Option<_> = parts.iter().map(|part| wanted(ciborium::from_reader(&part.0[..]).ok()?)).collect();
    opened
        .ok_or_else(|| Error::Setting("a member's part comes from another pass or another version of SuperTML".into()))
}
