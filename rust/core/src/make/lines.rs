//! Logical lines: physical ones, joined where an odd number of backslashes ends them.

use bstr::{BString, ByteSlice};

use super::Place;
use super::syntax::{is_blank, trailing_backslashes};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Blank,
    Comment,
    Assignment,
    Define,
    Conditional,
    Include,
    Directive,
    Rule,
    Recipe,
    /// References alone, which make expands and then reads.
    Expansion,
    /// In a branch that make never takes.
    Skipped,
    /// Make stops at it, or its meaning is unknown.
    Unread,
}

#[derive(Debug)]
pub struct Line {
    pub place: Place,
    pub last: u32,
    pub kind: Kind,
    /// Whether make reads it whatever the conditions are.
    pub is_sure: bool,
    pub text: BString,
}

pub struct Logical {
    pub first: u32,
    pub last: u32,
    /// Of the physical line: joining may strip it from the text.
    pub first_byte: Option<u8>,
    pub text: Vec<u8>,
}

pub struct Lines<'a> {
    rest: &'a [u8],
    number: u32,
    /// Whether the last line would swallow one that was appended.
    pub is_open_ended: bool,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { rest: text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text), number: 0, is_open_ended: false }
    }

    /// The next physical line, and whether it is continued.
    fn physical(&mut self) -> (&'a [u8], bool) {
        self.number += 1;
        let (line, rest, is_ended) = match self.rest.split_once_str("\n") {
            Some((line, rest)) => (line.strip_suffix(b"\r").unwrap_or(line), rest, true),
            None => (self.rest, &b""[..], false),
        };
        self.rest = rest;
        self.is_open_ended = trailing_backslashes(line) % 2 == 1;
        (line, is_ended && self.is_open_ended)
    }
}

impl Iterator for Lines<'_> {
    type Item = Logical;

    fn next(&mut self) -> Option<Logical> {
        let first_byte = Some(*self.rest.first()?);
        let first = self.number + 1;
        let (mut line, mut is_continued) = self.physical();
        let mut text = Vec::with_capacity(line.len());
        while is_continued {
            text.extend_from_slice(&line[..line.len() - trailing_backslashes(line).div_ceil(2)]);
            while text.pop_if(|byte| is_blank(*byte)).is_some() {}
            text.push(b' ');
            (line, is_continued) = if self.rest.is_empty() { (self.rest, false) } else { self.physical() };
            line = &line[line.iter().take_while(|byte| is_blank(**byte)).count()..];
        }
        text.extend_from_slice(line);
        Some(Logical { first, last: self.number, first_byte, text })
    }
}
