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

/// The hunks whose parts are clear. A line of equals signs under a heading can look just like a marker.
pub fn find(text: &[u8]) -> Vec<Hunk> {
    let (mut hunks, mut markers, mut offset) = (Vec::new(), Vec::<(u8, Range<usize>)>::new(), 0);
    let mut size = 0;
    for line in text.lines_with_terminator() {
        let range = offset..offset + line.len();
        offset = range.end;
        let Some((sign, length)) = marker(line) else { continue };
        if markers.is_empty() && sign == b'<' {
            size = length;
        }
        if length == size && (sign == b'<' || !markers.is_empty()) {
            markers.push((sign, range));
        }
        if length == size && sign == b'>' {
            if let [(b'<', open), end_of_ours @ (b'=', middle), (b'>', close)]
            | [(b'<', open), end_of_ours @ (b'|', _), (b'=', middle), (b'>', close)] = &markers[..]
            {
                let sides = [open.end..end_of_ours.1.start, middle.end..close.start];
                hunks.push(Hunk { whole: open.start..close.end, sides });
            }
            markers.clear();
        }
    }
    hunks
}
