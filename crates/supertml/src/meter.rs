//! Counts predictions, so that a long job shows its progress, says that it is long, and can be stopped.

use std::time::{Duration, Instant};

use crate::{Error, Monitor, Progress, Result};

/// How long the pace is watched before it is believed.
const TRIAL: Duration = Duration::from_secs(2);
/// A job that looks like taking longer than this says so.
const LONG: Duration = Duration::from_secs(60);

pub(crate) struct Meter<'a> {
    monitor: &'a dyn Monitor,
    /// What would be faster. It is said once at most.
    advice: Option<String>,
    start: Instant,
    planned: usize,
    done: usize,
}

impl<'a> Meter<'a> {
    pub fn new(monitor: &'a dyn Monitor, advice: Option<String>) -> Self {
        Self { monitor, advice, start: Instant::now(), planned: 0, done: 0 }
    }

    /// Learns of more predictions to come.
    pub fn plan(&mut self, predictions: usize) {
        if self.done == 0 {
            self.start = Instant::now();
        }
        self.planned += predictions;
    }

    pub fn advance(&mut self, predictions: usize) -> Result<()> {
        self.done += predictions;
        let (done, elapsed) = ((self.done as f64 / self.planned.max(1) as f64).min(1.0), self.start.elapsed());
        self.monitor.progress(Progress { done, loss: f64::NAN });
        let seconds = elapsed.as_secs_f64() / done;
        if let Some(advice) = self.advice.take_if(|_| elapsed > TRIAL && seconds > LONG.as_secs_f64()) {
            let (length, unit) =
                if seconds < 5400.0 { (seconds / 60.0, "minutes") } else { (seconds / 3600.0, "hours") };
            self.monitor.notice(&format!("This will take about {length:.1} {unit}. {advice}"));
        }
        go_on(self.monitor)
    }
}

/// An error once the monitor asks to stop.
pub(crate) fn go_on(monitor: &dyn Monitor) -> Result<()> {
    if monitor.interrupted() { Err(Error::Interrupted) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    impl Monitor for Mutex<Vec<String>> {
        fn notice(&self, notice: &str) {
            self.lock().unwrap().push(notice.into());
        }
    }

    #[test]
    fn a_long_job_says_so_once() {
        let notices = Mutex::new(Vec::<String>::new());
        let mut meter = Meter::new(&notices, Some("Hurry.".into()));
        meter.plan(1000);
        meter.start -= Duration::from_secs(10);
        meter.advance(1).unwrap();
        meter.advance(1).unwrap();
        let notices = notices.into_inner().unwrap();
        assert!(matches!(&notices[..], [notice] if notice.ends_with("hours. Hurry.")), "{notices:?}");
    }
}
