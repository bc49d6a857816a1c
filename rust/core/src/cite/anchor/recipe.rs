//! The headers of a Makefile's targets and a Justfile's recipes. A citation that names one must land on it,
//! since such a name also stands in comments, in prerequisites and in other recipes.

use bstr::ByteSlice;

use super::version::Version;
use crate::cite::scan::Language;

/// The lines, from 1. A header that is continued counts with each of its lines.
pub fn headers(version: &Version, name: &str) -> Vec<u32> {
    let mut found = Vec::new();
    let mut first = 0;
    while version.language.has_recipes() && first < version.line_count() {
        let is_last = |line: &u32| !version.line(*line).trim_ascii_end().ends_with(b"\\");
        let last = (first..version.line_count()).find(is_last).unwrap_or(version.line_count() - 1);
        let text: Vec<_> = (first..=last).map(|line| version.line(line)).collect();
        if declares(&text.join(&b' '), name.as_bytes(), version.language == Language::Just) {
            found.extend(first + 1..=last + 1);
        }
        first = last + 1;
    }
    found
}

fn declares(line: &[u8], name: &[u8], is_just: bool) -> bool {
    let Some((head, rest)) = line.split_once_str(":") else { return false };
    let mut words = head.fields();
    if is_just {
        let first = words.next().map(|word| word.strip_prefix(b"@").unwrap_or(word));
        let is_alias = first == Some(b"alias") && words.next() == Some(name);
        return !line[0].is_ascii_whitespace()
            && (is_alias || first == Some(name) && !rest.starts_with(b"="));
    }
    let is_assignment = head.contains(&b'=') || rest.trim_start_with(|c| c == ':').starts_with(b"=");
    line[0] != b'\t' && !head.contains(&b'#') && !is_assignment && words.any(|word| word == name)
}
