//! The tokens of a line: what stays the same when a formatter lays it out anew.

use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_64;

use super::version::{Version, digest};
use crate::cite::scan::Language;
use crate::outline::Role;
use crate::text::is_word_byte;

/// A mark of punctuation is its own byte. Anything else is a hash.
type Token = u64;

const COMMA: Token = b',' as Token;
/// A formatter puts brackets after these when it wraps what follows, and they mean nothing.
const BEFORE_WRAPPING: [&str; 14] =
    ["=", ">", "|", ",", ":", "return", "if", "elif", "while", "in", "import", "assert", "with", "yield"];

fn token(text: &[u8]) -> Token {
    if let [byte] = text { Token::from(*byte) } else { xxh3_64(text) }
}

fn is_one_of(token: Token, marks: &[u8]) -> bool {
    u8::try_from(token).is_ok_and(|byte| marks.contains(&byte))
}

fn tokens(version: &Version, line: u32) -> Vec<Token> {
    use Language::{C, Css, Data, Go, JavaScript, Lua, Php, Python, Ruby, Rust, Sql, Toml, Yaml};
    let (language, mut text) = (version.language, version.content(line));
    if version.outline().role(line) == Role::Comment && !text.starts_with(b"#include") {
        let words = text.trim_start_with(|mark| "/#*!;-".contains(mark));
        return if words.is_empty() { vec![token(text)] } else { words.fields().map(token).collect() };
    }
    // Elsewhere `a -b` and `a - b` differ, so only the width of a space is layout.
    let is_spacing_free =
        matches!(language, C | Css | Data | Go | JavaScript | Lua | Php | Python | Ruby | Rust | Sql | Toml);
    let are_quotes_alike = matches!(language, Css | JavaScript | Lua | Python | Ruby | Toml | Yaml);
    if language == JavaScript {
        text = text.strip_suffix(b";").unwrap_or(text);
    }
    let mut found = Vec::with_capacity(text.len().min(64));
    while let Some(&first) = text.first() {
        let opens_string =
            (first == b'"' && is_spacing_free) || (b"'\"".contains(&first) && are_quotes_alike);
        let string = if opens_string { string_length(text) } else { None };
        let length = string.unwrap_or_else(|| {
            let continues = |byte: &&u8| {
                if is_spacing_free {
                    is_word_byte(first) && is_word_byte(**byte)
                } else {
                    !byte.is_ascii_whitespace()
                }
            };
            1 + text[1..].iter().take_while(continues).count()
        });
        let (piece, rest) = text.split_at(length);
        found.push(match piece {
            _ if string.is_some() => string_token(piece),
            b"'" if are_quotes_alike => token(b"\""),
            _ => token(piece),
        });
        text = rest.trim_ascii_start();
    }
    found
}

/// The length of the string that `text` starts with, if it ends on this line.
fn string_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    while *text.get(at)? != text[0] {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}

/// The same for either kind of quotes, and so for quotes inside, escaped or not.
fn string_token(string: &[u8]) -> Token {
    let inside = string[1..string.len() - 1].replace("\\'", "'").replace("\\\"", "\"");
    !xxh3_64(&inside)
}

/// The tokens of consecutive lines, without trailing commas.
pub(super) struct Stream<'a> {
    version: &'a Version,
    /// Each with the line that it is on.
    tokens: Vec<(Token, u32)>,
    pub last_line: u32,
    drops_wrapping: bool,
    /// For each bracket that is open, whether it was left out.
    brackets: Vec<bool>,
}

impl<'a> Stream<'a> {
    /// With `drops_wrapping`, brackets that only allow a line to be wrapped are left out too.
    pub fn new(version: &'a Version, line: u32, drops_wrapping: bool) -> Self {
        let mut stream =
            Self { version, tokens: Vec::new(), last_line: line, drops_wrapping, brackets: Vec::new() };
        stream.add(line);
        stream
    }

    fn add(&mut self, line: u32) {
        let tokens = tokens(self.version, line);
        self.tokens.reserve(tokens.len());
        for (at, &next) in tokens.iter().enumerate() {
            let mut is_dropped = false;
            if is_one_of(next, b"([{") {
                let is_wrapping = || {
                    (is_one_of(next, b"(")
                        || is_one_of(next, b"{") && self.version.language == Language::Rust)
                        && BEFORE_WRAPPING.iter().any(|word| token(word.as_bytes()) == tokens[at - 1])
                };
                is_dropped = self.drops_wrapping && at > 0 && at + 1 == tokens.len() && is_wrapping();
                self.brackets.push(is_dropped);
            } else if is_one_of(next, b")]}") {
                self.tokens.pop_if(|(last, _)| *last == COMMA);
                is_dropped = self.brackets.pop().unwrap_or(false);
            }
            if !is_dropped {
                self.tokens.push((next, line));
            }
        }
        self.last_line = line;
    }

    /// Adds the next line that is not blank; `None` at the end of the file.
    pub fn grow(&mut self) -> Option<()> {
        self.version.filled_below(self.last_line).map(|line| self.add(line))
    }

    pub fn tokens(&self) -> &[(Token, u32)] {
        match &self.tokens[..] {
            [before @ .., (COMMA, _)] if !before.is_empty() => before,
            all => all,
        }
    }

    /// Whether a bracket that was left out has yet to close.
    pub fn is_wrapping(&self) -> bool {
        self.brackets.contains(&true)
    }

    fn digest(&self) -> u64 {
        digest(self.tokens().iter().map(|(token, _)| *token))
    }
}

/// Equal for lines that differ only in spacing, trailing commas or the kind of quotes.
pub(super) fn key(version: &Version, line: u32) -> u64 {
    Stream::new(version, line, false).digest()
}

/// Whether two stretches of lines, each given by its first and last, differ in layout at most.
pub(super) fn are_same(old: &Version, then: (u32, u32), new: &Version, now: (u32, u32)) -> bool {
    let hashes = |version: &Version, (first, last): (u32, u32)| {
        digest(version.filled(first..=last).map(|line| version.hash(line)))
    };
    let tokens = |version: &Version, (first, last): (u32, u32), drops_wrapping: bool| {
        let mut stream = Stream::new(version, first, drops_wrapping);
        version.filled(first + 1..=last).for_each(|line| stream.add(line));
        stream.digest()
    };
    hashes(old, then) == hashes(new, now)
        || [false, true].into_iter().any(|drops| tokens(old, then, drops) == tokens(new, now, drops))
}
