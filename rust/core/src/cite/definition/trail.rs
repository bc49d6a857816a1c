//! Follows a definition to today. The commit in which its file lost it shows where it went: into another file,
//! under another name, or nowhere.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::{is_on_the_side, lines_of};
use crate::cite::scan::{Lines, code};
use crate::cite::timeline::Earlier;
use crate::cite::trail::Site;
use crate::error::Result;
use crate::git::{Change, Node, PathId};
use crate::outline::definitions::{Definition, Kind};
use crate::text::words;

const MAX_STEPS: usize = 16;
/// Two definitions with fewer tokens than this are often alike by chance.
const FEW_TOKENS: u32 = 20;
/// Shares of their words that two definitions have in common.
const MUCH_ALIKE: f32 = 0.8;
const ALIKE: f32 = 0.6;

/// How sure it is that one thing became another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Proof {
    WeakGuess,
    ConfidentGuess,
    Proved,
}

/// A commit that moved, renamed or removed what a reference names.
#[derive(Clone)]
pub struct Step {
    pub commit: Node,
    /// What it was afterwards, in words; `None` if it was gone.
    pub became: Option<bstr::BString>,
}

pub struct Fate {
    /// The file and the definition of today.
    pub now: Option<(Site, Definition)>,
    pub proof: Proof,
    /// Oldest first, without the renames of whole files.
    pub steps: Vec<Step>,
    /// The last file that had it, by the last path of that file.
    pub last_path: PathId,
}

/// What the text of a file must have, if it is to be parsed for a name.
#[derive(Clone, Copy, serde::Serialize)]
enum Sign {
    Word,
    Declaration,
}

/// A definition in the version just before the commit that took it from its file.
struct Loss<'a> {
    change: &'a Change,
    before: Site,
    definition: Definition,
}

impl Site {
    /// The same file in the snapshot.
    pub fn today(&self) -> Result<Option<Self>> {
        let (path, timeline) = (self.route()?.last(), self.timeline.clone());
        Ok(timeline.blob_now(path).map(|blob| Self { commit: timeline.history.top(), path, blob, timeline }))
    }

    fn earlier(&self, Earlier { commit, path, blob }: Earlier) -> Self {
        Self { commit, path, blob: self.timeline.blob(path, blob), timeline: self.timeline.clone() }
    }

    fn after(&self, change: &Change) -> Option<Self> {
        Some(self.earlier(Earlier { commit: change.commit, path: change.path, blob: change.new? }))
    }

    /// Its definitions that have this name. The file is parsed only if its text has it.
    fn named(&self, wanted: &Definition, sign: Sign) -> Result<Vec<Definition>> {
        let all = if self.shows(wanted, sign)? { self.definitions()? } else { Vec::new() };
        Ok(all.into_iter().filter(|definition| definition.name == wanted.name).collect())
    }

    fn shows(&self, wanted: &Definition, sign: Sign) -> Result<bool> {
        let (reader, name) = (&self.timeline.reader, &wanted.name);
        let search = |text: &[u8]| match sign {
            Sign::Declaration => code::seems_declared(text, name),
            Sign::Word => words(name.as_bytes()).all(|word| text.contains_str(word)),
        };
        reader.cache.memo(&("shows", self.blob.id, name, sign), || {
            Ok(reader.with_text(self.blob.id, search)? == Some(true))
        })
    }

    fn namesake(&self, wanted: &Definition, sign: Sign) -> Result<Option<Definition>> {
        let namesakes =
            self.named(wanted, sign)?.into_iter().filter(|definition| definition.is_namesake(wanted));
        Ok(namesakes.min_by_key(|definition| definition.code != wanted.code))
    }

    /// What became of one of its definitions.
    pub fn fate_of(&self, definition: &Definition) -> Result<Fate> {
        self.follow(definition, true)
    }

    /// The same for a name that no file has today, so that no copy need be looked for.
    pub fn end_of(&self, definition: &Definition) -> Result<Fate> {
        self.follow(definition, false)
    }

    fn follow(&self, definition: &Definition, may_have_a_copy: bool) -> Result<Fate> {
        let (mut site, mut definition) = (self.clone(), definition.clone());
        let mut fate = Fate { now: None, proof: Proof::Proved, steps: Vec::new(), last_path: self.path };
        while fate.steps.len() < MAX_STEPS {
            fate.last_path = site.route()?.last();
            if let Some(today) = site.today()?
                && let Some(found) = today.namesake(&definition, Sign::Word)?
            {
                fate.now = Some((today, found));
                break;
            }
            let Some(loss) = site.loss(&definition)? else { break };
            let next = match loss.successor()? {
                None if may_have_a_copy => site.copied_earlier(&definition)?,
                next => next,
            };
            let became = next.as_ref().map(|(site, found, _)| {
                [&site.full_path(), &b"::"[..], found.qualified(".").as_bytes()].concat().into()
            });
            fate.steps.push(Step { commit: loss.change.commit, became });
            let Some(next) = next else { break };
            (site, definition, fate.proof) = (next.0, next.1, fate.proof.min(next.2));
        }
        Ok(fate)
    }

    /// The last change that took `definition` from this file. A merge only repeats what a branch did, if one did.
    fn loss(&self, definition: &Definition) -> Result<Option<Loss<'_>>> {
        let (changes, mut in_a_merge): (Vec<_>, _) = (self.changes(&self.route()?).collect(), None);
        // A comment may keep the word through hundreds of versions, and none of them need be parsed.
        let sign = if self.shows(definition, Sign::Declaration)? { Sign::Declaration } else { Sign::Word };
        for change in changes.into_iter().rev() {
            if self
                .after(change)
                .map(|after| after.namesake(definition, sign))
                .transpose()?
                .flatten()
                .is_some()
            {
                continue;
            }
            for source in self.timeline.sources(change)? {
                let before = self.earlier(source);
                let Some(definition) = before.namesake(definition, sign)? else { continue };
                let loss = Loss { change, before, definition };
                if change.old.len() == 1 {
                    return Ok(Some(loss));
                }
                in_a_merge = Some(loss);
            }
        }
        Ok(in_a_merge)
    }

    /// Where `definition` is today, if it was copied into another file before a commit deleted it here.
    fn copied_earlier(&self, definition: &Definition) -> Result<Option<Successor>> {
        let (timeline, lines) = (&self.timeline, lines_of(definition));
        if definition.tokens < FEW_TOKENS || !timeline.reader.has_lines(self.blob, lines)? {
            return Ok(None);
        }
        let end = self.locate(lines)?;
        let (Some(found), Some(blob)) =
            (end.lines().filter(|_| end.left_its_file), timeline.blob_now(end.path))
        else {
            return Ok(None);
        };
        let site = Self { commit: timeline.history.top(), path: end.path, blob, timeline: timeline.clone() };
        let copy = site.namesake(definition, Sign::Word)?.filter(|copy| copy.line == found.start);
        Ok(copy.map(|copy| (site, copy, Proof::Proved)))
    }

    /// How often each word stands in a definition, but for its own name.
    fn words_of(&self, definition: &Definition) -> Result<FxHashMap<Vec<u8>, u32>> {
        let mut counts = FxHashMap::default();
        if let Some(version) = self.timeline.reader.version(self.blob)? {
            let Lines { start, end } = lines_of(definition);
            let start = start + u32::from(definition.kind == Kind::Heading);
            let lines: Vec<_> =
                (start - 1..end.min(version.line_count())).map(|line| version.line(line)).collect();
            let code = code::without_comments(self.blob.language, &lines.join(&b'\n'));
            for word in words(&code).filter(|word| *word != definition.name.as_bytes()) {
                *counts.entry(word.to_vec()).or_default() += 1;
            }
        }
        Ok(counts)
    }
}

type Successor = (Site, Definition, Proof);

impl Loss<'_> {
    fn successor(&self) -> Result<Option<Successor>> {
        let moved = self.likest(self.namesakes_that_arrived()?, true)?;
        if moved.as_ref().is_some_and(|(.., proof)| *proof > Proof::WeakGuess) {
            return Ok(moved);
        }
        Ok(self.likest(self.new_in_its_file()?, false)?.or(moved))
    }

    /// The definitions of its name that the commit added, in any file of its language.
    fn namesakes_that_arrived(&self) -> Result<Vec<(Site, Definition)>> {
        let (timeline, mut arrived) = (&self.before.timeline, Vec::new());
        for change in timeline.history.changes_in(self.change.commit) {
            let after =
                self.before.after(change).filter(|after| after.blob.language == self.before.blob.language);
            let Some(after) = after else { continue };
            let mut found = after.named(&self.definition, Sign::Word)?;
            for source in if found.is_empty() { Vec::new() } else { timeline.sources(change)? } {
                let known = self.before.earlier(source).named(&self.definition, Sign::Word)?;
                found.retain(|definition| !known.iter().any(|known| known.is_namesake(definition)));
            }
            arrived.extend(found.into_iter().map(|definition| (after.clone(), definition)));
        }
        Ok(arrived)
    }

    /// The definitions of its kind and its scope that the commit added to its file.
    fn new_in_its_file(&self) -> Result<Vec<(Site, Definition)>> {
        let Some(after) = self.before.after(self.change) else { return Ok(Vec::new()) };
        let (known, lost) = (self.before.definitions()?, &self.definition);
        let is_new = |found: &Definition| {
            found.kind == lost.kind
                && found.scope == lost.scope
                && !known.iter().any(|it| it.is_namesake(found))
        };
        Ok(after.definitions()?.into_iter().filter(is_new).map(|found| (after.clone(), found)).collect())
    }

    /// Only one that has kept its name and its scope is ever proved.
    fn likest(&self, candidates: Vec<(Site, Definition)>, has_its_name: bool) -> Result<Option<Successor>> {
        let (lost, own) = (&self.definition, self.before.words_of(&self.definition)?);
        let mut ranked = Vec::new();
        for (site, found) in candidates {
            let theirs = site.words_of(&found)?;
            let shared: u32 =
                own.iter().map(|(word, count)| theirs.get(word).map_or(0, |it| *it.min(count))).sum();
            let total = own.values().chain(theirs.values()).sum::<u32>().max(1);
            #[expect(clippy::cast_precision_loss, reason = "a share needs no more")]
            let likeness = if found.code == lost.code { 2.0 } else { 2.0 * shared as f32 / total as f32 };
            ranked.push((likeness, site, found));
        }
        ranked.sort_by(|one, other| one.0.total_cmp(&other.0));
        let Some((likeness, site, found)) = ranked.pop() else { return Ok(None) };
        let (is_same, is_small) = (found.code == lost.code, lost.tokens < FEW_TOKENS);
        let has_a_rival =
            ranked.last().is_some_and(|(second, ..)| *second >= if is_same { likeness } else { ALIKE });
        let went_aside = lost.kind != Kind::Heading
            && is_on_the_side(&site.full_path())
            && !is_on_the_side(&self.before.full_path());
        let is_alike_by = |share: f32| is_same || !is_small && likeness >= share;
        let proof = if has_a_rival || went_aside || lost.tokens == 0 {
            Proof::WeakGuess
        } else if found.is_namesake(lost) && is_alike_by(ALIKE) {
            Proof::Proved
        } else if is_alike_by(MUCH_ALIKE) {
            Proof::ConfidentGuess
        } else {
            Proof::WeakGuess
        };
        Ok((has_its_name || likeness >= ALIKE).then_some((site, found, proof)))
    }
}
