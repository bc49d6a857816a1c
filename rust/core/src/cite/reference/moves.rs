//! Where a file or a folder went. Nothing in the reference can confirm a rename, as an anchor does for a citation, so
//! it takes more to prove one here.

use bstr::{BString, ByteSlice};
use rustc_hash::{FxHashMap, FxHashSet};

use super::tree::{Past, Tree};
use crate::cite::definition::{Proof, Step};
use crate::cite::reader::Blob;
use crate::cite::scan::{Language, code};
use crate::cite::timeline::Timeline;
use crate::error::Result;
use crate::git::{Change, Node, PathId, path};
use crate::text::{is_among, words};

/// The share of its lines of code that a file is proved to be renamed by, in percent: if it keeps its name, and if not.
const KEPT_WITH_NAME: usize = 40;
const KEPT: usize = 70;
/// For a config file that moved without its folder, and for any file whose neighbours were deleted.
const KEPT_BY_ITSELF: usize = 90;
/// A file with fewer lines of code is much like any other of its kind.
const FEW_LINES: usize = 3;
const MAX_MOVES: usize = 16;

pub struct Whereabouts {
    pub now: Option<BString>,
    pub proof: Proof,
    pub steps: Vec<Step>,
}

/// The last deletion among `changes`. A merge only repeats what a branch did, if one did.
fn last_deletion<'a>(changes: impl Iterator<Item = &'a Change>) -> Option<&'a Change> {
    changes.filter(|change| change.new.is_none()).max_by_key(|change| change.old.len() == 1)
}

pub fn of_file(timeline: &Timeline, path: PathId, born: Node) -> Result<Whereabouts> {
    let (history, route) = (&timeline.history, timeline.follow(path, born)?);
    let mut found = Whereabouts { now: None, proof: Proof::Proved, steps: Vec::new() };
    for [(from, _), (to, commit)] in route.0.array_windows() {
        // The import of a subtree changes no file.
        if let Some((old, new)) = history.change_in(*commit, *from).zip(history.change_in(*commit, *to)) {
            found.proof = found.proof.min(proof_of_rename(timeline, old, new)?);
            if found.steps.is_empty() && is_only_a_remnant(timeline, old, born)? {
                found.proof = Proof::WeakGuess;
            }
        }
        // Another file took the path afterwards, and the sentence may have been about that one since.
        if history
            .changes_since(*from, *commit)
            .any(|later| later.new.is_some() && history.reaches(later.commit, *commit))
        {
            found.proof = Proof::WeakGuess;
        }
        found.steps.push(Step { commit: *commit, became: Some(history.path(*to).to_owned()) });
    }
    let (last, since) = route.0[route.0.len() - 1];
    if history.blob_now(last).is_some() {
        found.now = Some(history.path(last).to_owned());
    } else if let Some(deletion) = last_deletion(history.changes_since(last, since)) {
        found.steps.push(Step { commit: deletion.commit, became: None });
    }
    Ok(found)
}

/// Whether the file that `deletion` renames had lost nearly all that it had in `born`, as a stub has that is left
/// behind when code moves.
fn is_only_a_remnant(timeline: &Timeline, deletion: &Change, born: Node) -> Result<bool> {
    let first = timeline.history.blob_at(deletion.path, born)?;
    let Some((first, (_, last))) = first.zip(deletion.first_old()) else { return Ok(false) };
    let [first, last] = [first, last].map(|id| lines_of_code(timeline, timeline.blob(deletion.path, id)));
    let (first, last) = (first?, last?);
    Ok(last.len() < first.len() && 10 * first.intersection(&last).count() < first.len())
}

/// How many of `deletions` are renames to a place outside `folder`.
fn count_moved_out(timeline: &Timeline, folder: &[u8], deletions: &[&Change]) -> Result<usize> {
    let mut count = 0;
    for deletion in deletions {
        let successor = timeline.renames(deletion.commit)?.successor.get(&deletion.path).copied();
        count +=
            usize::from(successor.is_some_and(|to| path::below(folder, timeline.history.path(to)).is_none()));
    }
    Ok(count)
}

fn proof_of_rename(timeline: &Timeline, deletion: &Change, addition: &Change) -> Result<Proof> {
    let history = &timeline.history;
    let (Some((_, old)), Some(new)) = (deletion.first_old(), addition.new) else {
        return Ok(Proof::WeakGuess);
    };
    let (from, to) = (history.path(deletion.path), history.path(addition.path));
    let [before, after] = [timeline.blob(deletion.path, old), timeline.blob(addition.path, new)]
        .map(|blob| lines_of_code(timeline, blob));
    let (before, after, keeps_its_name) = (before?, after?, path::file_name(from) == path::file_name(to));
    let renames = timeline.renames(deletion.commit)?;
    let folders =
        |(from, to): (&PathId, &PathId)| (path::folder(history.path(*from)), path::folder(history.path(*to)));
    let mut went_along =
        renames.successor.iter().filter(|pair| folders(*pair) == (path::folder(from), path::folder(to)));
    let has_company = went_along.nth(1).is_some();
    if before.len() < FEW_LINES {
        let has_content =
            !before.is_empty() || timeline.reader.line_count(timeline.blob(deletion.path, old))?.is_none();
        let is_unique = || {
            let mut holders = history.paths_that_had(old);
            holders.all(|path| [deletion.path, addition.path].contains(&path) || !history.has_file_now(path))
        };
        let is_proved = keeps_its_name && has_company || old == new && has_content && is_unique();
        return Ok(if is_proved { Proof::Proved } else { Proof::WeakGuess });
    }
    let kept = 200 * before.intersection(&after).count() / (before.len() + after.len());
    // A page stays the same page in another markup, and a module in TypeScript. Any other file has become something else.
    let [was, is] = [from, to].map(|file| Language::of(file));
    let is_of_its_kind = was == is && was != Language::Unknown
        || was.is_prose() && is.is_prose()
        || path::extension(from) == path::extension(to);
    // Every package has a manifest or an entry point of the same name, and much the same lines.
    let is_left_behind = |change: &Change| {
        change.new.is_none()
            && path::folder(history.path(change.path)) == path::folder(from)
            && !renames.successor.contains_key(&change.path)
    };
    let is_config = !was.is_code() && !was.is_prose();
    let needed = if !keeps_its_name {
        KEPT
    } else if !has_company && (is_config || history.changes_in(deletion.commit).any(is_left_behind)) {
        KEPT_BY_ITSELF
    } else {
        KEPT_WITH_NAME
    };
    // A module that became a package is all of that package, and not its largest file.
    let [old_stem, new_stem] =
        [from, to].map(|file| file.rsplit_once_str(".").map_or(file.as_bytes(), |(stem, _)| stem));
    let is_one_part =
        path::folder(to) == old_stem && !is_among(&["__init__", "mod", "index"], path::file_name(new_stem));
    Ok(match kept {
        _ if is_one_part && !keeps_its_name => Proof::WeakGuess,
        KEPT_WITH_NAME.. if !is_of_its_kind => Proof::ConfidentGuess,
        _ if kept >= needed => Proof::Proved,
        KEPT_WITH_NAME.. if needed < KEPT_BY_ITSELF => Proof::ConfidentGuess,
        _ => Proof::WeakGuess,
    })
}

/// Without comments, since a licence at the top makes any two small files alike.
fn lines_of_code(timeline: &Timeline, blob: Blob) -> Result<FxHashSet<u64>> {
    let read = |text: &[u8]| {
        let code = code::without_comments(blob.language, text);
        let lines = code.lines().filter(|line| words(line).next().is_some());
        lines.map(|line| xxhash_rust::xxh3::xxh3_64(line.trim_ascii())).collect()
    };
    let reader = &timeline.reader;
    reader.cache.memo(&("lines of code", blob), || Ok(reader.with_text(blob.id, read)?.unwrap_or_default()))
}

/// A folder has moved if the commit that emptied it took most of its files to one new folder.
pub fn of_folder(past: &Past, tree: &Tree, folder: &[u8], commit: Node) -> Result<Whereabouts> {
    let (timeline, history) = (past.timeline, &past.timeline.history);
    let (mut folder, mut since) = (BString::from(folder), commit);
    let mut found = Whereabouts { now: None, proof: Proof::Proved, steps: Vec::new() };
    while !tree.has(&folder) && found.steps.len() < MAX_MOVES {
        let inside = |path: PathId| path::below(&folder, history.path(path));
        let is_later =
            |change: &&Change| !history.reaches(since, change.commit) && history.is_current(change.commit);
        let mut later = history.changes_below(&folder);
        later.retain(is_later);
        let Some(last) = last_deletion(later.iter().copied()) else {
            return Ok(found);
        };
        let emptied = history
            .changes_in(last.commit)
            .filter(|change| change.new.is_none() && inside(change.path).is_some());
        let (renames, mut votes) = (timeline.renames(last.commit)?, FxHashMap::<&[u8], usize>::default());
        for change in emptied.clone() {
            let Some((to, rest)) = renames.successor.get(&change.path).zip(inside(change.path)) else {
                continue;
            };
            let new_folder =
                history.path(*to).strip_suffix(rest).and_then(|folder| folder.strip_suffix(b"/"));
            *votes.entry(new_folder.unwrap_or_default()).or_default() += 1;
        }
        let (files, moved) = (emptied.count(), votes.values().sum::<usize>());
        let winner = votes.into_iter().filter(|(to, count)| !to.is_empty() && 2 * count > files).min();
        found.steps.push(Step { commit: last.commit, became: winner.map(|(to, _)| to.into()) });
        let Some((to, count)) = winner else { return Ok(found) };
        let files_then = history.count_files_in(&folder, since);
        let parent = history.parents(last.commit)[0];
        let earlier: Vec<_> = later
            .into_iter()
            .filter(|change| change.new.is_none() && change.old.len() == 1 && change.commit != last.commit)
            .collect();
        let is_clear = 5 * count >= 4 * moved
            && 2 * files >= files_then
            && past.entry(to, parent)?.is_none()
            && (earlier.len() <= files || count_moved_out(timeline, &folder, &earlier)? <= files);
        found.proof = found.proof.min(if is_clear { Proof::Proved } else { Proof::WeakGuess });
        (folder, since) = (to.into(), last.commit);
    }
    found.now = tree.has(&folder).then_some(folder);
    Ok(found)
}
