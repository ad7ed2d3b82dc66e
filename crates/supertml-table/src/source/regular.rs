//! Cuts up a piece of delimited text in which every line is a row of the right width, 64 bytes at a time.
//! Most pieces are like that. Any other is left to `records`.

use memchr::{memchr, memchr_iter, memchr3};

use super::block::Span;
use super::records::is_padding;
use crate::limits::MAX_CELL_BYTES;

/// The cells of `bytes`, row by row, if it is regular.
pub fn split(bytes: &[u8], separator: u8, width: usize) -> Option<Vec<Span>> {
    if matches!(separator, b' ' | b'\n') || bytes.len() > MAX_CELL_BYTES || !bytes.ends_with(b"\n") {
        return None;
    }
    let rows = memchr_iter(b'\n', bytes).count();
    // A row has a byte for each cell, which bounds the allocation. The spare cells take what a last word writes.
    let cells = Some(rows * width).filter(|&cells| cells <= bytes.len())?;
    let mut ends = vec![0_u32; cells + 65];
    let mut found = 0;
    let (words, rest) = bytes.as_chunks::<64>();
    let mut last = [u8::MAX; 64];
    last[..rest.len()].copy_from_slice(rest);
    let mut record = |offset: usize, word: &[u8; 64]| {
        let mut bits = cell_ends(word, separator);
        let count = bits.count_ones() as usize;
        // Writing eight at a time, and some too many, saves a branch that could not be predicted.
        for eight in ends.get_mut(found + 1..found + 65)?.as_chunks_mut::<8>().0.iter_mut().take(count.div_ceil(8)) {
            for end in eight {
                *end = offset as u32 + bits.trailing_zeros() + 1;
                bits &= bits.wrapping_sub(1);
            }
        }
        found += count;
        Some(())
    };
    for (at, word) in words.iter().chain([&last]).enumerate() {
        record(at * 64, word)?;
    }
    if found != cells || (1..=rows).any(|row| bytes[ends[row * width] as usize - 1] != b'\n') {
        return None;
    }
    let mut spans: Vec<Span> =
        ends[..cells].iter().zip(&ends[1..]).map(|(&start, &next)| Span { start, end: next - 1 }).collect();
    if memchr3(b'\r', b' ', b'"', bytes).is_some() || separator != b'\t' && memchr(b'\t', bytes).is_some() {
        trim(bytes, separator, width, &mut spans)?;
    }
    Some(spans)
}

/// A bit for each byte that is a separator or a line feed.
#[inline(always)]
fn cell_ends(word: &[u8; 64], separator: u8) -> u64 {
    let mut flags = [0; 64];
    for (flag, &byte) in flags.iter_mut().zip(word) {
        *flag = u8::from((byte == separator) | (byte == b'\n'));
    }
    let mut bits = 0;
    for (at, &eight) in flags.as_chunks::<8>().0.iter().enumerate() {
        // The product gathers the lowest bit of each byte into the highest byte.
        bits |= (u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) << (8 * at);
    }
    bits
}

/// Takes line ends, padding and quotes off the cells. Fails if a carriage return or a quote is anywhere else.
fn trim(bytes: &[u8], separator: u8, width: usize, spans: &mut [Span]) -> Option<()> {
    let (mut returns, mut quotes) = (0, 0);
    for last in spans.iter_mut().skip(width - 1).step_by(width) {
        let has_return = !last.is_empty() && bytes[last.end as usize - 1] == b'\r';
        last.end -= u32::from(has_return);
        returns += usize::from(has_return);
    }
    for span in spans {
        let [first, .., last] = bytes[span.range()] else {
            span.end -= u32::from(!span.is_empty() && is_padding(bytes[span.start as usize], separator));
            continue;
        };
        if first.min(last) > b'"' {
            continue;
        }
        while !span.is_empty() && is_padding(bytes[span.start as usize], separator) {
            span.start += 1;
        }
        while !span.is_empty() && is_padding(bytes[span.end as usize - 1], separator) {
            span.end -= 1;
        }
        if let [b'"', .., b'"'] = bytes[span.range()] {
            (span.start, span.end, quotes) = (span.start + 1, span.end - 1, quotes + 2);
        }
    }
    (returns == memchr_iter(b'\r', bytes).count() && quotes == memchr_iter(b'"', bytes).count()).then_some(())
}

#[cfg(test)]
mod tests {
    use super::super::records::Records;

    #[test]
    fn agrees_with_the_full_tokeniser() {
        let cells = [
            "",
            "a",
            " ",
            "12.5",
            " b c\t",
            "\"q\"",
            " \" q \" ",
            "\"\"",
            "é",
            "\"a,b\"",
            "\"",
            "a\rb",
            "\"a\"\"b\"",
            "\"a\nb\"",
        ];
        let mut random = fastrand::Rng::with_seed(5);
        let mut accepted = 0;
        for _ in 0..20_000 {
            let (width, kinds, line_end) =
                (random.usize(1..6), random.usize(1..=cells.len()), ["\n", "\r\n"][random.usize(..2)]);
            let rows = random.usize(1..40);
            let row = |_| (0..width).map(|_| cells[random.usize(..kinds)]).collect::<Vec<_>>().join(",") + line_end;
            let text: String = (0..rows).map(row).collect();
            let Some(spans) = super::split(text.as_bytes(), b',', width) else { continue };
            let (mut records, mut expected) = (Records::new(&text, b',', 1), Vec::new());
            while records.read(&mut expected).unwrap().is_some() {}
            assert!(
                spans.iter().map(|span| &text[span.range()]).eq(expected.iter().map(|&span| records.cell(span))),
                "{text:?}"
            );
            accepted += 1;
        }
        assert!(accepted > 10_000);
    }
}
