//! Gives a file to the line numbers whose own block names none: that of their row or column, of the row above, of
//! the list item or sentence that introduces them, or of their section's heading. Where a reader could doubt, they
//! get at most the nearest file, which the judge then accepts only on the evidence of their sentence.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::blocks::{self, Kind};
use super::continuations::names_a_document;
use super::page::Page;
use super::{Mention, Owner, Spelling, Style, grammar};
use crate::text::{is_among, words};

/// How many blocks above a continuation its owner may stand.
const REACH: usize = 1000;
const NEAREST_REACH: usize = 30;

/// A file that a block names. Its spans are offsets into the page.
#[derive(Clone)]
struct Named {
    spelling: Spelling,
    end: usize,
    /// In a table, its column, and whether the cell holds nothing else.
    cell: Option<(usize, bool)>,
}

/// What some part of a page says about the file that is meant.
enum Claim {
    Nothing,
    One(Spelling),
    Several,
}

impl Claim {
    fn of<'a>(files: impl IntoIterator<Item = &'a Named>) -> Self {
        files.into_iter().fold(Self::Nothing, |claim, file| claim.and(Self::One(file.spelling.clone())))
    }

    /// Where both name the same file, the spelling of this one is kept.
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, claim) | (claim, Self::Nothing) => claim,
            (Self::One(own), Self::One(other)) if own.is_same_file(&other) => Self::One(own),
            _ => Self::Several,
        }
    }
}

pub struct Owners<'a> {
    page: &'a Page<'a>,
    named: FxHashMap<usize, Vec<Named>>,
}

impl<'a> Owners<'a> {
    pub fn new(page: &'a Page<'a>) -> Self {
        Self { page, named: FxHashMap::default() }
    }

    /// Settles the owner of a mention in `block`, whose spans are offsets into the page. Returns false if it is no
    /// citation after all, because nothing around it names a file.
    pub fn settle(&mut self, block: usize, mention: &mut Mention) -> bool {
        let at = mention.span.start as usize;
        let is_row = self.page.blocks[block].kind == Kind::TableRow;
        let claim = match mention.owner {
            Owner::OnlyFile if is_row => Claim::One(mention.spelling.clone()).and(self.of_column(block, at)),
            Owner::Written | Owner::Adjacent | Owner::OnlyFile | Owner::Inferred => return true,
            _ if is_row => self.of_table(block, at),
            _ if self.files(block).iter().any(|file| (file.spelling.span.start as usize) < at) => {
                Claim::Several
            }
            _ => self.of_introducers(block).and(self.of_next_words(block, mention)),
        };
        let lead = &self.page.text[self.page.blocks[block].range.start..at];
        match (claim, mention.owner) {
            (Claim::One(_), Owner::OnlyFile) => {}
            (Claim::One(spelling), Owner::Unknown | Owner::UnknownIfAny) if !names_a_document(lead) => {
                (mention.spelling, mention.owner) = (spelling, Owner::Inferred);
            }
            (Claim::Nothing, Owner::UnknownIfAny | Owner::UnclearIfAny) if self.files(block).is_empty() => {
                return false;
            }
            _ => {
                let nearest = self.nearest(block, at).map(|spelling| (spelling, Owner::Nearest));
                (mention.spelling, mention.owner) =
                    nearest.unwrap_or((Spelling::nothing_at(at), Owner::Unknown));
            }
        }
        true
    }

    fn nearest(&mut self, block: usize, at: usize) -> Option<Spelling> {
        (0..=block)
            .rev()
            .take(NEAREST_REACH)
            .find_map(|earlier| {
                let files = self.files(earlier);
                let before = &files[..files.partition_point(|file| file.end <= at)];
                Some(before.last()?.spelling.clone())
            })
            .filter(|spelling| !matches!(spelling.style, Style::Forge { .. }))
    }

    fn files(&mut self, block: usize) -> &[Named] {
        let page = self.page;
        self.named.entry(block).or_insert_with(|| {
            let (text, blocks::Block { range, kind }) = (page.text_of(block), &page.blocks[block]);
            let cells = if kind.is_row() { blocks::cells(text) } else { Vec::new() };
            let files = grammar::read(text, *kind, page.is_comment).files.into_iter();
            let locate = |grammar::NamedFile { mut spelling, end, .. }| {
                let column = cells.iter().position(|cell| cell.contains(&(spelling.span.start as usize)));
                let is_alone = |cell: &Range<usize>| {
                    let start = (spelling.echo.unwrap_or(spelling.span).start as usize).max(cell.start);
                    words(&text[cell.start..start])
                        .chain(words(&text[end.min(cell.end)..cell.end]))
                        .next()
                        .is_none()
                };
                let cell = column.map(|column| (column, is_alone(&cells[column])));
                spelling.shift(range.start);
                Named { spelling, end: range.start + end, cell }
            };
            files.map(locate).collect()
        })
    }

    /// In "`:61` of `net.go`", the file that follows speaks against any other.
    fn of_next_words(&mut self, block: usize, mention: &Mention) -> Claim {
        let (text, end) = (self.page.text, mention.span.end as usize);
        let next = self.files(block).iter().find(|file| file.spelling.span.start as usize >= end);
        Claim::of(next.filter(|file| {
            let mut between = words(&text[end..file.spelling.span.start as usize]);
            matches!((between.next(), between.next()), (Some(b"of" | b"in"), None))
        }))
    }

    /// The file of the blocks that introduce this one, unless another is named on the way down from there.
    fn of_introducers(&mut self, block: usize) -> Claim {
        let (mut claim, mut nearest) = (Claim::Nothing, None);
        for introducer in self.page.introducers(block) {
            let own = Claim::of(self.files(introducer));
            if !matches!(own, Claim::Nothing) {
                nearest.get_or_insert(introducer);
                claim = claim.and(if self.is_about_its_file(introducer) { own } else { Claim::Several });
                if self.page.is_heading(introducer) {
                    break;
                }
            }
        }
        match nearest {
            Some(nearest) if block - nearest > REACH => Claim::Several,
            Some(nearest) => (nearest + 1..block).fold(claim, |claim, between| match claim {
                Claim::One(_) => claim.and(Claim::of(self.files(between))),
                _ => claim,
            }),
            None => claim,
        }
    }

    /// A heading is. An item or a sentence is if it opens or closes with the file, and so not "Unlike `net.go`, we:".
    fn is_about_its_file(&mut self, block: usize) -> bool {
        let (page, range) = (self.page, &self.page.blocks[block].range);
        let span = self.files(block)[0].spelling.span;
        let mut before = words(&page.text[range.start..span.start as usize]).rev();
        let is_contrast = |word: &[u8]| is_among(&["unlike", "like", "than", "except", "not"], word);
        !before.next().is_some_and(is_contrast)
            && (page.is_heading(block)
                || before.nth(2).is_none()
                || words(&page.text[span.end as usize..range.end]).all(|word| word[0].is_ascii_digit()))
    }

    fn column_of(&self, row: usize, at: usize) -> Option<usize> {
        let at = at - self.page.blocks[row].range.start;
        blocks::cells(self.page.text_of(row)).iter().position(|cell| cell.contains(&at))
    }

    /// The file that the head of the table names above `at`.
    fn of_column(&mut self, row: usize, at: usize) -> Claim {
        let column = self.column_of(row, at);
        let head = self.page.rows_above(row).take(REACH).last();
        match head.filter(|head| self.page.blocks[*head].kind == Kind::TableHead) {
            Some(head) => Claim::of(
                self.files(head).iter().filter(|file| file.cell.map(|(column, _)| column) == column),
            ),
            None => Claim::Nothing,
        }
    }

    fn of_table(&mut self, row: usize, at: usize) -> Claim {
        let (page, column) = (self.page, self.column_of(row, at));
        let is_in_column = |file: &&Named| file.cell.map(|(column, _)| column) == column;
        let is_alone = |file: &Named| file.cell.is_some_and(|(_, is_alone)| is_alone);
        let of_column = self.of_column(row, at);
        let own = self.files(row);
        if !matches!(of_column, Claim::Nothing) {
            return of_column.and(Claim::of(own.iter().filter(is_in_column)));
        }
        if !own.is_empty() {
            return if own.iter().all(is_alone) { Claim::of(own) } else { Claim::Several };
        }
        let rows =
            page.rows_above(row).take(REACH).filter(|above| page.blocks[*above].kind == Kind::TableRow);
        let (cells, text) = (blocks::cells(page.text_of(row)), page.text_of(row));
        // A file in another column of the row above holds for this row if this one leaves that cell empty.
        let is_carried_down = |file: &&Named| {
            let own_cell = file.cell.and_then(|(column, _)| cells.get(column));
            is_alone(file) && own_cell.is_some_and(|cell| words(&text[cell.clone()]).all(is_ditto))
        };
        for above in rows {
            let files = self.files(above);
            if !files.is_empty() {
                let claim =
                    Claim::of(files.iter().filter(is_in_column).chain(files.iter().filter(is_carried_down)));
                return match (claim, self.of_introducers(row)) {
                    (Claim::Nothing, Claim::Nothing) => Claim::Several,
                    (claim, introduced) => claim.and(introduced),
                };
            }
        }
        self.of_introducers(row)
    }
}

fn is_ditto(word: &[u8]) -> bool {
    !word.is_ascii() || is_among(&["same", "ditto"], word)
}
