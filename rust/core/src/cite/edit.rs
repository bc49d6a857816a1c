//! The bytes that one repair changes: digits, paths and the padding of a table, and no others.

use bstr::{BString, ByteSlice};

use super::alignment;
use super::repair::Move;
use super::resolve::Respelling;
use super::scan::{Lines, Mention};
use crate::git::path;
use crate::text::Span;

/// `mention` has the offsets of `text`; `judged` is the same mention as the survey saw it.
pub fn edits_for(text: &[u8], mention: &Mention, judged: &Mention, to: &Move) -> Vec<(Span, BString)> {
    let Lines { start, end } = to.place.lines;
    let mut edits = Vec::new();
    // Whoever wrote `1,010` gets `1,012`.
    let spelled = |line: u32, at: usize| {
        let mut ends =
            [&mention.start_digits, &mention.end_digits].into_iter().filter_map(|digits| digits.get(at));
        let is_grouped = line >= 1000 && ends.any(|digits| text[digits.range()].contains(&b','));
        if is_grouped { format!("{},{:03}", line / 1000, line % 1000) } else { line.to_string() }
    };
    for (at, digits) in mention.start_digits.iter().enumerate() {
        let prefix = if text[..digits.start as usize].ends_with(b"#L") { "L" } else { "" };
        let became_range = mention.end_digits.is_empty() && start != end;
        edits.push((
            *digits,
            if became_range {
                format!("{}-{prefix}{}", spelled(start, at), spelled(end, at))
            } else {
                spelled(start, at)
            }
            .into(),
        ));
        if became_range && text[..digits.start as usize].ends_with_str("ine ") {
            edits.push((Span { start: digits.start - 1, end: digits.start }, "s ".into()));
        }
        let became_line = start == end && mention.lines().is_some_and(|it| it.start != it.end);
        if let Some(last) = mention
            .end_digits
            .get(at)
            .filter(|_| became_line && mention.end_digits.len() == mention.start_digits.len())
        {
            edits.push((Span { start: digits.end, end: last.end }, BString::default()));
        }
    }
    edits
        .extend(mention.end_digits.iter().enumerate().map(|(at, digits)| (*digits, spelled(end, at).into())));
    if let Some(Respelling { reading, path }) = &to.respelling {
        let spelling = &mention.spelling;
        let mut readings = judged.spelling.readings.iter().zip(&spelling.readings);
        let span = readings
            .find(|((_, span), _)| span.start == *reading)
            .map_or(spelling.span, |(_, (_, span))| *span);
        let written = &text[span.range()];
        let is_windows = spelling.path.contains(&b'/') && !written.contains(&b'/');
        edits.push(match written.rfind_byte(b'\n') {
            Some(_) => respell_wrapped(text, span, path),
            None if is_windows => (span, path.replace("/", "\\").into()),
            None => (span, path.clone()),
        });
        edits.extend(spelling.echo.map(|echo| {
            let shown = &text[echo.range()];
            let tail = path::tail(&to.place.path, path::segments(shown).count());
            let is_full =
                to.citation.verdict.target.as_ref().is_some_and(|it| it == shown) && shown.contains(&b'/');
            (
                echo,
                if is_full {
                    to.place.path.clone()
                } else if shown == written {
                    path.clone()
                } else {
                    tail.into()
                },
            )
        }));
    }
    edits
}

/// Keeps the line break of a path that is wrapped, and any comment marker after it.
fn respell_wrapped(text: &[u8], span: Span, new: &[u8]) -> (Span, BString) {
    let written = &text[span.range()];
    let head = written.find_byteset(" \t\r\n").unwrap_or(0);
    let tail = written.rfind_byteset(" \t\n").map_or(head, |at| at + 1);
    let split = new.rfind_byte(b'/').map_or(0, |at| at + 1);
    (span, [&new[..split], &written[head..tail], &new[split..]].concat().into())
}

/// Sorts the edits, and adds those that keep tables aligned. One that changes nothing is dropped, and so is one inside
/// an earlier one: several citations may ask for the same path.
pub fn complete(text: &[u8], mut edits: Vec<(Span, BString)>) -> Vec<(Span, BString)> {
    edits.sort();
    edits.dedup_by(|(later, _), (earlier, _)| later.start < earlier.end);
    edits.retain(|(span, new)| text[span.range()] != **new);
    edits.extend(alignment::padding(text, &edits));
    edits.sort();
    edits
}

pub fn apply(text: &[u8], edits: &[(Span, BString)]) -> Vec<u8> {
    let (mut edited, mut copied) = (Vec::with_capacity(text.len() + 16), 0);
    for (span, replacement) in edits {
        edited.extend_from_slice(&text[copied..span.start as usize]);
        edited.extend_from_slice(replacement);
        copied = span.end as usize;
    }
    edited.extend_from_slice(&text[copied..]);
    edited
}
