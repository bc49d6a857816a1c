//! Turns verdicts into new file contents.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::anchor::{Excerpt, Sighting};
use super::citation::{Citation, Content, Place, Reason, Verdict};
use super::edit::{self, apply, complete, edits_for};
use super::inventory::CitingFile;
use super::provenance::Provenance;
use super::reader::Blob;
use super::record::{Local, Record};
use super::resolve::{Pattern, Respelling};
use super::scan::lists::Neighbours;
use super::scan::{self, Certainty, Lines, Mention, Owner, Reference, Scan, Sentence};
use super::survey::Survey;
use crate::error::Result;
use crate::git::View;
use crate::text::{Cursor, Position, Span, Text};

/// Asks for one citation to be rewritten.
pub struct Order {
    pub citation: usize,
    pub to: Destination,
}

pub enum Destination {
    Proved,
    /// By a person, or by a guess that was asked for.
    Chosen(Place),
    /// The new path of its file, with the numbers as they are. That clears no finding.
    RenamedFile,
    /// The name of the cited definition in place of numbers, or the guessed new name in place of the old one.
    Named,
}

/// A citation that was given its new place.
pub struct Repaired {
    pub citation: usize,
    /// The name that it was given.
    pub name: Option<String>,
    pub place: Place,
    /// The record of its new anchor.
    pub record: Option<Record>,
    /// Its committed record still finds that anchor, and so need not be touched.
    pub keeps_its_record: bool,
}

pub struct Rewrite {
    pub before: Vec<u8>,
    pub after: Vec<u8>,
    pub repaired: Vec<Repaired>,
    /// The citations that were given only the new path of their file.
    pub renamed: Vec<usize>,
    /// The references that were mended.
    pub mended: Vec<usize>,
    /// Where each citation of the file now starts and ends, and each reference.
    pub positions: Vec<(usize, Position, Position)>,
    pub positions_of_references: Vec<(usize, Position, Position)>,
    /// The items of its lists, each with the neighbours that it now has.
    pub neighbours: Vec<(usize, Neighbours)>,
}

/// Why a file was left alone.
#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Refusal {
    NotOnDisk,
    ChangedSince,
    /// The index was judged, and the working tree has another text.
    UnstagedEdits,
    /// Only git, by its attributes, knows that the file on disk is text.
    OtherEncoding,
    Unmerged,
    /// The result would not read back as the intended citations.
    Unreadable,
}

/// Citations that share a written path can only move together.
pub(super) fn withhold_unsafe(file: &CitingFile, citations: &mut [Box<Citation>]) {
    let mention = |citation: &Citation| &file.scan.mentions[citation.mention];
    let path_of = |citation: &Citation| mention(citation).spelling.span;
    let mut sorted: Vec<_> = citations.iter_mut().map(AsMut::as_mut).collect();
    sorted.sort_by_key(|citation| path_of(citation));
    for group in sorted.chunk_by_mut(|a, b| path_of(a) == path_of(b)) {
        let confident = |citation: &Citation| {
            Some(citation.verdict.guess.as_ref().filter(|guess| guess.is_confident)?.place.path.clone())
        };
        let is_parted = if group.iter().any(|it| it.verdict.left_its_file) {
            group.iter().any(|it| confident(it) != confident(group[0]))
        } else {
            group.iter().any(|it| it.verdict.home != group[0].verdict.home)
        };
        for citation in &mut *group {
            let (mention, verdict) = (mention(citation), &mut citation.verdict);
            verdict.guess_obstacle = obstacle_to_guess(file, mention, verdict, is_parted);
            if file.provenance == Provenance::Generated && verdict.is_repairable() {
                verdict.reason = Some(Reason::Generated);
            }
        }
        let Some(mover) = group.iter().find(|it| it.verdict.respelling.is_some()) else { continue };
        let (home, respelling) = (mover.verdict.home.clone(), mover.verdict.respelling.clone());
        let together = group.iter().all(|it| it.verdict.home.is_none() || it.verdict.home == home);
        // Numbers left as they were keep their birth if the file was renamed, but not in another file.
        let all_follow = !group.iter().any(|it| it.verdict.left_its_file)
            || group.iter().all(|it| it.verdict.is_repairable()) && mention(group[0]).owner == Owner::Written;
        for verdict in group.iter_mut().map(|it| &mut it.verdict).filter(|it| it.respelling.is_some()) {
            if together && all_follow {
                verdict.respelling.clone_from(&respelling);
            } else {
                verdict.reason.get_or_insert(Reason::SharedPath);
            }
        }
    }
}

fn obstacle_to_guess(
    file: &CitingFile,
    mention: &Mention,
    verdict: &Verdict,
    is_parted: bool,
) -> Option<Reason> {
    let path = &verdict.guess.as_ref()?.place.path;
    match verdict.target.as_ref() == Some(path) {
        _ if mention.certainty == Certainty::Approximate => Some(Reason::Approximate),
        _ if file.provenance == Provenance::Generated => Some(Reason::Generated),
        _ if mention.spelling.is_own_file() => (*path != file.path).then_some(Reason::LeftItsOwnFile),
        false if is_parted || mention.owner != Owner::Written && verdict.left_its_file => {
            Some(Reason::SharedPath)
        }
        false if !scan::is_plain(path) => Some(Reason::UnwritablePath),
        _ => None,
    }
}

/// One citation's new place, and the file that it is in.
pub(super) struct Move<'a> {
    index: usize,
    pub citation: &'a Citation,
    pub place: Place,
    pub respelling: Option<Respelling>,
    /// What it is to cite in place of lines.
    pub name: Option<String>,
    target: Content,
    is_path_only: bool,
}

impl Survey {
    /// The new contents of each file that `orders` or the mending of `references` touch, by file index. Nothing is written.
    pub fn rewrites(
        &self,
        orders: &[Order],
        references: &[usize],
    ) -> Result<Vec<(usize, std::result::Result<Rewrite, Refusal>)>> {
        let mut moves =
            orders.iter().filter_map(|order| self.plan(order).transpose()).collect::<Result<Vec<_>>>()?;
        moves.sort_by_key(|it| it.index);
        let ordered: FxHashMap<_, _> = moves.iter().map(|it| (it.index, it.place.path.clone())).collect();
        let path_of =
            |index: usize| (self.citations[index].file, self.mention(&self.citations[index]).spelling.span);
        let mut sharers = FxHashMap::<_, Vec<_>>::default();
        if moves.iter().any(|planned| planned.respelling.is_some()) {
            (0..self.citations.len())
                .for_each(|index| sharers.entry(path_of(index)).or_default().push(index));
        }
        // A path that several citations share is only changed if that is right for all of them.
        moves.retain(|it| {
            let verdict = &it.citation.verdict;
            let is_renamed = !verdict.left_its_file && verdict.home.as_ref() == Some(&it.place.path);
            let goes_along = |other: usize| {
                let home = self.citations[other].verdict.home.as_ref().filter(|_| is_renamed);
                ordered.get(&other).or(home).map_or(is_renamed, |path| *path == it.place.path)
            };
            let has_its_own_path = it.name.is_some() && self.mention(it.citation).owner != Owner::Written;
            it.respelling.is_none()
                || has_its_own_path
                || sharers[&path_of(it.index)].iter().copied().all(goes_along)
        });
        // By target, so that each is read once.
        let mut by_target: Vec<_> = moves.iter().enumerate().collect();
        by_target.sort_by_key(|(_, it)| it.target.blob.id);
        let anchors =
            by_target.par_iter().map(|(at, it)| Ok((*at, self.excerpt(&it.target, it.place.lines)?)));
        let mut anchors = anchors.collect::<Result<Vec<_>>>()?;
        anchors.sort_unstable();
        let planned: Vec<_> = moves.into_iter().zip(anchors.into_iter().map(|(_, anchor)| anchor)).collect();
        let mut by_file = BTreeMap::<usize, (&[_], Vec<usize>)>::new();
        for moves in planned.chunk_by(|a, b| a.0.citation.file == b.0.citation.file) {
            by_file.entry(moves[0].0.citation.file).or_default().0 = moves;
        }
        for &index in references.iter().filter(|index| self.references[**index].ruling.mending.is_some()) {
            by_file.entry(self.references[index].file).or_default().1.push(index);
        }
        by_file
            .into_par_iter()
            .map(|(file, (moves, references))| Ok((file, self.rewrite(file, moves, references)?)))
            .collect()
    }

    /// The edits that repair one citation, by position in the text that was judged.
    pub fn replacements(&self, index: usize) -> Result<Vec<(Position, Position, BString)>> {
        let Some(planned) = self.plan(&Order { citation: index, to: Destination::Proved })? else {
            return Ok(Vec::new());
        };
        let (mention, blob) = (self.mention(planned.citation), self.files[planned.citation.file].blob);
        self.by_position(blob, |text| edits_for(text, mention, mention, &planned))
    }

    /// The same for a reference.
    pub fn replacements_of_reference(&self, index: usize) -> Result<Vec<(Position, Position, BString)>> {
        let checked = &self.references[index];
        let Some(mending) = &checked.ruling.mending else { return Ok(Vec::new()) };
        self.by_position(self.files[checked.file].blob, |text| {
            edit::edits_for_reference(text, self.reference(checked), mending)
        })
    }

    fn by_position(
        &self,
        blob: Blob,
        edits: impl Fn(&[u8]) -> Vec<(Span, BString)>,
    ) -> Result<Vec<(Position, Position, BString)>> {
        let Some(version) = self.reader.version(blob)? else { return Ok(Vec::new()) };
        Ok(complete(version.text(), edits(version.text()))
            .into_iter()
            .map(|(span, new)| (version.position(span.start), version.position(span.end), new))
            .collect())
    }

    /// The local record of a citation as it stands; `None` if it points at no line of today.
    pub fn record(&self, index: usize) -> Result<Option<Record>> {
        let (citation, mention) = (&self.citations[index], self.mention(&self.citations[index]));
        let is_unmerged = self.snapshot.is_unmerged(&self.files[citation.file].path);
        let Some(lines) = mention.lines().filter(|it| it.is_possible() && !is_unmerged) else {
            return Ok(None);
        };
        let verdict = &citation.verdict;
        let (Some(resolver), citing) = (&self.resolver, &self.files[citation.file].path) else {
            return Ok(None);
        };
        let patterns = resolver.patterns(&mention.spelling, citing);
        let mut sites = resolver.candidates(&patterns, citing, resolver.main.history.top(), Some(lines))?;
        if sites.len() > 1 {
            let is_meant =
                |path: BString| [&verdict.home, &verdict.target].iter().any(|it| it.as_ref() == Some(&path));
            sites.retain(|site| is_meant(site.timeline.full_path(site.path)));
        }
        let [site] = &sites[..] else { return Ok(None) };
        let content = Content { mount: site.timeline.mount.clone(), blob: site.blob };
        let target = site.timeline.full_path(site.path);
        let (mentions, local) = (&self.files[citation.file].scan.mentions, self.local(citation, lines, 0));
        Ok(self
            .excerpt(&content, lines)?
            .map(|anchor| record_of(citing, mentions, citation.mention, target, anchor, local)))
    }

    /// For a citation that has `lines`, or is about to get them for one `more` time.
    fn local(&self, citation: &Citation, lines: Lines, more: u32) -> Local {
        let numbers = &citation.numbers;
        Local {
            replaced: numbers.iter().find(|(_, commit)| commit.is_some()).map(|(lines, _)| *lines),
            times: more + numbers.iter().filter(|(had, _)| *had == lines).count() as u32,
            head: self.snapshot.parents.first().copied(),
        }
    }

    fn plan(&self, order: &Order) -> Result<Option<Move<'_>>> {
        let (index, citation) = (order.citation, &self.citations[order.citation]);
        let verdict = &citation.verdict;
        if self.files[citation.file].provenance != Provenance::Own {
            return Ok(None);
        }
        let (place, name) = match &order.to {
            Destination::Chosen(place) => (place.clone(), None),
            Destination::Named => {
                let guessed =
                    verdict.guess.as_ref().map(|guess| guess.place.clone()).zip(verdict.detail.clone());
                let named =
                    if self.mention(citation).lines().is_some() { self.as_name(index)? } else { guessed };
                let Some((place, name)) = named else { return Ok(None) };
                (place, Some(name))
            }
            Destination::RenamedFile => return self.plan_rename(index),
            Destination::Proved => {
                let proved =
                    verdict.now.clone().zip(verdict.today.clone()).filter(|_| verdict.is_repairable());
                let respelling = verdict.respelling.clone();
                return Ok(proved.map(|(place, target)| Move {
                    index,
                    citation,
                    place,
                    respelling,
                    name: None,
                    target,
                    is_path_only: false,
                }));
            }
        };
        let Some((resolver, target)) = self.resolver.as_ref().zip(self.content_today(&place.path)?) else {
            return Ok(None);
        };
        if !place.lines.is_possible()
            || self.files[citation.file].is_archive
            || !self.reader_of(&target).has_lines(target.blob, place.lines)?
        {
            return Ok(None);
        }
        let (spelling, citing) = (&self.mention(citation).spelling, &self.files[citation.file].path);
        // A short path that meant another file would go on meaning that one.
        let is_same_file = verdict.target.as_ref().is_none_or(|target| *target == place.path);
        let spells = |pattern: &Pattern| {
            pattern.matches(&place.path) && (is_same_file || pattern.exact.contains(&place.path))
        };
        let is_spelled = resolver.patterns(spelling, citing).iter().any(spells);
        // Numbers told files of one name apart by their length, and a name may not.
        let has_rivals = || {
            let (patterns, top) = (resolver.patterns(spelling, citing), resolver.main.history.top());
            resolver.candidates(&patterns, citing, top, None).map(|sites| sites.len() > 1)
        };
        let is_spelled = is_spelled && !(name.is_some() && has_rivals()?);
        if spelling.is_own_file() && !is_spelled {
            return Ok(None);
        }
        let old: Vec<_> = verdict.target.iter().cloned().chain([spelling.path.clone()]).collect();
        let respelling =
            (!is_spelled).then(|| resolver.respell(spelling, citing, &old, &place.path)).transpose()?;
        Ok(Some(Move { index, citation, place, respelling, name, target, is_path_only: false }))
    }

    fn plan_rename(&self, index: usize) -> Result<Option<Move<'_>>> {
        let citation = &self.citations[index];
        let (verdict, mention, file) =
            (&citation.verdict, self.mention(citation), &self.files[citation.file]);
        let (Some(resolver), Some(old), Some(lines)) = (&self.resolver, &verdict.target, mention.lines())
        else {
            return Ok(None);
        };
        let Some((path, target)) = verdict.home.clone().zip(verdict.today.clone()) else { return Ok(None) };
        let is_spelled =
            resolver.patterns(&mention.spelling, &file.path).iter().any(|pattern| pattern.matches(&path));
        if is_spelled || verdict.left_its_file || file.is_archive || !scan::is_plain(&path) {
            return Ok(None);
        }
        let old = [old.clone(), mention.spelling.path.clone()];
        let respelling = Some(resolver.respell(&mention.spelling, &file.path, &old, &path)?);
        Ok(Some(Move {
            index,
            citation,
            place: Place { path, lines },
            respelling,
            name: None,
            target,
            is_path_only: true,
        }))
    }

    /// Two branches that both renumber a citation would conflict in its record too, so that is left alone
    /// wherever it can be: it still finds the anchor, and its words alone tell which citation it is for.
    fn keeps_its_record(&self, planned: &Move, sentences: &FxHashMap<Sentence, usize>) -> Result<bool> {
        let (citation, mention) = (planned.citation, self.mention(planned.citation));
        let Some(record) = citation.record.map(|index| &self.records[index]) else { return Ok(false) };
        let is_in_a_list =
            Neighbours::of(&self.files[citation.file].scan.mentions, citation.mention).is_some();
        if planned.respelling.is_some() || is_in_a_list || sentences[&mention.sentence()] > 1 {
            return Ok(false);
        }
        let seen = self
            .reader_of(&planned.target)
            .find_recorded(&record.anchor, record.lines, planned.target.blob)?;
        let is_found = seen == Some(Sighting { lines: planned.place.lines, edited: false, is_sure: true });
        Ok(is_found && record.target == planned.place.path)
    }

    /// The bytes of a citing file on disk, if it is as it was judged.
    fn read_as_judged(&self, file: &CitingFile) -> Result<std::result::Result<Vec<u8>, Refusal>> {
        if self.snapshot.is_unmerged(&file.path) {
            return Ok(Err(Refusal::Unmerged));
        }
        let Some(before) = self.reader.repo.read_from_disk(&file.path)? else {
            return Ok(Err(Refusal::NotOnDisk));
        };
        // The checkout may have other line endings or another encoding than the blob that was judged, and so other offsets.
        let is_as_judged = |bytes: &[u8]| {
            let is_same =
                |judged: &[u8]| Text::decode(bytes).is_some_and(|text| text.bytes.lines().eq(judged.lines()));
            self.reader.with_text(file.blob.id, is_same).map(|is_same| is_same == Some(true))
        };
        if !is_as_judged(&before)?
            && !is_as_judged(&self.reader.repo.as_git_stores(&file.path, before.clone())?)?
        {
            return Ok(Err(if self.view == View::Index {
                Refusal::UnstagedEdits
            } else {
                Refusal::ChangedSince
            }));
        }
        Ok(Ok(before))
    }

    fn rewrite(
        &self,
        file_index: usize,
        moves: &[(Move, Option<String>)],
        mended: Vec<usize>,
    ) -> Result<std::result::Result<Rewrite, Refusal>> {
        let file = &self.files[file_index];
        let before = match self.read_as_judged(file)? {
            Ok(before) => before,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let Some(text) = &Text::decode(&before) else { return Ok(Err(Refusal::OtherEncoding)) };
        let Scan { mentions, references, .. } = scan::scan(file.blob.language, &text.bytes);
        let judged = &file.scan.mentions;
        if !mentions.iter().map(Mention::key).eq(judged.iter().map(Mention::key))
            || !references.iter().map(|it| &it.claim).eq(file.scan.references.iter().map(|it| &it.claim))
        {
            return Ok(Err(Refusal::Unreadable));
        }
        let mut edits = Vec::new();
        let mut expected: Vec<_> = mentions.iter().map(Mention::lines).collect();
        for (it, _) in moves {
            let at = it.citation.mention;
            edits.extend(edits_for(&text.bytes, &mentions[at], &judged[at], it));
            expected[at] = expected[at]
                .and(Some(edit::as_written(&mentions[at], it.place.lines)))
                .filter(|_| it.name.is_none());
        }
        for checked in mended.iter().map(|index| &self.references[*index]) {
            let mending = checked.ruling.mending.as_ref().expect("a reference that can be mended");
            edits.extend(edit::edits_for_reference(&text.bytes, &references[checked.reference], mending));
        }
        let edits = complete(&text.bytes, edits);
        let edited = apply(&text.bytes, &edits);
        let reread = scan::mentions(file.blob.language, &edited);
        if !reread.iter().map(Mention::lines).eq(expected) {
            return Ok(Err(Refusal::Unreadable));
        }
        let mut sentences = FxHashMap::default();
        for mention in judged {
            *sentences.entry(mention.sentence()).or_default() += 1;
        }
        let (mut repaired, mut renamed) = (Vec::new(), Vec::new());
        for (planned, anchor) in moves {
            if planned.is_path_only {
                renamed.push(planned.index);
                continue;
            }
            let (at, local) =
                (planned.citation.mention, self.local(planned.citation, planned.place.lines, 1));
            let anchor = anchor.clone().filter(|_| reread[at].lines().is_some());
            repaired.push(Repaired {
                citation: planned.index,
                name: planned.name.clone(),
                place: planned.place.clone(),
                record: anchor.map(|anchor| {
                    record_of(&file.path, &reread, at, planned.place.path.clone(), anchor, local)
                }),
                keeps_its_record: planned.name.is_none() && self.keeps_its_record(planned, &sentences)?,
            });
        }
        let first = self.citations.partition_point(|it| it.file < file_index);
        let in_file =
            self.citations.iter().enumerate().skip(first).take_while(|(_, it)| it.file == file_index);
        let neighbours = in_file
            .clone()
            .filter_map(|(index, it)| Some((index, Neighbours::of(&reread, it.mention)?)))
            .collect();
        let positions =
            in_file.map(|(index, it)| (index, reread[it.mention].start, reread[it.mention].end)).collect();
        let positions_of_references = self.references_after(file_index, &references, &edits, &edited);
        let after = text.encode(edited);
        Ok(Ok(Rewrite {
            before,
            after,
            repaired,
            renamed,
            mended,
            positions,
            positions_of_references,
            neighbours,
        }))
    }

    /// Where each checked reference of a file stands in `edited`. `references` have the offsets from before `edits`.
    fn references_after(
        &self,
        file: usize,
        references: &[Reference],
        edits: &[(Span, BString)],
        edited: &[u8],
    ) -> Vec<(usize, Position, Position)> {
        let (growth, mut cursor) = (edit::growth(edits), Cursor::new(edited));
        let first = self.references.partition_point(|checked| checked.file < file);
        let in_file =
            self.references.iter().enumerate().skip(first).take_while(|(_, checked)| checked.file == file);
        let positions = in_file.map(|(index, checked)| {
            let Span { start, end } = references[checked.reference].span;
            let [start, end] = [start, end].map(|offset| edit::offset_after(edits, &growth, offset));
            (index, cursor.advance(start), cursor.peek(end))
        });
        positions.collect()
    }

    fn excerpt(&self, content: &Content, lines: Lines) -> Result<Option<String>> {
        let version = self
            .reader_of(content)
            .version(content.blob)?
            .filter(|it| lines.is_possible() && lines.end <= it.line_count());
        Ok(version.map(|it| Excerpt::write(&it, lines)))
    }
}

/// `mentions` are those of the citing file, and `index` the citation's position among them.
fn record_of(
    file: &BString,
    mentions: &[Mention],
    index: usize,
    target: BString,
    anchor: String,
    local: Local,
) -> Record {
    let Mention { spelling, context, .. } = &mentions[index];
    Record {
        file: file.clone(),
        written: spelling.path.clone(),
        lines: mentions[index].lines().expect("a citation with numbers"),
        context: *context,
        target,
        anchor,
        neighbours: Neighbours::of(mentions, index),
        local: Some(local),
    }
}
