//! Cuts prose into the units within which words belong together: a paragraph, a list item,
//! a table row, a heading, or one line of a code fence.

use std::ops::Range;

use bstr::ByteSlice;

/// Fences of these kinds hold what a program printed.
const OUTPUT_FENCES: [&str; 10] =
    ["console", "output", "log", "json", "jsonl", "diff", "pytb", "pycon", "traceback", "shell-session"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Paragraph,
    TableRow,
    Fenced,
    Output,
}

pub struct Block {
    pub range: Range<usize>,
    pub kind: Kind,
}

struct Fence {
    mark: u8,
    length: usize,
    kind: Kind,
}

impl Fence {
    fn on(line: &[u8]) -> Option<(Self, &[u8])> {
        let mark = *line.first().filter(|mark| b"`~".contains(mark))?;
        let length = line.iter().take_while(|byte| **byte == mark).count();
        let info = line[length..].trim_ascii();
        let is_output = OUTPUT_FENCES.iter().any(|name| info.eq_ignore_ascii_case(name.as_bytes()));
        let kind = if is_output { Kind::Output } else { Kind::Fenced };
        // A long run of tildes underlines a heading in reStructuredText.
        (length >= 3 && !info.contains(&b'`') && (mark == b'`' || length <= 4))
            .then_some((Self { mark, length, kind }, info))
    }
}

/// Follows pasted sessions: a shell's, a doctest, or the expected output of a Go example.
#[derive(Default)]
struct Transcript {
    /// The indentation of its prompt, and whether a blank line ends it.
    open: Option<(usize, bool)>,
    last_indent: usize,
}

impl Transcript {
    fn holds(&mut self, raw: &[u8], is_fenced: bool) -> bool {
        let line = raw.trim_ascii();
        if line.is_empty() {
            self.open.take_if(|(_, ends_at_blank)| *ends_at_blank);
            return false;
        }
        let indent = raw.len() - raw.trim_ascii_start().len();
        self.open.take_if(|(prompt, ends_at_blank)| indent < *prompt && !*ends_at_blank && !is_fenced);
        if self.open.is_none() && (line.starts_with(b"$ ") || line.starts_with(b">>> ") || line == b"Output:")
        {
            let is_a_block = line.starts_with(b"$ ") && (is_fenced || indent > self.last_indent + 1);
            self.open = Some((indent, !is_a_block));
        }
        self.last_indent = indent;
        self.open.is_some()
    }
}

fn opens_item(line: &[u8]) -> bool {
    let digits = line.iter().take_while(|byte| byte.is_ascii_digit()).count();
    match &line[digits..] {
        [b'.' | b')', b' ', ..] => (1..=2).contains(&digits),
        [b'-' | b'*' | b'+', b' ', ..] => digits == 0,
        _ => false,
    }
}

pub fn split(prose: &[u8]) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    let (mut fence, mut open, mut offset) = (None::<Fence>, false, 0);
    let mut transcript = Transcript::default();
    for raw in prose.lines_with_terminator() {
        let range = offset..offset + raw.trim_ascii_end().len();
        offset += raw.len();
        let line = &raw[raw.iter().take_while(|byte| b"> \t\r\n".contains(byte)).count()..];
        let continues = std::mem::take(&mut open);
        let is_output = transcript.holds(raw, fence.is_some());
        match (&fence, Fence::on(line)) {
            (None, Some((opened, _))) => fence = Some(opened),
            (Some(outer), Some((inner, b""))) if inner.mark == outer.mark && inner.length >= outer.length => {
                fence = None;
                transcript = Transcript::default();
            }
            _ if line.is_empty() => {}
            _ if is_output => blocks.push(Block { range, kind: Kind::Output }),
            (Some(outer), _) => blocks.push(Block { range, kind: outer.kind }),
            _ if line[0] == b'|' => blocks.push(Block { range, kind: Kind::TableRow }),
            _ => {
                open = !(line.starts_with(b"# ") || line.starts_with(b"##"));
                match blocks.last_mut() {
                    Some(block) if continues && open && !opens_item(line) => block.range.end = range.end,
                    _ => blocks.push(Block { range, kind: Kind::Paragraph }),
                }
            }
        }
    }
    blocks
}

/// The insides of a block's `code spans`, in order.
pub fn code_spans(block: &[u8]) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let (mut open, mut at) = (None::<(usize, usize)>, 0);
    while let Some(skipped) = block[at..].find_byte(b'`') {
        let start = at + skipped;
        let length = block[start..].iter().take_while(|byte| **byte == b'`').count();
        at = start + length;
        match open {
            None => open = Some((at, length)),
            Some((inside, opener)) if opener == length => {
                spans.push(inside..start);
                open = None;
            }
            Some(_) => {}
        }
    }
    spans
}
