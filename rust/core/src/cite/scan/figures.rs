//! Measurements that a paragraph credits to a document: "126.6 ms, see docs/budget.md".
//!
//! Only decimals with a unit count. Integers are as often the writer's own arithmetic, and
//! decimals without a unit are versions and section numbers.

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

use super::blocks::Kind;
use super::numbers::{eat, skip};
use super::paths;
use crate::text::{Position, is_word_byte, words};

const DOCUMENTS: [&str; 4] = [".md", ".rst", ".adoc", ".txt"];
const UNITS: [&str; 44] = [
    "%",
    "×",
    "x",
    "ns",
    "µs",
    "μs",
    "us",
    "ms",
    "s",
    "sec",
    "seconds",
    "milliseconds",
    "min",
    "minutes",
    "h",
    "hours",
    "days",
    "B",
    "bytes",
    "kB",
    "KB",
    "KiB",
    "MB",
    "MiB",
    "GB",
    "GiB",
    "TB",
    "TiB",
    "bps",
    "kbps",
    "Mbps",
    "Gbps",
    "kbit",
    "Hz",
    "kHz",
    "MHz",
    "GHz",
    "dB",
    "dBm",
    "mA",
    "mW",
    "rps",
    "qps",
    "fps",
];
/// Words just before a document that make it the source of a claim.
const CREDITS_BEFORE: [&str; 14] = [
    "see",
    "per",
    "from",
    "off",
    "source",
    "according",
    "measured",
    "reported",
    "recorded",
    "documented",
    "stated",
    "given",
    "quoted",
    "cf",
];
const CREDITS_AFTER: [&str; 9] =
    ["says", "names", "reports", "gives", "records", "states", "measures", "shows", "lists"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Figure {
    pub at: Position,
    pub number: String,
    pub unit: String,
    /// Every document that the paragraph names; the figure may be in any.
    pub documents: Vec<BString>,
}

pub fn triggers(text: &[u8]) -> Vec<usize> {
    let mut found: Vec<_> = DOCUMENTS.iter().flat_map(|ending| text.find_iter(ending)).collect();
    found.sort_unstable();
    found
}

/// `position` is asked for ascending offsets.
pub fn read(block: &[u8], kind: Kind, mut position: impl FnMut(usize) -> Position) -> Vec<Figure> {
    let (mut documents, mut credited, mut figures) = (Vec::new(), false, Vec::new());
    let mut at = 0;
    while at < block.len() && matches!(kind, Kind::Paragraph | Kind::TableRow) {
        let end = paths::token_end(block, at);
        let token = block[at..end].trim_end_with(|c| c == '.');
        if DOCUMENTS.iter().any(|ending| token.ends_with(ending.as_bytes())) && !token.starts_with(b"//") {
            credited |= is_credited(block, at, end);
            documents.push(BString::from(token));
        } else {
            figures.extend(measurement(block, at).filter(|_| end > at).map(|figure| (at, figure)));
        }
        at = end.max(at + 1);
    }
    documents.dedup();
    documents.truncate(if credited && documents.len() <= 8 { documents.len() } else { 0 });
    let figures = figures.into_iter().filter(|_| !documents.is_empty());
    figures
        .map(|(at, (number, unit))| Figure {
            at: position(at),
            number,
            unit: unit.into(),
            documents: documents.clone(),
        })
        .collect()
}

fn is_credited(block: &[u8], start: usize, end: usize) -> bool {
    let among = |cues: &[&str], word: &[u8]| cues.iter().any(|cue| word.eq_ignore_ascii_case(cue.as_bytes()));
    let mut lead = &block[start.saturating_sub(200)..start];
    if lead.ends_with(b"](") {
        lead = lead.rsplit_once_str("[").map_or(lead, |(before, _)| before);
    }
    words(lead).rev().take(2).any(|word| among(&CREDITS_BEFORE, word))
        || words(&block[end..block.len().min(end + 40)])
            .next()
            .is_some_and(|word| among(&CREDITS_AFTER, word))
}

/// The decimal at `start` and its unit. A `~` before it makes it an estimate, which starts no token here.
fn measurement(block: &[u8], start: usize) -> Option<(String, &'static str)> {
    let point = skip(block, start, b"0123456789");
    let end = skip(block, eat(block, point, &["."]).filter(|_| point > start)?, b"0123456789");
    let is_fragment = matches!(block[..start], [.., b'0'..=b'9', b','] | [.., b':' | b'=' | b'#']);
    let rest = &block[skip(block, end, b" \r\n")..];
    let is_unit = |unit: &&&str| {
        rest.strip_prefix(unit.as_bytes())
            .is_some_and(|it| !it.first().is_some_and(|it| is_word_byte(*it) && it.is_ascii()))
    };
    let unit = UNITS.iter().find(is_unit).filter(|_| end > point + 1 && !is_fragment)?;
    Some((block[start..end].to_str_lossy().into_owned(), unit))
}
