//! What the header of a block says about it.

use bstr::ByteSlice;

use crate::text::{is_word_byte, words};

/// Whether the header opens a branch or a loop. Such a block gives what it holds no new meaning:
/// code is wrapped in one, and taken out again, all the time.
pub fn is_control_flow(header: &[u8]) -> bool {
    let text = header.trim_ascii();
    let text = text.strip_prefix(b"}").unwrap_or(text).trim_ascii_start();
    let length = text.iter().take_while(|byte| is_word_byte(**byte)).count();
    // In YAML, `if:` and `with:` are keys.
    let is_key = text[length..].starts_with(b":")
        && !matches!(&text[..length], b"try" | b"else" | b"finally" | b"except");
    text == b"{" || !is_key && is_control_word(&text[..length])
}

#[rustfmt::skip]
fn is_control_word(word: &[u8]) -> bool {
    matches!(
        word,
        b"if" | b"else" | b"elif" | b"elsif" | b"elseif" | b"unless" | b"for" | b"foreach" | b"while" | b"until" | b"loop"
        | b"do" | b"switch" | b"match" | b"select" | b"try" | b"catch" | b"except" | b"finally" | b"begin" | b"rescue"
        | b"ensure" | b"with" | b"using" | b"synchronized" | b"lock" | b"unsafe"
    )
}

#[rustfmt::skip]
fn is_declarer(word: &[u8]) -> bool {
    matches!(
        word,
        b"fn" | b"func" | b"def" | b"function" | b"fun" | b"sub" | b"class" | b"struct" | b"enum" | b"trait"
        | b"interface" | b"type" | b"union" | b"mod" | b"module" | b"namespace" | b"message"
    )
}

/// Whether the line is one that unrelated files share, such as an import.
pub fn is_preamble(line: &[u8]) -> bool {
    let openings = ["import ", "from ", "use ", "using ", "#include", "require", "package ", "if __name__"];
    openings.iter().any(|opening| line.starts_with(opening.as_bytes()))
}

/// The type of which a Go function is a method.
pub fn receiver(header: &[u8]) -> Option<&[u8]> {
    let inside = header.strip_prefix(b"func (")?.split(|byte| b")[".contains(byte)).next()?;
    words(inside).last()
}

/// The name of the function or type that the header defines, if it looks like a definition.
pub fn defined_name(header: &[u8]) -> Option<&[u8]> {
    let text = header.trim_ascii();
    // Passes over Go's receiver, and Rust's `pub(crate)`.
    let is_method = text.starts_with(b"func (");
    let bracket = if is_method || text.starts_with(b"pub(") { text.find(") ") } else { None };
    let text = bracket.map_or(text, |at| &text[at + 2..]);
    let lead = &text[..text
        .iter()
        .position(|byte| matches!(byte, b'(' | b'=' | b'{' | b'"' | b'\''))
        .unwrap_or(text.len())];
    if !lead.first().is_some_and(|byte| is_word_byte(*byte)) {
        return None;
    }
    if let Some(name) =
        words(lead).skip_while(|word| !is_declarer(word)).skip(1).find(|word| *word != b"self")
    {
        return Some(name);
    }
    // `static int parse(`, but not `return parse(` or `parser.parse(`.
    let (types, name) =
        lead.split_at(lead.len() - lead.iter().rev().take_while(|it| is_word_byte(**it)).count());
    let is_call = |word: &[u8]| {
        is_control_word(word) && word != b"synchronized" && word != b"unsafe"
            || matches!(
                word,
                b"return" | b"new" | b"await" | b"throw" | b"raise" | b"yield" | b"assert" | b"go" | b"defer"
            )
    };
    let has_types = matches!(types, [.., b' ' | b'*' | b'&'] | [.., b':', b':'] if types.contains(&b' '))
        && !types.windows(2).any(|pair| pair == b": ")
        && !words(types).any(is_call);
    (text[lead.len()..].starts_with(b"(") && !name.is_empty() && (is_method || has_types)).then_some(name)
}
