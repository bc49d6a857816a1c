//! A guess at what a rewritten anchor became. It is shown to a reader, and never applied unasked.

use super::place::could_span;
use super::proof::Spot;
use super::{Search, Version};
use crate::cite::scan::Lines;
use crate::linemap::Mapped;
use crate::text::words;

/// How far from the replacing hunk a similar line is looked for, and the most lines compared.
const MARGIN: u32 = 40;
const MAX_COMPARED: usize = 2000;
const MAX_WORDS: usize = 60;
const SIMILAR: f32 = 0.6;

/// The guess, if there is one, and the first cited line that is lost.
pub fn hint(search: &Search, lines: Lines) -> (Option<Lines>, u32) {
    let (start, end) = (guess(search, lines.start - 1), guess(search, lines.end - 1));
    let first_lost = if matches!(start, Some((_, true))) { lines.end } else { lines.start };
    let (length, last) = (lines.end - lines.start, search.prover.new.line_count());
    let guessed = match (start, end) {
        (Some((start, _)), Some((end, _))) if could_span(start, end, length) => Some((start, end)),
        (Some((start, _)), _) => Some((start, (start + length).min(last - 1))),
        (_, Some((end, true))) => Some((end.saturating_sub(length), end)),
        _ => None,
    };
    (guessed.map(|(start, end)| Lines { start: start + 1, end: end + 1 }), first_lost)
}

/// The likeliest new line, and whether it is proved.
fn guess(search: &Search, line: u32) -> Option<(u32, bool)> {
    let prover = &search.prover;
    let near = match (prover.find(line, None), prover.diff?().map(line)) {
        (Spot::At(new), _) => return Some((new, true)),
        (Spot::Rewritten(new), _) | (_, Mapped::Kept(new)) => return Some((new, false)),
        (_, Mapped::Replaced(hunk)) => hunk,
    };
    let wanted = words_of(prover.old, line);
    let region = near.start.saturating_sub(MARGIN)..(near.end + MARGIN).min(prover.new.line_count());
    let scored = region
        .take(MAX_COMPARED)
        .filter(|new| prover.old.count_of(prover.new.hashes[*new as usize], 1) == 0)
        .map(|new| {
            let found = words_of(prover.new, new);
            let shared = wanted.iter().filter(|word| found.contains(word)).count();
            let overlap =
                f32::from(2 * shared as u16) / f32::from((wanted.len() + found.len()).max(1) as u16);
            // A line that only grew, as when a signature is joined onto it.
            let has_grown = wanted.len() > 1 && found.starts_with(&wanted);
            (if has_grown { overlap.max(SIMILAR) } else { overlap }, new)
        });
    let best = scored
        .filter(|(score, _)| *score >= SIMILAR)
        .reduce(|best, next| if next.0 > best.0 { next } else { best });
    best.map(|(_, new)| (new, false))
}

fn words_of(version: &Version, line: u32) -> Vec<&[u8]> {
    words(version.line(line)).take(MAX_WORDS).collect()
}
