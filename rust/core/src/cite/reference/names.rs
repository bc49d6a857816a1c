//! A name in backticks, with no path. It holds while the code has it. If the code does not, it is a fault only if this
//! project defined it when the sentence was written.

use std::sync::Arc;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use bstr::{BString, ByteSlice};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::birth::Birth;
use super::verdict::{Fault, Mending, Ruling};
use super::vocabulary::{Holders, Word, may_have_names};
use super::{Checker, Glance, Subject};
use crate::cite::citation::Reason;
use crate::cite::definition::{self, Presence, Proof, Step, is_on_the_side};
use crate::cite::reader::Blob;
use crate::cite::scan::code::{self, Usage};
use crate::cite::scan::{self, Claim, Language, Lines};
use crate::cite::timeline::Timeline;
use crate::cite::trail::Site;
use crate::error::{Result, unless_missing};
use crate::git::{Node, Oid, PathId};
use crate::inputs::Input;
use crate::outline::definitions::{Definition, Kind};
use crate::text::last_part;

/// What to look for in the tree of one commit.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct Search<'a> {
    name: &'a str,
    /// A comment speaks of its own language.
    language: Option<Language>,
    /// Tests and examples count only for the name of a test, and for their own comments.
    is_for_a_test: bool,
    own_file: Option<&'a [u8]>,
}

impl Search<'_> {
    fn word(&self) -> &str {
        last_part(self.name)
    }

    fn may_be_in(&self, file: &[u8], language: Language, is_aside: bool) -> bool {
        self.language.is_none_or(|own| own == language)
            && !language.has_recipes()
            && (!is_aside || self.is_for_a_test || self.own_file == Some(file))
    }
}

impl Checker<'_> {
    pub(super) fn glance_at_name(&self, name: &str) -> Glance {
        let last = self.vocabulary.word(last_part(name).as_bytes());
        match last {
            _ if self.vocabulary.missing_part(name).is_some() && self.vocabulary.has_gaps => {
                Glance::Settled(Ruling::unchecked(Reason::UndatedReference))
            }
            _ if self.vocabulary.missing_part(name).is_some() => Glance::Open(None),
            Some(Word { usage: Usage::Declared, declared_in }) => {
                Glance::Settled(Ruling::holds(declared_in.clone()))
            }
            _ => Glance::Foreign,
        }
    }

    fn search_for<'s>(&self, subject: &Subject<'s>) -> Option<Search<'s>> {
        let (Claim::Name { name, .. }, None) = (&subject.reference.claim, &subject.reference.file) else {
            return None;
        };
        let (name, language) = (self.vocabulary.missing_part(name)?, subject.page.blob.language);
        let is_for_a_test = definition::parts(name)
            .iter()
            .any(|part| part.to_lowercase().starts_with("test") || part.ends_with("Test"));
        let own_file =
            Some(subject.page.path.as_slice()).filter(|page| language.is_code() && is_on_the_side(page));
        Some(Search {
            name,
            language: Some(language).filter(|it| {
                it.is_code() && !matches!(it, Language::Shell | Language::Make | Language::Just)
            }),
            is_for_a_test,
            own_file,
        })
    }

    /// For each subject that is a name without a path: the file that defined it at its birth, if one did. The outer
    /// `None` is for the other subjects, and where history is missing.
    #[expect(clippy::option_option, reason = "the outer one comes from `unless_missing`")]
    pub(super) fn find_at_birth(
        &self,
        timeline: &Arc<Timeline>,
        subjects: &[Option<&Subject>],
        births: &[Option<Birth>],
    ) -> Result<Vec<Option<Option<Site>>>> {
        let history = &timeline.history;
        let asked = subjects.iter().zip(births).map(|(subject, birth)| {
            Some((self.search_for((*subject)?)?, birth.as_ref().filter(|birth| birth.is_known())?.commit()?))
        });
        let asked: Vec<_> = asked.collect();
        let key = |(search, commit): &(Search, Node)| {
            crate::cache::digest(&("defined", history.shape, history.commit(*commit).id, search))
        };
        let mut answers = FxHashMap::<_, Vec<(BString, Oid)>>::default();
        let mut open = Vec::new();
        for question in asked.iter().flatten().collect::<FxHashSet<_>>() {
            match if question.1 == history.top() {
                Some(Vec::new())
            } else {
                history.cache.get(&key(question))
            } {
                Some(answer) => drop(answers.insert(question, answer)),
                None => open.push(question),
            }
        }
        for (question, found) in open.iter().zip(unless_missing(search(timeline, &open))?.unwrap_or_default())
        {
            let answer: Vec<_> =
                found.into_iter().map(|(path, id)| (history.path(path).to_owned(), id)).collect();
            history.cache.put(&key(question), &answer);
            answers.insert(question, answer);
        }
        let site = |question: &(Search, Node), (file, id): &(BString, Oid)| {
            // A file that is as it was has not lost the name.
            let path = history.path_id(file).filter(|path| history.blob_now(*path) != Some(*id))?;
            Some(Site {
                timeline: timeline.clone(),
                commit: question.1,
                path,
                blob: timeline.blob(path, *id),
            })
        };
        let answer = |(subject, question): (Option<&Subject>, &Option<_>)| {
            let Some((subject, question)) = subject.zip(question.as_ref()) else { return Some(None) };
            let definers = answers.get(question)?;
            Some(subject.inputs.collect(|| definers.iter().find_map(|found| site(question, found))))
        };
        let answers: Vec<_> = subjects.iter().copied().zip(&asked).map(answer).collect();
        for subject in
            subjects.iter().zip(&answers).filter_map(|(subject, answer)| subject.filter(|_| answer.is_none()))
        {
            subject.inputs.extend([Input::MissingObject.key()]);
        }
        Ok(answers)
    }

    /// The files that have the missing words of some names in a way that does not count as a use.
    pub(super) fn holders_of_names<'s>(
        &self,
        subjects: impl Iterator<Item = &'s Subject<'s>>,
    ) -> Result<Holders> {
        let words = subjects.filter_map(|subject| Some(last_part(self.search_for(subject)?.name)));
        self.vocabulary.holders(self.reader, self.tree.snapshot, words)
    }

    /// `site` defined the name when the sentence was written.
    pub(super) fn judge_name(
        &self,
        subject: &Subject,
        site: Option<&Site>,
        holders: &Holders,
    ) -> Result<Option<Ruling>> {
        let (Claim::Name { name, is_call }, Some((site, search))) =
            (&subject.reference.claim, site.zip(self.search_for(subject)))
        else {
            return Ok(None);
        };
        let (word, history) = (search.word(), &site.timeline.history);
        let Some(definition) = own_definition(site, search.name)? else { return Ok(None) };
        // `TestCase` is a framework's, whichever test has a class of that name. A module is often named for the
        // library that it wraps.
        if definition.kind == Kind::Module
            || definition.kind == Kind::Type && is_on_the_side(&site.full_path()) && search.own_file.is_none()
        {
            return Ok(None);
        }
        // An alias, or a macro that stands in for a function, has the name of something that lives elsewhere.
        let header = self.reader.quote(site.blob, Lines::one(definition.line), 0)?;
        let is_an_alias =
            header.iter().any(|(_, line)| line.matches(word).nth(1).is_some() || line.contains("require("));
        if definition.kind == Kind::Value
            && (is_an_alias || *is_call && word == last_part(name) || !scan::looks_like_code(word.as_bytes()))
        {
            return Ok(None);
        }
        if subject.page.blob.language.is_prose() {
            // The page may show code of its own with that name, or mean all the names that start with it.
            let page = self.reader.recent_text(subject.page.blob.id)?;
            if code::seems_declared(&page, word) || !is_call && page.contains_str(format!("{word}_")) {
                return Ok(None);
            }
        } else if is_on_the_side(&subject.page.path) && !is_on_the_side(&site.full_path()) {
            // The comment of a test often tells of the fault for which the test was written.
            return Ok(Some(Ruling::unchecked(Reason::AboutElsewhere)));
        }
        let usage = self.vocabulary.word(word.as_bytes()).map(|word| word.usage);
        for (file, id) in holders.of(word, self.tree.snapshot) {
            match self.reader.presence(file, Blob::new(*id, file), word)? {
                Presence::Defined(_) => return Ok(Some(Ruling::holds(Some(file.clone())))),
                Presence::Unclear if usage == Some(Usage::Quoted) => {
                    return Ok(Some(Ruling::unchecked(Reason::UnclearName)));
                }
                _ => {}
            }
        }
        // A field or a constant lives on as a key, under which the program looks it up.
        if usage == Some(Usage::Quoted) && definition.kind == Kind::Value && !is_call {
            return Ok(Some(Ruling::unchecked(Reason::UnclearName)));
        }
        let fate = site.end_of(&definition)?;
        let is_removed = subject.page.blob.language.is_prose() && !is_call && fate.now.is_none();
        // Whoever removed it edited this page too, and left the name.
        let edits_the_page = |step: &Step| {
            let page = history.path_id(&subject.page.path);
            step.commit != history.top()
                && page.is_some_and(|page| history.change_in(step.commit, page).is_some())
        };
        if is_removed && (!self.options.wants_removed_names || fate.steps.last().is_some_and(edits_the_page))
        {
            return Ok(Some(Ruling::unchecked(Reason::AboutElsewhere)));
        }
        let fault = if is_removed { Fault::RemovedName } else { Fault::Name };
        let mut ruling = Ruling::broken(fault, site.full_path(), site.commit, fate.steps);
        ruling.related = vec![site.timeline.full_path(fate.last_path)];
        for change in history.changes_in(history.top()) {
            let before = change
                .first_old()
                .map(|(_, id)| site.timeline.blob(change.path, id))
                .filter(|blob| may_have_names(blob.language));
            let words = before.map(|blob| self.reader.vocabulary(blob)).transpose()?.unwrap_or_default();
            if code::usage_in(&words, word).is_some() {
                ruling.related.push(history.path(change.path).to_owned());
            }
        }
        let Some((today, found)) = fate.now.filter(|(_, found)| found.name != word) else {
            return Ok(Some(ruling));
        };
        let text = [&search.name[..search.name.len() - word.len()], &found.name, &name[search.name.len()..]]
            .concat();
        (ruling.lines, ruling.new_name) = (Some(definition::lines_of(&found)), Some(found.name));
        let mending = Mending { text: Some(text.into()), ..Mending::default() };
        Ok(Some(ruling.gone_to(today.full_path(), fate.proof.min(Proof::ConfidentGuess), Some(mending))))
    }
}

fn own_definition(site: &Site, name: &str) -> Result<Option<Definition>> {
    Ok(site.presence(name)?.definitions().iter().find(|definition| !definition.is_local).cloned())
}

/// For each question, the files that defined the name in that commit, by path.
///
/// This goes file by file and from new to old, since that is how packs store them. Only what differs from the version
/// before is searched, and a version is parsed only if a name seems to be declared in it.
fn search(timeline: &Arc<Timeline>, questions: &[&(Search, Node)]) -> Result<Vec<Vec<(PathId, Oid)>>> {
    let history = &timeline.history;
    let mut found = vec![Vec::new(); questions.len()];
    if questions.is_empty() {
        return Ok(found);
    }
    let words = AhoCorasick::builder()
        .kind(Some(AhoCorasickKind::DFA))
        .build(questions.iter().map(|(search, _)| search.word()))
        .expect("a few short words");
    let hashes: FxHashSet<_> =
        questions.iter().map(|(search, _)| code::word_hash(search.word().as_bytes())).collect();
    let mut by_commit = FxHashMap::<Node, Vec<usize>>::default();
    questions.iter().enumerate().for_each(|(at, (_, commit))| by_commit.entry(*commit).or_default().push(at));
    let files: Vec<_> =
        history.all_paths().filter(|path| Language::of(history.path(*path)).is_code()).collect();
    let progress = &timeline.reader.repo.progress;
    progress.begin("looking for names", files.len());
    let in_file = |path: &PathId| {
        progress.tick()?;
        let (file, language) = (history.path(*path), Language::of(history.path(*path)));
        let is_aside = is_on_the_side(file);
        let is_asked = |at: usize| questions[at].0.may_be_in(file, language, is_aside);
        let wanted = by_commit.iter().filter(|(_, asked)| asked.iter().any(|at| is_asked(*at)));
        let mut versions: Vec<_> = wanted
            .filter_map(|(commit, _)| Some((history.last_change_by(*path, *commit)?, *commit)))
            .collect();
        versions.sort_unstable_by_key(|version| std::cmp::Reverse(*version));
        let (mut newer, mut seen, mut defined) = (Vec::new(), FxHashSet::default(), Vec::new());
        for commits in versions.chunk_by(|one, other| one.0 == other.0) {
            let Some(id) = history.change(commits[0].0).new else { continue };
            // The words of today's version are known, so it need not be read.
            if Some(id) == history.blob_now(*path)
                && !timeline
                    .reader
                    .vocabulary(Blob::new(id, file))?
                    .iter()
                    .any(|(hash, _)| hashes.contains(hash))
            {
                continue;
            }
            let text = timeline.reader.with_text(id, <[u8]>::to_vec)?.unwrap_or_default();
            let differing = &text[differing_part(&newer, &text, words.max_pattern_len())];
            seen.extend(words.find_overlapping_iter(differing).map(|hit| hit.pattern().as_usize()));
            for &at in seen
                .iter()
                .filter(|at| is_asked(**at) && commits.iter().any(|(_, commit)| *commit == questions[**at].1))
            {
                let (search, commit) = questions[at];
                let site = Site {
                    timeline: timeline.clone(),
                    commit: *commit,
                    path: *path,
                    blob: timeline.blob(*path, id),
                };
                if code::seems_declared(&text, search.word())
                    && history.blob_at(*path, *commit)? == Some(id)
                    && own_definition(&site, search.name)?.is_some()
                {
                    defined.push((at, *path, id));
                }
            }
            newer = text;
        }
        Ok(defined)
    };
    for (at, path, id) in
        files.par_iter().with_max_len(16).map(in_file).collect::<Result<Vec<_>>>()?.into_iter().flatten()
    {
        found[at].push((path, id));
    }
    for definers in &mut found {
        definers.sort_by_key(|(path, _)| history.path(*path));
    }
    Ok(found)
}

/// The part of `text` in which it differs from `other`, with a `margin` on each side.
fn differing_part(other: &[u8], text: &[u8], margin: usize) -> std::ops::Range<usize> {
    const CHUNK: usize = 128;
    let head = other
        .chunks_exact(CHUNK)
        .zip(text.chunks_exact(CHUNK))
        .take_while(|(one, other)| one == other)
        .count()
        * CHUNK;
    let tails = other[head..].rchunks_exact(CHUNK).zip(text[head..].rchunks_exact(CHUNK));
    let tail = tails.take_while(|(one, other)| one == other).count() * CHUNK;
    head.saturating_sub(margin)..text.len() - tail.saturating_sub(margin)
}
