//! Saves pictures as PNG files in the layout that torchvision's `ImageFolder` opens, with an index.

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use supertml_table::{Kept, Output, OutputColumn};

use crate::class_folders::ClassFolders;
use crate::error::{Error, Result};
use crate::picture::Picture;

/// `ImageFolder` needs a class folder even where there are no classes.
const ONLY_FOLDER: &str = "all";

/// A folder of pictures that is filled batch by batch.
pub struct ImageFolder {
    dir: PathBuf,
    classes: ClassFolders,
    index: Output,
    pictures: usize,
}

impl ImageFolder {
    /// Makes the folder, or takes an empty one.
    pub fn create(dir: impl AsRef<Path>) -> Result<Self> {
        let dir = dir.as_ref();
        fs::create_dir_all(dir).map_err(Error::writing(dir))?;
        if fs::read_dir(dir).map_err(Error::writing(dir))?.next().is_some() {
            return Err(Error::FolderInUse(dir.to_owned()));
        }
        let index = Output::create(Some(&dir.join("index.csv")))?;
        Ok(Self { dir: dir.to_owned(), classes: ClassFolders::default(), index, pictures: 0 })
    }

    /// Draws and saves a batch in parallel.
    ///
    /// `rows` are the input's rows, counted from 0, and `labels` has one entry for each. With `by_class`, each label
    /// has a folder, and a row without one lies beside the folders, where `ImageFolder` does not look. `draw` makes a
    /// function for each thread, which is given places in the batch.
    pub fn add<D: FnMut(usize) -> Picture>(
        &mut self,
        rows: &[u32],
        labels: Option<&[Option<&str>]>,
        by_class: bool,
        draw: impl Fn() -> D + Sync,
    ) -> Result<()> {
        let classes = labels.filter(|_| by_class);
        let folders = match classes {
            Some(labels) => self.classes.add(labels.iter().flatten().copied()),
            None => vec![ONLY_FOLDER.to_owned()],
        };
        for folder in folders.iter().map(|name| self.dir.join(name)) {
            fs::create_dir_all(&folder).map_err(Error::writing(&folder))?;
        }

        let numbers: Vec<u64> = rows.iter().map(|&row| u64::from(row) + 1).collect();
        let path = |(place, number): (usize, &u64)| {
            let folder = classes.map_or(Some(ONLY_FOLDER), |labels| labels[place].map(|label| self.classes.of(label)));
            folder.map_or(format!("{number:07}.png"), |folder| format!("{folder}/{number:07}.png"))
        };
        let paths: Vec<String> = numbers.iter().enumerate().map(path).collect();
        let dir = &self.dir;
        // Each job starts with no glyphs, so jobs are kept long.
        paths.par_iter().enumerate().with_min_len(64).try_for_each_init(&draw, |draw, (place, path)| {
            let path = dir.join(path);
            fs::write(&path, draw(place).to_png()).map_err(Error::writing(&path))
        })?;

        let labels = (0..rows.len()).map(|place| labels.and_then(|labels| labels[place]).unwrap_or("").to_owned());
        let columns = [
            ("path".to_owned(), OutputColumn::Text(paths)),
            ("row".to_owned(), OutputColumn::Integers(numbers)),
            ("label".to_owned(), OutputColumn::Text(labels.collect())),
        ];
        self.index.write(&Kept::default(), &columns)?;
        self.pictures += rows.len();
        Ok(())
    }

    /// Completes `index.csv`, which has the columns path, row (from 1) and label. Returns the number of pictures.
    pub fn finish(self) -> Result<usize> {
        self.index.finish()?;
        Ok(self.pictures)
    }
}
