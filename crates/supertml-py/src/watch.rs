//! Runs work on a pool while the calling thread, free of the GIL, passes on notices, progress and Ctrl-C.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use supertml::{Error, Monitor, Progress};

const GLANCE: Duration = Duration::from_millis(50);

/// `supertml._watcher.Watcher`.
#[derive(FromPyObject)]
pub struct Watcher {
    threads: usize,
    notice: Py<PyAny>,
    progress: Py<PyAny>,
}

#[derive(Default)]
struct Mailbox {
    notices: Mutex<Vec<String>>,
    progress: Mutex<Option<Progress>>,
    stop: AtomicBool,
}

impl Monitor for Mailbox {
    fn notice(&self, notice: &str) {
        lock(&self.notices).push(notice.into());
    }

    fn progress(&self, progress: Progress) {
        *lock(&self.progress) = Some(progress);
    }

    fn interrupted(&self) -> bool {
        self.stop.load(Relaxed)
    }
}

impl Watcher {
    pub fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&dyn Monitor) -> supertml::Result<T> + Send,
    ) -> PyResult<T> {
        let mailbox = &Mailbox::default();
        let result = py.detach(|| with_pool(self.threads, |pool| self.wait(pool, mailbox, work))).map_err(raise)??;
        self.deliver(py, mailbox)?;
        result.map_err(raise)
    }

    fn wait<T: Send>(
        &self,
        pool: &ThreadPool,
        mailbox: &Mailbox,
        work: impl FnOnce(&dyn Monitor) -> supertml::Result<T> + Send,
    ) -> PyResult<supertml::Result<T>> {
        let (sender, receiver) = sync_channel(1);
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| _ = sender.send(work(mailbox)));
            loop {
                let heard = match receiver.recv_timeout(GLANCE) {
                    Ok(result) => return Ok(result),
                    Err(RecvTimeoutError::Timeout) => Python::attach(|py| self.glance(py, mailbox)),
                    // The work panicked, and the scope will pass that on.
                    Err(RecvTimeoutError::Disconnected) => return Ok(Err(Error::Interrupted)),
                };
                heard.inspect_err(|_| mailbox.stop.store(true, Relaxed))?;
            }
        })
    }

    fn glance(&self, py: Python, mailbox: &Mailbox) -> PyResult<()> {
        py.check_signals()?;
        self.deliver(py, mailbox)?;
        let progress = lock(&mailbox.progress).take();
        progress.map_or(Ok(()), |Progress { done, loss }| self.progress.call1(py, (done, loss)).map(drop))
    }

    fn deliver(&self, py: Python, mailbox: &Mailbox) -> PyResult<()> {
        let notices = std::mem::take(&mut *lock(&mailbox.notices));
        notices.into_iter().try_for_each(|notice| self.notice.call1(py, (notice,)).map(drop))
    }
}

pub fn tell(monitor: &dyn Monitor, notices: &[String]) {
    notices.iter().for_each(|notice| monitor.notice(notice));
}

pub fn raise(error: Error) -> PyErr {
    match error.io_cause().map(std::io::Error::raw_os_error) {
        // Given a number, Python picks the subclass, such as `FileNotFoundError`. Windows counts otherwise.
        Some(Some(number)) if cfg!(unix) => PyOSError::new_err((number, error.to_string())),
        Some(_) => PyOSError::new_err(error.to_string()),
        None => PyValueError::new_err(error.to_string()),
    }
}

/// Runs short work without the GIL, and without a watcher.
pub fn unwatched<T: Send>(py: Python, work: impl FnOnce() -> supertml::Result<T> + Send) -> PyResult<T> {
    py.detach(|| with_pool(0, |pool| pool.install(work))).flatten().map_err(raise)
}

/// Lends a pool to one call at a time, so that none waits behind another thread's fit. Pools are kept, as starting one
/// costs more than a prediction. A forked process inherits no threads, so it starts its own.
fn with_pool<T>(threads: usize, work: impl FnOnce(&ThreadPool) -> T) -> supertml::Result<T> {
    static IDLE: Mutex<Vec<((u32, usize), ThreadPool)>> = Mutex::new(Vec::new());
    let key = (std::process::id(), threads);
    let idle = lock(&IDLE).extract_if(.., |(known, _)| *known == key).next();
    let pool = idle.map_or_else(|| ThreadPoolBuilder::new().num_threads(threads).build(), |(_, pool)| Ok(pool))?;
    let result = work(&pool);
    lock(&IDLE).push((key, pool));
    Ok(result)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
