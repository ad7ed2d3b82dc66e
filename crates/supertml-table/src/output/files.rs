//! Writing a file so that it is either whole or absent.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::error::{Error, Result};

/// Writes to a temporary file beside `path`, and gives it its name only once it is whole and on the disk.
pub fn write_atomically(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let attempt = || {
        let mut file = AtomicFile::create(path)?;
        write(&mut file)?;
        file.commit()
    };
    attempt().map_err(Error::writing(path))
}

/// Refuses an output that is one of the inputs by any name or link, that is a folder, or whose folder is absent.
/// An input `-` is whatever file standard input comes from.
pub fn refuse_overwrite(output: &Path, inputs: &[&Path]) -> Result<()> {
    let refuse = |problem: String| Err(Error::Option(format!("cannot write {}: {problem}", output.display())));
    if output.is_dir() || output.to_string_lossy().ends_with(std::path::is_separator) {
        return refuse("that is a folder; give the name of a file".into());
    }
    if !folder_of(output).is_dir() {
        return refuse(format!("there is no folder {}", folder_of(output).display()));
    }
    let spelling = |path: &Path| Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
    if !output.exists() && inputs.iter().any(|input| spelling(input) == spelling(output)) {
        return refuse("the same name is given twice; choose another".into());
    }
    // Only ordinary files are opened to compare them, since opening a named pipe would wait for its other end.
    let identify = |path: &Path| path.is_file().then(|| same_file::Handle::from_path(path).ok()).flatten();
    let Some(existing) = identify(output) else { return Ok(()) };
    let is_same = |input: &&&Path| {
        let handle = if **input == Path::new("-") { same_file::Handle::stdin().ok() } else { identify(input) };
        handle.is_some_and(|handle| handle == existing)
    };
    match inputs.iter().find(is_same) {
        Some(input) => refuse(format!("that would overwrite the input {}; choose another name", input.display())),
        None => Ok(()),
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A file that takes its final name in `commit`, and is removed if it is dropped before.
pub struct AtomicFile {
    file: BufWriter<File>,
    /// `None` for a device or pipe, which must be written to and not replaced.
    rename: Option<(TempPath, PathBuf)>,
}

impl AtomicFile {
    pub fn create(path: &Path) -> io::Result<AtomicFile> {
        let existing = fs::metadata(path).ok();
        let is_descriptor =
            ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|root| path.starts_with(root));
        if is_descriptor || existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Ok(AtomicFile { file: BufWriter::new(OpenOptions::new().append(true).open(path)?), rename: None });
        }
        let target = follow_links(path)?;
        // Opened as any new file is, so that the user's umask applies rather than a temporary file's privacy.
        let temporary = tempfile::Builder::new()
            .prefix(".supertml-")
            .suffix(".tmp")
            .make_in(folder_of(&target), |path| File::create_new(path))?;
        let (file, temporary) = temporary.into_parts();
        if let Some(existing) = existing {
            if existing.permissions().readonly() {
                return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
            }
            file.set_permissions(existing.permissions())?;
        }
        Ok(AtomicFile { file: BufWriter::new(file), rename: Some((temporary, target)) })
    }

    pub fn commit(self) -> io::Result<()> {
        let file = self.file.into_inner()?;
        let Some((temporary, target)) = self.rename else { return Ok(()) };
        file.sync_all()?;
        drop(file);
        Ok(temporary.persist(target)?)
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Where a chain of symbolic links ends, whether or not a file is there yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..40 {
        match fs::read_link(&path) {
            Ok(next) => path = folder_of(&path).join(next),
            Err(_) => return Ok(path),
        }
    }
    Err(io::Error::other("its symbolic links form a loop"))
}
