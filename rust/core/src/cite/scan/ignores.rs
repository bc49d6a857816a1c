//! Inline exemptions, each with its reason:
//!
//! ```text
//! gates: ignore why          this line, and the next line of text if it stands alone
//! gates: ignore-start why    everything up to `gates: ignore-end`
//! gates: ignore-file why     the whole file
//! ```

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::Language;
use super::blocks::{self, Kind};
use super::numbers::{eat, skip};
use crate::text::{Cursor, Position, last_line};

pub const MARKER: &str = "gates:";
/// In prose, `#` opens a heading and `*` an item.
const PROSE_OPENERS: [&str; 4] = ["<!--", "/*", "//", ".."];
const CODE_OPENERS: [&str; 6] = ["#", "*", "--", ";", "%", "\"\"\""];
const CLOSERS: [&str; 5] = ["-->", "*/}", "*/", "*)", "\"\"\""];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Line,
    Start,
    End,
    File,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ignore {
    pub at: Position,
    pub first_line: u32,
    pub last_line: u32,
    /// Why it exempts nothing, if it is malformed.
    pub fault: Option<Fault>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Fault {
    NoReason,
    NoEnd,
    NoStart,
    UnknownDirective,
}

impl Ignore {
    pub fn covers(&self, line: u32) -> bool {
        self.fault.is_none() && (self.first_line..=self.last_line).contains(&line)
    }
}

pub struct Directive {
    pub offset: usize,
    scope: Scope,
    has_reason: bool,
}

/// The directives of one block. One in backticks or a fence is only being talked about.
pub fn read(block: &[u8], kind: Kind) -> Vec<Directive> {
    if kind.is_code() || !block.contains_str(MARKER) {
        return Vec::new();
    }
    let code_spans = blocks::code_spans(block);
    let directives = block.find_iter(MARKER).filter_map(|offset| {
        let quoted = blocks::code_span_at(&code_spans, offset).is_some();
        let at = eat(block, skip(block, offset + MARKER.len(), b" "), &["ignore"]).filter(|_| !quoted)?;
        let scopes =
            [("-start", Scope::Start), ("-end", Scope::End), ("-file", Scope::File), ("", Scope::Line)];
        let (at, scope) =
            scopes.iter().find_map(|(suffix, scope)| Some((eat(block, at, &[suffix])?, *scope)))?;
        let rest = block[at..].lines().next().unwrap_or_default();
        let reason =
            &rest[..CLOSERS.iter().filter_map(|closer| rest.find(closer)).min().unwrap_or(rest.len())];
        let scope = if matches!(rest, [b'-', b'a'..=b'z', ..]) { Scope::Unknown } else { scope };
        let has_reason = reason.chars().any(char::is_alphanumeric);
        (!rest.first().is_some_and(u8::is_ascii_alphanumeric)).then_some(Directive {
            offset,
            scope,
            has_reason,
        })
    });
    directives.collect()
}

/// Gives each directive its lines. A directive must open its comment.
pub fn resolve(language: Language, text: &[u8], directives: &[Directive]) -> Vec<Ignore> {
    let mut cursor = Cursor::new(text);
    let mut ignores: Vec<Ignore> = Vec::new();
    let mut open = Vec::new();
    for directive in directives {
        let near = &text[directive.offset.saturating_sub(200)..directive.offset];
        let lead = last_line(near).trim_ascii();
        let lead = lead.strip_suffix(b"!").unwrap_or(lead);
        let mut openers = PROSE_OPENERS.iter().chain(CODE_OPENERS.iter().filter(|_| !language.is_prose()));
        if !openers.any(|opener| lead.ends_with(opener.as_bytes())) {
            continue;
        }
        let at = cursor.advance(directive.offset);
        let alone = !lead.iter().any(u8::is_ascii_alphanumeric);
        let (first_line, last_line, fault) = match directive.scope {
            Scope::Line => {
                let blank = text[directive.offset..]
                    .lines()
                    .skip(1)
                    .take_while(|line| line.trim_ascii().is_empty())
                    .count();
                (at.line, if alone { at.line + 1 + blank as u32 } else { at.line }, None)
            }
            Scope::Unknown => (at.line, at.line, Some(Fault::UnknownDirective)),
            Scope::File => (1, u32::MAX, None),
            Scope::Start => {
                open.push(ignores.len());
                (at.line, at.line, Some(Fault::NoEnd))
            }
            Scope::End => match open.pop() {
                Some(start) => {
                    ignores[start].last_line = at.line;
                    ignores[start].fault.take_if(|fault| *fault == Fault::NoEnd);
                    continue;
                }
                None => (at.line, at.line, Some(Fault::NoStart)),
            },
        };
        let unexplained = !directive.has_reason && !matches!(directive.scope, Scope::End | Scope::Unknown);
        ignores.push(Ignore {
            at,
            first_line,
            last_line,
            fault: if unexplained { Some(Fault::NoReason) } else { fault },
        });
    }
    ignores
}
