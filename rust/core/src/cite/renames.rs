//! Tells which of the files that a commit deleted became which of those that it added.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::reader::{Blob, Reader};
use crate::error::Result;
use crate::git::path;

/// A line or a blob that more added files than this share says nothing about any of them.
const COMMON: usize = 16;
/// The share of its distinctive lines that a renamed file keeps, in percent: with a new file name, and with its own.
const SIMILAR: usize = 50;
const SIMILAR_WITH_NAME: usize = 20;
const IDENTICAL: usize = 101;

type File<'a> = (&'a [u8], Blob);
/// How similar, and the positions of the deleted and the added file.
type Candidate = (usize, usize, usize);

/// The renames, as positions in `deleted` and `added`. A tie is no rename.
pub fn pair_files(reader: &Reader, deleted: &[File], added: &[File]) -> Result<Vec<(usize, usize)>> {
    let mut pairing =
        Pairing { deleted, added, successor: vec![None; deleted.len()], taken: vec![false; added.len()] };
    // Thousands of files can be identical, so the longest shared tail of the path goes first.
    for segments in [4, 3, 2, 1, 0] {
        pairing.settle(&pairing.identical(segments));
    }
    if pairing.successor.contains(&None) && pairing.taken.contains(&false) {
        let candidates = [pairing.identical(0), pairing.similar(reader)?].concat();
        // The second round knows where the first one sent each folder.
        pairing.settle(&candidates);
        pairing.settle(&candidates);
    }
    Ok(pairing.pairs().collect())
}

struct Pairing<'a> {
    deleted: &'a [File<'a>],
    added: &'a [File<'a>],
    successor: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl Pairing<'_> {
    fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        self.successor.iter().enumerate().filter_map(|(from, to)| Some((from, (*to)?)))
    }

    fn free_deleted(&self) -> impl Iterator<Item = (usize, &File<'_>)> {
        self.deleted.iter().enumerate().filter(|(from, _)| self.successor[*from].is_none())
    }

    fn free_added(&self) -> impl Iterator<Item = (usize, &File<'_>)> {
        self.added.iter().enumerate().filter(|(to, _)| !self.taken[*to])
    }

    fn settle(&mut self, candidates: &[Candidate]) {
        let (deleted, added) = (self.deleted, self.added);
        let folders = |from: usize, to: usize| (path::folder(deleted[from].0), path::folder(added[to].0));
        let moved_folders: FxHashSet<_> = self.pairs().map(|(from, to)| folders(from, to)).collect();
        let rank = |(score, from, to): &Candidate| {
            let (tail, head) = likeness(deleted[*from].0, added[*to].0);
            Reverse((*score, tail, moved_folders.contains(&folders(*from, *to)), head))
        };
        let mut ranked: Vec<_> = candidates.iter().map(|it| (rank(it), it.1, it.2)).collect();
        ranked.sort_unstable();
        ranked.dedup();
        let (mut tied_deleted, mut tied_added) = (FxHashSet::default(), FxHashSet::default());
        for equals in ranked.chunk_by(|a, b| a.0 == b.0) {
            let is_open =
                |(_, from, to): &&(_, usize, usize)| self.successor[*from].is_none() && !self.taken[*to];
            let open: Vec<_> = equals.iter().filter(is_open).collect();
            let (mut seen_deleted, mut seen_added) = (FxHashSet::default(), FxHashSet::default());
            for (_, from, to) in &open {
                tied_deleted.extend((!seen_deleted.insert(from)).then_some(*from));
                tied_added.extend((!seen_added.insert(to)).then_some(*to));
            }
            for (_, from, to) in open
                .into_iter()
                .filter(|(_, from, to)| !tied_deleted.contains(from) && !tied_added.contains(to))
            {
                (self.successor[*from], self.taken[*to]) = (Some(*to), true);
            }
        }
    }

    /// Files with one blob whose paths end in the same `segments`.
    fn identical(&self, segments: usize) -> Vec<Candidate> {
        let key =
            |(path, blob): &File| (blob.id, (segments > 0).then(|| path::tail(path, segments).to_vec()));
        let mut by_blob = FxHashMap::<_, Vec<_>>::default();
        self.free_added().for_each(|(to, file)| by_blob.entry(key(file)).or_default().push(to));
        let copies = |file| by_blob.get(&key(file)).filter(|it| it.len() <= COMMON).into_iter().flatten();
        self.free_deleted()
            .flat_map(|(from, file)| copies(file).map(move |to| (IDENTICAL, from, *to)))
            .collect()
    }

    fn similar(&self, reader: &Reader) -> Result<Vec<Candidate>> {
        let distinctive =
            |blob: Blob| reader.version(blob).map(|it| it.map_or(Vec::new(), |it| it.distinctive()));
        let (mut lines, mut sizes) = (Vec::new(), vec![0; self.added.len()]);
        for (to, (_, blob)) in self.free_added() {
            let hashes = distinctive(*blob)?;
            sizes[to] = hashes.len();
            lines.extend(hashes.into_iter().map(|hash| (hash, to as u32)));
        }
        lines.sort_unstable();
        let mut candidates = Vec::new();
        for (from, (path, blob)) in self.free_deleted() {
            let hashes = distinctive(*blob)?;
            let (mut shared, mut common) = (FxHashMap::<usize, usize>::default(), 0);
            for hash in &hashes {
                let holders =
                    lines[lines.partition_point(|it| it.0 < *hash)..].iter().take_while(|it| it.0 == *hash);
                if holders.clone().nth(COMMON).is_some() {
                    common += 1;
                } else {
                    holders.for_each(|(_, to)| *shared.entry(*to as usize).or_default() += 1);
                }
            }
            let score = |to: usize, count: usize| {
                (200 * count / (hashes.len() + sizes[to]).saturating_sub(2 * common).max(1)).min(100)
            };
            let least =
                |to: usize| if likeness(path, self.added[to].0).0 > 0 { SIMILAR_WITH_NAME } else { SIMILAR };
            let scored = shared.into_iter().map(|(to, count)| (score(to, count), from, to));
            candidates.extend(scored.filter(|(score, _, to)| *score >= least(*to)));
        }
        Ok(candidates)
    }
}

/// How many trailing and leading segments two paths share.
fn likeness(a: &[u8], b: &[u8]) -> (usize, usize) {
    let (a, b) = (|| path::segments(a), || path::segments(b));
    (
        a().rev().zip(b().rev()).take_while(|(a, b)| a == b).count(),
        a().zip(b()).take_while(|(a, b)| a == b).count(),
    )
}
