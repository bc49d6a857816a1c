//! What is judged otherwise for a range in the syntax of a tool, or in a notebook.
//!
//! A tool that includes lines shows them as they are now, so an edit where they stand is no fault. And its author sees
//! them on the page, so numbers that stayed while the text around them was rewritten may have been aimed anew.

use rustc_hash::FxHashSet;

use super::Case;
use crate::cite::citation::{Content, Reason, Status, Verdict};
use crate::cite::resolve::Resolver;
use crate::cite::scan::{Language, Lines, ToolRange};
use crate::error::{Result, unless_missing};
use crate::git::path;
use crate::text::{is_among, words};

/// Shorter words are in any sentence.
const MIN_WORD: usize = 4;

/// An include in a page that a test builds. What it shows is the test's to judge.
pub(super) fn is_test_data(case: &Case) -> bool {
    let is_of_tests = |folder| is_among(&["test", "tests", "testdata", "fixtures", "__tests__"], folder);
    case.mention.tool.is_some()
        && path::segments(path::folder(case.file))
            .take_while(|folder| !is_among(&["doc", "docs"], folder))
            .any(is_of_tests)
}

pub(super) fn soften(resolver: &Resolver, case: &Case, verdict: Verdict) -> Result<Verdict> {
    let mention = case.mention;
    if mention.tool.is_none() && Language::of_citing(case.file) != Language::Notebook {
        return Ok(verdict);
    }
    let without_a_fault = |status, reason| Verdict {
        status,
        reason,
        now: None,
        guess: None,
        respelling: None,
        broken_by: None,
        ..verdict.clone()
    };
    // A clone without their history passed before these were read, and must go on passing.
    let lacks_evidence = matches!(
        verdict.reason,
        Some(Reason::ShallowHistory | Reason::MissingObject | Reason::SubmoduleAbsent | Reason::UnmergedFile)
    );
    if verdict.status == Status::Unchecked && lacks_evidence {
        return Ok(without_a_fault(Status::Unchecked, Some(Reason::UndatedReference)));
    }
    let has_drifted =
        matches!(verdict.status, Status::Moved | Status::Resized | Status::Changed | Status::Ambiguous);
    let has_its_path = verdict.left_its_file || verdict.respelling.is_none() && verdict.today.is_some();
    let (Some(tool), Some(written)) =
        (mention.tool.as_deref().filter(|tool| tool.shows_code), mention.lines())
    else {
        return Ok(verdict);
    };
    // The tools stop at the end of the file, so people write a large number for "all the rest".
    if verdict.reason == Some(Reason::PastTheEnd)
        && let Some(then) = &verdict.then
        && resolver.reader_of(then).has_lines(then.blob, Lines::one(written.start))?
    {
        return Ok(without_a_fault(Status::Unchecked, Some(Reason::UnclearNumber)));
    }
    // A range from line 1 starts at the top, whatever stands there.
    let is_in_place = |lines: Lines| {
        lines.end == written.end && (lines.start == written.start || written.start == 1 && written.end > 1)
    };
    // Its file may have moved along with its page.
    let beside = path::join(path::folder(case.file), &mention.spelling.path);
    let is_spelled = |file| verdict.target.as_ref() == Some(file) || beside.as_ref() == Some(file);
    let in_place = verdict.guess.as_ref().filter(|guess| {
        !verdict.left_its_file && is_spelled(&guess.place.path) && is_in_place(guess.place.lines)
    });
    Ok(match in_place.filter(|_| verdict.status == Status::Changed) {
        Some(guess) if guess.is_confident => without_a_fault(Status::Fresh, None),
        Some(_) => without_a_fault(Status::Unchecked, Some(Reason::Indistinct)),
        None if has_drifted
            && has_its_path
            && unless_missing(fits_its_introduction(resolver, case, tool, written, &verdict))?
                == Some(true) =>
        {
            without_a_fault(Status::Unchecked, Some(Reason::Indistinct))
        }
        None => verdict,
    })
}

/// Whether the paragraph above speaks of the lines that are shown today, and no more of those that were.
fn fits_its_introduction(
    resolver: &Resolver,
    case: &Case,
    tool: &ToolRange,
    written: Lines,
    verdict: &Verdict,
) -> Result<bool> {
    let said: FxHashSet<_> = words(&tool.introduction).filter(|word| word.len() >= MIN_WORD).collect();
    let shared = |content: Option<&Content>, lines: Lines| -> Result<usize> {
        let version =
            content.map(|content| resolver.reader_of(content).version(content.blob)).transpose()?.flatten();
        let Some(version) =
            version.filter(|version| lines.is_possible() && lines.end <= version.line_count())
        else {
            return Ok(0);
        };
        let shown: FxHashSet<_> =
            (lines.start - 1..lines.end).flat_map(|line| words(version.line(line))).collect();
        Ok(shown.intersection(&said).count())
    };
    let named_file = if verdict.left_its_file { &verdict.left_behind } else { &verdict.today };
    let (now, then) = (
        shared(named_file.as_ref(), written)?,
        shared(verdict.then.as_ref(), verdict.lines_then.unwrap_or(written))?,
    );
    let numbered = case.lineage.numberings().next().and_then(<[_]>::last);
    let is_reworded = numbered.is_some_and(|writing| writing.context.wide != case.mention.context.wide);
    let is_one_lost_line = verdict.now.is_none() && written.start == written.end;
    Ok(now > then && is_reworded || now >= then.max(1) && is_one_lost_line)
}
