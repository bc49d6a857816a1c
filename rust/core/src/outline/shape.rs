//! What each line looks like, before anything is nested.

use bstr::ByteSlice;

use super::Dialect;
use crate::text::{indentation, is_word_byte};

/// Text counts as indented by this much more than it is, so that headings of any level enclose it.
const BELOW_HEADINGS: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Blank,
    Plain,
    Comment,
    Annotation,
    /// Inside a string that began on an earlier line. Its indentation means nothing.
    Quoted,
    /// It carries on the header above, at the same indentation: `) -> Result {`, or a lone `{`.
    Continuation,
    Clause,
    Closer,
}

#[derive(Clone, Copy)]
pub(super) struct Shape<'a> {
    pub form: Form,
    pub indent: u32,
    /// Without the white space at either end.
    pub text: &'a [u8],
}

pub(super) fn shapes<'a>(dialect: Dialect, lines: impl Iterator<Item = &'a [u8]>) -> Vec<Shape<'a>> {
    let mut reader = Reader { dialect, awaited: None };
    let shape = |line: &'a [u8]| {
        let text = line.trim_ascii();
        let form = if text.is_empty() { Form::Blank } else { reader.form(text) };
        Shape { form, indent: indentation(line) + BELOW_HEADINGS, text }
    };
    let mut shapes: Vec<_> = lines.map(shape).collect();
    match dialect {
        Dialect::Prose => raise_headings(&mut shapes),
        Dialect::Sections => raise_sections(&mut shapes),
        Dialect::Braces => join_signatures(&mut shapes),
        _ => {}
    }
    shapes
}

/// The `)` of a signature closes nothing if `{` or `where` follows on the next line.
fn join_signatures(shapes: &mut [Shape]) {
    for below in 1..shapes.len() {
        let (Shape { text, indent, .. }, above) = (shapes[below], &mut shapes[below - 1]);
        let is_open_ended = above.form == Form::Closer
            && above.text.starts_with(b")")
            && !matches!(above.text, [.., b';' | b',']);
        if is_open_ended && above.indent == indent && matches!(text, b"{" | b"where") {
            above.form = Form::Continuation;
        }
    }
}

struct Reader {
    dialect: Dialect,
    /// The mark that will end the open comment or string.
    awaited: Option<&'static [u8]>,
}

impl Reader {
    fn form(&mut self, text: &[u8]) -> Form {
        match self.dialect {
            Dialect::Prose => Form::Plain,
            Dialect::Braces => self.form_among_braces(text),
            Dialect::Python => self.form_in_python(text),
            Dialect::Sections | Dialect::Other => match text {
                [b'#' | b';', ..] | [b'-', b'-', b' ', ..] | [b'<', b'!', b'-', b'-', ..] => Form::Comment,
                _ if is_closing_word(text) => Form::Closer,
                _ => form_of_code(text),
            },
        }
    }

    fn form_among_braces(&mut self, text: &[u8]) -> Form {
        if self.awaited.is_some() || text.starts_with(b"/*") {
            let rest = text.rsplit_once_str("*/").map(|(_, rest)| rest);
            self.awaited = rest.is_none().then_some(b"*/");
            return if rest.is_none_or(<[u8]>::is_empty) { Form::Comment } else { Form::Plain };
        }
        match text {
            [b'#', b'[', ..] | [b'[', b'A'..=b'Z', .., b']'] => Form::Annotation,
            [b'@', ..] if is_decorator(text) => Form::Annotation,
            [b'/', b'/', ..] => Form::Comment,
            // A line for the preprocessor is indented as freely as a comment. `#id {` is a selector.
            [b'#', ..] if !text.ends_with(b"{") => Form::Comment,
            b"where" | [b'-', b'>', b' ', ..] | [b'|', b' ', .., b'{'] | [b'>', .., b'{' | b'('] => {
                Form::Continuation
            }
            _ => form_of_code(text),
        }
    }

    fn form_in_python(&mut self, text: &[u8]) -> Form {
        let form = match text {
            _ if self.awaited.is_some() => Form::Quoted,
            [b'#', ..] => return Form::Comment,
            [b'@', ..] if is_decorator(text) => Form::Annotation,
            b"end" => Form::Closer,
            _ => form_of_code(text),
        };
        let mut rest = text;
        while let Some(at) = memchr::memchr2(b'"', b'\'', rest) {
            let mark: &[u8] = if rest[at] == b'"' { b"\"\"\"" } else { b"'''" };
            let is_triple = rest[at..].starts_with(mark);
            if is_triple && self.awaited.is_none_or(|awaited| awaited == mark) {
                self.awaited = self.awaited.xor(Some(mark));
            }
            rest = &rest[at + if is_triple { 3 } else { 1 }..];
        }
        form
    }
}

fn form_of_code(text: &[u8]) -> Form {
    match text {
        [b'}', .., b'{' | b'(' | b'['] | [b'.', b'a'..=b'z', .., b'(' | b')' | b';'] => Form::Clause,
        [b')' | b']', .., b'{' | b'(' | b'[' | b':'] | b"{" => Form::Continuation,
        [b'}', rest @ ..] if opens_clause(rest.trim_ascii_start()) => Form::Clause,
        [b'}' | b')' | b']', ..] | [b'<', b'/', ..] => Form::Closer,
        [b'c' | b'e' | b'f' | b'r', ..] if opens_clause(text) => Form::Clause,
        _ => Form::Plain,
    }
}

fn first_word(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| is_word_byte(**byte)).count())
}

fn opens_clause(text: &[u8]) -> bool {
    matches!(
        first_word(text).0,
        b"else" | b"elif" | b"elsif" | b"elseif" | b"catch" | b"except" | b"finally" | b"rescue" | b"ensure"
    )
}

fn is_closing_word(text: &[u8]) -> bool {
    let (word, rest) = first_word(text);
    matches!(word, b"end" | b"fi" | b"done" | b"esac" | b"endif")
        && !rest.contains(&b'=')
        && !rest.starts_with(b":")
}

/// `@Override` or `@route("/")`, but not `@Override void run() {` or `@media print {`.
fn is_decorator(text: &[u8]) -> bool {
    let name = text[1..].iter().take_while(|byte| is_word_byte(**byte) || **byte == b'.').count();
    match &text[1 + name..] {
        [] => name > 0,
        arguments @ [b'(', ..] => !arguments.ends_with(b" {") && !arguments.ends_with(b";"),
        _ => false,
    }
}

/// Indents each heading of Markdown, `AsciiDoc` or reStructuredText by its level.
fn raise_headings(shapes: &mut [Shape]) {
    let (mut is_fenced, mut underlines) = (false, Vec::new());
    for line in 0..shapes.len() {
        let text = shapes[line].text;
        is_fenced ^= text.starts_with(b"```");
        if is_fenced || text.is_empty() || shapes[line].indent > BELOW_HEADINGS {
            continue;
        }
        let marks = text.iter().take_while(|byte| **byte == text[0]).count();
        if matches!(text[0], b'#' | b'=') && marks <= 6 && text.get(marks) == Some(&b' ') {
            shapes[line].indent = marks as u32;
        } else if b"=-~^".contains(&text[0])
            && marks == text.len()
            && let Some(title) = shapes[..line].last_mut().filter(|it| (1..=marks).contains(&it.text.len()))
        {
            // Underlines rank in the order in which the document first uses them.
            if !underlines.contains(&text[0]) {
                underlines.push(text[0]);
            }
            title.indent = 1 + underlines.iter().take_while(|mark| **mark != text[0]).count() as u32;
        }
    }
}

fn raise_sections(shapes: &mut [Shape]) {
    for shape in shapes {
        if shape.indent == BELOW_HEADINGS && matches!(shape.text, [b'[', .., b']']) {
            shape.indent = 0;
        }
    }
}
