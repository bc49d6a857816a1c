//! Where a sentence starts and ends.

use std::ops::Range;

use crate::text::{is_word_byte, words};

/// How far a sentence is followed in each direction, in bytes.
const REACH: usize = 400;
const ABBREVIATIONS: [&[u8]; 6] = [b"g", b"e", b"vs", b"cf", b"etc", b"approx"];

/// The sentence of `block` that holds `inside`.
pub fn around(block: &[u8], inside: Range<usize>) -> Range<usize> {
    let ends_one = |at: &usize| {
        let is_stop = b".!?".contains(&block[*at]) && !block[..*at].ends_with(b".");
        let mut after = block[at + 1..].iter().skip_while(|byte| b"*\")".contains(byte));
        is_stop
            && after.next().is_none_or(u8::is_ascii_whitespace)
            && !(block[..*at].last().is_some_and(|byte| is_word_byte(*byte))
                && words(&block[at.saturating_sub(8)..*at])
                    .next_back()
                    .is_some_and(|word| ABBREVIATIONS.contains(&word)))
    };
    let (floor, ceiling) = (inside.start.saturating_sub(REACH), block.len().min(inside.end + REACH));
    let start = (floor..inside.start).rev().find(ends_one).map_or(floor, |stop| stop + 1);
    start..(inside.end..ceiling).find(ends_one).map_or(ceiling, |stop| stop + 1)
}
