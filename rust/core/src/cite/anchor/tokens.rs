//! The tokens of a line: what stays the same when a formatter lays it out anew.
//!
//! When in doubt, a difference is kept. That costs a proof, while the opposite would hide an edit.

use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_64;

use super::version::Version;
use crate::cite::scan::Language::{
    self, C, Css, Data, Go, Haskell, Html, JavaScript, Lisp, Lua, Markdown, Ml, Php, Prose, Python, Ruby,
    Rust, Sql, Tex, Toml, Xml, Yaml,
};
use crate::outline::Role;
use crate::text::is_word_byte;

/// A longer line is generated, and counts as one token.
const MAX_LINE_BYTES: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token {
    Mark(u8),
    /// These three hold a hash of their text.
    Word(u64),
    String(u64),
    /// A word of a comment, so that code which is commented out differs from code.
    Remark(u64),
    /// A line break or a space that means something.
    Break,
}

impl Token {
    pub fn word(text: &[u8]) -> Self {
        Self::Word(xxh3_64(text))
    }

    pub fn is_one_of(self, words: &[&str]) -> bool {
        matches!(self, Self::Word(_)) && words.iter().any(|word| self == Self::word(word.as_bytes()))
    }

    pub fn hash(self) -> u64 {
        match self {
            Self::Mark(byte) => byte.into(),
            Self::Word(hash) => hash,
            Self::String(hash) => !hash,
            Self::Remark(hash) => hash.rotate_left(17),
            Self::Break => 256,
        }
    }
}

pub(super) fn of_line(version: &Version, line: u32) -> Vec<Token> {
    let (language, text) = (version.language, version.content(line));
    if text.len() > MAX_LINE_BYTES {
        return vec![Token::Word(version.hash(line))];
    }
    let is_directive = text.starts_with(b"#") && matches!(language, C | Css | Go | JavaScript | Rust);
    if version.outline().role(line) == Role::Comment && !is_directive {
        return remark(text).collect();
    }
    let is_json = language == Data && matches!(version.text().trim_ascii_start(), [b'{' | b'[', ..]);
    if is_json
        || matches!(language, C | Css | Go | JavaScript | Lua | Php | Python | Ruby | Rust | Sql | Toml)
    {
        return of_code(language, text);
    }
    // Elsewhere `a -b` and `a - b` differ, so only the width of a space is layout.
    let word = |word: &[u8]| match word {
        [b'\'' | b'"', .., last] if *last == word[0] && language == Yaml => string(language, word),
        _ => Token::word(word),
    };
    let mut found: Vec<_> = text.fields().map(word).collect();
    let is_continued = found.pop_if(|last| *last == Token::word(b"\\")).is_some();
    if !is_continued && !matches!(language, Prose | Markdown | Html | Xml | Tex | Lisp | Haskell | Ml) {
        found.push(Token::Break);
    }
    found
}

/// The words of a comment, without the marker that opens it.
fn remark(text: &[u8]) -> impl Iterator<Item = Token> {
    let words = text.trim_start_with(|mark| "/#*!;-".contains(mark));
    (if words.is_empty() { text } else { words }).fields().map(|word| Token::Remark(xxh3_64(word)))
}

fn of_code(language: Language, mut text: &[u8]) -> Vec<Token> {
    let mut found = Vec::with_capacity(text.len().min(64));
    while let Some(&first) = text.first() {
        let opens_comment = match language {
            Python | Ruby | Toml => first == b'#',
            Lua | Sql => text.starts_with(b"--"),
            _ => text.starts_with(b"//"),
        };
        if opens_comment {
            found.extend(remark(text).chain([Token::Break]));
            break;
        }
        let literal = literal_length(language, text, found.last().copied());
        let word = text.iter().take_while(|byte| is_word_byte(**byte)).count();
        let (piece, rest) = text.split_at(literal.unwrap_or(word.max(1)));
        found.push(match literal {
            Some(_) => string(language, piece),
            None if word > 0 => Token::word(piece),
            None => Token::Mark(first),
        });
        text = rest.trim_ascii_start();
        // `.menu .active` is another selector than `.menu.active`.
        let is_spaced = text.len() < rest.len() && (word > 0 || b")]".contains(&first));
        if language == Css && is_spaced && matches!(text, [b'.' | b'#' | b':' | b'[', b'a'..=b'z', ..]) {
            found.push(Token::Break);
        }
    }
    found
}

/// The length of the string or regular expression that `text` starts with. One that does not end
/// on this line takes all the rest.
fn literal_length(language: Language, text: &[u8], previous: Option<Token>) -> Option<usize> {
    let opens = match text {
        // `'a` is a lifetime.
        [b'\'', second, rest @ ..] if language == Rust => !is_word_byte(*second) || rest.starts_with(b"'"),
        [b'"' | b'`' | b'\'', ..] => true,
        [b'/', second, ..] if matches!(language, JavaScript | Ruby) && !b"*>".contains(second) => previous
            .is_none_or(|token| {
                matches!(token, Token::Mark(mark) if b"(,=:[!&|?{;~".contains(&mark))
                    || token.is_one_of(&["return"])
            }),
        _ => false,
    };
    let mut at = opens.then_some(1)?;
    while let Some(&byte) = text.get(at).filter(|byte| **byte != text[0]) {
        at += if byte == b'\\' { 2 } else { 1 };
    }
    Some((at + 1).min(text.len()))
}

/// The same for either kind of quotes, where the language reads the string alike in both.
fn string(language: Language, literal: &[u8]) -> Token {
    let hash = match literal {
        [b'\'' | b'"', inside @ .., last] if *last == literal[0] => match language {
            Css | JavaScript | Lua | Python if inside.contains(&b'\\') => {
                xxh3_64(&inside.replace("\\'", "'").replace("\\\"", "\""))
            }
            Css | JavaScript | Lua | Python => xxh3_64(inside),
            Php | Ruby | Toml | Yaml if !inside.iter().any(|byte| b"\\#$@".contains(byte)) => xxh3_64(inside),
            _ => xxh3_64(literal),
        },
        // The start of a docstring, whose quotes a formatter may change too.
        [b'\'' | b'"', rest @ ..] if language == Python => xxh3_64(rest),
        _ => xxh3_64(literal),
    };
    Token::String(hash)
}
