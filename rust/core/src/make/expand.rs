//! Expansion, as far as the files settle it. The rest comes out as `UNKNOWN`, and is searched for `eval`.

use bstr::ByteSlice;

use super::names::Shape;
use super::reader::Reader;
use super::syntax::{find_outside, first_word, is_space, reference_end, trim_start, words};
use super::variables::{EVALUATORS, is_evaluator, is_special};
use super::{MAX_DEPTH, MAX_VALUE, MAX_WORK, UNKNOWN};

/// What a reference costs beyond its bytes.
const STEP: usize = 16;
const OTHER_FUNCTIONS: &str = "abspath basename dir file filter filter-out findstring firstword flavor join \
    lastword notdir origin realpath sort subst suffix value wildcard word wordlist words";

#[derive(Default)]
pub struct Expansion {
    work: usize,
    depth: usize,
    /// Inside a function that may not expand this text, or may shadow its variables.
    is_tentative: bool,
    /// The variables being expanded, innermost last.
    active: Vec<Vec<u8>>,
    is_exporting: bool,
}

fn unknown() -> Vec<u8> {
    vec![UNKNOWN]
}

/// Stays blank, or becomes unknown.
fn blur(text: &[u8]) -> Vec<u8> {
    if text.is_empty() { Vec::new() } else { unknown() }
}

fn arguments(mut text: &[u8], opener: u8, most: usize) -> Vec<&[u8]> {
    let mut found = Vec::new();
    while let Some(comma) = find_outside(text, b',', opener).filter(|_| found.len() + 1 < most) {
        found.push(&text[..comma]);
        text = &text[comma + 1..];
    }
    found.push(text);
    found
}

/// `patsubst` with plain patterns; others are left to make.
fn substitute(from: &[u8], to: &[u8], text: &[u8]) -> Vec<u8> {
    let is_plain = |part: &[u8]| !part.iter().any(|byte| matches!(*byte, UNKNOWN | b'\\') || is_space(*byte));
    let (Some(from), Some(shape)) =
        (Shape::of_pattern(from).filter(|_| is_plain(from)), Shape::of_pattern(to))
    else {
        return unknown();
    };
    if !is_plain(to) || text.contains(&UNKNOWN) || to.len().saturating_mul(words(text).count()) > MAX_VALUE {
        return unknown();
    }
    let replaced: Vec<_> =
        words(text).map(|word| from.stem(word).map_or(word.to_vec(), |stem| shape.with_stem(stem))).collect();
    if replaced.iter().any(Vec::is_empty) { unknown() } else { replaced.join(&b' ') }
}

impl Reader<'_> {
    pub fn expand(&mut self, text: &[u8]) -> Vec<u8> {
        if !text.contains(&b'$') {
            return text.to_vec();
        }
        let (mut result, mut at) = (Vec::new(), 0);
        if !self.spend(text.len()) {
            return unknown();
        }
        while let Some(start) = text[at..].find_byte(b'$').map(|offset| at + offset) {
            result.extend_from_slice(&text[at..start]);
            let end = reference_end(text, start);
            at = end.unwrap_or(text.len());
            self.expansion.depth += 1;
            let value = match &text[start + 1..at] {
                [] | [b'$'] => b"$".to_vec(),
                // Make ends `$(a(b)` at the first bracket, and expands what follows.
                _ if end.is_none() => self.leave_to_make("a reference is never closed"),
                _ if !self.spend(STEP) => unknown(),
                [opener, inner @ .., _] => self.reference(inner, *opener),
                name => self.value_of(name),
            };
            self.expansion.depth -= 1;
            result.extend(value);
            if result.len() > MAX_VALUE {
                result = unknown();
            }
        }
        result.extend_from_slice(&text[at..]);
        result
    }

    pub fn expand_tentatively(&mut self, text: &[u8]) -> Vec<u8> {
        let before = std::mem::replace(&mut self.expansion.is_tentative, true);
        let result = self.expand(text);
        self.expansion.is_tentative = before;
        result
    }

    fn spend(&mut self, work: usize) -> bool {
        self.expansion.work = self.expansion.work.saturating_add(work);
        let is_allowed = self.expansion.work <= MAX_WORK && self.expansion.depth <= MAX_DEPTH;
        if !is_allowed {
            self.leave_to_make("its expansion is past the limits of the reader");
        }
        is_allowed
    }

    fn reference(&mut self, inner: &[u8], opener: u8) -> Vec<u8> {
        let (function, rest) = first_word(inner);
        let is_call = function.len() < inner.len() && inner.starts_with(function);
        if is_call && let Some(result) = self.function(function, rest, opener) {
            return result;
        }
        let name = self.expand(inner);
        let Some((name, (from, to))) =
            name.split_once_str(":").and_then(|(name, change)| Some((name, change.split_once_str("=")?)))
        else {
            return self.value_of(&name);
        };
        let percent: &[u8] = if from.contains(&b'%') { b"" } else { b"%" };
        substitute(&[percent, from].concat(), &[percent, to].concat(), &self.value_of(name))
    }

    fn expand_arguments(&mut self, text: &[u8], opener: u8, most: usize) -> Vec<Vec<u8>> {
        arguments(text, opener, most).iter().map(|argument| self.expand(argument)).collect()
    }

    /// None if make has no such function.
    fn function(&mut self, name: &[u8], text: &[u8], opener: u8) -> Option<Vec<u8>> {
        Some(match name {
            b"info" | b"warning" | b"error" => {
                self.expand(text);
                if name == b"error" && !self.expansion.is_tentative {
                    self.stop("make stops at this $(error)");
                }
                Vec::new()
            }
            b"eval" | b"guile" => {
                if self.expand_tentatively(text).contains_str(".RECIPEPREFIX") {
                    self.lose_track("an $(eval) may change .RECIPEPREFIX");
                }
                let result = self.leave_to_make("it evaluates text, which may hold any rule");
                if name == b"eval" { Vec::new() } else { result }
            }
            b"addprefix" | b"addsuffix" => match &self.expand_arguments(text, opener, 2)[..] {
                [fix, _] if fix.contains(&b'%') => unknown(),
                [fix, list] if name == b"addprefix" => substitute(b"%", &[fix, &b"%"[..]].concat(), list),
                [fix, list] => substitute(b"%", &[&b"%"[..], fix].concat(), list),
                _ => unknown(),
            },
            b"patsubst" => match &self.expand_arguments(text, opener, 3)[..] {
                [from, to, list] => substitute(from, to, list),
                _ => unknown(),
            },
            b"strip" => words(&self.expand(text)).collect::<Vec<_>>().join(&b' '),
            b"call" => {
                let arguments = self.expand_arguments(text, opener, usize::MAX);
                self.call(&arguments[0])
            }
            b"if" | b"and" | b"or" | b"foreach" | b"let" | b"intcmp" => {
                let parts = arguments(text, opener, if name == b"if" { 3 } else { usize::MAX });
                let parts: Vec<_> = parts.iter().map(|part| self.expand_tentatively(part)).collect();
                // `$(if …,$(error …))` stands alone on many a line, and declares nothing.
                let is_silent = name == b"if" && parts[1..].iter().all(|part| trim_start(part).is_empty());
                if is_silent { self.blank_or_unknown(&parts[1..].concat()) } else { unknown() }
            }
            b"shell" => {
                self.expand(text);
                self.export();
                unknown()
            }
            _ if words(OTHER_FUNCTIONS.as_bytes()).any(|other| other == name) => {
                self.expand(text);
                unknown()
            }
            _ => return None,
        })
    }

    /// Blanks of an unknown number matter everywhere but on a line of their own.
    fn blank_or_unknown(&self, text: &[u8]) -> Vec<u8> {
        if self.is_bare_line && self.expansion.depth == 1 && trim_start(text).is_empty() {
            Vec::new()
        } else {
            blur(text)
        }
    }

    fn call(&mut self, name: &[u8]) -> Vec<u8> {
        let name = name.trim_with(|it| it.is_ascii_whitespace());
        let shape = Shape::of_unknown(name);
        if is_evaluator(name) || name.contains(&UNKNOWN) && EVALUATORS.iter().any(|it| shape.fits(it)) {
            return self.leave_to_make("its $(call) may evaluate text, which may hold any rule");
        }
        let body = self.look_up_tentatively(name);
        if self.expansion.is_tentative { unknown() } else { self.blank_or_unknown(&body) }
    }

    /// Since 4.4, make expands the exported variables before it starts a shell.
    pub fn export(&mut self) {
        if self.variables.has_code && !std::mem::replace(&mut self.expansion.is_exporting, true) {
            if self.spend(self.variables.exported.len() * STEP) {
                for name in self.variables.exported.clone() {
                    self.look_up_tentatively(&name);
                }
            }
            self.expansion.is_exporting = false;
        }
    }

    fn look_up_tentatively(&mut self, name: &[u8]) -> Vec<u8> {
        let before = std::mem::replace(&mut self.expansion.is_tentative, true);
        let value = self.look_up(name);
        self.expansion.is_tentative = before;
        value
    }

    fn value_of(&mut self, name: &[u8]) -> Vec<u8> {
        let value = self.look_up(name);
        if self.expansion.is_tentative && !name.is_empty() { unknown() } else { value }
    }

    fn look_up(&mut self, name: &[u8]) -> Vec<u8> {
        if name.is_empty() {
            return Vec::new();
        }
        let is_lost = name.contains(&UNKNOWN) || self.variables.is_lost(name);
        if is_lost && self.variables.has_code {
            self.leave_to_make("it may expand a variable that evaluates text");
        }
        let is_active = self.expansion.active.iter().any(|active| active == name);
        let Some(variable) = self.variables.bound.get(name.as_bstr()).filter(|_| !is_active).cloned() else {
            return unknown();
        };
        if variable.is_output {
            return self.leave_to_make("it expands the output of a `!=` command, which may hold any rule");
        }
        self.expansion.active.push(name.to_vec());
        let value = match &variable.value {
            Some(text) if !self.spend(text.len()) => unknown(),
            Some(text) if variable.is_simple => text.to_vec(),
            Some(text) => self.expand(text),
            None => {
                let has_code = self.variables.has_code;
                for text in variable.candidates.iter().take_while(|_| has_code) {
                    if !self.spend(STEP) {
                        break;
                    }
                    self.expand_tentatively(text);
                }
                unknown()
            }
        };
        self.expansion.active.pop();
        if is_lost || is_special(name) { unknown() } else { value }
    }
}
