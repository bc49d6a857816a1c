//! The grammar of one logical line. Nothing here has state.

use std::borrow::Cow;

pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

pub fn trim_start(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| is_space(**byte)).count()..]
}

pub fn trim_end(text: &[u8]) -> &[u8] {
    &text[..text.len() - text.iter().rev().take_while(|byte| is_blank(**byte)).count()]
}

pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| is_space(*byte)).filter(|word| !word.is_empty())
}

/// The first word, and what follows the space after it.
pub fn first_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = trim_start(text);
    let (word, rest) = text.split_at(text.iter().take_while(|byte| !is_space(**byte)).count());
    (word, trim_start(rest))
}

pub fn trailing_backslashes(text: &[u8]) -> usize {
    text.iter().rev().take_while(|byte| **byte == b'\\').count()
}

pub fn closer(opener: u8) -> u8 {
    if opener == b'(' { b')' } else { b'}' }
}

/// Where the reference whose `$` is at `start` ends; None if it never does. Only its own kind of bracket nests.
pub fn reference_end(text: &[u8], start: usize) -> Option<usize> {
    let opener = *text.get(start + 1)?;
    if !matches!(opener, b'(' | b'{') {
        return Some(start + 2);
    }
    find_outside(&text[start + 2..], closer(opener), opener).map(|at| start + at + 3)
}

/// The first `wanted` that no bracket of the kind `opener` encloses.
pub fn find_outside(text: &[u8], wanted: u8, opener: u8) -> Option<usize> {
    let mut depth = 0_isize;
    text.iter().position(|&byte| {
        let is_found = byte == wanted && depth <= 0;
        depth += isize::from(byte == opener) - isize::from(byte == closer(opener));
        is_found
    })
}

/// The text before the first unescaped one of `stops`, and the text from it on. Backslashes before a stop are
/// halved. With `$` among the stops, references are passed over.
pub fn cut<'a>(text: &'a [u8], stops: &[u8]) -> (Cow<'a, [u8]>, &'a [u8]) {
    let (mut head, mut copied, mut at) = (Vec::new(), 0, 0);
    while let Some(offset) = text[at..].iter().position(|byte| stops.iter().any(|stop| stop == byte)) {
        at += offset;
        if text[at] == b'$' {
            at = reference_end(text, at).unwrap_or(text.len());
            continue;
        }
        let escapes = trailing_backslashes(&text[copied..at]);
        if escapes == 0 && copied == 0 {
            return (Cow::Borrowed(&text[..at]), &text[at..]);
        }
        head.extend_from_slice(&text[copied..at - escapes.div_ceil(2)]);
        if escapes.is_multiple_of(2) {
            return (Cow::Owned(head), &text[at..]);
        }
        (copied, at) = (at, at + 1);
    }
    if copied == 0 {
        return (Cow::Borrowed(text), b"");
    }
    head.extend_from_slice(&text[copied..]);
    (Cow::Owned(head), b"")
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Recursive,
    Simple,
    Escaped,
    Append,
    Default,
    Shell,
}

#[derive(Clone, Copy)]
pub struct Binding<'a> {
    pub name: &'a [u8],
    pub operator: Operator,
    pub value: &'a [u8],
}

/// `binding = word? blank* ("=" | ":=" | "::=" | ":::=" | "+=" | "?=" | "!=") value`
pub fn binding(text: &[u8]) -> Option<Binding<'_>> {
    let text = trim_start(text);
    let mut at = 0;
    loop {
        let is_past_name = is_blank(*text.get(at)?);
        let (operator, value) = match if is_past_name { trim_start(&text[at..]) } else { &text[at..] } {
            [b'=', value @ ..] => (Operator::Recursive, value),
            [b':', b'=', value @ ..] | [b':', b':', b'=', value @ ..] => (Operator::Simple, value),
            [b':', b':', b':', b'=', value @ ..] => (Operator::Escaped, value),
            [b'+', b'=', value @ ..] => (Operator::Append, value),
            [b'?', b'=', value @ ..] => (Operator::Default, value),
            [b'!', b'=', value @ ..] => (Operator::Shell, value),
            [b':' | b'#', ..] => return None,
            _ if is_past_name => return None,
            _ => {
                at = if text[at] == b'$' { reference_end(text, at)? } else { at + 1 };
                continue;
            }
        };
        return Some(Binding { name: &text[..at], operator, value: trim_start(value) });
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Line,
    Define,
    Undefine,
}

#[derive(Clone, Copy)]
pub struct Assignment<'a> {
    pub binding: Binding<'a>,
    pub form: Form,
    pub is_override: bool,
    pub is_export: bool,
}

/// `assignment = ("export" | "unexport" | "override" | "private")* (binding | "define" … | "undefine" name)`
pub fn assignment(mut text: &[u8]) -> Option<Assignment<'_>> {
    let (mut is_override, mut is_export) = (false, false);
    loop {
        if let Some(binding) = binding(text) {
            return Some(Assignment { binding, form: Form::Line, is_override, is_export });
        }
        let (word, rest) = first_word(text);
        let bare = Binding { name: rest, operator: Operator::Recursive, value: b"" };
        match word {
            b"override" => is_override = true,
            b"export" => is_export = true,
            b"unexport" | b"private" => {}
            b"define" => {
                let binding = binding(rest).unwrap_or(bare);
                return Some(Assignment { binding, form: Form::Define, is_override, is_export });
            }
            b"undefine" => {
                return Some(Assignment { binding: bare, form: Form::Undefine, is_override, is_export });
            }
            _ => return None,
        }
        text = rest;
    }
}

/// The next word of a rule's head, where an operator is a word of its own, and the text right after it.
pub fn rule_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = trim_start(text);
    let mut at = match text {
        [b'&', b':', b':', ..] => return text.split_at(3),
        [b':', b':' | b'=', ..] | [b'&', b':', ..] | [b'+' | b'?' | b'!', b'=', ..] => {
            return text.split_at(2);
        }
        [b':' | b'=' | b';', ..] => return text.split_at(1),
        _ => 0,
    };
    loop {
        at = match &text[at..] {
            [] | [b'=' | b':', ..] | [b'?' | b'+', b'=', ..] | [b'&', b':', ..] => return text.split_at(at),
            [byte, ..] if is_space(*byte) => return text.split_at(at),
            [b'$', ..] => reference_end(text, at).unwrap_or(text.len()),
            [b'\\', b':' | b';' | b'=' | b'\\', ..] => at + 2,
            _ => at + 1,
        };
    }
}

/// `operands = "(" left "," right ")" | quoted quoted`
pub fn operands(text: &[u8]) -> Option<(&[u8], &[u8])> {
    fn quoted(text: &[u8]) -> Option<(&[u8], &[u8])> {
        let (quote, text) = text.split_first().filter(|(quote, _)| matches!(quote, b'"' | b'\''))?;
        let end = text.iter().position(|byte| byte == quote)?;
        Some((&text[..end], trim_start(&text[end + 1..])))
    }
    if let Some(text) = text.strip_prefix(b"(") {
        let comma = find_outside(text, b',', b'(')?;
        let right = trim_start(&text[comma + 1..]);
        return Some((trim_end(&text[..comma]), &right[..find_outside(right, b')', b'(')?]));
    }
    let (left, rest) = quoted(text)?;
    Some((left, quoted(rest)?.0))
}
