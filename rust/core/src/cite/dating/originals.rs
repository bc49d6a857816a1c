//! Finds where a citation was written before its commit was rebased, amended, squashed, picked or stashed.
//!
//! Such a commit seems to write the citation, but only copies it onto a file that may have shifted. The
//! original is an earlier commit, on another line of history, that has the same numbers in the same sentence.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use bstr::BString;
use rustc_hash::FxHashMap;

use super::pair::{Scope, pair};
use super::{Dater, Lineage, Writing};
use crate::cite::scan::{Cited, Context, Mention, lists};
use crate::error::{Result, unless_missing};
use crate::git::{Change, Node, PathId};
use crate::inputs::Noted;

/// Words around a citation that are at least this similar are the same sentence, a little reworded.
pub const SAME_WORDS: f32 = 0.6;

pub struct Original {
    pub lineage: Lineage,
    /// The copy's message names it, or the copy has its author date, as after a rebase, an amend or a cherry-pick.
    pub is_same_commit: bool,
    /// The commit that holds it.
    pub commit: Node,
    pub likeness: Likeness,
    /// The commits that took its place without changing its parents. The copy itself may be one.
    pub amendments: Vec<Node>,
}

/// What the original has in common with the copy, besides the numbers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    PartOfItsList,
    SimilarWords,
    Sentence,
    WholeList,
}

/// A mention in the version of a page that one commit made.
#[derive(Clone, Copy)]
struct Twin {
    commit: Node,
    page: PathId,
    index: usize,
    likeness: Likeness,
}

/// All that is known of the commits that changed one page.
#[derive(Default)]
pub(super) struct Versions {
    /// The commits that no longer lead to the snapshot, by each file name and numbers that they wrote or reworded.
    lost: FxHashMap<(BString, Cited), Vec<(Node, PathId)>>,
    by_author_date: FxHashMap<i64, Vec<(Node, PathId)>>,
}

impl Dater<'_> {
    /// The original of the numbers that `lineage` had `age` renumberings ago.
    pub fn original(&self, lineage: &Lineage, age: usize) -> Result<Option<Original>> {
        let Some((oldest, newer)) = lineage.numberings().nth(age).and_then(<[_]>::split_last) else {
            return Ok(None);
        };
        // A list or a sentence that came from another commit may have had numbers in common with the one it replaced.
        for writing in newer.iter().filter(|writing| !writing.is_firmly_paired) {
            let original = self.original_of(writing, &[])?;
            if original.as_ref().is_some_and(|original| original.likeness > Likeness::PartOfItsList) {
                return Ok(original);
            }
        }
        let older =
            lineage.numberings().skip(age + 1).flatten().filter(|writing| writing.cited == oldest.cited);
        self.original_of(
            oldest,
            &older.filter_map(|writing| self.history.node(writing.commit)).collect::<Vec<_>>(),
        )
    }

    /// `earlier` are the commits in which the citation got the same numbers before.
    fn original_of(&self, writing: &Writing, earlier: &[Node]) -> Result<Option<Original>> {
        let history = self.history;
        let Some((copy, page)) = history.node(writing.commit).zip(history.path_id(&writing.file)) else {
            return Ok(None);
        };
        let read_versions = || Noted::of(|| self.versions_of(page)).transpose().map(Arc::new);
        let versions = self.versions.get_or_insert_with(&page, read_versions)?;
        let versions = versions.get();
        let with_date_of =
            |commit: Node| versions.by_author_date.get(&history.commit(commit).time).into_iter().flatten();
        let is_before = |commit: Node| {
            !history.reaches(copy, commit)
                && !history.reaches(commit, copy)
                && history.was_made_before(commit, copy)
        };
        let twins_in = |commits: &mut dyn Iterator<Item = &(Node, PathId)>| -> Result<Vec<Twin>> {
            let before = commits.filter(|(commit, _)| is_before(*commit));
            let twins = before
                .map(|&(commit, path)| self.if_fetched(commit, self.twin_in(commit, path, page, writing)));
            twins.filter_map(Result::transpose).collect()
        };

        let named: Vec<_> = history
            .commit(copy)
            .originals
            .iter()
            .filter_map(|id| Some((history.node(Some(*id))?, page)))
            .collect();
        let mut twins = twins_in(&mut with_date_of(copy).filter(|_| writing.commit.is_some()).chain(&named))?;
        for &amended in self.amended_by(copy).iter().filter(|commit| is_before(**commit)) {
            if twins.is_empty() {
                twins.extend(
                    self.if_fetched(amended, self.twin_before_amendment(amended, copy, page, writing))?,
                );
            }
        }
        let is_a_version = !twins.is_empty();
        if !is_a_version {
            // A commit whose copy is in this history already is not what a citation here was renumbered from.
            let is_used_up = |lost: Node| {
                let same_date = with_date_of(lost)
                    .filter(|(other, _)| !history.is_stash(lost) && !history.reaches(lost, *other));
                let mut copies = same_date.map(|(commit, _)| commit).chain(earlier);
                copies.any(|other| {
                    *other != copy && history.reaches(copy, *other) && history.was_made_before(lost, *other)
                })
            };
            let lost = versions.lost.get(&(writing.spelling.file_name().into(), writing.cited.clone()));
            twins = twins_in(
                &mut lost
                    .into_iter()
                    .flatten()
                    .filter(|(commit, _)| !writing.is_firmly_paired || !is_used_up(*commit)),
            )?;
        }
        // Of the versions of one commit, the first is what its author saw. Of unrelated ones, the last is the likeliest.
        let best = twins.iter().reduce(|best, twin| {
            let is_preferred = history.was_made_before(twin.commit, best.commit) == is_a_version;
            if (twin.likeness, is_preferred) > (best.likeness, false) { twin } else { best }
        });
        let Some(&Twin { commit, page, index, likeness }) = best else { return Ok(None) };
        let Some(blob) = history.blob_at(page, commit)? else { return Ok(None) };
        let later =
            twins.iter().map(|twin| twin.commit).filter(|other| history.was_made_before(commit, *other));
        let amendments =
            later.chain([copy]).filter(|other| history.have_same_parents(*other, commit)).collect();
        let lineage = self.date_from(commit, page, blob, &[index])?.remove(0);
        let is_same_commit = is_a_version && (!history.is_new_work(copy) || named.contains(&(commit, page)));
        Ok(Some(Original { lineage, is_same_commit, commit, likeness, amendments }))
    }

    /// A partial clone need not have the files of other people's branches. It must have those of its own commits.
    fn if_fetched<T: Default>(&self, commit: Node, read: Result<T>) -> Result<T> {
        if self.history.was_made_here(commit) {
            read
        } else {
            unless_missing(read).map(Option::unwrap_or_default)
        }
    }

    /// The commits that `copy` may have taken the place of: they have its parents and its author date.
    fn amended_by(&self, copy: Node) -> Vec<Node> {
        let history = self.history;
        if history.is_new_work(copy) {
            return Vec::new();
        }
        let same_date = history.left_behind_at(history.commit(copy).time).iter().copied();
        same_date.filter(|other| history.have_same_parents(*other, copy)).collect()
    }

    /// An amendment is an edit like any other. It may have reworded the sentence, respelled its path or renamed its page.
    fn twin_before_amendment(
        &self,
        amended: Node,
        copy: Node,
        own_page: PathId,
        writing: &Writing,
    ) -> Result<Option<Twin>> {
        let ours = self.stepper.mentions(own_page, writing.blob)?;
        for change in self.history.changes_in(amended) {
            let Some(blob) = change.new else { continue };
            let scope = match self.history.blob_at(change.path, copy)? {
                _ if change.path == own_page => Scope::OneFile,
                None => Scope::AcrossFiles,
                Some(_) => continue,
            };
            let theirs = self.stepper.mentions(change.path, blob)?;
            let link =
                pair(&Vec::from_iter(&*theirs), &Vec::from_iter(&*ours), scope)[writing.index as usize];
            if let Some(link) = link.filter(|link| link.is_firm && theirs[link.old].cited == writing.cited) {
                let likeness =
                    if writing.context.has_words() { Likeness::Sentence } else { Likeness::PartOfItsList };
                return Ok(Some(Twin { commit: amended, page: change.path, index: link.old, likeness }));
            }
        }
        Ok(None)
    }

    /// The mention that is `writing`, of `own_page`, in the version of `page` that another commit has.
    fn twin_in(
        &self,
        commit: Node,
        page: PathId,
        own_page: PathId,
        writing: &Writing,
    ) -> Result<Option<Twin>> {
        let Some(blob) = self.history.blob_at(page, commit)? else { return Ok(None) };
        let (theirs, ours) =
            (self.stepper.mentions(page, blob)?, self.stepper.mentions(own_page, writing.blob)?);
        let around = lists::around(&ours, writing.index as usize, usize::MAX);
        let (own, position) = (&ours[writing.index as usize], writing.index as usize - around.start);
        let own_list = &ours[around];
        let is_alike = |a: &Mention, b: &Mention| {
            (a.spelling.file_name(), &a.cited) == (b.spelling.file_name(), &b.cited)
        };
        let likeness = |index: usize| {
            let (Context { near, wide }, around) =
                (theirs[index].context, lists::around(&theirs, index, usize::MAX));
            let is_in_its_place =
                (index - around.start, around.len()) == (position, own_list.len()) && around.len() > 1;
            let list = &theirs[around];
            let shared =
                list.iter().filter(|item| own_list.iter().any(|other| is_alike(item, other))).count();
            if own.context.has_words() {
                let is_similar = theirs[index].context.similarity(&own.context) >= SAME_WORDS;
                if near == own.context.near {
                    Some(Likeness::Sentence)
                } else {
                    is_similar.then_some(Likeness::SimilarWords)
                }
            } else if lists::are_same(list, own_list) && (list.len() > 1 || wide == own.context.wide) {
                Some(Likeness::WholeList)
            } else {
                (near == own.context.near && (2 * shared > list.len() || is_in_its_place))
                    .then_some(Likeness::PartOfItsList)
            }
        };
        let candidates = (0..theirs.len()).filter(|index| is_alike(&theirs[*index], own));
        let twins =
            candidates.filter_map(|index| Some(Twin { commit, page, index, likeness: likeness(index)? }));
        Ok(twins.max_by_key(|twin| {
            let context = theirs[twin.index].context;
            (
                twin.likeness,
                context.near == own.context.near,
                context == own.context,
                Reverse(twin.index.abs_diff(writing.index as usize)),
            )
        }))
    }

    fn versions_of(&self, page: PathId) -> Result<Versions> {
        let history = self.history;
        let mut versions = Versions::default();
        for page in self.former_paths(page)? {
            for change in history.changes_to(page).filter(|change| change.new.is_some()) {
                let commit = change.commit;
                versions.by_author_date.entry(history.commit(commit).time).or_default().push((commit, page));
                if !history.is_current(commit) {
                    for key in self.if_fetched(commit, self.written_in(change))? {
                        versions.lost.entry(key).or_default().push((commit, page));
                    }
                }
            }
        }
        Ok(versions)
    }

    /// `page`, and the paths that it had before. A branch may be rebased over the renaming of its page.
    fn former_paths(&self, page: PathId) -> Result<Vec<PathId>> {
        let (mut paths, mut next) = (vec![page], 0);
        while let Some(&path) = paths.get(next) {
            let additions =
                self.history.changes_to(path).filter(|change| change.old.iter().all(Option::is_none));
            // The second question has another answer after many a checkout, so few pages should depend on it.
            let may_be_a_rename = |change: &&Change| {
                (change.old.len() > 1
                    || self.history.changes_in(change.commit).any(|other| other.new.is_none()))
                    && self.history.has_other_lines()
            };
            for change in additions.filter(|change| change.new.is_some()).filter(may_be_a_rename) {
                for source in unless_missing(self.stepper.timeline.sources(change))?.unwrap_or_default() {
                    paths.extend(Some(source.path).filter(|path| !paths.contains(path)));
                }
            }
            next += 1;
        }
        Ok(paths)
    }

    /// The file name and numbers of each citation that a change wrote or reworded, or whose list it changed.
    fn written_in(&self, change: &Change) -> Result<BTreeSet<(BString, Cited)>> {
        let history = self.history;
        let key = ("written", history.shape, history.commit(change.commit).id, history.path(change.path));
        history.cache.memo(&key, || {
            let new =
                self.stepper.mentions(change.path, change.new.expect("a change that wrote the file"))?;
            let mut written: Vec<_> = lists::all(&new).map(|list| &new[list]).collect();
            for blob in change.old.iter().flatten() {
                let old = self.stepper.mentions(change.path, *blob)?;
                let mut by_first_item = FxHashMap::<_, Vec<_>>::default();
                for list in lists::all(&old) {
                    by_first_item.entry(old[list.start].key()).or_default().push(&old[list]);
                }
                written.retain(|list| {
                    !by_first_item
                        .get(&list[0].key())
                        .into_iter()
                        .flatten()
                        .any(|other| lists::are_same(list, other))
                });
            }
            Ok(written
                .into_iter()
                .flatten()
                .map(|mention| (mention.spelling.file_name().into(), mention.cited.clone()))
                .collect())
        })
    }
}
