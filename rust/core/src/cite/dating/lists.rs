//! Pairs the items of a list that has no words, by where their anchors went.
//!
//! `10, 12` becomes `12, 14, 25`. By the numbers, the 12 stayed. If the cited file was shifted by two,
//! both were repaired, and a 12 that was taken for the old one would be repaired a second time.

use rustc_hash::{FxHashMap, FxHashSet};

use super::pair::Link;
use super::step::Stepper;
use crate::cite::resolve::{self, Pattern};
use crate::cite::scan::{Lines, Mention, Style, lists};
use crate::cite::timeline::Earlier;
use crate::cite::trail::Site;
use crate::error::Result;
use crate::git::{Change, Node, PathId, path};

/// How many versions of the page are looked through for the one in which an item got its numbers.
const MAX_VERSIONS: usize = 16;
/// More lists than this that start alike are paired item by item.
const MAX_EQUAL_LISTS: usize = 64;

/// The positions of the citations that have one path and the same words around them, before and after a change.
#[derive(Default)]
struct Items {
    old: Vec<usize>,
    new: Vec<usize>,
}

impl Items {
    /// Each list apart, if there are as many as before.
    fn by_list(self, old: &[Mention], new: &[Mention]) -> Vec<Self> {
        let split = |items: &[usize], mentions: &[Mention]| {
            let is_in_one_list = |a: &usize, b: &usize| lists::around(mentions, *a, b - a).contains(b);
            items.chunk_by(is_in_one_list).map(<[_]>::to_vec).collect::<Vec<_>>()
        };
        let (before, after) = (split(&self.old, old), split(&self.new, new));
        if before.len() != after.len() || before.iter().any(|list| list.len() == 1) {
            return vec![self];
        }
        before.into_iter().zip(after).map(|(old, new)| Self { old, new }).collect()
    }
}

/// For each old item, the position among the new ones of the item that it became.
type Reading = Vec<Option<usize>>;

fn numbers(mentions: &[Mention], items: &[usize]) -> Vec<Lines> {
    items.iter().filter_map(|item| mentions[*item].lines()).collect()
}

/// Links the lists that are as they were, and tells which new mentions are in them.
fn link_untouched_lists(old: &[Mention], new: &[Mention], links: &mut [Option<Link>]) -> Vec<bool> {
    let mut is_untouched = vec![false; new.len()];
    let mut before = FxHashMap::<_, Vec<_>>::default();
    for list in lists::all(old).filter(|list| list.len() > 1) {
        before.entry(old[list.start].key()).or_default().push(list);
    }
    let mut pairs = Vec::new();
    for list in lists::all(new).filter(|list| list.len() > 1) {
        let alike = before.get(&new[list.start].key()).into_iter().flatten().take(MAX_EQUAL_LISTS);
        let same = alike.filter(|other| lists::are_same(&old[(*other).clone()], &new[list.clone()]));
        pairs.extend(same.map(|other| (other.clone(), list.clone())));
    }
    // Of equal lists, each is the one that stood nearest.
    pairs.sort_by_key(|(old, new)| old.start.abs_diff(new.start));
    let mut is_taken = vec![false; old.len()];
    for (before, after) in pairs {
        if !is_taken[before.start] && !is_untouched[after.start] {
            for (old, new) in before.zip(after) {
                (links[new], is_taken[old], is_untouched[new]) =
                    (Some(Link { old, is_firm: true }), true, true);
            }
        }
    }
    for (link, _) in links.iter_mut().zip(&is_untouched).filter(|(_, is_untouched)| !**is_untouched) {
        link.take_if(|link| is_taken[link.old]);
    }
    is_untouched
}

impl Stepper<'_> {
    /// Corrects `links`, which went by words, numbers and order alone. Tells which new mentions are in a list
    /// that is just as it was.
    pub(super) fn pair_lists(
        &self,
        file: Earlier,
        old: &[Mention],
        change: &Change,
        new: &[Mention],
        links: &mut [Option<Link>],
    ) -> Result<Vec<bool>> {
        let is_untouched = link_untouched_lists(old, new, links);
        let settled = links.iter().enumerate().filter_map(|(index, link)| {
            let (before, after) = (&old[link.as_ref()?.old].context, &new[index].context);
            let was_reworded = before.has_words() && after.has_words() && before.near != after.near;
            link.filter(|link| is_untouched[index] || was_reworded && link.is_firm).map(|link| link.old)
        });
        let kept: FxHashSet<_> = settled.collect();
        let mut groups = FxHashMap::<_, Items>::default();
        let mut renamed = FxHashMap::default();
        for (index, mention) in old
            .iter()
            .enumerate()
            .filter(|(index, mention)| mention.lines().is_some() && !kept.contains(index))
        {
            groups.entry(mention.sentence()).or_default().old.push(index);
        }
        for (index, mention) in new
            .iter()
            .enumerate()
            .filter(|(index, mention)| mention.lines().is_some() && !is_untouched[*index])
        {
            let (name, near) = mention.sentence();
            // The cited file may have been renamed, and then `links` knows its old name.
            if let Some(link) = links[index].filter(|_| !groups.contains_key(&(name, near))) {
                renamed.entry((name, near)).or_insert(old[link.old].spelling.file_name());
            }
            if let Some(group) = groups.get_mut(&(renamed.get(&(name, near)).copied().unwrap_or(name), near))
            {
                group.new.push(index);
            }
        }
        let groups = groups.into_values().flat_map(|items| items.by_list(old, new));
        let (mut paired_anew, mut new_links) = (FxHashSet::default(), Vec::new());
        for items in groups.filter(|items| items.old.len() + items.new.len() > 2 && !items.new.is_empty()) {
            let (before, after) = (numbers(old, &items.old), numbers(new, &items.new));
            if before == after {
                continue;
            }
            let Some(target) = self.only_file(&new[items.new[0]], change.commit, change.path)? else {
                continue;
            };
            let Some(places) = self.places(file, old, &items.old, &target)? else { continue };
            let (reading, is_firm) = best_reading(&before, &places, &after);
            for (&old, successor) in items.old.iter().zip(reading) {
                paired_anew.insert(old);
                new_links.extend(successor.map(|successor| (items.new[successor], Link { old, is_firm })));
            }
        }
        for link in &mut *links {
            link.take_if(|link| paired_anew.contains(&link.old));
        }
        for (new, link) in new_links {
            links[new] = Some(link);
        }
        Ok(is_untouched)
    }

    /// The file that a mention means in `commit`, if no other could be meant.
    fn only_file(&self, mention: &Mention, commit: Node, page: PathId) -> Result<Option<Site>> {
        let (spelling, citing) = (&mention.spelling, self.timeline.history.path(page));
        // A URL starts with a branch, and only its end is surely a path.
        let written = match spelling.style {
            Style::Forge { .. } => spelling.file_name(),
            _ => &spelling.path,
        };
        let pattern = Pattern::plain(written, spelling.span, path::folder(citing));
        let mut sites = resolve::matching(self.timeline, b"", commit, &pattern, citing)?;
        Ok(sites.pop().filter(|_| sites.is_empty()))
    }

    /// For each old item, where its anchor may be in `target`, likeliest first. An item's birth is not known
    /// yet, so each version of the page that changed the list, and had that item, is tried for it.
    fn places(
        &self,
        file: Earlier,
        old: &[Mention],
        items: &[usize],
        target: &Site,
    ) -> Result<Option<Vec<Vec<Lines>>>> {
        let (history, reader) = (&self.timeline.history, &self.timeline.reader);
        let (first, cited) = (&old[items[0]], numbers(old, items));
        let list_in = |file: Earlier| -> Result<Vec<Lines>> {
            let mentions = self.mentions(file.path, file.blob)?;
            Ok(mentions
                .iter()
                .filter(|mention| mention.sentence() == first.sentence())
                .filter_map(Mention::lines)
                .collect())
        };
        let mut places = vec![Vec::new(); items.len()];
        let mut pending = vec![file];
        let mut seen = FxHashSet::default();
        while let Some(file) = pending.pop().filter(|_| seen.len() < MAX_VERSIONS) {
            let change = history.change(history.origin_of(file.path, file.blob, file.commit)?);
            if !seen.insert(change.commit) {
                continue;
            }
            let (sources, list) = (self.timeline.sources(change)?, list_in(file)?);
            let earlier = sources.iter().map(|source| list_in(*source)).collect::<Result<Vec<_>>>()?;
            let then = self.only_file(first, change.commit, file.path)?.filter(|_| !earlier.contains(&list));
            for (item, lines) in cited.iter().enumerate() {
                if let Some(then) = then.as_ref().filter(|_| list.contains(lines) && lines.is_possible())
                    && reader.has_lines(then.blob, *lines)?
                {
                    places[item].extend(reader.place(then.blob, *lines, target.blob)?);
                }
            }
            let keeps_an_item =
                |(_, list): &(Earlier, Vec<Lines>)| list.iter().any(|lines| cited.contains(lines));
            pending.extend(sources.into_iter().zip(earlier).filter(keeps_an_item).map(|(source, _)| source));
        }
        Ok(places.iter().any(|places| !places.is_empty()).then_some(places))
    }
}

/// Gives each old item that has none yet the nearest free position with numbers that it is `wanted` at. Counts them.
fn assign(reading: &mut Reading, wanted: &[Vec<Lines>], after: &[Lines]) -> usize {
    let (mut free, mut explained) = (FxHashMap::<_, Vec<_>>::default(), 0);
    let mut taken: FxHashSet<_> = reading.iter().flatten().copied().collect();
    for (item, lines) in after.iter().enumerate().take(reading.len()) {
        if reading[item].is_none() && wanted[item].contains(lines) && taken.insert(item) {
            (reading[item], explained) = (Some(item), explained + 1);
        }
    }
    for position in (0..after.len()).filter(|position| !taken.contains(position)) {
        free.entry(after[position]).or_default().push(position);
    }
    for (item, successor) in reading.iter_mut().enumerate().filter(|(_, successor)| successor.is_none()) {
        *successor = wanted[item].iter().find_map(|lines| {
            let positions = free.get_mut(lines)?;
            let nearest = (0..positions.len()).min_by_key(|at| positions[*at].abs_diff(item))?;
            Some(positions.remove(nearest))
        });
        explained += usize::from(successor.is_some());
    }
    explained
}

/// Either the list was repaired or it was not. The reading that explains more items wins, and then the one that
/// leaves more of them where they were. It is firm unless it leaves both old items and new ones unexplained.
fn best_reading(before: &[Lines], places: &[Vec<Lines>], after: &[Lines]) -> (Reading, bool) {
    let kept: Vec<_> = before.iter().map(|lines| vec![*lines]).collect();
    let read = |first, then| {
        let mut reading = vec![None; before.len()];
        let (at_once, besides) = (assign(&mut reading, first, after), assign(&mut reading, then, after));
        let in_place =
            reading.iter().enumerate().filter(|(item, position)| **position == Some(*item)).count();
        ((at_once + besides, at_once, in_place), reading)
    };
    let (as_repaired, as_kept) = (read(places, &kept), read(&kept, places));
    let ((explained, _, in_place), mut reading) =
        if as_repaired.0 > as_kept.0 { as_repaired } else { as_kept };
    let is_firm = explained == before.len().min(after.len());

    // A repair made on another branch leaves each item in its place, and shifts many of them alike.
    let shift = |(old, new): (&Lines, &Lines)| i64::from(new.start) - i64::from(old.start);
    let shifts: FxHashSet<_> = before.iter().zip(after).map(shift).filter(|shift| *shift != 0).collect();
    if before.len() == after.len() && in_place < explained && shifts.len() <= 2 * (before.len() - explained) {
        return ((0..before.len()).map(Some).collect(), false);
    }
    let taken: FxHashSet<_> = reading.iter().flatten().copied().collect();
    let free = (0..after.len()).filter(|position| !taken.contains(position));
    for (successor, position) in reading.iter_mut().filter(|successor| successor.is_none()).zip(free) {
        *successor = Some(position);
    }
    (reading, is_firm)
}
