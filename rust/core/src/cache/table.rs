//! A long list whose rows are read from a file of the cache only when they are asked for.

use std::io;
use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::encode;
use super::file::{CacheFile, Writer};

const ROWS_IN_A_CHUNK: usize = 16;

/// Where a table is in its file.
#[derive(Serialize, Deserialize)]
pub struct Layout {
    rows: usize,
    /// The start of each chunk, and the end of the last.
    offsets: Vec<u64>,
}

struct Stored<T> {
    file: Arc<CacheFile>,
    offsets: Vec<u64>,
    chunks: Vec<OnceLock<Box<[T]>>>,
}

/// The rows of a file, if any, and then those that were added since.
#[derive(Clone)]
pub struct Table<T> {
    stored: Option<Arc<Stored<T>>>,
    stored_rows: usize,
    added: Vec<T>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { stored: None, stored_rows: 0, added: Vec::new() }
    }
}

impl<T: Serialize + DeserializeOwned> Table<T> {
    pub fn open(file: &Arc<CacheFile>, Layout { rows, offsets }: Layout) -> Self {
        let chunks = offsets[1..].iter().map(|_| OnceLock::new()).collect();
        let stored = Stored { file: file.clone(), offsets, chunks };
        Self { stored: Some(stored.into()), stored_rows: rows, added: Vec::new() }
    }

    pub fn len(&self) -> u32 {
        (self.stored_rows + self.added.len()) as u32
    }

    pub fn added(&self) -> &[T] {
        &self.added
    }

    #[inline]
    pub fn get(&self, row: u32) -> &T {
        let row = row as usize;
        match &self.stored {
            Some(stored) if row < self.stored_rows => {
                let chunk = row / ROWS_IN_A_CHUNK;
                &stored.chunks[chunk].get_or_init(|| stored.read(chunk))[row % ROWS_IN_A_CHUNK]
            }
            _ => &self.added[row - self.stored_rows],
        }
    }

    /// `None` for a row of the file.
    pub fn get_mut(&mut self, row: u32) -> Option<&mut T> {
        self.added.get_mut((row as usize).checked_sub(self.stored_rows)?)
    }

    pub fn push(&mut self, row: T) -> u32 {
        self.added.push(row);
        self.len() - 1
    }
}

impl<T: DeserializeOwned> Stored<T> {
    fn read(&self, chunk: usize) -> Box<[T]> {
        let bytes = self.file.read(self.offsets[chunk]..self.offsets[chunk + 1]);
        // The file was verified when it was opened, and gates never writes into one that exists.
        bytes
            .and_then(|bytes| postcard::from_bytes(&bytes).ok())
            .expect("the cache was overwritten during the run")
    }
}

pub fn write_table<T: Serialize>(file: &mut Writer, rows: &[T]) -> io::Result<Layout> {
    let mut offsets = vec![file.len];
    for chunk in rows.chunks(ROWS_IN_A_CHUNK) {
        file.write(&encode(&chunk))?;
        offsets.push(file.len);
    }
    Ok(Layout { rows: rows.len(), offsets })
}
