//! The tokens of consecutive lines, without the commas and brackets that only serve their layout.

use super::tokens::{self, Token};
use super::version::{Version, digest};
use crate::cite::scan::Language::{Go, JavaScript, Python, Ruby, Rust};

const COMMA: Token = Token::Mark(b',');
/// A bracket after one of these opens an expression, and no list of arguments.
const KEYWORDS: [&str; 13] =
    ["return", "yield", "if", "elif", "while", "in", "assert", "else", "and", "or", "not", "match", "let"];

/// A bracket that is open.
struct Bracket {
    mark: u8,
    commas: u32,
    /// `(a,)` is a tuple here, and so differs from `(a)`.
    has_tuples: bool,
    wrapping: Option<Wrapping>,
}

/// A bracket that was left out, since it seems only to let a line be wrapped. It may hold:
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wrapping {
    OneExpression,
    List,
}

pub(super) struct Stream<'a> {
    version: &'a Version,
    /// Each with the line that it is on.
    tokens: Vec<(Token, u32)>,
    pub last_line: u32,
    drops_wrapping: bool,
    brackets: Vec<Bracket>,
    /// The stream ends in a comma that a formatter may add or remove.
    has_loose_comma: bool,
}

impl<'a> Stream<'a> {
    /// With `drops_wrapping`, brackets that only allow a line to be wrapped are left out too.
    pub fn new(version: &'a Version, line: u32, drops_wrapping: bool) -> Self {
        let (tokens, brackets) = Default::default();
        let mut stream =
            Self { version, tokens, last_line: line, drops_wrapping, brackets, has_loose_comma: false };
        stream.add(line);
        stream
    }

    fn add(&mut self, line: u32) {
        let tokens = tokens::of_line(self.version, line);
        let (code, remark) =
            tokens.split_at(tokens.iter().take_while(|token| !matches!(token, Token::Remark(_))).count());
        let code = self.without_semicolon(code);
        self.tokens.reserve(tokens.len() + 1);
        for (at, &token) in code.iter().enumerate() {
            let is_kept = match token {
                Token::Mark(mark @ (b'(' | b'[' | b'{')) => {
                    self.open(mark, &code[..at], at + 1 == code.len())
                }
                Token::Mark(b')' | b']' | b'}') => self.close(code.get(at + 1).copied()),
                Token::Mark(b'>') if self.version.language == JavaScript => self.bare_parameter(),
                _ => true,
            };
            if let (COMMA, Some(bracket)) = (token, self.brackets.last_mut()) {
                bracket.commas += 1;
            }
            self.tokens.extend(is_kept.then_some((token, line)));
        }
        self.has_loose_comma = code.len() > 1 && code.ends_with(&[COMMA]) && self.is_item(line);
        if !remark.is_empty() && std::mem::take(&mut self.has_loose_comma) {
            self.tokens.pop();
        }
        // In these languages, what follows on the next line is not what is returned.
        let is_bare = code.last().is_some_and(|last| last.is_one_of(&["return", "yield", "throw", "raise"]));
        let ending = (is_bare && matches!(self.version.language, Go | JavaScript | Python | Ruby))
            .then_some(&Token::Break);
        self.tokens.extend(ending.into_iter().chain(remark).map(|token| (*token, line)));
        self.last_line = line;
    }

    /// JavaScript's last `;` is optional, unless it parts a loop's header or is all of a loop's body.
    fn without_semicolon<'t>(&self, code: &'t [Token]) -> &'t [Token] {
        let is_in_header = || self.brackets.last().is_some_and(|bracket| bracket.mark == b'(');
        let is_empty_body = |code: &[Token]| {
            let depths = code[1..].iter().scan(0, |depth, token| {
                *depth += i32::from(*token == Token::Mark(b'(')) - i32::from(*token == Token::Mark(b')'));
                Some(*depth)
            });
            code[0].is_one_of(&["if", "for", "while"])
                && depths.take_while(|depth| *depth > 0).count() + 2 == code.len()
        };
        match code {
            [rest @ .., Token::Mark(b';')] if self.version.language == JavaScript && !rest.is_empty() => {
                let is_closing = matches!(rest[0], Token::Mark(b')' | b']' | b'}'));
                if is_in_header() && !is_closing || is_empty_body(rest) { code } else { rest }
            }
            _ => code,
        }
    }

    /// Whether the bracket is kept. `before` is the rest of its line.
    fn open(&mut self, mark: u8, before: &[Token], ends_line: bool) -> bool {
        let follows_value = match before.last() {
            Some(word @ Token::Word(_)) => !word.is_one_of(&KEYWORDS),
            Some(Token::Mark(mark)) => {
                b")]>!".contains(mark) && !before.ends_with(&[Token::Mark(b'='), Token::Mark(b'>')])
            }
            _ => false,
        };
        let has_tuples = match (self.version.language, mark) {
            (Python | Rust, b'(') => !follows_value,
            (Python, b'[') => follows_value,
            _ => false,
        };
        let wrapping = (self.drops_wrapping && ends_line).then(|| self.wrapping(mark, before)).flatten();
        self.brackets.push(Bracket { mark, commas: 0, has_tuples, wrapping });
        wrapping.is_none()
    }

    fn wrapping(&self, mark: u8, before: &[Token]) -> Option<Wrapping> {
        use Token::Mark;
        let is_statement = self.brackets.is_empty() && self.version.language == Python;
        let list = Some(if is_statement { Wrapping::List } else { Wrapping::OneExpression });
        match (mark, before) {
            (b'{', [.., Mark(b'|')] | [.., Mark(b'='), Mark(b'>')]) if self.version.language == Rust => {
                Some(Wrapping::OneExpression)
            }
            (b'[' | b'{', _) | (_, [] | [.., Mark(b'=' | b'!' | b'<' | b'>'), Mark(b'=')]) => None,
            (_, [.., Mark(b'=')]) => list,
            (_, [.., Mark(b'=' | b'-'), Mark(b'>')] | [.., Mark(b',' | b':')]) => {
                Some(Wrapping::OneExpression)
            }
            (_, [.., word]) if word.is_one_of(&["return", "yield", "import", "with"]) => list,
            (_, [first, .., word]) if word.is_one_of(&["in"]) => {
                list.filter(|_| first.is_one_of(&["for", "async"]))
            }
            (_, [.., word]) => {
                word.is_one_of(&["if", "elif", "while", "assert"]).then_some(Wrapping::OneExpression)
            }
        }
    }

    /// Whether the closer is kept. It is if the bracket that was left out had a meaning after all.
    fn close(&mut self, next: Option<Token>) -> bool {
        let bracket = self.brackets.pop();
        let is_tuple = bracket.as_ref().is_some_and(|bracket| bracket.has_tuples && bracket.commas == 1);
        if !is_tuple && !matches!(self.tokens[..], [.., (COMMA, _), (COMMA, _)]) {
            self.tokens.pop_if(|(last, _)| *last == COMMA);
        }
        let Some(Bracket { wrapping: Some(wrapping), commas, .. }) = bracket else { return true };
        let ends_expression =
            next.is_none_or(|next| matches!(next, Token::Mark(mark) if b";,:)]}".contains(&mark)));
        !ends_expression || wrapping == Wrapping::OneExpression && commas > 0
    }

    /// Reads `(done) =>` as `done =>`.
    fn bare_parameter(&mut self) -> bool {
        use Token::{Mark, Word};
        if let [.., (Mark(b'('), _), name @ (Word(_), _), (Mark(b')'), _), equals @ (Mark(b'='), _)] =
            self.tokens[..]
        {
            self.tokens.truncate(self.tokens.len() - 4);
            self.tokens.extend([name, equals]);
        }
        true
    }

    /// Whether a line is an item of a list. In Python, a comma after anything else makes a tuple.
    fn is_item(&self, line: u32) -> bool {
        let version = self.version;
        if version.language != Python || !self.brackets.is_empty() {
            return true;
        }
        let is_open = |header: &u32| {
            let count =
                |marks: &[u8]| version.content(*header).iter().filter(|byte| marks.contains(byte)).count();
            count(b"([{") > count(b")]}")
        };
        version.outline().parent(line).filter(is_open).is_some_and(|header| {
            let is_alone = version.filled_above(line) == Some(header)
                && version.outline().next_sibling(line) == version.outline().closer(header);
            !(is_alone && version.content(header).ends_with(b" ("))
        })
    }

    /// Adds the next line that is not blank; `None` at the end of the file.
    pub fn grow(&mut self) -> Option<()> {
        self.version.filled_below(self.last_line).map(|line| self.add(line))
    }

    pub fn tokens(&self) -> &[(Token, u32)] {
        &self.tokens[..self.tokens.len() - usize::from(self.has_loose_comma)]
    }

    /// Whether a bracket that was left out has yet to close.
    pub fn is_wrapping(&self) -> bool {
        self.brackets.iter().any(|bracket| bracket.wrapping.is_some())
    }

    fn digest(&self) -> u64 {
        digest(self.tokens().iter().map(|(token, _)| token.hash()))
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

/// A line's hash ignores the width of spacing, even inside a string, where that is no layout.
pub(super) fn is_string_respaced(old: &Version, then: u32, new: &Version, now: u32) -> bool {
    old.hash(then) == new.hash(now)
        && old.content(then) != new.content(now)
        && key(old, then) != key(new, now)
}
