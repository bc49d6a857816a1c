//! The scanner and the line map, each beside the least work that could do its job.

use std::fmt::Write;
use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use gates_core::cite::anchor::{Search, Version};
use gates_core::cite::scan::{self, Language};
use gates_core::linemap::Mapped;

const LINES: usize = 20_000;

fn text(line: impl Fn(usize) -> String) -> Vec<u8> {
    (0..LINES)
        .fold(String::new(), |mut text, at| {
            writeln!(text, "{}", line(at)).unwrap();
            text
        })
        .into()
}

fn statement(at: usize) -> String {
    if at.is_multiple_of(4) {
        "    }".into()
    } else {
        format!("    let value_{at} = queue.take(\"shard\", limit);")
    }
}

fn scanner(criterion: &mut Criterion) {
    let commented = |at: usize| {
        if at.is_multiple_of(200) { format!("    // as in src/net.rs:{}", at + 1) } else { statement(at) }
    };
    let prose = |at: usize| {
        if at.is_multiple_of(3) {
            String::new()
        } else {
            format!("The lease is renewed in `src/net.rs:{at}` and")
        }
    };
    let inputs = [
        ("source without citations", Language::Rust, text(statement)),
        ("source with citations", Language::Rust, text(commented)),
        ("dense prose", Language::Prose, text(prose)),
    ];
    for (name, language, text) in inputs {
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Bytes(text.len() as u64));
        group.bench_function("baseline: split into lines", |it| {
            it.iter(|| black_box(&text).split(|byte| *byte == b'\n').count());
        });
        group.bench_function("scan", |it| it.iter(|| scan::mentions(language, black_box(&text))));
    }
}

fn line_map(criterion: &mut Criterion) {
    let edited = text(|at| {
        if at.is_multiple_of(50) { format!("inserted({at});\n{}", statement(at)) } else { statement(at) }
    });
    let (old, new) =
        (Version::new(Language::Rust, text(statement)), Version::new(Language::Rust, edited.clone()));
    let map = Search::diff(&old, &new);
    let mut group = criterion.benchmark_group("line map");
    group.throughput(Throughput::Elements(LINES as u64));
    group.bench_function("baseline: hash the lines", |it| {
        it.iter(|| Version::new(Language::Rust, edited.clone()));
    });
    group.bench_function("diff", |it| it.iter(|| Search::diff(black_box(&old), &new)));
    group.bench_function("map every line", |it| {
        it.iter(|| {
            (0..LINES as u32)
                .map(|line| black_box(map.map(line)))
                .fold(0, |kept, it| kept + u32::from(matches!(it, Mapped::Kept(_))))
        });
    });
}

criterion_group!(benches, scanner, line_map);
criterion_main!(benches);
