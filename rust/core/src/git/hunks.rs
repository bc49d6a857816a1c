//! The conflicts that git has marked in a text.

use std::ops::Range;

use bstr::ByteSlice;

/// The `conflict-marker-size` attribute can ask for longer ones.
const SHORTEST_MARKER: usize = 7;

pub struct Hunk {
    /// From the line that opens it to the one that closes it.
    pub whole: Range<usize>,
    /// Our lines and theirs.
    pub sides: [Range<usize>; 2],
}

/// The sign and the length of the marker that a line starts with.
fn marker(line: &[u8]) -> Option<(u8, usize)> {
    let sign = *line.first().filter(|sign| b"<|=>".contains(sign))?;
    let length = line.iter().take_while(|byte| **byte == sign).count();
    let rest = &line[length..];
    (length >= SHORTEST_MARKER && (rest.trim().is_empty() || sign != b'=' && rest[0] == b' '))
        .then_some((sign, length))
}

pub fn has_markers(text: &[u8]) -> bool {
    text.lines().filter_map(marker).any(|(sign, _)| matches!(sign, b'<' | b'>'))
}

/// A marker, with the number and the bytes of its line.
struct Marker {
    sign: u8,
    number: usize,
    line: Range<usize>,
}

/// The hunks whose parts are clear.
pub fn find(text: &[u8]) -> Vec<Hunk> {
    let (mut hunks, mut markers, mut offset, mut size) = (Vec::new(), Vec::new(), 0, 0);
    for (number, line) in text.lines_with_terminator().enumerate() {
        offset += line.len();
        let Some((sign, length)) = marker(line) else { continue };
        if markers.is_empty() && sign == b'<' {
            size = length;
        }
        if length == size && (sign == b'<' || !markers.is_empty()) {
            markers.push(Marker { sign, number, line: offset - line.len()..offset });
        }
        if length == size && sign == b'>' {
            hunks.extend(split(&markers));
            markers.clear();
        }
    }
    hunks
}

fn split(markers: &[Marker]) -> Option<Hunk> {
    let [open, inner @ .., close] = markers else { return None };
    if inner.iter().any(|marker| marker.sign == b'<') {
        return None;
    }
    let base = inner.iter().find(|marker| marker.sign == b'|');
    let middles: Vec<_> = inner.iter().filter(|marker| marker.sign == b'=').collect();
    // A heading's underline can look just like the marker. Then only sides of equal length tell which is which.
    middles.iter().find_map(|middle| {
        let end_of_ours = base.unwrap_or(middle);
        let is_the_marker = end_of_ours.number <= middle.number
            && (middles.len() == 1 || end_of_ours.number - open.number == close.number - middle.number);
        let sides = [open.line.end..end_of_ours.line.start, middle.line.end..close.line.start];
        is_the_marker.then_some(Hunk { whole: open.line.start..close.line.end, sides })
    })
}
