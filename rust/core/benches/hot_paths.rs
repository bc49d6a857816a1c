//! The scanner and the matching of two versions, each beside the least work that could do its job.

use std::fmt::Write;
use std::hint::black_box;

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use gates_core::cite::anchor::{Matches, Version};
use gates_core::cite::scan::{self, Language, Lines};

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

fn matching(criterion: &mut Criterion) {
    let function = |at: usize| {
        if at % 4 == 1 { format!("fn step_{at}() {{") } else { statement(at).replace("    }", "}") }
    };
    let edited =
        text(
            |at| if at % 200 == 2 { format!("    inserted({at});\n{}", function(at)) } else { function(at) },
        );
    let versions = || [text(function), edited.clone()].map(|text| Version::new(Language::Rust, text));
    let [old, new] = versions();
    let matches = Matches::between(&old, &new);
    let mut group = criterion.benchmark_group("matching");
    group.throughput(Throughput::Elements(LINES as u64));
    group.bench_function("baseline: hash the lines", |bencher| {
        bencher.iter(|| Version::new(Language::Rust, edited.clone()));
    });
    // New versions each time, since a version keeps its outline.
    group.bench_function("outline and match", |bencher| {
        bencher.iter_batched_ref(versions, |[old, new]| Matches::between(old, new), BatchSize::LargeInput);
    });
    group.bench_function("follow every line", |bencher| {
        bencher.iter(|| {
            (1..=LINES as u32).filter_map(|line| black_box(matches.follow(Lines::one(line)))).count()
        });
    });
}

criterion_group!(benches, scanner, matching);
criterion_main!(benches);
