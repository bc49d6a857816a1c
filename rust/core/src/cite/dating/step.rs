//! One step back in time: where each citation of a changed file stood before that commit.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::pair::{Link, SAME_SENTENCE, Scope, pair};
use crate::cite::per_commit::PerCommit;
use crate::cite::reader::Blob;
use crate::cite::scan::Mention;
use crate::cite::timeline::{Earlier, Timeline};
use crate::error::Result;
use crate::git::{Change, Node, Oid, PathId};

#[derive(Clone, Copy)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct Source {
    pub file: Earlier,
    pub index: usize,
    /// The path and the numbers are as they were.
    pub is_unchanged: bool,
    /// The numbers are as they were.
    keeps_numbers: bool,
    pub is_firm: bool,
    /// It is in a list that is just as it was. In any other, an equal number may be chance.
    is_in_untouched_list: bool,
}

impl Source {
    fn new(file: Earlier, link: Link, old: &Mention, new: &Mention) -> Self {
        // A conflict can put another sentence with the same numbers in its place.
        let is_other_sentence =
            old.context.near != new.context.near && old.context.similarity(&new.context) < SAME_SENTENCE;
        let (is_unchanged, keeps_numbers) = (old.key() == new.key(), old.cited == new.cited);
        Self {
            file,
            index: link.old,
            is_unchanged,
            keeps_numbers,
            is_firm: link.is_firm && !(is_unchanged && is_other_sentence),
            is_in_untouched_list: false,
        }
    }

    /// Whether it is good enough not to look in the commit's other files.
    fn is_settled(self) -> bool {
        self.is_firm || self.is_unchanged
    }

    fn rank(source: Option<Self>) -> Option<[bool; 4]> {
        source.map(|source| {
            [source.is_in_untouched_list, source.is_unchanged, source.keeps_numbers, source.is_firm]
        })
    }
}

/// Keeping both sides of a conflict can double a sentence or the items of a list. Outside a merge, only a whole
/// sentence is taken for a double, since a few words or none may well be typed again.
fn link_doubles(old: &[Mention], new: &[Mention], links: &mut [Option<Link>], is_merge: bool) {
    let mut first = None::<FxHashMap<_, _>>;
    for (link, mention) in links.iter_mut().zip(new) {
        if link.is_none() && (is_merge || mention.context.is_a_sentence()) {
            let last_first = old.iter().enumerate().rev();
            let first = first.get_or_insert_with(|| {
                last_first.map(|(index, old)| ((old.context.near, old.key()), index)).collect()
            });
            *link = first.get(&(mention.context.near, mention.key())).map(|&old| Link { old, is_firm: true });
        }
    }
}

/// The citations that one commit carried from file to file, by where they arrived.
type Arrivals = FxHashMap<(PathId, usize), Source>;

pub struct Stepper<'a> {
    pub timeline: &'a Arc<Timeline>,
    arrivals: PerCommit<Arrivals>,
}

impl<'a> Stepper<'a> {
    pub fn new(timeline: &'a Arc<Timeline>) -> Self {
        Self { timeline, arrivals: PerCommit::default() }
    }

    pub fn mentions(&self, path: PathId, blob: Oid) -> Result<Arc<[Mention]>> {
        self.timeline.reader.mentions(Blob { id: blob, language: self.timeline.citing_language(path) })
    }

    /// The source of each mention in `new` within the file's own past.
    pub fn within_file(&self, change: &Change, new: &[Mention]) -> Result<Vec<Option<Source>>> {
        let mut sources = vec![None; new.len()];
        let earlier = self.timeline.sources(change)?;
        let is_merge = earlier.len() > 1;
        if earlier.is_empty()
            && let Some(file) = self.timeline.before_deletion(change)
        {
            let old = self.mentions(file.path, file.blob)?;
            let links = pair(&Vec::from_iter(&*old), &Vec::from_iter(new), Scope::OneFile);
            for ((source, link), mention) in sources.iter_mut().zip(links).zip(new) {
                // A new page of the same name may well cite the same numbers for another reason.
                let link = link.filter(|link| old[link.old].context.near == mention.context.near);
                *source = link.map(|link| Source::new(file, link, &old[link.old], mention));
            }
        }
        for file in earlier.into_iter().chain(self.before_reverted(change)?) {
            let old = self.mentions(file.path, file.blob)?;
            let mut links = pair(&Vec::from_iter(&*old), &Vec::from_iter(new), Scope::OneFile);
            let is_untouched = self.pair_lists(file, &old, change, new, &mut links)?;
            link_doubles(&old, new, &mut links, is_merge);
            for (index, mention) in new.iter().enumerate() {
                let source = links[index].map(|link| Source {
                    is_in_untouched_list: is_untouched[index],
                    ..Source::new(file, link, &old[link.old], mention)
                });
                if Source::rank(source) > Source::rank(sources[index]) {
                    sources[index] = source;
                }
            }
        }
        Ok(sources)
    }

    /// Prefers another file of the same commit to a weak source in the file itself.
    pub fn settle(&self, change: &Change, index: usize, own: Option<Source>) -> Result<Option<Source>> {
        if own.is_some_and(Source::is_settled) {
            return Ok(own);
        }
        let arrivals = self
            .arrivals
            .get_or_compute(&self.timeline.history, change.commit, || self.find_arrivals(change.commit))?;
        Ok(arrivals.get(&(change.path, index)).copied().or(own))
    }

    /// The file before the commit that this one reverts: a revert gives births back.
    fn before_reverted(&self, change: &Change) -> Result<Option<Earlier>> {
        let history = &self.timeline.history;
        let commit = history.commit(change.commit);
        let undoes =
            |later: &Change, earlier: &Change| later.old == [earlier.new] && earlier.old == [later.new];
        let named = history
            .reverts(change.commit)
            .and_then(|id| history.node(Some(id)))
            .filter(|it| history.reaches(change.commit, *it));
        let reverted = named.or_else(|| {
            let parent = *history.parents(change.commit).first()?;
            if commit.says_revert {
                let mut earlier =
                    history.changes_to(change.path).rev().filter(|it| history.reaches(parent, it.commit));
                return earlier.next().filter(|it| undoes(change, it)).map(|it| it.commit);
            }
            // Without a message to say so, only the exact inverse of the commit before is a revert.
            let (mut later, mut earlier) = (history.changes_in(change.commit), history.changes_in(parent));
            let is_inverse = later
                .all(|it| earlier.next().is_some_and(|other| it.path == other.path && undoes(it, other)));
            (is_inverse && earlier.next().is_none()).then_some(parent)
        });
        let Some(&commit) = reverted.and_then(|it| history.parents(it).first()) else {
            return Ok(None);
        };
        Ok(history.blob_at(change.path, commit)?.map(|blob| Earlier { commit, path: change.path, blob }))
    }

    fn find_arrivals(&self, commit: Node) -> Result<Arrivals> {
        let history = &self.timeline.history;
        if history.changes_in(commit).nth(1).is_none() {
            return Ok(Arrivals::default());
        }
        let parents = history.parents(commit);
        let mut citing = Vec::new();
        for change in history.changes_in(commit) {
            for (parent, blob) in
                parents.iter().zip(&change.old).filter_map(|(parent, blob)| Some((parent, (*blob)?)))
            {
                let mentions = self.mentions(change.path, blob)?;
                if !mentions.is_empty() {
                    citing.push((Earlier { commit: *parent, path: change.path, blob }, mentions, change));
                }
            }
        }
        // Most commits take no citation out of any file, and then nothing more need be read.
        let mut left = Vec::new();
        for (file, old, change) in &citing {
            let successor = change.new.is_none().then(|| self.timeline.renames(commit)).transpose()?;
            let path =
                successor.and_then(|it| it.successor.get(&change.path).copied()).unwrap_or(change.path);
            let new = history
                .blob_at(path, commit)?
                .map(|blob| self.mentions(path, blob))
                .transpose()?
                .unwrap_or_default();
            let mut stayed = vec![false; old.len()];
            let links = pair(&Vec::from_iter(&**old), &Vec::from_iter(&*new), Scope::OneFile);
            links.into_iter().flatten().for_each(|link| stayed[link.old] = link.is_firm);
            left.extend(
                (0..old.len()).filter(|index| !stayed[*index]).map(|index| (*file, index, &old[index])),
            );
        }
        let mut entered = Vec::new();
        for change in history.changes_in(commit).filter(|_| !left.is_empty()) {
            let new =
                change.new.map(|blob| self.mentions(change.path, blob)).transpose()?.unwrap_or_default();
            let sources = if new.is_empty() { Vec::new() } else { self.within_file(change, &new)? };
            let unexplained =
                sources.iter().enumerate().filter(|(_, source)| !source.is_some_and(Source::is_settled));
            entered.extend(unexplained.map(|(index, _)| (change.path, index, new.clone())));
        }
        let old: Vec<_> = left.iter().map(|(.., mention)| *mention).collect();
        let new: Vec<_> = entered.iter().map(|(_, index, mentions)| &mentions[*index]).collect();
        let links = pair(&old, &new, Scope::AcrossFiles).into_iter().zip(&entered).filter_map(
            |(link, (path, index, mentions))| {
                let (file, old_index, old) = Some(left[link?.old]).filter(|(file, ..)| file.path != *path)?;
                Some((
                    (*path, *index),
                    Source::new(file, Link { old: old_index, is_firm: true }, old, &mentions[*index]),
                ))
            },
        );
        Ok(links.collect())
    }
}
