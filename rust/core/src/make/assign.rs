//! Assignments, and the few variables that change how make reads.

use std::rc::Rc;

use bstr::ByteSlice;

use super::reader::Reader;
use super::syntax::{Assignment, Binding, Form, Operator, trim_end, trim_start, words};
use super::variables::{Variable, is_code};
use super::{Truth, UNKNOWN};

impl Reader<'_> {
    pub fn assign(&mut self, assignment: Assignment) {
        let Assignment { binding: Binding { name, operator, value }, form, is_override, .. } = assignment;
        let name = self.expand(name);
        let name = if form == Form::Line { &name } else { trim_end(trim_start(&name)) };
        if name.is_empty() {
            return self.stop("make stops at this empty variable name");
        }
        if assignment.is_export {
            self.variables.exported.insert(name.into());
        }
        let is_lost = name.contains(&UNKNOWN) || self.variables.is_lost(name);
        let old = self.variables.bound.get(name.as_bstr()).map(|old| (old.is_simple, old.value.is_some()));
        let (was_simple, was_known) = old.unwrap_or_default();
        let text = match operator {
            Operator::Simple => self.expand(value),
            Operator::Escaped => self.expand(value).replace("$", "$$"),
            Operator::Append if was_simple && was_known => self.expand(value),
            Operator::Append if was_simple || is_lost => {
                self.expand_tentatively(value);
                value.to_vec()
            }
            Operator::Shell => {
                self.expand(value);
                self.export();
                vec![UNKNOWN]
            }
            _ => value.to_vec(),
        };
        self.variables.has_code |=
            operator == Operator::Shell || operator != Operator::Simple && is_code(&text);
        if name.contains(&UNKNOWN) {
            return self.variables.lose(name);
        }
        let is_sure = self.branches.live() == Truth::Yes;
        let variable = self.variables.bound.entry(name.into()).or_default();
        if variable.is_override && !is_override && was_known || operator == Operator::Default && was_known {
            return;
        }
        // An `override` that may have happened may also have made this line idle.
        let is_sure = is_sure && (is_override || !variable.is_override);
        variable.bind(operator, &text, is_sure && form != Form::Undefine);
        variable.is_override |= is_override;
        self.note_special(name, &text);
    }

    /// It binds nothing that a later line of the file sees, but may be expanded at once.
    pub fn assign_for_target(&mut self, Binding { name, operator, value }: Binding) {
        if self.expand(name) == b".RECIPEPREFIX" {
            self.lose_track("it sets .RECIPEPREFIX for a target");
        }
        if !matches!(operator, Operator::Recursive | Operator::Default) {
            self.expand_tentatively(value);
            if self.variables.has_target_code && value.contains(&b'$') {
                self.leave_to_make("it may expand a variable that evaluates text");
            }
        }
        self.variables.has_target_code |= operator == Operator::Shell || is_code(value);
    }

    fn note_special(&mut self, name: &[u8], text: &[u8]) {
        let value =
            |reader: &Self| reader.variables.bound.get(name.as_bstr()).and_then(|it| it.value.clone());
        match name {
            // Make takes the first byte as it is stored, even of a reference.
            b".RECIPEPREFIX" => match value(self).map(|value| value.first().copied().unwrap_or(b'\t')) {
                None | Some(UNKNOWN) => {
                    self.lose_track("it gives .RECIPEPREFIX a value that only make can know");
                }
                Some(prefix) => self.prefix = prefix,
            },
            b".DEFAULT_GOAL" => {
                let goal = self.expand_tentatively(text);
                self.makefile.has_goal = !trim_start(&goal).is_empty()
                    && !goal.contains(&UNKNOWN)
                    && (self.makefile.has_goal || value(self).is_some());
                self.makefile.needed.extend(words(&goal).map(Into::into));
            }
            b"MAKEFLAGS" | b"GNUMAKEFLAGS" => {
                for flag in words(&self.expand_tentatively(text)) {
                    self.note_flag(flag);
                }
            }
            _ => {}
        }
    }

    fn note_flag(&mut self, flag: &[u8]) {
        let (reads_more, rebinds) = match flag.strip_prefix(b"--") {
            Some(long) => (long.starts_with(b"ev") || long.starts_with(b"inc"), long.starts_with(b"en")),
            None if flag.contains(&b'=') && !flag.starts_with(b"-") => (false, true),
            None => (flag.find_byteset(b"EI").is_some(), flag.contains(&b'e')),
        };
        if flag.contains_str(".RECIPEPREFIX") {
            self.lose_track("it sets .RECIPEPREFIX through MAKEFLAGS");
        } else if reads_more {
            self.leave_to_make("its flags may have make read other text");
        } else if rebinds || flag.contains(&UNKNOWN) {
            self.variables.lose(&[UNKNOWN]);
        }
    }
}

impl Variable {
    fn bind(&mut self, operator: Operator, text: &[u8], is_sure: bool) {
        let is_simple = operator == Operator::Simple;
        match (operator, &mut self.value) {
            (Operator::Append, Some(value)) if is_sure => {
                let value = Rc::make_mut(value);
                if !value.is_empty() && !text.is_empty() {
                    value.push(b' ');
                }
                value.extend_from_slice(text);
            }
            (Operator::Recursive | Operator::Simple | Operator::Escaped, _) if is_sure => {
                let value = Some(Rc::new(text.to_vec()));
                *self = Self { value, is_simple, is_override: self.is_override, ..Self::default() };
            }
            _ => {
                self.forget();
                self.is_simple |= is_simple;
                self.is_output |= operator == Operator::Shell;
                if !is_simple {
                    self.may_hold(text);
                }
            }
        }
    }
}
