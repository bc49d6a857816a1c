//! Whether the cited lines are what their sentence speaks of. This vetoes a repair, chooses between a commit and
//! its parent, and breaks ties. It never moves a citation.

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::name::{definition, enclosing, is_comment, is_on, name_at};
use super::recipe::headers;
use super::version::Version;
use super::vocabulary::Vocabulary;
use crate::cite::scan::{Evidence, Lines};
use crate::outline;

/// How far from the cited lines a name may stand.
const WINDOW: u32 = 8;
/// How far below the cited comment its definition may start.
const COMMENT_REACH: usize = 200;
/// Over how many lines a formatter may have spread a quotation.
const WRAPPED_LINES: u32 = 4;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fit {
    /// The name or the quotation is within the cited lines.
    Exact,
    /// It is close to them, or encloses them.
    Near,
    /// They hold several of the sentence's rarer words.
    Described,
    /// They hold another name from the sentence.
    Mentioned,
    /// They hold one of its rarer words.
    Hinted,
    /// The sentence says nothing for them, and nothing for another place.
    Unknown,
    /// They have nothing to do with it, and this place has.
    Elsewhere(Lead),
}

/// The place that a sentence speaks of, and what shows that.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lead {
    pub kind: LeadKind,
    /// The name, the quotation or the words.
    pub text: String,
    pub lines: Lines,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum LeadKind {
    Name,
    /// A name that a table row gives with its signature, and that is defined far away.
    Signature,
    Quotation,
    Words,
}

impl Fit {
    /// Whether the name or the quotation is where the citation points.
    pub fn holds(&self) -> bool {
        matches!(self, Self::Exact | Self::Near)
    }

    /// Whether this is too much to be chance.
    pub fn is_telling(&self) -> bool {
        self.holds() || matches!(self, Self::Described | Self::Mentioned)
    }
}

/// `lines` must lie within `version`.
pub fn fit(version: &Version, evidence: &Evidence, lines: Lines) -> Fit {
    let lead =
        |kind, text: &str, line| Fit::Elsewhere(Lead { kind, text: text.into(), lines: Lines::one(line) });
    let recipes: Vec<_> = evidence.subjects.iter().map(|name| (name, headers(version, name))).collect();
    if let Some((name, at)) = recipes.iter().find(|(_, at)| !at.is_empty()) {
        // A recipe is named by its header alone, since the lines that depend on it name it too.
        return match Vocabulary::new(version, evidence).support(lines) {
            _ if recipes.iter().flat_map(|(_, at)| at).any(|at| lines.contains(*at)) => Fit::Exact,
            Fit::Mentioned if !holds_a_subject(version, evidence, lines) => Fit::Mentioned,
            _ => lead(LeadKind::Name, name, at[0]),
        };
    }
    let quoted = evidence.quotation.as_deref().map(|quotation| Quoted::find(version, quotation, lines));
    if holds_a_subject(version, evidence, lines) || quoted == Some(Quoted::There) {
        return Fit::Exact;
    }
    if quoted == Some(Quoted::Beside) || is_near_a_subject(version, evidence, lines) {
        return Fit::Near;
    }
    let vocabulary = Vocabulary::new(version, evidence);
    let support = vocabulary.support(lines);
    if support != Fit::Unknown || evidence.may_be_absent {
        return support;
    }
    let defined = evidence.subjects.iter().find_map(|name| Some((name, definition(version, name)?)));
    match (defined, quoted, &evidence.quotation) {
        (Some((name, line)), ..) if evidence.is_signature && line.abs_diff(lines.start) > WINDOW => {
            lead(LeadKind::Signature, name, line)
        }
        (_, Some(Quoted::OnceAt(line)), Some(quotation)) => lead(LeadKind::Quotation, quotation, line),
        (Some((name, line)), ..) => lead(LeadKind::Name, name, line),
        // A document repeats its own words, and a note on an edit of it describes the edit and not the text.
        _ if version.language.is_prose() => Fit::Unknown,
        _ if vocabulary.has_any_trace(lines, window(version, lines)) => Fit::Unknown,
        _ => vocabulary
            .plain_place()
            .filter(|lead| !are_related(version, lines, lead.lines))
            .map_or(Fit::Unknown, Fit::Elsewhere),
    }
}

fn window(version: &Version, lines: Lines) -> Lines {
    Lines {
        start: lines.start.saturating_sub(WINDOW).max(1),
        end: (lines.end + WINDOW).min(version.line_count()),
    }
}

fn has_subject(version: &Version, evidence: &Evidence, line: u32) -> bool {
    evidence.subjects.iter().any(|name| is_on(version, line, name))
}

fn holds_a_subject(version: &Version, evidence: &Evidence, lines: Lines) -> bool {
    (lines.start - 1..lines.end).any(|line| has_subject(version, evidence, line))
}

fn is_near_a_subject(version: &Version, evidence: &Evidence, lines: Lines) -> bool {
    if evidence.subjects.is_empty() {
        return false;
    }
    let names_it = |line: u32| has_subject(version, evidence, line);
    let (first, last) = (lines.start - 1, lines.end - 1);
    // A name just across the border of the definition that the citation lands in is that of its neighbour.
    let extents = [first, last].map(|line| definition_around(version, line));
    let is_on_this_side = |line: &u32| {
        extents
            .iter()
            .any(|header| header.is_none_or(|header| version.outline().extent(header).contains(line)))
    };
    let Lines { start, end } = window(version, lines);
    let mut documented =
        (last..version.line_count()).take(COMMENT_REACH).skip_while(|line| is_comment(version.line(*line)));
    (start - 1..end).filter(is_on_this_side).any(names_it)
        || enclosing(version, first).any(names_it)
        || documented.next().is_some_and(names_it)
}

/// The header of the innermost function or type that has `line` in it. Both count from 0.
fn definition_around(version: &Version, line: u32) -> Option<u32> {
    let outline = version.outline();
    let is_definition =
        |header: &u32| outline.has_body(*header) && outline::defined_name(version.content(*header)).is_some();
    std::iter::once(line).chain(outline.ancestors(line)).find(is_definition)
}

/// A sentence often describes a function in the words of its comment, and cites its inside or a call of it.
fn are_related(version: &Version, cited: Lines, described: Lines) -> bool {
    let outline = version.outline();
    let is_around_both = |header: u32| {
        let extent = outline.extent(header);
        extent.contains(&(cited.start - 1)) && extent.contains(&(described.start - 1))
    };
    let first_code =
        (described.start - 1..version.line_count()).find(|line| !is_comment(version.line(*line)));
    let name = first_code.and_then(|line| name_at(version, Lines::one(line + 1)));
    version.home(cited.start).is_some_and(|header| is_around_both(header - 1))
        || name.is_some_and(|name| (cited.start - 1..cited.end).any(|line| is_on(version, line, &name)))
}

/// Where a quotation stands, as seen from the cited lines.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoted {
    There,
    /// On the next line, or in the same statement.
    Beside,
    OnceAt(u32),
    NowhereOrOften,
}

impl Quoted {
    fn find(version: &Version, quotation: &str, cited: Lines) -> Self {
        let squeezed = |text: &[u8]| text.fields().flatten().copied().collect::<Vec<_>>();
        let pieces = quotation.split("...").flat_map(|piece| piece.split('…'));
        let piece = pieces.max_by_key(|piece| piece.len()).unwrap_or_default().as_bytes();
        let (wanted, Some(word)) = (squeezed(piece), crate::text::words(piece).max_by_key(|word| word.len()))
        else {
            return Self::NowhereOrOften;
        };
        let mut places: Vec<_> = version.text().find_iter(word).map(|at| version.line_at(at)).collect();
        places.dedup();
        places.retain(|line| squeezed(version.line(*line)).contains_str(&wanted));
        let (first, last, outline) = (cited.start - 1, cited.end - 1, version.outline());
        let is_beside = |line: &u32| {
            line + 1 == first
                || *line == last + 1
                || outline.ancestors(first).any(|header| header == *line)
                || outline.ancestors(*line).any(|header| (first..=last).contains(&header))
        };
        let is_wrapped_there = || {
            let around =
                first.saturating_sub(WRAPPED_LINES)..(last + 1 + WRAPPED_LINES).min(version.line_count());
            let joined: Vec<_> = around.flat_map(|line| squeezed(version.line(line))).collect();
            joined.find_iter(&wanted).count()
                > places
                    .iter()
                    .filter(|line| line.abs_diff(first).min(line.abs_diff(last)) <= WRAPPED_LINES)
                    .count()
        };
        match places[..] {
            _ if places.iter().any(|line| (first..=last).contains(line)) => Self::There,
            _ if places.iter().any(is_beside) || is_wrapped_there() => Self::Beside,
            [line] => Self::OnceAt(line + 1),
            _ => Self::NowhereOrOften,
        }
    }
}

/// The places in `new` that have the very text of `lines` in `old`, and at which a name holds.
pub fn named_twins(old: &Version, lines: Lines, new: &Version, evidence: &Evidence) -> Vec<Lines> {
    let text = &old.hashes[lines.start as usize - 1..lines.end as usize];
    let twins =
        new.lines_with(text[0]).filter(|line| new.hashes[*line as usize..].starts_with(text)).take(200);
    let places = twins.map(|line| Lines { start: line + 1, end: line + text.len() as u32 });
    places
        .filter(|place| holds_a_subject(new, evidence, *place) || is_near_a_subject(new, evidence, *place))
        .collect()
}
