//! How the files of the snapshot have the words that references ask about.

use std::collections::BTreeMap;

use bstr::BString;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::cite::definition;
use crate::cite::inventory::CitingFile;
use crate::cite::reader::{Blob, Reader};
use crate::cite::scan::code::{self, Usage};
use crate::cite::scan::{self, Claim, Language, Style};
use crate::error::{Result, unless_missing};
use crate::git::{Oid, Snapshot, path};
use crate::inputs::{Changed, Input, note};
use crate::text::last_part;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Word {
    /// The strongest that any file has.
    pub usage: Usage,
    /// The file that declares it, if only one does.
    pub declared_in: Option<BString>,
}

/// By the hash of each word that was asked about. `None` if no file has it.
pub type Words = BTreeMap<u64, Option<Word>>;

/// The words of one file, by hash.
type Usages = Vec<(u64, Usage)>;

#[derive(Default)]
pub struct Vocabulary {
    words: Words,
    /// Some file could not be read, so no word is known to be absent.
    pub(super) has_gaps: bool,
}

pub(super) fn may_have_names(language: Language) -> bool {
    !language.is_prose() && language != Language::Data
}

/// The words of one file that are wanted. `None` if it cannot be read.
fn words_in(
    reader: &Reader,
    file: &[u8],
    id: Oid,
    is_wanted: impl Fn(u64) -> bool,
) -> Result<Option<Usages>> {
    // The baseline lists the very names that are gone, and must not bring them back.
    if file.starts_with(b".gates/") {
        return Ok(Some(Vec::new()));
    }
    let blob = Blob::new(id, file);
    let words = if may_have_names(blob.language) {
        unless_missing(reader.vocabulary(blob))?
    } else {
        Some(Vec::new())
    };
    // A module is named by its file or its folder.
    let modules = path::segments(file).map(|name| (code::word_hash(path::stem(name)), Usage::Used));
    // Any C program may call a function of the system's.
    let of_any = |(hash, usage)| {
        (hash, if usage == Usage::Called && blob.language == Language::C { Usage::Used } else { usage })
    };
    Ok(words.map(|words| {
        words.into_iter().map(of_any).chain(modules).filter(|(hash, _)| is_wanted(*hash)).collect()
    }))
}

/// `words_in` for each file of the snapshot.
fn words_everywhere(
    reader: &Reader,
    snapshot: &Snapshot,
    wanted: &FxHashSet<u64>,
) -> Result<Vec<Option<Usages>>> {
    let files = if wanted.is_empty() { &[][..] } else { &snapshot.files };
    reader.repo.progress.begin("reading names", files.len());
    let found = files.par_iter().map(|(file, id)| {
        reader.repo.progress.tick()?;
        words_in(reader, file, *id, |hash| wanted.contains(&hash))
    });
    found.collect()
}

fn add_usage(known: &mut Option<Word>, usage: Usage, file: &BString) {
    match known {
        Some(word) if word.usage > usage => {}
        Some(word) if word.usage == usage => word.declared_in = None,
        _ => *known = Some(Word { usage, declared_in: (usage == Usage::Declared).then(|| file.clone()) }),
    }
}

impl Vocabulary {
    /// The words of an earlier snapshot, now that `files` have gone from their first blob to their second. Those that
    /// this affects are added to `changed`.
    pub fn after(
        reader: &Reader,
        snapshot: &Snapshot,
        earlier: &Words,
        files: &[(&BString, [Option<Oid>; 2])],
        changed: &mut Changed,
    ) -> Result<Self> {
        let mut vocabulary = Self { words: earlier.clone(), has_gaps: false };
        let (mut touched, mut weakened) = (FxHashSet::default(), FxHashSet::default());
        let read = |file: &BString, id: Option<Oid>| match id {
            // An earlier text that was never committed is gone, and nobody should be told to fetch it.
            Some(id)
                if !reader.can_read_vocabulary(Blob::new(id, file)) && may_have_names(Language::of(file)) =>
            {
                Ok(None)
            }
            Some(id) => words_in(reader, file, id, |hash| earlier.contains_key(&hash)),
            None => Ok(Some(Vec::new())),
        };
        let files = if earlier.is_empty() { &[] } else { files };
        let versions =
            files.par_iter().map(|(file, [then, now])| Ok(read(file, *then)?.zip(read(file, *now)?)));
        for ((file, _), versions) in files.iter().zip(versions.collect::<Result<Vec<_>>>()?) {
            let Some((then, now)) = versions else {
                weakened.extend(earlier.keys());
                break;
            };
            let [then, now] = [then, now].map(FxHashSet::from_iter);
            for &(hash, usage) in then.difference(&now) {
                touched.insert(hash);
                weakened
                    .extend(earlier[&hash].as_ref().is_none_or(|word| word.usage <= usage).then_some(hash));
            }
            for &(hash, usage) in now.difference(&then) {
                touched.insert(hash);
                add_usage(vocabulary.words.entry(hash).or_default(), usage, file);
            }
        }
        // Only all the files can tell whether another one has a word as strongly.
        vocabulary.learn(reader, snapshot, &weakened)?;
        for &hash in touched.union(&weakened) {
            changed.add(Input::Word(hash));
        }
        for (hash, then) in earlier {
            if vocabulary.has_gaps || vocabulary.words[hash] != *then {
                changed.add(Input::Usage(*hash));
            }
        }
        Ok(vocabulary)
    }

    pub fn learn_words_of<'a>(
        &mut self,
        reader: &Reader,
        snapshot: &Snapshot,
        files: impl Iterator<Item = &'a CitingFile>,
    ) -> Result<()> {
        let mut wanted = FxHashSet::default();
        for reference in files.filter(|file| super::is_checked(file)).flat_map(|file| &file.scan.references) {
            match (&reference.claim, &reference.file) {
                (Claim::Name { name, .. }, None) => {
                    wanted
                        .extend(definition::parts(name).iter().map(|part| code::word_hash(part.as_bytes())));
                }
                (_, Some(file)) if file.style == Style::Plain && !file.path.contains(&b'/') => {
                    wanted.insert(code::word_hash(&file.path));
                }
                _ => {}
            }
        }
        wanted.retain(|hash| !self.words.contains_key(hash));
        self.learn(reader, snapshot, &wanted)
    }

    fn learn(&mut self, reader: &Reader, snapshot: &Snapshot, wanted: &FxHashSet<u64>) -> Result<()> {
        let mut learnt: FxHashMap<_, _> = wanted.iter().map(|hash| (*hash, None)).collect();
        for (words, (file, _)) in words_everywhere(reader, snapshot, wanted)?.into_iter().zip(&snapshot.files)
        {
            self.has_gaps |= words.is_none();
            for (hash, usage) in words.into_iter().flatten() {
                add_usage(learnt.entry(hash).or_default(), usage, file);
            }
        }
        self.words.extend(learnt);
        Ok(())
    }

    /// `None` if some file could not be read. It may be fetched at any time, so no result of references can be kept then.
    pub fn into_words(self) -> Option<Words> {
        (!self.has_gaps).then_some(self.words)
    }

    pub(super) fn word(&self, word: &[u8]) -> Option<&Word> {
        let hash = code::word_hash(word);
        note(Input::Usage(hash));
        self.words.get(&hash)?.as_ref()
    }

    /// For each of `words` that some file has: the files that have it most strongly, by position in the snapshot.
    pub(super) fn holders<'a>(
        &self,
        reader: &Reader,
        snapshot: &Snapshot,
        words: impl Iterator<Item = &'a str>,
    ) -> Result<Holders> {
        let strongest = |hash: u64| Some(self.words.get(&hash)?.as_ref()?.usage);
        let wanted =
            words.map(|word| code::word_hash(word.as_bytes())).filter(|hash| strongest(*hash).is_some());
        let mut holders = Holders::default();
        for (file, words) in words_everywhere(reader, snapshot, &wanted.collect())?.into_iter().enumerate() {
            for (hash, _) in
                words.into_iter().flatten().filter(|(hash, usage)| strongest(*hash) == Some(*usage))
            {
                holders.0.entry(hash).or_default().push(file);
            }
        }
        Ok(holders)
    }

    /// A call of a plain word such as `open` may be of one that the language has.
    fn is_in_code(&self, word: &str) -> bool {
        let least = if scan::looks_like_code(word.as_bytes()) { Usage::Used } else { Usage::Called };
        self.word(word.as_bytes()).is_some_and(|word| word.usage >= least)
    }

    /// `name` up to the first part that the code lacks. Only a type counts among its qualifiers, since any other
    /// word may be a variable of the page's own.
    pub(super) fn missing_part<'a>(&self, name: &'a str) -> Option<&'a str> {
        let ends = name.match_indices([':', '.']).map(|(at, _)| at).chain([name.len()]);
        ends.map(|end| &name[..end]).find(|start| {
            let part = last_part(start);
            (start.len() == name.len() || part.starts_with(char::is_uppercase)) && !self.is_in_code(part)
        })
    }
}

#[derive(Default)]
pub(super) struct Holders(FxHashMap<u64, Vec<usize>>);

impl Holders {
    pub fn of<'a>(&'a self, word: &str, snapshot: &'a Snapshot) -> impl Iterator<Item = &'a (BString, Oid)> {
        let hash = code::word_hash(word.as_bytes());
        note(Input::Word(hash));
        let files = self.0.get(&hash).into_iter().flatten().map(|at| &snapshot.files[*at]);
        files.inspect(|(path, _)| note(Input::File(path)))
    }
}
