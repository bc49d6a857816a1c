//! Keeps a table aligned when a repair changes the width of a cell, and a title as wide as its underline.
//!
//! The cell's own padding takes up the difference. If there is too little of it, the column grows in every row.

use std::collections::BTreeMap;
use std::ops::Range;

use bstr::{BString, ByteSlice};
use unicode_width::UnicodeWidthStr;

use crate::text::{Span, last_line};

type Edit = (Span, BString);

fn width(text: &[u8]) -> usize {
    text.to_str_lossy().width()
}

/// One line of a table.
struct Row {
    range: Range<usize>,
    /// Where each of its columns ends: the place on the screen, and the offset in the text.
    borders: Vec<(usize, usize)>,
}

/// The further edits that keep the tables of `text` aligned once `edits`, which are sorted and apart, are made.
pub fn padding(text: &[u8], edits: &[Edit]) -> Vec<Edit> {
    let growth = |(span, new): &Edit| width(new).cast_signed() - width(&text[span.range()]).cast_signed();
    let mut rest: &[_] = &edits.iter().filter(|edit| growth(edit) != 0).collect::<Vec<_>>();
    let mut padding = Vec::new();
    while let Some((first, _)) = rest.first() {
        let line = line_at(text, first.start as usize);
        let rows = ruled_table(text, &line).or_else(|| simple_table(text, &line)).unwrap_or_default();
        let end = rows.last().map_or(line.end, |row| row.range.end.max(line.end));
        let inside;
        (inside, rest) = rest.split_at(rest.partition_point(|(span, _)| span.start as usize <= end));
        if rows.is_empty() {
            padding.extend(underline(text, &line, inside.iter().map(|edit| growth(edit)).sum()));
        }
        // By row and by border.
        let mut grown = BTreeMap::<_, isize>::new();
        for edit in inside {
            let at = edit.0.start as usize;
            let row = rows.partition_point(|row| row.range.end < at);
            let holder = rows.get(row).filter(|row| row.range.start <= at);
            if let Some(border) =
                holder.and_then(|row| row.borders.iter().position(|(_, offset)| *offset > at))
            {
                *grown.entry((row, border)).or_default() += growth(edit);
            }
        }
        padding.extend(realign(text, &rows, &grown));
    }
    padding
}

fn realign(text: &[u8], rows: &[Row], grown: &BTreeMap<(usize, usize), isize>) -> Vec<Edit> {
    // The spaces before a border, but for one; or in a cell that is flush right, those after the border before it.
    let slack = |row: &Row, border: usize| {
        let (start, end) = (
            border.checked_sub(1).map_or(row.range.start, |before| row.borders[before].1 + 1),
            row.borders[border].1,
        );
        let cell = &text[start..end];
        let (leading, trailing) =
            (cell.len() - cell.trim_ascii_start().len(), cell.len() - cell.trim_ascii_end().len());
        let is_flush_right = border > 0 && text[start - 1] == b'|' && leading > 1 && trailing <= 1;
        if is_flush_right { start + 1..start + leading } else { end - trailing.saturating_sub(1)..end }
    };
    let mut widened = BTreeMap::<usize, usize>::new();
    for (&(row, border), growth) in grown {
        let lack = usize::try_from(growth - slack(&rows[row], border).len().cast_signed()).unwrap_or(0);
        let by = widened.entry(rows[row].borders[border].0).or_default();
        *by = lack.max(*by);
    }
    let mut edits = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let mut left = 0;
        for (border, &(place, offset)) in row.borders.iter().enumerate() {
            let columns = std::mem::replace(&mut left, place + 1)..=place;
            let wanted = widened.range(columns).map(|(_, by)| by.cast_signed()).sum::<isize>()
                - grown.get(&(index, border)).unwrap_or(&0);
            let drawn = text[row.range.start..offset].trim_end_with(|c| c == ' ' || c == ':');
            let (at, filler) = match drawn.last() {
                Some(mark @ (b'-' | b'=')) if is_rule(&text[row.range.clone()]) => {
                    (row.range.start + drawn.len(), *mark)
                }
                _ => (slack(row, border).end, b' '),
            };
            if wanted != 0 {
                let (removed, added) =
                    if wanted < 0 { (wanted.unsigned_abs(), 0) } else { (0, wanted.unsigned_abs()) };
                edits.push((Span::new(at - removed, at), vec![filler; added].into()));
            }
        }
    }
    edits
}

/// reStructuredText refuses an underline, or an overline, that is shorter than its title.
fn underline(text: &[u8], title: &Range<usize>, growth: isize) -> Vec<Edit> {
    let old = width(&text[title.clone()]);
    let Some(under) = neighbours(text, title, false).next() else { return Vec::new() };
    let drawn = &text[under.clone()];
    let is_underline =
        drawn.len() >= old && drawn.iter().all(|mark| *mark == drawn[0] && b"=-~^*#\"".contains(mark));
    let lack = old.saturating_add_signed(growth).saturating_sub(drawn.len());
    let over = neighbours(text, title, true).next().filter(|over| text[over.clone()] == *drawn);
    let lengthen = |line: Range<usize>| (Span::new(line.end, line.end), vec![drawn[0]; lack].into());
    over.into_iter().chain([under]).filter(|_| is_underline && lack > 0).map(lengthen).collect()
}

/// Without its ending.
fn line_at(text: &[u8], at: usize) -> Range<usize> {
    let start = at - last_line(&text[..at]).len();
    start..start + text[start..].lines().next().unwrap_or_default().len()
}

/// The lines above or below `line`, nearest first.
fn neighbours(text: &[u8], line: &Range<usize>, upwards: bool) -> impl Iterator<Item = Range<usize>> {
    let next = move |line: &Range<usize>| {
        let at = if upwards {
            line.start.checked_sub(1)?
        } else {
            line.end + text[line.end..].find_byte(b'\n')? + 1
        };
        Some(line_at(text, at))
    };
    std::iter::successors(next(line), next)
}

/// A line without what a comment or a quotation puts before it.
fn without_margin(line: &[u8]) -> &[u8] {
    line.trim_start_with(|c| " \t>/!#*;".contains(c))
}

fn is_rule(line: &[u8]) -> bool {
    let drawn = without_margin(line);
    drawn.iter().all(|byte| b"+|-=: ".contains(byte))
        && (drawn.contains_str("--") || drawn.contains_str("=="))
}

/// The aligned rows of the table that `line` is in, if `|` parts its columns, as in Markdown and in a grid table.
fn ruled_table(text: &[u8], line: &Range<usize>) -> Option<Vec<Row>> {
    let is_row = |line: &Range<usize>| {
        text[line.clone()].contains(&b'|')
            || is_rule(&text[line.clone()]) && text[line.clone()].contains(&b'+')
    };
    is_row(line).then_some(())?;
    let mut lines: Vec<_> = neighbours(text, line, true).take_while(is_row).collect();
    lines.reverse();
    lines.push(line.clone());
    lines.extend(neighbours(text, line, false).take_while(is_row));
    let row = |range: &Range<usize>| {
        let marks: &[u8] = if is_rule(&text[range.clone()]) { b"|+" } else { b"|" };
        let offsets = range.clone().filter(|at| marks.contains(&text[*at]) && !text[..*at].ends_with(b"\\"));
        let places = offsets.scan((0, range.start), |(place, from), offset| {
            *place += width(&text[std::mem::replace(from, offset)..offset]);
            Some((*place, offset))
        });
        Row { borders: places.collect(), range: range.clone() }
    };
    let mut rows: Vec<_> = lines.iter().map(row).collect();
    let rules = rows.iter().filter(|row| is_rule(&text[row.range.clone()]));
    let mut places: Vec<_> = rules.flat_map(|rule| &rule.borders).map(|(place, _)| *place).collect();
    places.sort_unstable();
    let is_grid = rows.iter().any(|row| without_margin(&text[row.range.clone()]).starts_with(b"+"));
    for row in &mut rows {
        // In a grid, a `|` between the borders is text. In Markdown, it shows that the row is not padded.
        let count = row.borders.len();
        row.borders.retain(|(place, _)| places.binary_search(place).is_ok());
        if !is_grid && row.borders.len() < count {
            row.borders.clear();
        }
    }
    Some(rows)
}

/// The rows of the reStructuredText table that `line` is in, if rules such as `====  ====` mark its columns.
fn simple_table(text: &[u8], line: &Range<usize>) -> Option<Vec<Row>> {
    /// How far from an edit the rules of its table are looked for, in lines.
    const REACH: usize = 200;
    let is_border = |line: &Range<usize>| {
        let drawn = without_margin(&text[line.clone()]).trim_ascii_end();
        drawn.contains_str("= ") && drawn.iter().all(|byte| b"= ".contains(byte))
    };
    let is_blank =
        |line: Option<Range<usize>>| line.is_none_or(|line| without_margin(&text[line]).is_empty());
    // A table opens with a rule after a blank line, and closes with one before a blank line.
    let edge = |upwards: bool| {
        let mut rules = neighbours(text, line, upwards).take(REACH).filter(is_border);
        let is_edge = |rule: &Range<usize>, upwards| is_blank(neighbours(text, rule, upwards).next());
        rules.find(|rule| is_edge(rule, true) || is_edge(rule, false)).filter(|rule| is_edge(rule, upwards))
    };
    let (top, bottom) = (edge(true)?, edge(false)?);
    let rule = &text[top.clone()];
    let places: Vec<_> =
        rule.find_iter(" =").map(|at| at + 1).filter(|at| rule[..*at].contains(&b'=')).collect();
    let lines = std::iter::once(top.clone()).chain(neighbours(text, &top, false));
    let row = |range: Range<usize>| {
        let starts = text[range.clone()].char_indices().scan(0, |place, (start, end, _)| {
            let own = *place;
            *place += width(&text[range.start + start..range.start + end]);
            Some((own, range.start + start))
        });
        // The space before a column serves as its border.
        let borders = starts.filter(|(place, offset)| places.contains(&(place + 1)) && text[*offset] == b' ');
        Row { borders: borders.collect(), range }
    };
    Some(lines.take_while(|line| line.start <= bottom.start).map(row).collect())
}
