//! Text that has the shape of a citation and is none: what a tool printed, and ports.

use bstr::ByteSlice;

use super::Lines;
use super::blocks::Kind;
use super::numbers::{eat, skip, skip_space};
use crate::text::{Span, last_line, words};

const NEAR: usize = 200;
const DIAGNOSTICS: [&str; 7] = ["error:", "error[", "warning:", "note:", "fatal error", "in <", "+0x"];
const PORT_WORDS: [&str; 17] = [
    "port",
    "ports",
    "listen",
    "listens",
    "listening",
    "bind",
    "binds",
    "bound",
    "serve",
    "serves",
    "served",
    "serving",
    "localhost",
    "expose",
    "exposes",
    "exposed",
    "addr",
];
const PORTS: [u32; 16] =
    [80, 443, 3000, 3306, 4000, 4242, 4317, 5000, 5173, 5432, 6379, 8000, 8080, 8443, 9000, 9090];

/// Whether `path:line`, at `span`, is part of a panic, a stack trace, a log or a diagnostic.
pub fn is_tool_output(text: &[u8], span: Span, kind: Kind) -> bool {
    let (start, end) = (span.start as usize, span.end as usize);
    let near = &text[start.saturating_sub(NEAR)..start];
    let line = last_line(near).trim_ascii_start();
    let opens_line = line.is_empty() || line.trim_ascii_end() == b"E";
    let message = eat(text, end, &[": "]);
    let is_diagnostic = eat(text, skip(text, message.unwrap_or(end), b" "), &DIAGNOSTICS).is_some();
    let is_exception = message.is_some_and(|at| {
        let word = words(&text[at..text.len().min(at + NEAR)]).next().unwrap_or_default();
        word.ends_with(b"Error") && word.len() > 5
            || word.ends_with(b"Warning")
            || word.ends_with(b"Exception")
    });
    // As in `at a.B.c(B.java:10)`, `at run (app.js:10)` and `app.rb:10:in 'run'`.
    let is_frame = line.starts_with(b"at ")
        && line.ends_with(b"(")
        && line.fields().count() <= 3
        && line.contains(&b'.')
        && !line.contains(&b'`')
        || eat(text, end, &[":in "]).is_some();
    let is_value =
        [&b"="[..], b"=\"", b"= \"", b"(\"", b"\": \"", b"\":\""].iter().any(|lead| line.ends_with(lead));
    let is_fenced_output = kind == Kind::Fenced
        && (line.ends_with(b"\"")
            || line.ends_with(b"'")
            || line.trim_ascii_end() == b"at"
            || opens_line && text.get(end) == Some(&b':'));
    kind == Kind::Output
        || is_fenced_output
        || is_frame
        || is_value && !line.ends_with(b"href=\"")
        || opens_line && (is_diagnostic || is_exception)
        || near.trim_ascii_end().ends_with(b"panicked at")
        || line.ends_with(b"--> ")
}

/// Whether `"x.py", line 10` is a frame of a Python traceback.
pub fn is_traceback(text: &[u8], path_start: usize) -> bool {
    text[..path_start].ends_with(b"File \"")
}

/// Whether the `:8080` at `span` is said to be a port.
pub fn is_port(text: &[u8], span: Span) -> bool {
    let before = &text[(span.start as usize).saturating_sub(NEAR)..span.start as usize];
    let after = skip_space(text, skip(text, span.end as usize, b"`"));
    words(before)
        .rev()
        .take(3)
        .any(|word| PORT_WORDS.iter().any(|cue| word.eq_ignore_ascii_case(cue.as_bytes())))
        || eat(text, after, &["port"]).is_some()
        || matches!(text[span.end as usize..], [b'/', b'a'..=b'z', ..])
}

/// Whether the number alone suggests a port.
pub fn is_usual_port(lines: Lines) -> bool {
    lines.start == lines.end && PORTS.contains(&lines.start)
}
