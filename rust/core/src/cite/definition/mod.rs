//! Whether a file defines a name, and what became of a definition. A parser answers where there is a grammar, and
//! the textual outline elsewhere.

mod naming;
mod trail;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::trail::{Fate, Proof, Step};
use super::anchor;
use super::reader::{Blob, Reader};
use super::scan::Lines;
use super::scan::code::{self, Usage};
use super::trail::Site;
use crate::error::Result;
use crate::git::path;
use crate::outline::definitions::{Definition, Definitions, Grammar, Kind, is_slug_of};
use crate::text::words;

/// How a file has a name.
#[derive(Clone, Serialize, Deserialize)]
pub enum Presence {
    /// There may be several, as overloads are.
    Defined(Vec<Definition>),
    /// The code has it, in a language without a grammar. Nothing more can be told there.
    InCode,
    /// The code has it, and does not define it.
    Used,
    /// A macro, a syntax error or a base class may hide its definition.
    Unclear,
    Absent,
}

impl Presence {
    pub fn definitions(&self) -> &[Definition] {
        if let Self::Defined(definitions) = self { definitions } else { &[] }
    }

    pub fn holds(&self) -> bool {
        matches!(self, Self::Defined(_) | Self::InCode)
    }

    /// A hash of the code of all its definitions.
    pub fn code(&self) -> Option<u64> {
        self.definitions().iter().map(|definition| definition.code).reduce(u64::wrapping_add)
    }
}

pub fn parts(name: &str) -> Vec<&str> {
    name.split([':', '.']).filter(|part| !part.is_empty()).collect()
}

pub fn lines_of(definition: &Definition) -> Lines {
    Lines { start: definition.line, end: definition.last.max(definition.line) }
}

impl Reader {
    /// `None` for a file that no parser reads.
    fn parsed(&self, path: &[u8], blob: Blob) -> Result<Option<Arc<Definitions>>> {
        let Some(grammar) = Grammar::of(path) else { return Ok(None) };
        self.parsed.get_or_insert_with(&(blob.id, grammar), || {
            self.cache.memo(&("parsed", blob.id, grammar), || {
                Ok(self.with_text(blob.id, |text| Definitions::parse(grammar, text))?.flatten().map(Arc::new))
            })
        })
    }

    fn outlined(&self, blob: Blob) -> Result<Vec<Definition>> {
        self.cache.memo(&("outlined", blob), || {
            Ok(self.version(blob)?.map(|version| anchor::all_definitions(&version)).unwrap_or_default())
        })
    }

    /// All the definitions of the file at `path`.
    pub fn definitions(&self, path: &[u8], blob: Blob) -> Result<Vec<Definition>> {
        let Some(parsed) = self.parsed(path, blob)? else { return self.outlined(blob) };
        let mut all = parsed.all.clone();
        if !parsed.unparsed_names.is_empty() {
            let is_hidden = |guessed: &Definition| {
                guessed.kind != Kind::Value
                    && parsed.unparsed_names.binary_search(&guessed.name).is_ok()
                    && !parsed.all.iter().any(|known| known.line == guessed.line)
            };
            all.extend(self.outlined(blob)?.into_iter().filter(is_hidden));
        }
        Ok(all)
    }

    /// Sorted by hash.
    pub fn vocabulary(&self, blob: Blob) -> Result<Vec<(u64, Usage)>> {
        self.cache.memo(&("vocabulary", blob), || {
            Ok(self.with_text(blob.id, |text| code::vocabulary(blob.language, text))?.unwrap_or_default())
        })
    }

    /// Whether `vocabulary` needs no object that is missing.
    pub fn can_read_vocabulary(&self, blob: Blob) -> bool {
        self.repo.is_lent(blob.id)
            || self.cache.get::<()>(&("vocabulary", blob)).is_some()
            || !self.repo.stored([blob.id]).is_empty()
    }

    /// How the file at `path` has `name`. In `A::b`, `b` must be inside `A`.
    pub fn presence(&self, path: &[u8], blob: Blob, name: &str) -> Result<Presence> {
        self.cache.memo(&("presence", path, blob, name), || {
            let (all, parts) = (self.definitions(path, blob)?, parts(name));
            // A name may start with its module, which is the file or one of its folders.
            let is_module = |part: &&&str| {
                matches!(**part, "crate" | "self" | "super")
                    || words(path).any(|word| word == part.as_bytes())
            };
            let modules = parts.iter().take(parts.len().saturating_sub(1)).take_while(is_module).count();
            for skipped in 0..=modules {
                let mut found: Vec<_> =
                    all.iter().filter(|it| it.is_named(&parts[skipped..])).cloned().collect();
                // `Pool` is the class, and not its constructor.
                let depth = found.iter().map(|definition| definition.scope.len()).min();
                found.retain(|definition| Some(definition.scope.len()) == depth);
                // `Pool::drain` in pool.rs is no function `drain` of the module, while there is a type of that name.
                if !found.is_empty()
                    && !all.iter().any(|it| parts[..skipped].contains(&&*it.name) && it.kind == Kind::Type)
                {
                    return Ok(Presence::Defined(found));
                }
            }
            self.without_definition(path, blob, &parts[modules..], &all)
        })
    }

    fn without_definition(
        &self,
        path: &[u8],
        blob: Blob,
        parts: &[&str],
        all: &[Definition],
    ) -> Result<Presence> {
        let vocabulary = self.vocabulary(blob)?;
        let usage = |word: &str| code::usage_in(&vocabulary, word);
        let is_in_code = |part: &&str| usage(part) >= Some(Usage::Called);
        let Some(parsed) = self.parsed(path, blob)? else {
            return Ok(if parts.iter().all(is_in_code) { Presence::InCode } else { Presence::Absent });
        };
        let Some((last, qualifiers)) = parts.split_last() else { return Ok(Presence::Absent) };
        let owner = all.iter().find(|owner| owner.kind == Kind::Type && owner.is_named(qualifiers));
        let is_elsewhere = !qualifiers.is_empty() && all.iter().any(|other| other.name == *last);
        let is_unparsed = parsed.unparsed_names.binary_search_by(|name| name.as_str().cmp(last)).is_ok();
        // These two give a type methods that are written nowhere, by `derive` or by embedding.
        let has_implicit_members = matches!(Grammar::of(path), Some(Grammar::Rust | Grammar::Go));
        // Python looks up a missing name there, which is how deprecated ones are kept.
        let is_looked_up =
            usage(last) == Some(Usage::Quoted) && all.iter().any(|it| it.name == "__getattr__");
        Ok(match owner {
            _ if is_looked_up => Presence::Unclear,
            _ if !parts.iter().all(is_in_code) => Presence::Absent,
            Some(owner) if owner.inherits && is_elsewhere => Presence::Unclear,
            _ if is_elsewhere => Presence::Absent,
            _ if is_unparsed => Presence::Unclear,
            Some(owner) if !owner.inherits && !has_implicit_members => Presence::Absent,
            _ => Presence::Used,
        })
    }

    /// The heading of a Markdown page that a link's fragment leads to.
    pub fn heading(&self, path: &[u8], blob: Blob, fragment: &str) -> Result<Presence> {
        self.cache.memo(&("heading", blob, fragment), || {
            let Some(parsed) = self.parsed(path, blob)? else { return Ok(Presence::Unclear) };
            let named = |slug| parsed.all.iter().filter(move |heading| is_slug_of(slug, &heading.name));
            // The second heading of one name gets `-1` after it.
            let repeated = || {
                let (slug, number) = fragment.rsplit_once(['-', '_'])?;
                named(slug).nth(number.parse().ok()?)
            };
            if let Some(heading) =
                named(fragment.trim_start_matches("user-content-")).next().or_else(repeated)
            {
                return Ok(Presence::Defined(vec![heading.clone()]));
            }
            let has_more =
                self.with_text(blob.id, |text| super::scan::may_be_given_a_heading(text, fragment))?;
            Ok(if has_more == Some(false) { Presence::Absent } else { Presence::Unclear })
        })
    }
}

impl Site {
    pub fn full_path(&self) -> bstr::BString {
        self.timeline.full_path(self.path)
    }

    pub fn presence(&self, name: &str) -> Result<Presence> {
        self.timeline.reader.presence(self.timeline.history.path(self.path), self.blob, name)
    }

    pub fn definitions(&self) -> Result<Vec<Definition>> {
        self.timeline.reader.definitions(self.timeline.history.path(self.path), self.blob)
    }
}

/// Whether a file is a test, an example, a build's output or another project's, so that what it defines is not the project's own.
pub fn is_on_the_side(file: &[u8]) -> bool {
    const FOLDERS: [&str; 22] = [
        "test", "tests", "testsuite", "__tests__", "spec", "e2e", "testdata", "fixtures", "__fixtures__",
        "example", "examples", "sample", "samples", "demo", "playground", "bench", "benches", "benchmarks",
        "doc", "docs", "template", "templates",
    ];
    let name = path::file_name(file);
    let is_a_test =
        name.split(|byte| b"._-".contains(byte)).any(|part| matches!(part, b"test" | b"tests" | b"spec"));
    is_a_test
        || file.starts_with(b"dist/")
        || super::provenance::is_in_a_vendor_folder(file)
        || path::segments(path::folder(file)).any(|folder| crate::text::is_among(&FOLDERS, folder))
}

/// The name of `definition`, with as many of its scopes as `written` has, and with the same marks between them.
pub fn respelled(written: &str, definition: &Definition) -> String {
    let (mut new, mut old) = (definition.scope.iter().chain([&definition.name]).rev(), parts(written));
    for part in old.iter_mut().rev() {
        *part = new.next().map_or(*part, String::as_str);
    }
    old.join(if written.contains("::") { "::" } else { "." })
}
