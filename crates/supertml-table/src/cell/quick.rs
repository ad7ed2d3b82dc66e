//! Reads the plain decimals that fill most large files, several cells at a time and with few branches.
//! It agrees with `number::parse`, and leaves to it whatever it does not know.

use std::ops::Range;

use supertml_kernels::vectorised;

const GROUP: usize = 64;
const ONES: u64 = u64::from_le_bytes([1; 8]);
const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
/// The longest cell, without its sign.
const LONGEST: usize = 24;
const POWERS_OF_TEN: [u64; 20] = powers(10);
const POWERS_OF_FIVE: [u64; LONGEST] = powers(5);

const fn powers<const N: usize>(base: u64) -> [u64; N] {
    let (mut powers, mut at) = ([1; N], 1);
    while at < N {
        powers[at] = powers[at - 1] * base;
        at += 1;
    }
    powers
}

/// What `parse_all` found.
#[derive(Default)]
pub struct Counts {
    pub parsed: usize,
    pub with_mark: usize,
    /// Those whose mark could also separate thousands, as in `1.234`.
    pub ambiguous: usize,
}

/// Some cells, each as its first sixteen bytes and its length, laid out for vector instructions.
#[repr(align(64))]
struct Group {
    first: [u64; GROUP],
    second: [u64; GROUP],
    lengths: [u64; GROUP],
    starts: [usize; GROUP],
    values: [f64; GROUP],
}

/// Appends the value of each cell that is digits with an optional minus and one `mark`, and no code like `007`.
/// Any other cell gets NaN. The bytes around a cell are loaded with it and masked off.
pub fn parse_all(text: &[u8], cells: impl Iterator<Item = Range<usize>>, mark: u8, values: &mut Vec<f64>) -> Counts {
    vectorised(
        #[inline(always)]
        move || {
            let (mut cells, mut counts, empty) = (cells, Counts::default(), [0; GROUP]);
            let mut group =
                Group { first: empty, second: empty, lengths: empty, starts: [0; GROUP], values: [0.0; GROUP] };
            loop {
                let size = group.fetch(text, &mut cells);
                group.parse(text, mark, size, &mut counts);
                values.extend_from_slice(&group.values[..size]);
                if size < GROUP {
                    return counts;
                }
            }
        },
    )
}

impl Group {
    /// The cells of a column are far apart. A loop that only fetches them lets their cache misses overlap.
    #[inline(always)]
    fn fetch(&mut self, text: &[u8], cells: &mut impl Iterator<Item = Range<usize>>) -> usize {
        for at in 0..GROUP {
            let Some(cell) = cells.next() else {
                self.lengths[at..].fill(0);
                return at;
            };
            let bytes = text.get(cell.start..cell.start + 16).unwrap_or(&[u8::MAX; 16]).as_chunks().0;
            (self.first[at], self.second[at]) = (u64::from_le_bytes(bytes[0]), u64::from_le_bytes(bytes[1]));
            (self.starts[at], self.lengths[at]) = (cell.start, (cell.end - cell.start) as u64);
        }
        GROUP
    }

    #[inline(always)]
    fn parse(&mut self, text: &[u8], mark: u8, size: usize, counts: &mut Counts) {
        let longest = self.lengths.iter().fold(0, |longest, &length| longest.max(length));
        if longest <= 8 {
            return self.parse_short::<8>(mark, size, counts);
        }
        self.parse_short::<16>(mark, size, counts);
        for at in 0..if longest > 16 { size } else { 0 } {
            let (start, length) = (self.starts[at], self.lengths[at] as usize);
            if length > 16
                && let Some((value, has_mark)) = long(text, start, start + length, mark)
            {
                self.values[at] = value;
                counts.parsed += 1;
                counts.with_mark += usize::from(has_mark);
            }
        }
    }

    #[inline(always)]
    fn parse_short<const BYTES: u64>(&mut self, mark: u8, size: usize, counts: &mut Counts) {
        let (mut parsed, mut with_mark, mut ambiguous) = (0, 0, 0);
        for at in 0..size.next_multiple_of(16).min(GROUP) {
            let cell = short::<BYTES>(self.first[at], self.second[at], self.lengths[at], mark);
            self.values[at] = if cell.is_number { cell.value } else { f64::NAN };
            parsed += usize::from(cell.is_number);
            with_mark += usize::from(cell.is_number & cell.has_mark);
            ambiguous += usize::from(cell.is_number & cell.is_ambiguous);
        }
        counts.parsed += parsed;
        counts.with_mark += with_mark;
        counts.ambiguous += ambiguous;
    }
}

struct Short {
    value: f64,
    is_number: bool,
    has_mark: bool,
    is_ambiguous: bool,
}

/// Reads a cell of up to `BYTES` bytes without a branch or a table, so that a loop over cells is vectorised.
#[inline(always)]
fn short<const BYTES: u64>(first: u64, second: u64, length: u64, mark: u8) -> Short {
    let (first, second) = (first ^ ZEROS, second ^ ZEROS);
    let is_negative = first & 0xff == u64::from(b'-' ^ b'0');
    let starts_with_zero = first & if is_negative { 0xff00 } else { 0xff } == 0;
    // A minus becomes a zero, and the cell moves to the end of two words, as if it had more zeros in front.
    let first = first & if is_negative { !0xff } else { !0 };
    let shift = length.wrapping_neg().wrapping_mul(8) & 63;
    let is_wide = (BYTES > 8) & (length > 8);
    let high = if is_wide { first << shift } else { 0 };
    let low = if is_wide { second << shift | first >> 1 >> (63 - shift) } else { first << shift };

    // The first byte that is no digit is marked by its lowest bit. The digits before it then move on to it.
    let lowest = |bits: u64| bits & bits.wrapping_neg();
    let high_mark = lowest(non_digits(high) >> 7);
    let low_mark = if high_mark == 0 { lowest(non_digits(low) >> 7) } else { 0 };
    let has_mark = high_mark | low_mark != 0;
    let high_before = if has_mark { high_mark.wrapping_sub(1) } else { 0 };
    let low_before = if low_mark == 0 { 0 } else { low_mark - 1 };
    let (high_byte, low_byte) = ((high_mark << 8).wrapping_sub(high_mark), (low_mark << 8).wrapping_sub(low_mark));
    let marks = ONES * u64::from(mark ^ b'0');
    let wrong_marks = (high ^ marks) & high_byte | (low ^ marks) & low_byte;
    let low = low & !(low_before | low_byte) | (low & low_before) << 8 | (high & high_before) >> 56;
    let high = high & !(high_before | high_byte) | (high & high_before) << 8;

    // Each bit of the count of decimals shows in the mark's place.
    let factor = |is_set: bool, factor: f64| if is_set { factor } else { 1.0 };
    let place = high_mark | low_mark;
    let scale = factor(place & 0x0001_0001_0001_0001 != 0, 1e1)
        * factor(place & 0x0000_0101_0000_0101 != 0, 1e2)
        * factor(place & 0x0000_0000_0101_0101 != 0, 1e4)
        * factor(high_mark != 0, 1e8);
    // With a mark there are at most 15 digits. Both terms are then exact, and so their quotient is correctly rounded.
    let size = (to_float(combine(high)) * 1e8 + to_float(combine(low))) / scale;

    let unsigned = length.wrapping_sub(u64::from(is_negative));
    let is_code = !has_mark & starts_with_zero & (unsigned > 2);
    let fits = (length.wrapping_sub(1) < BYTES) & (unsigned > u64::from(has_mark));
    Short {
        // Subtracting from zero gives no -0.
        value: if is_negative { 0.0 - size } else { size },
        is_number: fits & !is_code & (wrong_marks | non_digits(high) | non_digits(low) == 0),
        has_mark,
        is_ambiguous: (low_mark == 1 << 32) & (unsigned.wrapping_sub(5) < 3) & !starts_with_zero,
    }
}

/// The value of a cell of over sixteen bytes, which has too many digits to be ambiguous, and whether it has a mark.
#[inline(always)]
fn long(text: &[u8], start: usize, end: usize, mark: u8) -> Option<(f64, bool)> {
    let is_negative = text[start] == b'-';
    let start = start + usize::from(is_negative);
    let length = Some(end - start).filter(|&length| length <= LONGEST)?;
    let head = digit_values(text[start..].first_chunk()?);
    let leading = non_digits(head).trailing_zeros() as usize / 8;
    let has_mark = text[start + leading] == mark;
    let size = if has_mark {
        let decimals = length - leading - 1;
        let whole = combine(head.unbounded_shl(64 - 8 * leading as u32));
        let scale = POWERS_OF_TEN.get(decimals).copied().unwrap_or(u64::MAX);
        divide(whole.checked_mul(scale)?.checked_add(last_digits(text, end, decimals)?)?, decimals)
    } else if length <= 18 && head as u8 != 0 {
        last_digits(text, end, length)? as i64 as f64
    } else {
        return None;
    };
    // Adding zero turns -0 into 0.
    Some((f64::from_bits(size.to_bits() | u64::from(is_negative) << 63) + 0.0, has_mark))
}

/// Eight bytes, the first in the lowest place, with each digit turned into its value.
#[inline(always)]
fn digit_values(bytes: &[u8; 8]) -> u64 {
    u64::from_le_bytes(*bytes) ^ ZEROS
}

/// The lowest bit set marks the first byte that is no digit.
#[inline(always)]
fn non_digits(values: u64) -> u64 {
    (values.wrapping_add(ONES * 0x76) | values) & (ONES << 7)
}

/// The number that eight digit values spell.
#[inline(always)]
fn combine(values: u64) -> u64 {
    let pairs = values.wrapping_mul(10).wrapping_add(values >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100).wrapping_add(pairs >> 16) & 0x0000_ffff_0000_ffff;
    (fours & 0xffff) * 10_000 + (fours >> 32)
}

/// Converts a number below 2^52, which few processors' vectors can do directly.
#[inline(always)]
fn to_float(number: u64) -> f64 {
    const BASE: f64 = (1_u64 << 52) as f64;
    f64::from_bits(BASE.to_bits() | number) - BASE
}

/// The number that the `count` bytes before `end` spell.
#[inline(always)]
fn last_digits(text: &[u8], end: usize, count: usize) -> Option<u64> {
    let words: &[[u8; 8]] = text[..end].last_chunk::<LONGEST>()?.as_chunks().0;
    let low = eight_digits(&words[2], count)?;
    if count <= 8 {
        return Some(low);
    }
    let (high, middle) = (eight_digits(&words[0], count.saturating_sub(16))?, eight_digits(&words[1], count - 8)?);
    high.checked_mul(POWERS_OF_TEN[16])?.checked_add(middle * POWERS_OF_TEN[8] + low)
}

/// The number that the last `count` of eight bytes spell.
#[inline(always)]
fn eight_digits(bytes: &[u8; 8], count: usize) -> Option<u64> {
    let values = digit_values(bytes) & !u64::MAX.unbounded_shr(8 * count as u32);
    (non_digits(values) == 0).then(|| combine(values))
}

/// `mantissa / 10^decimals`, correctly rounded.
#[inline(always)]
fn divide(mantissa: u64, decimals: usize) -> f64 {
    // Ten is two times five. Dividing by the fives is scaled to give over 60 bits and a last one that tells of a
    // remainder, so that the conversion rounds as the exact quotient would. The twos go into the exponent.
    let fives = POWERS_OF_FIVE[decimals];
    let shift = (mantissa | 1).leading_zeros() + 62 - fives.leading_zeros();
    let scaled = u128::from(mantissa) << shift;
    let quotient = (scaled / u128::from(fives)) as u64;
    let is_inexact = quotient.wrapping_mul(fives) != scaled as u64;
    (quotient | u64::from(is_inexact)) as i64 as f64 * f64::from_bits((1023 - u64::from(shift) - decimals as u64) << 52)
}

#[cfg(test)]
mod tests {
    use super::super::{Clue, Convention, number};

    #[test]
    fn agrees_with_the_full_parser() {
        let mut random = fastrand::Rng::with_seed(4);
        let mut accepted = 0;
        for _ in 0..500_000 {
            let (mark, convention) =
                if random.bool() { (b'.', Convention::DecimalPoint) } else { (b',', Convention::DecimalComma) };
            let digits: &[u8] = [&b"0123456789"[..], b"0000000159", b"9"][random.usize(..3)];
            let mut text: Vec<u8> = (0..70).map(|_| digits[random.usize(..digits.len())]).collect();
            let (start, length) = (random.usize(..30), random.usize(..28));
            for (byte, reach) in [(mark, 18), (b'-', 2), (random.u8(..128), 100)] {
                text.get_mut(start + random.usize(..reach)).into_iter().for_each(|slot| *slot = byte);
            }
            let mut quick = Vec::new();
            let counts = super::parse_all(&text, std::iter::once(start..start + length), mark, &mut quick);
            if counts.parsed == 0 {
                assert!(quick[0].is_nan());
                continue;
            }
            let cell = str::from_utf8(&text[start..start + length]).unwrap();
            let (value, clue) = number::parse(cell, convention).unwrap_or_else(|| panic!("{cell:?} is no number"));
            assert_eq!(quick[0].to_bits(), value.to_bits(), "{cell}");
            assert_eq!(counts.ambiguous == 1, matches!(clue, Clue::Ambiguous | Clue::LikelyPoint), "{cell}");
            assert_eq!(counts.with_mark == 1, clue != Clue::None, "{cell}");
            accepted += 1;
        }
        assert!(accepted > 100_000);
    }
}
