use std::path::PathBuf;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Table(#[from] supertml_table::Error),
    #[error(transparent)]
    Picture(#[from] supertml_picture::Error),
    #[error(transparent)]
    Network(#[from] supertml_nets::Error),
    #[error(transparent)]
    Split(#[from] supertml_score::Error),
    /// A setting that is out of range, or does not suit the method or the table.
    #[error("{0}")]
    Setting(String),
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: std::io::Error },
    #[error("{} is not a SuperTML {kind}, or is damaged: {cause}", path.display())]
    Damaged { path: PathBuf, kind: &'static str, cause: String },
    #[error(
        "{} has format version {found}, and this SuperTML reads versions up to {newest}; upgrade SuperTML to open it",
        path.display()
    )]
    Newer { path: PathBuf, found: u64, newest: u64 },
    #[error(
        "{} comes from another table or other settings; repeat the first command, or leave out --resume",
        .0.display()
    )]
    OtherRun(PathBuf),
    #[error("the loss is no longer finite in epoch {epoch}; try a --learning-rate below {rate:e}")]
    Diverged { epoch: usize, rate: f32 },
    /// A [`crate::Monitor`] stopped work that has no partial result.
    #[error("interrupted")]
    Interrupted,
    #[error("could not start threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}

impl Error {
    /// The system's error, if a file could not be opened, read or written.
    pub fn io_cause(&self) -> Option<&std::io::Error> {
        match self {
            Self::Io { source: cause, .. } | Self::Table(supertml_table::Error::Io { cause, .. }) => Some(cause),
            Self::Picture(supertml_picture::Error::Write { cause, .. }) => Some(cause),
            _ => None,
        }
    }

    /// Whether whoever was reading the output has stopped, as `head` does.
    pub fn is_broken_pipe(&self) -> bool {
        matches!(self, Self::Table(error) if error.is_broken_pipe())
    }
}

/// Refuses a setting, with this message, unless a condition holds.
macro_rules! require {
    ($holds:expr, $($message:tt)*) => {
        match $holds {
            true => {}
            false => return Err($crate::Error::Setting(format!($($message)*))),
        }
    };
}
pub(crate) use require;
