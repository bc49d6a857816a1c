//! Make brings its makefiles up to date and then reads them again, so a rule for one may replace its text.

use bstr::ByteSlice;

use super::database::{Makefile, Wildcard};
use super::names::{Shape, names, split_folder};
use super::syntax::trim_start;
use super::{Folder, MAX_WORK, Place, UNKNOWN};

/// The suffixes of the built-in rules.
const SUFFIXES: &str = ".sh .o .c .cc .C .cpp .p .f .F .m .r .y .l .ym .s .S .mod .def .w .web .tex .texi";

impl Makefile {
    /// Indices into `files`, in order, but for those already read as such.
    pub(super) fn remade_files(&self, folder: &mut dyn Folder) -> Vec<usize> {
        let wildcards = self.patterns.len().saturating_mul(self.patterns.len()) + self.computed.len();
        let is_affordable = (wildcards + self.globs.len()).saturating_mul(self.files.len()) < MAX_WORK;
        let mut is_remade = |file: usize| {
            let name = &self.files[file];
            self.recipe_of(name).is_some()
                || file > 0 && (self.is_partial || !is_affordable || self.may_write_include(file))
                || self.has_implicit_source(name, folder)
                || is_affordable && self.patterns.iter().any(|it| self.applies(it, file, folder))
        };
        (0..self.files.len()).filter(|file| !self.settled.contains(file) && is_remade(*file)).collect()
    }

    pub(super) fn refuse_as_remade(&mut self) {
        let place = self.recipe_of(&self.files[0]).map_or(Place::default(), |rule| rule.place);
        self.refusal.get_or_insert((place, "make may rewrite the makefile before it reads it"));
    }

    fn may_write_include(&self, file: usize) -> bool {
        let name = &self.files[file];
        let mut wildcards = self.computed.iter().chain(&self.globs);
        self.rules_of(name).any(|rule| !trim_start(&rule.needs).is_empty())
            || wildcards.any(|it| self.rules[it.rule].has_recipe && it.shape.fits(name))
            || self.missing.contains(&file) && self.recipe_of(b".DEFAULT").is_some()
    }

    fn applies(&self, pattern: &Wildcard, file: usize, folder: &mut dyn Folder) -> bool {
        let rule = &self.rules[pattern.rule];
        let Some((parent, stem)) = pattern.shape.rule_stem(&self.files[file]).filter(|_| rule.has_recipe)
        else {
            return false;
        };
        // `%: FORCE` hands every goal to another make; it is no recipe for the Makefile.
        if file == 0 && pattern.shape.is_anything() && !rule.needs.contains(&b'%') {
            return false;
        }
        let needs = names(&rule.needs.replace("|", " "));
        if needs.is_empty() {
            return rule.is_double || self.missing.contains(&file);
        }
        needs.iter().all(|need| {
            let Some(shape) = Shape::of_pattern(need) else { return true };
            let need = [parent, &shape.with_stem(stem)].concat();
            let mut others = self.patterns.iter().filter(|other| !other.shape.is_anything());
            file > 0 && (need.contains(&UNKNOWN) || need.contains(&b'$'))
                || self.is_at_hand(&need, folder)
                || file > 0 && others.any(|other| other.shape.rule_stem(&need).is_some())
        })
    }

    fn is_at_hand(&self, name: &[u8], folder: &mut dyn Folder) -> bool {
        self.declared.contains_key(name.as_bstr()) || !name.contains(&UNKNOWN) && folder.may_exist(name)
    }

    /// Whether a built-in rule, or a suffix rule, finds something to build the name from.
    pub(super) fn has_implicit_source(&self, name: &[u8], folder: &mut dyn Folder) -> bool {
        let (parent, base) = split_folder(name);
        let (stem, suffix) = name.split_at(base.rfind_byte(b'.').map_or(name.len(), |at| parent.len() + at));
        let built_in = || SUFFIXES.split(' ').map(str::as_bytes);
        let mut sources: Vec<_> = built_in().map(|it| [name, it].concat()).collect();
        if built_in().any(|it| it == suffix) {
            sources.extend(built_in().filter(|it| *it != suffix).map(|it| [stem, it].concat()));
        }
        for own in self.rules_of(b".SUFFIXES").flat_map(|rule| names(&rule.needs)) {
            sources.extend(self.recipe_of(&own).map(|_| [name, &own].concat()));
            sources.extend(self.recipe_of(&[&own, suffix].concat()).map(|_| [stem, &own].concat()));
        }
        for (before, after) in [("", ",v"), ("RCS/", ",v"), ("RCS/", ""), ("s.", ""), ("SCCS/s.", "")] {
            sources.push([parent, before.as_bytes(), base, after.as_bytes()].concat());
        }
        sources.iter().any(|source| self.is_at_hand(source, folder))
    }
}
