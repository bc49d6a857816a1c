//! Notes which of the things that can change between two runs a computation has read.
//!
//! A later run lists what has changed, and keeps each result that read none of it. Whatever hands out such a fact must
//! call `note`. Facts that follow from object ids alone, such as the parents of a commit, need no note.

use std::cell::RefCell;
use std::sync::Mutex;

use bstr::BString;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::git::{Oid, path};

#[derive(Clone, Copy)]
pub enum Input<'a> {
    /// The file at a path, and the changes that history has made to it.
    File(&'a [u8]),
    /// The same for every file below a folder.
    Below(&'a [u8]),
    /// Whether a file or a folder is at a path, or ever was.
    Entry(&'a [u8]),
    /// Which files and folders have a name, or ever had it.
    Name(&'a [u8]),
    /// Which files are directly in a folder, or ever were.
    Folder(&'a [u8]),
    /// Which paths there are, or ever were.
    Paths,
    /// Whether the history has a commit, whether it leads to the snapshot, and whether it was made here.
    Commit(Oid),
    /// The same for all commits with one author date.
    Date(i64),
    /// The parents that a commit of the snapshot would have.
    Head,
    /// All the changes that are not committed.
    Uncommitted,
    Reflog,
    /// Whether any commit does not lead to the snapshot.
    OtherLines,
    /// Whether anything in the repository needs history.
    NeedForHistory,
    /// The names under which a forge shows the branch that is checked out.
    Branches,
    /// Which files have a word, by its hash.
    Word(u64),
    /// How strongly any file has that word.
    Usage(u64),
    /// The answer to a question that each run asks again, by the digest of the question.
    Answer(u128),
    /// An object was missing. It may be fetched at any time, so such a result is never kept.
    MissingObject,
}

/// The hash of an input. If two share one, a result is only worked out again without need.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(u32);

/// A set of keys. They are held as bytes, which are read from the cache and written to it in one piece.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Keys(BString);

impl FromIterator<Key> for Keys {
    fn from_iter<Each: IntoIterator<Item = Key>>(each: Each) -> Self {
        let mut keys = Vec::from_iter(each);
        keys.sort_unstable();
        keys.dedup();
        let mut bytes = Vec::with_capacity(size_of_val(&keys[..]));
        for key in keys {
            bytes.extend(key.0.to_le_bytes());
        }
        Self(bytes.into())
    }
}

impl Keys {
    pub fn iter(&self) -> impl Iterator<Item = Key> {
        self.0.as_chunks().0.iter().map(|bytes| Key(u32::from_le_bytes(*bytes)))
    }
}

impl Input<'_> {
    pub fn key(self) -> Key {
        let of = |kind: u64, bytes: &[u8]| Key(xxh3_64_with_seed(bytes, kind) as u32);
        match self {
            Self::File(path) => of(0, path),
            Self::Below(path) => of(1, path),
            Self::Entry(path) => of(2, path),
            Self::Name(name) => of(3, &path::composed(name)),
            Self::Folder(path) => of(4, path),
            Self::Commit(id) => of(5, id.as_bytes()),
            Self::Date(time) => of(6, &time.to_le_bytes()),
            Self::Word(hash) => of(7, &hash.to_le_bytes()),
            Self::Usage(hash) => of(8, &hash.to_le_bytes()),
            Self::Answer(digest) => of(9, &digest.to_le_bytes()),
            Self::Paths => Key(0),
            Self::Head => Key(1),
            Self::Uncommitted => Key(2),
            Self::Reflog => Key(3),
            Self::OtherLines => Key(4),
            Self::NeedForHistory => Key(5),
            Self::Branches => Key(6),
            Self::MissingObject => Key(7),
        }
    }
}

thread_local! {
    static NOTED: RefCell<Option<Vec<Key>>> = const { RefCell::new(None) };
}

pub fn note(input: Input) {
    NOTED.with_borrow_mut(|noted| {
        if let Some(noted) = noted {
            noted.push(input.key());
        }
    });
}

/// A value with the inputs that it was worked out from, for a cache that lasts for one run.
pub struct Noted<T> {
    pub value: T,
    pub keys: Keys,
}

impl<T> Noted<T> {
    /// Only what `compute` reads on this thread is seen.
    pub fn of(compute: impl FnOnce() -> T) -> Self {
        let outer = NOTED.replace(Some(Vec::with_capacity(128)));
        let value = compute();
        Self { value, keys: NOTED.replace(outer).into_iter().flatten().collect() }
    }

    /// Whoever uses the value has read its inputs too.
    pub fn get(&self) -> &T {
        NOTED.with_borrow_mut(|noted| noted.iter_mut().for_each(|noted| noted.extend(self.keys.iter())));
        &self.value
    }
}

impl<T, E> Noted<Result<T, E>> {
    pub fn transpose(self) -> Result<Noted<T>, E> {
        Ok(Noted { value: self.value?, keys: self.keys })
    }
}

/// The inputs of one result, which may be worked out in parts and on several threads.
#[derive(Default)]
pub struct Inputs(Mutex<Vec<Key>>);

impl Inputs {
    pub fn collect<T>(&self, compute: impl FnOnce() -> T) -> T {
        let Noted { value, keys } = Noted::of(compute);
        self.extend(keys.iter());
        value
    }

    pub fn extend(&self, keys: impl IntoIterator<Item = Key>) {
        self.0.lock().unwrap().extend(keys);
    }

    pub fn take(&self) -> Keys {
        std::mem::take(&mut *self.0.lock().unwrap()).into_iter().collect()
    }
}

/// The inputs that differ between two runs.
#[derive(Default)]
pub struct Changed(FxHashSet<Key>);

impl Changed {
    pub fn add(&mut self, input: Input) {
        self.0.insert(input.key());
    }

    /// The file at `path` has another content or another past. `came_or_went` tells that it was added or removed.
    pub fn add_file(&mut self, file: &[u8], came_or_went: bool) {
        self.add(Input::File(file));
        let mut entry = file;
        while !entry.is_empty() {
            let folder = path::folder(entry);
            self.add(Input::Below(folder));
            if came_or_went {
                self.add(Input::Entry(entry));
                self.add(Input::Name(path::file_name(entry)));
            }
            entry = folder;
        }
        if came_or_went {
            self.add(Input::Folder(path::folder(file)));
            self.add(Input::Paths);
        }
    }

    pub fn has(&self, input: Input) -> bool {
        self.0.contains(&input.key())
    }

    pub fn has_any(&self, keys: &Keys) -> bool {
        keys.iter().any(|key| self.0.contains(&key))
    }
}
