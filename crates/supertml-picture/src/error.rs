//! What can go wrong in designing and saving pictures.

use std::path::{Path, PathBuf};

use crate::{LARGEST_SIDE, SMALLEST_SIDE};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("--size must be from {SMALLEST_SIDE} to {LARGEST_SIDE} pixels, or auto, not {0}")]
    Size(String),
    #[error("there are no feature columns to draw")]
    NoColumns,
    #[error("{columns} columns do not fit in a picture of {side} pixels; {}", remedy(*.works))]
    TooManyColumns { columns: usize, side: usize, works: Option<usize> },
    #[error(
        "in a picture of {side} pixels, the cell of feature {} is too small to tell its {categories} categories apart; {}",
        .feature + 1,
        remedy(*.works)
    )]
    TooManyCategories { feature: usize, categories: usize, side: usize, works: Option<usize> },
    #[error("there are {given} importances for {columns} columns")]
    ImportanceCount { given: usize, columns: usize },
    #[error("the importance of feature {} is {value}; it must be a finite number, 0 or more", .feature + 1)]
    Importance { feature: usize, value: f64 },
    #[error("the picture's design is damaged: {0}")]
    Damaged(&'static str),
    #[error("the folder {} is not empty; name a new or empty one, so that no old pictures mix with the new", .0.display())]
    FolderInUse(PathBuf),
    #[error("cannot write {}: {cause}", .path.display())]
    Write { path: PathBuf, cause: std::io::Error },
    #[error(transparent)]
    Index(#[from] supertml_table::Error),
}

impl Error {
    pub(crate) fn writing(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::Write { path: path.to_owned(), cause }
    }
}

pub(crate) fn remedy(works: Option<usize>) -> String {
    works.map_or("use fewer columns".to_owned(), |side| format!("use --size {side}"))
}
