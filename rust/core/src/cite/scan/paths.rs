//! Where a path starts and ends in prose. Cutting one short would check another file.

use std::ops::Range;

use bstr::{BString, ByteSlice};

use super::{Language, Spelling};
use crate::git::path;
use crate::text::Span;

/// No path is longer.
pub const MAX_PATH: usize = 1024;
const HOST_ENDINGS: [&str; 12] =
    ["com", "org", "net", "io", "dev", "edu", "gov", "local", "internal", "example", "cloud", "app"];

/// The length of the path character at the start of `text`.
#[inline]
fn character(text: &[u8]) -> Option<usize> {
    let first = *text.first()?;
    if first.is_ascii() {
        return (first.is_ascii_alphanumeric()
            || matches!(first, b'_' | b'-' | b'.' | b'/' | b'+' | b'@' | b'$' | b'~' | b'%' | b'\\'))
        .then_some(1);
    }
    match bstr::decode_utf8(text) {
        (Some(c), length) => {
            (c.is_alphanumeric() || matches!(c, '…' | '\u{300}'..='\u{36f}')).then_some(length)
        }
        // In the legacy encodings, letters are high and punctuation is low.
        (None, _) => (first >= 0xc0).then_some(1),
    }
}

/// The length of the `[id]` or `(group)` at the start of `text`, if the path goes on after it.
fn brackets(text: &[u8]) -> Option<usize> {
    let depth = text.iter().take(2).take_while(|byte| matches!(byte, b'[' | b'(')).count();
    (depth > 0).then_some(())?;
    let inside = text[depth..]
        .iter()
        .take(80)
        .take_while(|it| it.is_ascii_alphanumeric() || b"_-.=".contains(it))
        .count();
    let (closers, rest) = text[depth + inside..].split_at_checked(depth)?;
    let goes_on = matches!(rest, [b'/', ..] | [b'.' | b'-', b'a'..=b'z' | b'[', ..]);
    (inside > 0 && closers.iter().all(|byte| b"])".contains(byte)) && goes_on).then_some(2 * depth + inside)
}

/// Where the run of path characters that starts at `start` ends.
pub fn token_end(text: &[u8], start: usize) -> usize {
    let mut end = start;
    while let Some(length) = character(&text[end..]).or_else(|| brackets(&text[end..])) {
        end += length;
    }
    end
}

/// Whether `path` could name a file, as a host, a time or a number cannot.
pub fn could_be_file(path: &[u8]) -> bool {
    let is_host = |name: &[u8]| {
        path::extension(name).is_some_and(|it| HOST_ENDINGS.iter().any(|end| end.as_bytes() == it))
    };
    let first = path::segments(path).next().unwrap_or_default();
    path.len() <= MAX_PATH
        && path::file_name(path).iter().any(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii())
        && !(is_host(first)
            && (first.len() == path.len() && !path.ends_with(b".org") || !Language::recognises(path)))
}

/// Undoes markdown's `\_` and Windows' `\`.
fn unescape(written: &[u8]) -> BString {
    if !written.contains(&b'\\') {
        return written.into();
    }
    let is_windows = !written.contains(&b'/')
        && written.windows(2).any(|it| it[0] == b'\\' && it[1].is_ascii_alphanumeric());
    written.replace("\\", if is_windows { "/" } else { "" }).into()
}

/// Reads the token at `range` as a path. `code_span` is the one that holds it.
pub fn spelling(text: &[u8], mut range: Range<usize>, code_span: Option<&Range<usize>>) -> Spelling {
    let written = &text[range.clone()];
    range.start += written.iter().take_while(|byte| b"-~".contains(byte)).count().min(written.len() - 1);
    let reading = |start: usize| (unescape(&text[start..range.end]), Span::new(start, range.end));
    let (path, span) = reading(range.start);
    let mut spelling = Spelling { path, span, ..Spelling::default() };

    if let Some(head) = wrapped_head(text, range.start) {
        let joined = (
            unescape(&[&text[head.clone()], &text[range.clone()]].concat()),
            Span::new(head.start, range.end),
        );
        if text[head].ends_with(b"/") {
            (spelling.path, spelling.span) = joined;
            return spelling;
        }
        spelling.readings.push(joined);
    }
    // Inside backticks a path may hold spaces and punctuation.
    if let Some(inside) = code_span.filter(|it| it.start < range.start && range.end - it.start <= MAX_PATH)
        && !text[inside.start..range.start].iter().any(|byte| b"\n:".contains(byte))
    {
        spelling.readings.push(reading(inside.start));
    }
    // Emphasis, a mention sign, an ellipsis, or a script that puts no space before a word.
    let glued = text[range.clone()]
        .char_indices()
        .find(|(_, _, c)| !(matches!(c, '_' | '@' | '+' | '\\') || *c >= '\u{2e80}'));
    if let Some((start @ 1.., ..)) = glued.filter(|(.., c)| c.is_alphanumeric()) {
        spelling.readings.push(reading(range.start + start));
    }
    spelling
}

/// The end of the line above, if a path was broken there and goes on at `start`.
fn wrapped_head(text: &[u8], start: usize) -> Option<Range<usize>> {
    let end = text[..start].trim_ascii_end().len();
    text[end..start].contains(&b'\n').then_some(())?;
    let length =
        text[..end].iter().rev().take(MAX_PATH).take_while(|byte| character(&[**byte]).is_some()).count();
    let head = &text[end - length..end];
    let broken = head.last().is_some_and(|byte| b"/-_".contains(byte)) || text[start] == b'/';
    (broken && head.iter().any(u8::is_ascii_alphabetic)).then_some(end - length..end)
}

/// Whether `path` can be written bare in prose and read back whole.
pub fn is_plain(path: &[u8]) -> bool {
    token_end(path, 0) == path.len()
        && !path.contains(&b'\\')
        && path.first().is_some_and(|it| !b"-~".contains(it))
}
