//! What each file of a checkout holds, and a digest of those that some patterns select.
//!
//! `gates run --reuse` asks for hundreds of digests of one tree, so a pattern is tried only where it can match.

use std::collections::BTreeMap;
use std::ops::Range;

use bstr::{BString, ByteSlice};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::cite::{Glob, selects};
use crate::git::path;

pub struct Contents {
    /// The paths and the contents, one after the other.
    text: Vec<u8>,
    /// Sorted by path.
    files: Vec<File>,
    /// By the hash of a folder's own name: the files below each folder of that name.
    folders: FxHashMap<u64, Vec<Range<usize>>>,
    /// By the hash of a file's own name.
    names: Vec<(u64, usize)>,
}

struct File {
    path: Range<usize>,
    /// A mode and an object id.
    content: Range<usize>,
}

impl Contents {
    /// `index` is as `git ls-files -z -v --stage` prints it. `edits` outrank it, and `None` there deletes a file.
    pub fn new(index: &[u8], edits: &BTreeMap<BString, Option<String>>) -> Self {
        let indexed = index.split_str("\0").filter_map(|record| {
            let (head, path) = record.split_once_str("\t")?;
            let content = head.get(2..)?.rsplit_once_str(" ")?.0;
            (!edits.contains_key(path.as_bstr())).then_some((path, content))
        });
        let edited =
            edits.iter().filter_map(|(path, content)| Some((&path[..], content.as_ref()?.as_bytes())));
        let mut entries: Vec<_> = indexed.chain(edited).collect();
        entries.sort();
        let mut text = Vec::with_capacity(index.len());
        let mut add = |bytes: &[u8]| {
            text.extend_from_slice(bytes);
            text.len() - bytes.len()..text.len()
        };
        let files = entries.iter().map(|(path, content)| File { path: add(path), content: add(content) });
        let files = files.collect();
        let mut folders = FxHashMap::<_, Vec<Range<usize>>>::default();
        let mut names = Vec::with_capacity(entries.len());
        for (at, (file, _)) in entries.iter().enumerate() {
            names.push((xxh3_64(path::file_name(file)), at));
            for name in path::segments(path::folder(file)) {
                let ranges = folders.entry(xxh3_64(name)).or_default();
                match ranges.last_mut() {
                    Some(last) if last.end >= at => last.end = at + 1,
                    _ => ranges.push(at..at + 1),
                }
            }
        }
        names.sort_unstable();
        Self { text, files, folders, names }
    }

    /// The paths that the patterns select, in order.
    pub fn matching<'a>(&'a self, globs: &'a [Glob]) -> impl Iterator<Item = &'a [u8]> {
        self.selected(globs).map(|file| &self.text[file.path.clone()])
    }

    pub fn symlinks(&self) -> impl Iterator<Item = &[u8]> {
        let links = self.files.iter().filter(|file| self.text[file.content.clone()].starts_with(b"120000"));
        links.map(|file| &self.text[file.path.clone()])
    }

    /// It changes with the name, mode or content of any selected file. `None` if none is selected.
    pub fn digest(&self, globs: &[Glob]) -> Option<u128> {
        let mut files = self.selected(globs).peekable();
        files.peek()?;
        let mut hasher = Xxh3::new();
        for part in files.flat_map(|file| [&file.path, &file.content]) {
            hasher.update(&self.text[part.clone()]);
            hasher.update(b"\0");
        }
        Some(hasher.digest128())
    }

    fn selected<'a>(&'a self, globs: &'a [Glob]) -> impl Iterator<Item = &'a File> {
        let positive = globs.iter().filter(|glob| !glob.written.starts_with('!'));
        let mut ranges: Vec<_> = positive.flat_map(|glob| self.candidates(glob)).collect();
        ranges.sort_unstable_by_key(|range| range.start);
        let mut reached = 0;
        let positions = ranges.into_iter().flat_map(move |range| {
            let start = range.start.max(reached);
            reached = reached.max(range.end);
            start..range.end
        });
        positions.map(|at| &self.files[at]).filter(|file| selects(globs, &self.text[file.path.clone()]))
    }

    /// Each plain name in a pattern must be in a path that it matches. The rarest one gives the fewest files to try.
    fn candidates(&self, glob: &Glob) -> Vec<Range<usize>> {
        let with_name = |name: &[u8]| {
            let hash = xxh3_64(name);
            let files = self.names[self.names.partition_point(|(other, _)| *other < hash)..].iter();
            let files = files.take_while(|(other, _)| *other == hash).map(|(_, at)| *at..at + 1);
            files.chain(self.folders.get(&hash).into_iter().flatten().cloned()).collect::<Vec<_>>()
        };
        let size = |ranges: &Vec<Range<usize>>| ranges.iter().map(ExactSizeIterator::len).sum::<usize>();
        let everything = || std::iter::once(0..self.files.len()).collect();
        glob.plain_names().map(with_name).min_by_key(size).unwrap_or_else(everything)
    }
}
