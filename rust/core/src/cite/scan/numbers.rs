//! Line numbers, ranges and lists of them.

use bstr::ByteSlice;

use super::{Certainty, Language, Lines, paths};
use crate::text::Span;

/// No file has this many lines; a longer number is an id or a time stamp.
const MAX_DIGITS: usize = 7;
const DASHES: [&str; 12] = ["..=", "...", "..", "…", "--", "-", "\\-", "–", "&ndash;", "&#8211;", "‑", "−"];
/// These may join the ends of a range, or start a remark that opens with a number.
const LOOSE_DASHES: [&str; 5] = ["to ", "through ", "-", "–", "—"];

/// One line or one range.
#[derive(Clone, Copy)]
pub struct Item {
    pub span: Span,
    pub lines: Lines,
    pub start_digits: Span,
    pub end_digits: Option<Span>,
    pub certainty: Certainty,
}

impl Item {
    /// For numbers without a path. A doubt that they already carry stays.
    pub fn mark(&mut self, certainty: Certainty) {
        if !matches!(self.certainty, Certainty::Approximate | Certainty::MayBeCount) {
            self.certainty = certainty;
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    /// `:40-52,61`
    Colon,
    /// `line 40`
    Line,
    /// `lines 40 to 52 and 61`
    Lines,
    /// `#L40-L52`
    Fragment,
}

impl Notation {
    pub fn after(word: &[u8]) -> Self {
        if word.ends_with(b"s") { Self::Lines } else { Self::Line }
    }
}

/// Where the first of `marks` that stands at `at` ends.
pub fn eat(text: &[u8], at: usize, marks: &[&str]) -> Option<usize> {
    let rest = text.get(at..)?;
    let starts =
        |mark: &&&str| rest.get(..mark.len()).is_some_and(|it| it.eq_ignore_ascii_case(mark.as_bytes()));
    marks.iter().find(starts).map(|mark| at + mark.len())
}

pub fn skip(text: &[u8], at: usize, bytes: &[u8]) -> usize {
    at + text[at..].iter().take_while(|byte| bytes.contains(byte)).count()
}

pub fn skip_space(text: &[u8], at: usize) -> usize {
    skip(text, at, b" \t\r\n")
}

/// Where the `1,010` at `start` ends, if the text there has that shape.
fn with_thousands(text: &[u8], start: usize) -> Option<usize> {
    let comma = skip(text, start, b"0123456789");
    let end = skip(text, eat(text, comma, &[","])?, b"0123456789");
    ((1..=2).contains(&(comma - start)) && end == comma + 4).then_some(end)
}

/// Whether the commas in the line or range at `at` group thousands, and do not part the items of a list.
fn grouping(text: &[u8], at: usize, notation: Notation) -> Grouping {
    let first = with_thousands(text, at);
    let after_first = first.unwrap_or_else(|| skip(text, at, b"0123456789"));
    let second = eat(text, after_first, &DASHES).and_then(|at| Some((at, with_thousands(text, at)?)));
    // Read as a list, `1,010` has a leading zero, and `990-1,200` runs backwards.
    let has_zero = |end: usize| text[end - 3] == b'0';
    let runs_backwards =
        second.is_some_and(|(start, end)| end - start - 4 < after_first - at && after_first - at >= 3);
    match first {
        _ if notation == Notation::Fragment => Grouping::None,
        _ if runs_backwards || first.is_some_and(has_zero) => Grouping::Sure,
        Some(_) if notation == Notation::Line => Grouping::Sure,
        Some(end) if notation == Notation::Lines && end - at == 5 => Grouping::Likely,
        _ => Grouping::None,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Grouping {
    None,
    Likely,
    Sure,
}

fn number(text: &[u8], at: usize, notation: Notation, is_grouped: bool) -> Option<(u32, Span, usize)> {
    let start = at + usize::from(text.get(at) == Some(&b'L'));
    let end = with_thousands(text, start)
        .filter(|_| is_grouped)
        .unwrap_or_else(|| skip(text, start, b"0123456789"));
    let digits = &text[start..end];
    if digits.len() > MAX_DIGITS || matches!(digits, [] | [b'0', _, ..]) {
        return None;
    }
    let digits = digits.iter().filter(|byte| **byte != b',');
    let value = digits.fold(0, |value, digit| value * 10 + u32::from(digit - b'0'));
    let has_column = notation == Notation::Fragment && text.get(end) == Some(&b'C');
    Some((value, Span::new(start, end), if has_column { skip(text, end + 1, b"0123456789") } else { end }))
}

/// `item = ["~"] ["L"] number [dash ["L" | ":"] number] ["+" | "ff"]`
fn item(text: &[u8], at: usize, notation: Notation) -> Option<Item> {
    let after_tilde = eat(text, at, &["~"]);
    let grouping = grouping(text, after_tilde.unwrap_or(at), notation);
    let number = |at: usize| number(text, at, notation, grouping != Grouping::None);
    let (start, start_digits, mut end) = number(after_tilde.unwrap_or(at))?;
    let dash = eat(text, end, &DASHES).map(|after| {
        let wraps = matches!(text.get(after), Some(b'\r' | b'\n'));
        if wraps { skip_space(text, after) } else { skip(text, after, b":") }
    });
    let mut last = dash.and_then(number);
    let mut is_doubtful = grouping == Grouping::Likely;
    if last.is_none() && notation != Notation::Fragment {
        let quoted = |at: usize| skip(text, skip_space(text, skip(text, at, b"`")), b"`");
        let loose = eat(text, quoted(end), &LOOSE_DASHES).and_then(|at| number(quoted(at)));
        last = loose.filter(|(value, ..)| *value > start);
        is_doubtful |=
            last.take_if(|(.., end)| notation != Notation::Lines && counts_something(text, *end)).is_some();
    }
    end = last.map_or(end, |(_, _, end)| end);
    let open = eat(text, end, &["+", "ff"]);
    end = open.unwrap_or(end);
    match text[end..] {
        // A unit, a version, a percentage, or the column that only a tool prints.
        [b'.' | b':', b'0'..=b'9', ..] | [b'%' | b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9', ..] => return None,
        [b'_', next, ..] if next.is_ascii_alphanumeric() => return None,
        _ => {}
    }
    Some(Item {
        span: Span::new(at, end),
        lines: Lines { start, end: last.map_or(start, |(value, ..)| value) },
        start_digits,
        end_digits: last.map(|(_, digits, _)| digits),
        certainty: if after_tilde.or(open).is_some() || is_doubtful {
            Certainty::Approximate
        } else {
            Certainty::Exact
        },
    })
}

/// `list = item {("," | "/" | "and" | "&") [":"] item}`
///
/// Empty if no item stands at `at`.
pub fn list(text: &[u8], at: usize, notation: Notation) -> Vec<Item> {
    let mut items = Vec::from_iter(item(text, at, notation));
    while notation != Notation::Fragment
        && let Some(next) = items.last().and_then(|last| next_item(text, last.span.end as usize, notation))
    {
        items.push(next);
    }
    items
}

/// The items of `line 40`, `Line: 40`, `lines 40-52, 61` or `L40`, perhaps after a tilde. The first starts at `start`.
pub fn in_words(text: &[u8], start: usize) -> Option<Vec<Item>> {
    let at = start + usize::from(text[start] == b'~');
    let mut items = match text.get(at..at + 2)? {
        [b'L', b'1'..=b'9'] => list(text, at, Notation::Colon),
        [b'l' | b'L', b'i' | b'I'] => {
            let end = eat(text, at, &["lines", "line"])?;
            let notation = Notation::after(&text[at..end]);
            // In lower case it is mostly a key in some data, or an option of a directive.
            match after_label(text, end).filter(|_| text[at] == b'L' || text[..at].ends_with(b"(")) {
                Some(first) => perhaps_counts(list(text, first, notation), notation == Notation::Lines),
                None => list(text, Some(skip_space(text, end)).filter(|first| *first > end)?, notation),
            }
        }
        _ => return None,
    };
    if at > start {
        for item in &mut items {
            item.certainty = Certainty::Approximate;
        }
    }
    Some(items).filter(|items| !items.is_empty())
}

/// Where the value starts, if the word that ends at `end` is a label, as in `**Line:** 40`.
pub fn after_label(text: &[u8], end: usize) -> Option<usize> {
    let colon = eat(text, skip(text, end, b"*"), &[":"])?;
    Some(skip(text, colon, b"* `")).filter(|first| *first > colon)
}

/// Marks what may be a size, if `is_doubtful`: a single number, or a range between round numbers.
pub fn perhaps_counts(mut items: Vec<Item>, is_doubtful: bool) -> Vec<Item> {
    if let [Item { lines, end_digits, certainty, .. }] = &mut items[..]
        && is_doubtful
        && (end_digits.is_none() || lines.start % 10 == 0 && lines.end % 10 == 0)
    {
        *certainty = Certainty::MayBeCount;
    }
    items
}

/// The range at `at`, if a bracket closes just after it.
pub fn range_in_brackets(text: &[u8], at: usize) -> Option<Item> {
    let range = item(text, at, Notation::Colon).filter(|range| range.end_digits.is_some())?;
    text[range.span.end as usize..]
        .starts_with(b")")
        .then_some(Item { certainty: Certainty::MayBeCount, ..range })
}

fn next_item(text: &[u8], at: usize, notation: Notation) -> Option<Item> {
    let separator = eat(text, at, &[",", "/"]).unwrap_or(at);
    let spaced = skip_space(text, separator);
    let joined = eat(text, spaced, &["and", "&", "/ "]).map_or(spaced, |after| skip_space(text, after));
    if separator == at && joined == spaced {
        return None;
    }
    let colon = eat(text, joined, &[":"]);
    let mut next = item(text, colon.unwrap_or(joined), notation)?;
    next.span.start = joined as u32;
    if joined > separator && colon.is_none() {
        let closes_a_list = notation == Notation::Lines && joined > spaced;
        if !closes_a_list && counts_something(text, next.span.end as usize) {
            return None;
        }
        if next.certainty == Certainty::Exact {
            next.certainty = Certainty::ListItem;
        }
    }
    Some(next)
}

/// Whether the number that ends at `end` is a quantity, as in "net.go:40, 61 retries".
pub fn counts_something(text: &[u8], end: usize) -> bool {
    let following = skip_space(text, end);
    let is_path = |at: usize| {
        let start = skip(text, at, b"`*");
        Language::recognises(text[start..paths::token_end(text, start)].trim_end_with(|c| c == '.'))
    };
    if eat(text, following, &["and ", "and\n", "and\r"]).is_some()
        || eat(text, following, &["of ", "in "]).is_some_and(is_path)
    {
        return false;
    }
    let is_word = text[following..].chars().next().is_some_and(|c| c.is_alphabetic() || "%×".contains(c));
    is_word || following > end && text.get(following) == Some(&b'`') || eat(text, end, &[",0", "-"]).is_some()
}
