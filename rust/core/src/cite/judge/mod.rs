//! Gives one citation its status: finds its anchor at birth, then looks for that anchor today.

mod base;
mod birth;
mod doubt;
mod drift;
mod guess;
mod intent;
mod meaning;
mod miss;
mod open_range;
mod pinned;
mod recorded;
mod sentence;
mod symbol;
mod tools;

pub use self::base::Base;
use self::birth::{Anchor, Basis};
use self::recorded::Consulted;
use super::citation::{Commit, Content, OneSided, Reason, Status, Verdict};
use super::dating::{Dater, Lineage};
use super::provenance::Provenance;
use super::reader::Blob;
use super::record::Record;
use super::resolve::Resolver;
use super::scan::lists::Neighbours;
use super::scan::{Cited, Language, Lines, Mention, Pin, Style};
use super::timeline::Timeline;
use crate::error::{Result, unless_missing};
use crate::git::{Node, Oid, Snapshot};

pub struct Judge<'a> {
    pub resolver: &'a Resolver,
    pub dater: &'a Dater<'a>,
    pub snapshot: &'a Snapshot,
    pub base: Option<Base>,
    /// Every citation must have a committed record.
    pub requires_records: bool,
    /// Whether a cited definition has been edited is wanted too.
    pub wants_edits: bool,
    pub wants_stories: bool,
}

/// A mention, and all that is known of it.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub file: &'a [u8],
    pub blob: Oid,
    pub is_archive: bool,
    pub provenance: Provenance,
    pub mention: &'a Mention,
    pub lineage: &'a Lineage,
    /// How many copies lie between the citation and `lineage`, which is that of an original unless this is 0.
    pub copies: usize,
    pub record: Option<&'a Record>,
    /// The record that `--fix` kept when it wrote these numbers.
    pub local_record: Option<&'a Record>,
    pub neighbours: Option<&'a Neighbours>,
    /// Another citation in its file had its numbers before.
    pub numbers_changed_hands: bool,
}

/// Why a citation has no anchor.
enum Halt {
    NotACitation,
    Verdict(Box<Verdict>),
}

impl From<Verdict> for Halt {
    fn from(verdict: Verdict) -> Self {
        Self::Verdict(Box::new(verdict))
    }
}

/// Either what was sought, or the end of the matter.
type Finding<T> = Result<std::result::Result<T, Halt>>;

#[expect(clippy::unnecessary_wraps, reason = "it exists to save the wrapping")]
fn halt<T>(halt: impl Into<Halt>) -> Finding<T> {
    Ok(Err(halt.into()))
}

fn content(timeline: &Timeline, blob: Blob) -> Content {
    Content { mount: timeline.mount.clone(), blob }
}

impl Judge<'_> {
    /// `None` if the mention turns out to be no citation.
    pub fn judge(&self, case: &Case) -> Result<Option<Verdict>> {
        let verdict = match unless_missing(self.decide(case))? {
            Some(Ok(verdict)) => verdict,
            Some(Err(Halt::Verdict(verdict))) => *verdict,
            Some(Err(Halt::NotACitation)) => return Ok(None),
            None => Verdict::unchecked(Reason::MissingObject),
        };
        let verdict = self.doubt(case, in_git_lfs(self.resolver, verdict)?);
        verdict.map(|verdict| tools::soften(self.resolver, case, verdict)).transpose()
    }

    fn decide(&self, case: &Case) -> Finding<Verdict> {
        let mention = case.mention;
        if mention.spelling.path.is_empty() {
            return halt(Verdict::unchecked(Reason::NoOwner));
        }
        if self.resolver.forge.is_foreign(&mention.spelling) {
            return halt(Verdict::unchecked(Reason::OtherProject));
        }
        let left_alone = match case.provenance {
            Provenance::Vendored => Some(Reason::Vendored),
            Provenance::Migration => Some(Reason::Migration),
            _ if mention.tool.as_ref().is_some_and(|tool| tool.is_relative) => Some(Reason::RelativeLines),
            _ if tools::is_test_data(case) => Some(Reason::Example),
            _ => mention.is_example.then_some(Reason::Example),
        };
        if let Some(reason) = left_alone {
            let is_a_file = Language::recognises(&mention.spelling.path) || mention.spelling.is_own_file();
            return if is_a_file { halt(Verdict::unchecked(reason)) } else { halt(Halt::NotACitation) };
        }
        if mention.pin.is_none()
            && matches!(mention.spelling.style, Style::Forge { .. })
            && self.resolver.forge.path_in(&mention.spelling).is_none()
        {
            return halt(Verdict::unchecked(Reason::OtherBranch));
        }
        // This project's own name, with no commit, pins nothing.
        let is_ours = |pin: &Pin| pin.project.as_ref().is_some_and(|name| self.resolver.forge.is_named(name));
        match (&mention.cited, mention.pin.as_ref().filter(|pin| !(pin.revision.is_empty() && is_ours(pin))))
        {
            (_, Some(pin)) => self.pinned(case, pin),
            (Cited::Name(name), None) => self.symbol(case, name),
            (Cited::Lines(lines), None) => self.numbered(case, *lines),
        }
    }

    fn numbered(&self, case: &Case, lines: Lines) -> Finding<Verdict> {
        let anchor = unless_missing(self.intended(case))?
            .unwrap_or_else(|| Err(Verdict::unchecked(Reason::MissingObject).into()));
        // Between conflict markers each sentence stands twice, and one of the two seems just typed.
        let is_new = case.lineage.writings.first().is_some_and(|writing| writing.commit.is_none());
        if is_new && self.snapshot.is_unmerged(case.file) && anchor.is_ok() {
            return halt(Verdict::unchecked(Reason::UnmergedFile));
        }
        let one_sided =
            if self.wants_stories { self.one_sided(case, anchor.as_ref().ok()) } else { OneSided::default() };
        let Consulted { verdict, record_agrees, record_superseded } =
            self.consult_records(case, lines, anchor.as_ref().ok())?;
        let verdict = match (verdict, anchor) {
            (Some(verdict), _) => verdict,
            (None, Err(Halt::NotACitation)) => return halt(Halt::NotACitation),
            (None, Err(Halt::Verdict(verdict))) => *verdict,
            (None, Ok(anchor)) if case.is_archive => match &anchor.misnamed {
                Some(lead) => Verdict {
                    status: Status::Misnamed,
                    detail: Some(lead.text.clone()),
                    lead: Some(lead.kind),
                    ..self.at_birth(&anchor)
                },
                None => Verdict { status: Status::Archived, ..self.at_birth(&anchor) },
            },
            (None, Ok(anchor)) => {
                let verdict = self.drift(case, &anchor, self.at_birth(&anchor))?;
                match anchor.basis {
                    Basis::Doubtful(reason) => verdict.doubted(reason),
                    _ => verdict,
                }
            }
        };
        Ok(Ok(Verdict { record_agrees, record_superseded, one_sided, ..verdict }))
    }

    /// In a merge, what only one side did to the citation.
    fn one_sided(&self, case: &Case, anchor: Option<&Anchor>) -> OneSided {
        let (history, writings) = (&self.resolver.main.history, &case.lineage.writings);
        let parents = history.parents(history.top());
        let is_common = |commit: &Node| parents.iter().all(|parent| history.reaches(*parent, *commit));
        let chosen_in =
            anchor.map(|anchor| anchor.chosen_in).or_else(|| history.node(writings.first()?.commit));
        let common =
            writings.iter().find(|writing| history.node(writing.commit).as_ref().is_some_and(is_common));
        OneSided {
            aimed_in: chosen_in.filter(|commit| !is_common(commit)),
            is_respelled: common.is_some_and(|writing| writing.spelling.path != case.mention.spelling.path),
        }
    }

    fn at_birth(&self, anchor: &Anchor) -> Verdict {
        let site = &anchor.site;
        Verdict {
            born: self.born(anchor.born),
            rebased: anchor.rebased,
            target: Some(site.timeline.full_path(site.path)),
            then: Some(content(&site.timeline, site.blob)),
            lines_then: Some(anchor.lines),
            name_held: anchor.name_held,
            ..Verdict::default()
        }
    }

    fn born(&self, commit: Node) -> Option<Commit> {
        Some(self.resolver.main.name(commit)).filter(|commit| commit.id.is_some())
    }
}

/// Git holds only a pointer to such a file, so its lines are not known to have changed.
fn in_git_lfs(resolver: &Resolver, verdict: Verdict) -> Result<Verdict> {
    let file = match (verdict.status, verdict.reason) {
        (_, Some(Reason::NotText)) => verdict.then.as_ref(),
        (Status::Changed | Status::NoSuchName, _) => verdict.today.as_ref(),
        _ => None,
    };
    let is_pointer = file.map_or(Ok(false), |file| resolver.reader_of(file).is_lfs_pointer(file.blob))?;
    let unchecked = || Verdict {
        target: verdict.target.clone(),
        home: verdict.home.clone(),
        ..Verdict::unchecked(Reason::InGitLfs)
    };
    Ok(if is_pointer { unchecked() } else { verdict })
}
