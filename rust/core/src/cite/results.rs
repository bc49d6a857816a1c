//! What one survey leaves for the next: the results of each page, and all that is needed to tell which still hold.

use std::sync::Arc;

use bstr::BString;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::inventory::Inventory;
use super::questions::Answers;
use super::reference::Words;
use crate::cache::{self, Cache};
use crate::git::{Snapshot, Standing};
use crate::inputs::{Input, Keys};

const FILE_KIND: &str = "results";

#[derive(Serialize, Deserialize)]
pub struct Results {
    /// A digest of what rarely changes, and may change any result if it does.
    pub setting: u128,
    pub snapshot: Arc<Snapshot>,
    pub inventory: Inventory,
    /// `None` if nothing needed history. It comes with a digest of the data files whose strings cite.
    pub history: Option<(Standing, u128)>,
    pub branches: Vec<BString>,
    pub answers: Answers,
    pub words: Words,
    /// A digest of the request's records.
    pub records: u128,
}

/// The results for the citations of one page, or for its references.
#[derive(Clone, Serialize, Deserialize)]
pub struct Part<Summary> {
    /// They hold for as long as none of these changes.
    pub inputs: Keys,
    /// The files that they are about, which is how the pages that cite a file are found.
    pub about: Keys,
    /// Their key in the cache. They are read only if they are to be reported.
    pub body: u128,
    pub needs_history: bool,
    /// What a survey must know of every page.
    pub summary: Summary,
}

pub fn keys_of_files<'a>(paths: impl Iterator<Item = &'a BString>) -> Keys {
    paths.map(|path| Input::File(path).key()).collect()
}

impl Results {
    pub fn load(cache: &Cache, name: u128) -> Option<Self> {
        postcard::from_bytes(&cache.open_file(FILE_KIND, name)?.read_last()?).ok()
    }

    pub fn save(&self, cache: &Cache, name: u128) {
        cache.save_file(FILE_KIND, name, |file| file.write_last(&cache::encode(self)));
    }

    /// Drops the answers and the words that no result depends on any more.
    pub fn drop_unused(&mut self) {
        let of_word = |word: &u64| Input::Usage(*word).key();
        let mut unused: FxHashSet<_> = self
            .answers
            .keys()
            .map(|key| Input::Answer(*key).key())
            .chain(self.words.keys().map(of_word))
            .collect();
        if unused.is_empty() {
            return;
        }
        for page in &self.inventory.pages {
            let citations = page.citations.iter().flat_map(|part| part.inputs.iter());
            for key in citations.chain(page.references.iter().flat_map(|part| part.inputs.iter())) {
                unused.remove(&key);
            }
        }
        self.answers.retain(|key, _| !unused.contains(&Input::Answer(*key).key()));
        self.words.retain(|word, _| !unused.contains(&of_word(word)));
    }
}
