//! Line numbers, ranges and lists of them.

use super::{Certainty, Lines};
use crate::text::Span;

/// No file has this many lines; a longer number is an id or a time stamp.
const MAX_DIGITS: usize = 7;
const DASHES: [&str; 8] = ["..=", "..", "--", "-", "–", "—", "‑", "−"];

/// One line or one range.
#[derive(Clone, Copy)]
pub struct Item {
    pub span: Span,
    pub lines: Lines,
    pub start_digits: Span,
    pub end_digits: Option<Span>,
    pub certainty: Certainty,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    /// `:40-52,61`
    Colon,
    /// `lines 40 to 52 and 61`
    Words,
    /// `#L40-L52`
    Fragment,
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

fn number(text: &[u8], at: usize, notation: Notation) -> Option<(u32, Span, usize)> {
    let start = at + usize::from(text.get(at) == Some(&b'L'));
    let end = skip(text, start, b"0123456789");
    let digits = &text[start..end];
    if digits.len() > MAX_DIGITS || matches!(digits, [] | [b'0', _, ..]) {
        return None;
    }
    let value = digits.iter().fold(0, |value, digit| value * 10 + u32::from(digit - b'0'));
    let has_column = notation == Notation::Fragment && text.get(end) == Some(&b'C');
    Some((value, Span::new(start, end), if has_column { skip(text, end + 1, b"0123456789") } else { end }))
}

/// item = ["~"] ["L"] number [dash ["L" | ":"] number] ["+" | "ff"]
fn item(text: &[u8], at: usize, notation: Notation) -> Option<Item> {
    let after_tilde = eat(text, at, &["~"]);
    let (start, start_digits, mut end) = number(text, after_tilde.unwrap_or(at), notation)?;
    let dash = eat(text, end, &DASHES).map(|after| {
        let wraps = matches!(text.get(after), Some(b'\r' | b'\n'));
        if wraps { skip_space(text, after) } else { skip(text, after, b":") }
    });
    let spelled_out = || {
        let words: &[&str] =
            if notation == Notation::Words { &["to", "through", "-", "–"] } else { &["–"] };
        Some(skip_space(text, eat(text, skip_space(text, end), words)?))
    };
    let last = dash.or_else(spelled_out).and_then(|at| number(text, at, notation));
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
        certainty: if after_tilde.or(open).is_some() { Certainty::Approximate } else { Certainty::Exact },
    })
}

/// list = item {("," | "/" | "and" | "&") [":"] item}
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
        // "net.go:40, 61 retries" ends in a quantity, and "net.go:40, 2,000" in one too.
        let end = next.span.end as usize;
        let following = skip_space(text, end);
        let counts_something = text
            .get(following)
            .is_some_and(|byte| byte.is_ascii_alphabetic() || *byte >= 0xc3 && *byte < 0xe2)
            && eat(text, following, &["and ", "and\n", "and\r", "of ", "in "]).is_none();
        if counts_something || eat(text, end, &[",0", "-", "×"]).is_some() {
            return None;
        }
        if next.certainty == Certainty::Exact {
            next.certainty = Certainty::ListItem;
        }
    }
    Some(next)
}
