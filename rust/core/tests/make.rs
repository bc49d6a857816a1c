//! The Makefile reader on hostile bytes, and past its limits.

use gates_core::make::{self, Entry, Folder, MAX_DEPTH, Verdict};

struct OneFile<'a>(&'a [u8]);

impl Folder for OneFile<'_> {
    fn open(&mut self, path: &[u8]) -> Entry {
        if self.may_exist(path) { Entry::File(self.0.to_vec()) } else { Entry::Missing }
    }

    fn may_exist(&mut self, path: &[u8]) -> bool {
        path == b"Makefile"
    }
}

fn verdict(text: &[u8]) -> Verdict {
    make::read(&mut OneFile(text)).unwrap().has(b"goal", &mut OneFile(text)).verdict
}

#[test]
fn any_bytes_are_read_and_no_rule_is_invented() {
    let pieces = "$|(|)|{|}|\\|\n|\n|\r|\t| |:|=|;|#|%|&|,|./|A|$(A)|A = |A += |ifdef A\n|ifeq |else|endif\n|\
                  define A\n|endef\n|include |$(call |$(if |$(patsubst |$(A:|'|*|.RECIPEPREFIX";
    let pieces: Vec<_> = pieces.split('|').map(str::as_bytes).chain([&b"\xff"[..]]).collect();
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..30_000 {
        let text: Vec<_> =
            (0..rng.usize(..24)).flat_map(|_| *rng.choice(&pieces).unwrap()).copied().collect();
        assert_ne!(verdict(&text), Verdict::Declared, "{}", text.escape_ascii());
    }
}

#[test]
fn past_a_limit_the_answer_is_review() {
    let doubling: Vec<_> = (0..60).map(|n| format!("V{n} = $(V{0})$(V{0})\n", n + 1)).collect();
    for text in [
        "include Makefile Makefile\n".to_owned(),
        "ifdef A\n".repeat(MAX_DEPTH + 1) + &"endif\n".repeat(MAX_DEPTH + 1),
        format!("V := {}{}", "$(".repeat(10_000), ")".repeat(10_000)),
        format!("{}V60 =\n$(V0)\n", doubling.concat()),
        "goal:\0\n".to_owned(),
    ] {
        assert_eq!(verdict(text.as_bytes()), Verdict::Review, "{text:.40}");
    }
}

#[test]
fn no_name_is_free_where_make_would_refuse_a_new_phony_rule() {
    let is_free = |text| make::read(&mut OneFile(text)).unwrap().has(b"goal", &mut OneFile(text)).is_free;
    assert!(is_free(b"all:\n.PHONY: all\n"));
    assert!(!is_free(b"all:\n.PHONY:: all\n"));
    assert!(!is_free(b"all:\nifdef A\n.PHONY:: all\nendif\n"));
}
