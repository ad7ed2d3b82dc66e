//! The bytes of a table: a file that can be read again and again, or a pipe that flows once.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::error::{Checked, fail};

pub type Stream = Box<dyn Read + Send>;

pub enum Input {
    File(PathBuf),
    Pipe(Mutex<Pipe>),
}

pub enum Pipe {
    Unread(Stream),
    /// Copied to an unnamed temporary file.
    Saved(File),
    Spent,
}

impl Input {
    pub fn open(path: &Path) -> io::Result<Input> {
        let pipe = |stream: Stream| Input::Pipe(Mutex::new(Pipe::Unread(stream)));
        if path == Path::new("-") {
            return Ok(pipe(Box::new(io::stdin())));
        }
        let file = File::open(path)?;
        match file.metadata()? {
            kind if kind.is_dir() => Err(io::Error::new(io::ErrorKind::IsADirectory, "it is a folder, not a file")),
            kind if kind.is_file() => Ok(Input::File(path.to_owned())),
            _ => Ok(pipe(Box::new(file))),
        }
    }

    /// The bytes from their start. A pipe is first saved to disk if `will_reread`.
    pub fn stream(&self, will_reread: bool) -> Checked<Stream> {
        if let (Input::Pipe(pipe), false) = (self, will_reread) {
            let mut pipe = pipe.lock().unwrap_or_else(PoisonError::into_inner);
            match std::mem::replace(&mut *pipe, Pipe::Spent) {
                Pipe::Unread(stream) => return Ok(stream),
                other => *pipe = other,
            }
        }
        Ok(Box::new(self.file()?))
    }

    /// Returns a stream that nothing was consumed from, so that `file` can save it.
    pub fn put_back(&self, stream: Stream) {
        if let Input::Pipe(pipe) = self {
            let mut pipe = pipe.lock().unwrap_or_else(PoisonError::into_inner);
            if matches!(*pipe, Pipe::Spent) {
                *pipe = Pipe::Unread(stream);
            }
        }
    }

    pub fn file(&self) -> Checked<File> {
        let mut pipe = match self {
            Input::File(path) => return Ok(File::open(path)?),
            Input::Pipe(pipe) => pipe.lock().unwrap_or_else(PoisonError::into_inner),
        };
        if let Pipe::Unread(stream) = &mut *pipe {
            *pipe = Pipe::Saved(save(stream)?);
        }
        let Pipe::Saved(file) = &mut *pipe else { fail!("it has been read already, and a pipe can be read only once") };
        file.rewind()?;
        Ok(file.try_clone()?)
    }
}

pub fn save(stream: &mut Stream) -> Checked<File> {
    let mut copy = || {
        let mut file = tempfile::tempfile()?;
        io::copy(stream, &mut file)?;
        file.rewind().map(|()| file)
    };
    copy().or_else(|cause| fail!("it cannot be copied to {}: {cause}", std::env::temp_dir().display()))
}

/// The first bytes of a stream, and the stream with them still in it.
pub fn peek(mut stream: Stream) -> Checked<(Vec<u8>, Stream)> {
    let mut start = Vec::new();
    stream.by_ref().take(8).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(stream))))
}
