//! Notices, the progress bar and Ctrl-C.

use std::io::Write;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use supertml::{Data, Monitor, Progress, Schema};

/// The exit code after Ctrl-C.
pub const INTERRUPTED: u8 = 130;
const STEPS: f64 = 1e6;
/// A log gets a line of progress after the first of these many seconds, and then at the second's interval.
const LOG_SECONDS: (u64, u64) = (5, 30);

/// Whether a fit has got far enough to have a model worth saving.
static TRAINING: AtomicBool = AtomicBool::new(false);
static STOPPING: AtomicBool = AtomicBool::new(false);

pub fn notify(notices: &[impl AsRef<str>]) {
    for notice in notices {
        // With standard error closed there is nobody to tell.
        let _ = writeln!(std::io::stderr(), "note: {}", notice.as_ref());
    }
}

/// Follows a fit, with a bar on a terminal and a line now and then elsewhere.
pub struct Terminal<'a> {
    bar: ProgressBar,
    /// The second of the fit at which a log's next line is due.
    next_line: AtomicU64,
    test: Option<&'a Data>,
}

impl<'a> Terminal<'a> {
    pub fn new(test: Option<&'a Data>) -> Self {
        let style = ProgressStyle::with_template("{bar:30} {percent:>3}%  loss {msg}  at most {eta} left");
        let bar = ProgressBar::new(STEPS as u64).with_style(style.expect("the template is valid"));
        let shared = bar.clone();
        let stop = move || {
            if !TRAINING.load(Relaxed) || STOPPING.swap(true, Relaxed) {
                std::process::exit(INTERRUPTED.into());
            }
            shared.suspend(|| {
                notify(&["Stopping, to save the best model so far. Press Ctrl-C again to quit without it."])
            });
        };
        if let Err(error) = ctrlc::set_handler(stop) {
            notify(&[format!("Ctrl-C will not save the model: {error}.")]);
        }
        Self { bar, next_line: LOG_SECONDS.0.into(), test }
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

impl Monitor for Terminal<'_> {
    fn notice(&self, notice: &str) {
        if TRAINING.load(Relaxed) { self.bar.suspend(|| notify(&[notice])) } else { notify(&[notice]) }
    }

    fn approve(&self, schema: &Schema) -> supertml::Result<()> {
        self.test.map_or(Ok(()), |test| supertml::check_test(schema, test))
    }

    fn progress(&self, Progress { done, loss }: Progress) {
        TRAINING.store(true, Relaxed);
        self.bar.set_message(crate::print::number(loss));
        self.bar.set_position((done * STEPS) as u64);
        let second = self.bar.elapsed().as_secs();
        if self.bar.is_hidden() && second >= self.next_line.load(Relaxed) {
            self.next_line.store(second + LOG_SECONDS.1, Relaxed);
            let (percent, left) = (100.0 * done, HumanDuration(self.bar.eta()));
            notify(&[format!("{percent:.0}% done, loss {}, at most {left} left.", self.bar.message())]);
        }
    }

    fn interrupted(&self) -> bool {
        STOPPING.load(Relaxed)
    }
}
