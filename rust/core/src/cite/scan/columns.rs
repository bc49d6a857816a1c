//! Tables that give line numbers a column of their own: `| net.go | 40 |` under `| File | Line |`.

use std::ops::Range;

use bstr::ByteSlice;

use super::blocks::{self, Kind};
use super::grammar::numbered;
use super::numbers::{self, Item, Notation, skip};
use super::page::Page;
use super::{Certainty, Mention, Owner, Spelling};
use crate::text::{is_among, words};

const COVERAGE_WORDS: [&str; 5] = ["branch", "branches", "coverage", "stmts", "statements"];

/// The mentions in the table whose head is `head`. Their spans are offsets into the page.
pub fn read(page: &Page, head: usize) -> Vec<Mention> {
    let rows = (head + 1..page.blocks.len()).take_while(|row| page.blocks[*row].kind == Kind::TableRow);
    let mut mentions = Vec::new();
    for (column, cell) in blocks::cells(page.text_of(head)).into_iter().enumerate() {
        let title: Vec<_> = words(&page.text_of(head)[cell]).collect();
        let [first, rest @ ..] = &title[..] else { continue };
        if !is_among(&["line", "lines", "location"], first)
            || !rest.iter().all(|word| is_among(&["s", "no", "number", "numbers", "range"], word))
        {
            continue;
        }
        let cell_of = |row: usize| {
            let (start, cell) =
                (page.blocks[row].range.start, blocks::cells(page.text_of(row)).into_iter().nth(column)?);
            items_in(page.text, start + cell.start..start + cell.end)
        };
        let cells: Vec<_> = rows.clone().filter_map(cell_of).collect();
        // "Lines" is as often the length of each file, and "Line" beside "Branch" the share that tests cover.
        let has_ranges =
            cells.iter().flatten().any(|item| item.lines.start % 10 != 0 && item.end_digits.is_some());
        let is_coverage = words(page.text_of(head)).any(|word| is_among(&COVERAGE_WORDS, word));
        let is_doubtful = !has_ranges && (first.len() != "line".len() || is_coverage);
        for mut item in cells.into_iter().flat_map(|items| numbers::perhaps_counts(items, is_doubtful)) {
            item.mark(Certainty::Continuation);
            let no_file = Spelling::nothing_at(item.span.start as usize);
            let mention = numbered(page.text, item.span, &no_file, &item);
            mentions.push(Mention { owner: Owner::UnknownIfAny, is_masked: false, ..mention });
        }
    }
    mentions
}

/// `None` unless the cell holds numbers and nothing else.
fn items_in(text: &[u8], cell: Range<usize>) -> Option<Vec<Item>> {
    let text = &text[..cell.end];
    let start = Some(skip(text, cell.start, b" `")).filter(|start| text.get(*start) != Some(&b'L'))?;
    let items = numbers::list(text, start, Notation::Lines);
    text[items.last()?.span.end as usize..].trim_with(|c| c == ' ' || c == '`').is_empty().then_some(items)
}
