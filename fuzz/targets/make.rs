//! The Makefile reader. A form feed parts the main file from `a.mk`, which it may include.

#![no_main]

use gates_core::make::{self, Entry, Folder, Makefile, Verdict};

#[derive(Clone, Copy)]
struct Files<'a> {
    main: &'a [u8],
    included: &'a [u8],
}

impl Folder for Files<'_> {
    fn open(&mut self, path: &[u8]) -> Entry {
        match path {
            b"Makefile" => Entry::File(self.main.to_vec()),
            b"a.mk" => Entry::File(self.included.to_vec()),
            _ if self.may_exist(path) => Entry::Unreadable,
            _ => Entry::Missing,
        }
    }

    fn may_exist(&mut self, path: &[u8]) -> bool {
        matches!(path, b"Makefile" | b"a.mk" | b"a.c") || path.starts_with(b"/")
    }
}

fn read(mut files: Files) -> Makefile {
    make::read(&mut files).unwrap()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(2, |byte| *byte == b'\x0c');
    let mut files = Files { main: parts.next().unwrap(), included: parts.next().unwrap_or_default() };
    let makefile = read(files);

    let last_line = input.split(|byte| *byte == b'\n').count() as u32;
    let targets = makefile.targets();
    let places = targets.iter().map(|it| it.place).chain(makefile.lines.iter().map(|it| it.place));
    for place in places.chain(makefile.doubt().map(|(place, _)| place)) {
        assert!((place.file as usize) < makefile.files.len() && place.line <= last_line, "{place:?}");
    }
    for target in targets.iter().take(20) {
        let expected = if target.is_sure { Verdict::Declared } else { Verdict::Review };
        assert_eq!(makefile.has(target.name, &mut files).verdict, expected, "{}", target.name.escape_ascii());
    }

    let answer = makefile.has(b"goal", &mut files);
    if answer.is_free {
        let main = [files.main, b"\n.PHONY: goal\ngoal:\n\ttrue\n"].concat();
        let after = read(Files { main: &main, ..files }).has(b"goal", &mut files);
        assert_eq!(after.verdict, Verdict::Declared, "a rule for a free name declares it: {after:?}");
    }
    if !files.main.contains(&b'\r') {
        let main = files.main.split(|byte| *byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]);
        let with_crlf = read(Files { main: &main, ..files }).has(b"goal", &mut files);
        assert_eq!((with_crlf.verdict, with_crlf.place), (answer.verdict, answer.place), "CRLF");
    }
});
