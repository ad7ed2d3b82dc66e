//! Notices, the progress bar and Ctrl-C. Nothing here has colour, so `NO_COLOR` always holds.

use std::io::Write;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use indicatif::{ProgressBar, ProgressStyle};
use supertml::{Data, Monitor, Progress, Schema};

/// The exit code after Ctrl-C.
pub const INTERRUPTED: u8 = 130;
const STEPS: f64 = 1e6;

/// Whether the work has got far enough to have something to save or to tidy away.
static STARTED: AtomicBool = AtomicBool::new(false);
static STOPPING: AtomicBool = AtomicBool::new(false);

pub fn notify(notices: &[impl AsRef<str>]) {
    for notice in notices {
        // With standard error closed there is nobody to tell.
        let _ = writeln!(std::io::stderr(), "note: {}", notice.as_ref());
    }
}

/// Follows work that Ctrl-C ends with no result, but with no half-written file left either.
pub fn follow<T>(work: impl FnOnce(&dyn Monitor) -> supertml::Result<T>) -> supertml::Result<T> {
    let result = work(&Terminal::start("{bar:30} {percent:>3}%  about {eta} left", "Stopping.", None));
    if matches!(result, Err(supertml::Error::Interrupted)) {
        std::process::exit(INTERRUPTED.into());
    }
    result
}

/// Follows work with a bar, which is drawn only if standard error is a terminal.
pub struct Terminal<'a> {
    bar: ProgressBar,
    test: Option<&'a Data>,
}

impl<'a> Terminal<'a> {
    /// For a fit.
    pub fn new(test: Option<&'a Data>) -> Self {
        Self::start(
            "{bar:30} {percent:>3}%  loss {msg}  at most {eta} left",
            "Stopping, to save the best model so far. Press Ctrl-C again to quit without it.",
            test,
        )
    }

    fn start(template: &str, farewell: &'static str, test: Option<&'a Data>) -> Self {
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::new(STEPS as u64).with_style(style);
        let shared = bar.clone();
        let stop = move || {
            if !STARTED.load(Relaxed) || STOPPING.swap(true, Relaxed) {
                std::process::exit(INTERRUPTED.into());
            }
            shared.suspend(|| notify(&[farewell]));
        };
        if let Err(error) = ctrlc::set_handler(stop) {
            notify(&[format!("Ctrl-C will end the program at once, and save nothing: {error}.")]);
        }
        Self { bar, test }
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

impl Monitor for Terminal<'_> {
    fn notice(&self, notice: &str) {
        if STARTED.load(Relaxed) { self.bar.suspend(|| notify(&[notice])) } else { notify(&[notice]) }
    }

    fn approve(&self, schema: &Schema) -> supertml::Result<()> {
        self.test.map_or(Ok(()), |test| supertml::check_test(schema, test))
    }

    fn progress(&self, Progress { done, loss }: Progress) {
        STARTED.store(true, Relaxed);
        self.bar.set_message(supertml::wording::number(loss));
        self.bar.set_position((done * STEPS) as u64);
    }

    fn interrupted(&self) -> bool {
        STOPPING.load(Relaxed)
    }
}
