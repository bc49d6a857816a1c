//! Tells whether a comment that gates adds to a file leaves all else in it as it was.

use bstr::ByteSlice;
use pulldown_cmark::{Event, Options, Parser, TagEnd, TextMergeStream};

use super::comments::{self, Stretch};
use super::syntax::Syntax;
use super::{Language, syntax_of};

/// `after` is `before` with `comment` added. A block comment can close one that is open, and in Markdown a comment can
/// undo a link's definition, or become part of a value in the front matter.
pub fn is_harmless(language: Language, before: &[u8], after: &[u8], comment: &str) -> bool {
    if language == Language::Markdown {
        return shown(&before.to_str_lossy(), comment) == shown(&after.to_str_lossy(), comment);
    }
    syntax_of(language, before).is_some_and(|syntax| code(&syntax, before) == code(&syntax, after))
}

fn shown(page: &str, comment: &str) -> Vec<Event<'static>> {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
        | Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS;
    let (mut events, mut shown) =
        (TextMergeStream::new(Parser::new_ext(page, options)).peekable(), Vec::new());
    while let Some(event) = events.next() {
        // In a heading, it would change the anchor that links lead to.
        let ends_a_heading = matches!(events.peek(), Some(Event::End(TagEnd::Heading(_))));
        match event {
            Event::InlineHtml(html) if *html == *comment && !ends_a_heading => {}
            Event::Text(text) if text.trim().is_empty() => {}
            Event::Text(text) => shown.push(Event::Text(text.trim().to_owned().into())),
            _ => shown.push(event.into_static()),
        }
    }
    shown
}

/// The words outside the comments.
fn code<'a>(syntax: &Syntax, text: &'a [u8]) -> Vec<&'a [u8]> {
    let (mut words, mut start) = (Vec::new(), 0);
    for (comment, _) in comments::stretches(syntax, text).into_iter().filter(|it| it.1 == Stretch::Comment) {
        words.extend(text[start..comment.start].fields());
        start = comment.end;
    }
    words.extend(text[start..].fields());
    words
}
