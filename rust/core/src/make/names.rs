//! Lists of file names, and the ways in which one word can stand for many names.

use bstr::{BString, ByteSlice};

use super::UNKNOWN;
use super::syntax::{cut, trim_start};

/// Make drops a leading `./` from every name.
pub fn plain(mut name: &[u8]) -> &[u8] {
    while name.len() > 2 && name.starts_with(b"./") {
        name = &name[1 + name[1..].iter().take_while(|byte| **byte == b'/').count()..];
    }
    if name.is_empty() { b"./" } else { name }
}

/// `names = (name | archive "(" member+ ")")*`, where a backslash escapes a blank.
pub fn names(text: &[u8]) -> Vec<BString> {
    let (mut found, mut rest) = (Vec::<BString>::new(), trim_start(text));
    while !rest.is_empty() {
        let (name, after) = cut(rest, b" \t");
        found.push(plain(&name).into());
        rest = trim_start(after);
    }
    let last_closed = found.iter().rposition(|name| name.ends_with(b")")).unwrap_or(0);
    let mut is_member = false;
    for (index, name) in found.iter_mut().enumerate() {
        let is_closed = name.ends_with(b")");
        if is_member || index < last_closed && !is_closed && name.find_byte(b'(').is_some_and(|at| at > 0) {
            // Members are rare enough to be left to make, as any name that ends in a bracket.
            *name = b"*)".into();
            is_member = !is_closed;
        }
    }
    found
}

pub fn is_glob(name: &[u8]) -> bool {
    name.starts_with(b"~") || name.iter().any(|byte| matches!(byte, b'*' | b'?' | b'['))
}

/// The names with a certain start and end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    prefix: BString,
    suffix: BString,
}

impl Shape {
    fn around(word: &[u8], is_wild: impl Fn(&u8) -> bool) -> Self {
        let part = |part: Option<&[u8]>| part.unwrap_or_default().into();
        Self { prefix: part(word.split(&is_wild).next()), suffix: part(word.rsplit(&is_wild).next()) }
    }

    pub fn of_unknown(word: &[u8]) -> Self {
        Self::around(word, |byte| *byte == UNKNOWN)
    }

    /// As a target: the unknown part may hold a blank, or end in `.` before a slash.
    pub fn of_unknown_target(word: &[u8]) -> Self {
        let Self { suffix, .. } = Self::around(word, |byte| matches!(*byte, UNKNOWN | b'%'));
        Self { prefix: BString::default(), suffix: suffix.strip_prefix(b"/").unwrap_or(&suffix).into() }
    }

    pub fn of_glob(word: &[u8]) -> Self {
        Self::around(word, |byte| b"*?[]\\~".contains(byte))
    }

    /// None if the word has no unescaped `%`.
    pub fn of_pattern(word: &[u8]) -> Option<Self> {
        let (prefix, rest) = cut(word, b"%");
        Some(Self { suffix: rest.get(1..)?.into(), prefix: prefix.as_ref().into() })
    }

    pub fn is_anything(&self) -> bool {
        self.prefix.is_empty() && self.suffix.is_empty()
    }

    pub fn stem<'a>(&self, name: &'a [u8]) -> Option<&'a [u8]> {
        name.strip_prefix(self.prefix.as_slice())?.strip_suffix(self.suffix.as_slice())
    }

    pub fn fits(&self, name: &[u8]) -> bool {
        self.stem(name).is_some()
    }

    /// As a pattern rule matches: the folder that it set aside, and the stem.
    pub fn rule_stem<'a>(&self, name: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
        let has_folder = self.prefix.contains(&b'/') || self.suffix.contains(&b'/');
        let (folder, base) = if has_folder { name.split_at(0) } else { split_folder(name) };
        Some((folder, self.stem(base).filter(|stem| stem.len() + folder.len() > 0)?))
    }

    pub fn with_stem(&self, stem: &[u8]) -> Vec<u8> {
        [&self.prefix, stem, &self.suffix].concat()
    }
}

pub fn split_folder(name: &[u8]) -> (&[u8], &[u8]) {
    name.split_at(name.rfind_byte(b'/').map_or(0, |at| at + 1))
}
