//! Tells which citation of a new version is which of the old one.
//!
//! Equal numbers are not enough: a repair that turns `:10` into `:12`, and `:12` into `:14` beside
//! it, wrote two new citations. So the surrounding words and the order come first.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::cite::scan::Mention;

/// Contexts at least this similar are taken for the same sentence.
pub const SAME_SENTENCE: f32 = 0.4;
/// More rivals than this are told apart by their numbers and their order alone.
const MAX_RIVALS: usize = 64;

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub old: usize,
    /// Its numbers or its words say so, and not merely its position.
    pub is_firm: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    OneFile,
    /// Citations that left some files of a commit, and ones that entered others.
    AcrossFiles,
}

/// For each of `new`, its predecessor in `old`.
pub fn pair(old: &[&Mention], new: &[&Mention], scope: Scope) -> Vec<Option<Link>> {
    let mut pairing =
        Pairing { old, new, scope, links: vec![None; new.len()], taken: vec![false; old.len()] };
    let untouched = |(old, new): &(usize, usize)| {
        let (old, new) = (pairing.old[*old], pairing.new[*new]);
        scope == Scope::OneFile && old.key() == new.key() && old.context == new.context
    };
    let head: Vec<_> = (0..old.len()).zip(0..new.len()).take_while(untouched).collect();
    let tail: Vec<_> =
        (head.len()..old.len()).rev().zip((head.len()..new.len()).rev()).take_while(untouched).collect();
    head.into_iter().chain(tail).for_each(|(old, new)| pairing.link(old, new, true));

    if pairing.taken.contains(&false) && pairing.links.iter().any(Option::is_none) {
        pairing.by_context(|it| (scope == Scope::OneFile).then(|| (it.context, it.spelling.file_name())));
        pairing.by_context(|it| it.context.has_words().then(|| (it.context.near, it.spelling.file_name())));
        pairing.by_context(|it| it.context.has_words().then_some(it.context.near));
        pairing.by_score();
    }
    pairing.links
}

struct Pairing<'a> {
    old: &'a [&'a Mention],
    new: &'a [&'a Mention],
    scope: Scope,
    links: Vec<Option<Link>>,
    taken: Vec<bool>,
}

impl<'a> Pairing<'a> {
    fn link(&mut self, old: usize, new: usize, is_firm: bool) {
        if !self.taken[old] && self.links[new].is_none() {
            self.taken[old] = true;
            self.links[new] = Some(Link { old, is_firm });
        }
    }

    fn free_old(&self) -> impl Iterator<Item = usize> + use<'_> {
        (0..self.old.len()).filter(|old| !self.taken[*old])
    }

    fn free_new(&self) -> impl Iterator<Item = usize> + use<'_> {
        (0..self.new.len()).filter(|new| self.links[*new].is_none())
    }

    fn old_by<K: Hash + Eq>(&self, key: impl Fn(&'a Mention) -> K) -> FxHashMap<K, Vec<usize>> {
        let mut groups = FxHashMap::<_, Vec<_>>::default();
        self.free_old().for_each(|old| groups.entry(key(self.old[old])).or_default().push(old));
        groups
    }

    /// Pairs within each group of citations that have the same words around them.
    fn by_context<K: Hash + Eq>(&mut self, key: impl Fn(&'a Mention) -> Option<K>) {
        let mut groups: FxHashMap<_, _> =
            self.old_by(&key).into_iter().map(|(key, old)| (key, (old, Vec::new()))).collect();
        for new in self.free_new() {
            if let Some((_, members)) = key(self.new[new]).and_then(|key| groups.get_mut(&Some(key))) {
                members.push(new);
            }
        }
        for (mut old, mut new) in groups.into_values() {
            if !self.reads_as_repair(&old, &new) {
                let mut by_key = FxHashMap::<_, Vec<_>>::default();
                for it in old.iter().rev() {
                    by_key.entry(self.old[*it].key()).or_default().push(*it);
                }
                for member in &new {
                    if let Some(same) = by_key.get_mut(&self.new[*member].key()).and_then(Vec::pop) {
                        self.link(same, *member, true);
                    }
                }
                old.retain(|it| !self.taken[*it]);
                new.retain(|it| self.links[*it].is_none());
            }
            if old.len() == new.len() {
                for (old, new) in old.into_iter().zip(new) {
                    self.link(old, new, true);
                }
            }
        }
    }

    /// Whether "each was renumbered in place" takes no more edits than "some came and some went".
    /// A repair shifts many citations alike, so each distinct shift counts once.
    fn reads_as_repair(&self, old: &[usize], new: &[usize]) -> bool {
        let (old, new) = (old.iter().map(|it| self.old[*it]), new.iter().map(|it| self.new[*it]));
        let start = |mention: &Mention| mention.lines().map_or(0, |lines| i64::from(lines.start));
        let changed = old.clone().zip(new.clone()).filter(|(old, new)| old.cited != new.cited);
        let shifts: FxHashSet<_> = changed.map(|(old, new)| start(new) - start(old)).collect();
        let known: FxHashSet<_> = old.clone().map(Mention::key).collect();
        let came = new.clone().filter(|it| !known.contains(&it.key())).count();
        old.len() == new.len() && came > 0 && shifts.len() <= came
    }

    /// For each new citation in a stretch that has as many free old ones: its opposite, and a bonus.
    fn opposites(&self) -> FxHashMap<usize, (usize, f32)> {
        let mut opposites = FxHashMap::default();
        let free: Vec<_> = self.free_new().filter(|_| self.scope == Scope::OneFile).collect();
        for stretch in free.chunk_by(|a, b| a + 1 == *b) {
            let first =
                stretch[0].checked_sub(1).and_then(|above| self.links[above]).map_or(0, |link| link.old + 1);
            let old: Vec<_> =
                (first..self.old.len()).take_while(|old| !self.taken[*old]).take(stretch.len() + 1).collect();
            if old.len() == stretch.len() {
                let same_files = old.iter().zip(stretch).all(|(old, new)| {
                    self.old[*old].spelling.file_name() == self.new[*new].spelling.file_name()
                });
                let bonus = if old.len() > 1 && same_files && self.reads_as_repair(&old, stretch) {
                    0.35
                } else {
                    0.15
                };
                opposites.extend(stretch.iter().zip(old).map(|(new, old)| (*new, (old, bonus))));
            }
        }
        opposites
    }

    /// Pairs what was reworded, best match first.
    fn by_score(&mut self) {
        let opposites = self.opposites();
        let by_key = self.old_by(Mention::key);
        let by_name = self.old_by(|it| it.spelling.file_name());
        let by_numbers = self.old_by(|it| &it.cited);
        let mut scored = Vec::new();
        for new in self.free_new() {
            let (mention, opposite) = (self.new[new], opposites.get(&new));
            let alike = [by_name.get(mention.spelling.file_name()), by_numbers.get(&mention.cited)];
            let alike = alike.into_iter().flatten().filter(|it| it.len() <= MAX_RIVALS).flatten();
            let same = by_key.get(&mention.key()).into_iter().flatten().take(MAX_RIVALS);
            for &old in same.chain(alike).chain(opposite.map(|(old, _)| old)) {
                let order = opposite.filter(|(it, _)| *it == old).map(|(_, bonus)| *bonus);
                scored.extend(
                    self.score(self.old[old], mention, order)
                        .map(|(score, is_firm)| (score, old, new, is_firm)),
                );
            }
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.2, a.1).cmp(&(b.2, b.1))));
        for (_, old, new, is_firm) in scored {
            self.link(old, new, is_firm);
        }
    }

    fn score(&self, old: &Mention, new: &Mention, order: Option<f32>) -> Option<(f32, bool)> {
        let words = old.context.similarity(&new.context);
        let (same_name, same_numbers) =
            (old.spelling.file_name() == new.spelling.file_name(), old.cited == new.cited);
        let is_same = match self.scope {
            Scope::OneFile => same_name && same_numbers,
            // In another folder, a bare name may well mean another file.
            Scope::AcrossFiles => {
                old.key() == new.key()
                    && old.context.has_words() == new.context.has_words()
                    && (words > 0.1 || !old.context.has_words() || old.spelling.path.contains(&b'/'))
            }
        };
        let is_firm = is_same || words >= SAME_SENTENCE;
        let bonus = if old.key() == new.key() {
            0.3
        } else if is_same {
            0.25
        } else {
            0.0
        };
        ((same_name || same_numbers) && (is_firm || order.is_some()))
            .then_some((words + bonus + order.unwrap_or(0.0), is_firm))
    }
}
