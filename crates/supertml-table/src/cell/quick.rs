//! Reads the plain decimals that fill most large files, eight digits at a time and with few branches.
//! It agrees with `number::parse`, and leaves to it whatever it does not know.

use std::ops::Range;

const ONES: u64 = u64::from_le_bytes([1; 8]);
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

struct Decimal {
    size: f64,
    is_negative: bool,
    has_mark: bool,
    is_ambiguous: bool,
}

/// Appends the value of each cell that is digits with an optional minus and one `mark`, and no code like `007`.
/// Any other cell gets NaN. The bytes around a cell are loaded with it and masked off.
#[inline(never)]
pub fn parse_all(
    text: &[u8],
    mut cells: impl Iterator<Item = Range<usize>>,
    mark: u8,
    values: &mut Vec<f64>,
) -> Counts {
    const GROUP: usize = 64;
    let mut counts = Counts::default();
    let (mut group, mut parsed) = ([(0, 0, 0); GROUP], [0.0; GROUP]);
    loop {
        // The cells of a column are far apart. A loop that only fetches them lets their cache misses overlap.
        let mut size = 0;
        for (slot, cell) in group.iter_mut().zip(&mut cells) {
            let head = text.get(cell.start..).and_then(<[u8]>::first_chunk).map_or(u64::MAX, digit_values);
            (*slot, size) = ((head, cell.start, cell.end), size + 1);
        }
        for (value, &(head, start, end)) in parsed.iter_mut().zip(&group[..size]) {
            let decimal = if end - start <= 8 { short(head, end - start, mark) } else { long(text, start, end, mark) };
            *value = f64::NAN;
            if let Some(decimal) = decimal {
                counts.parsed += 1;
                counts.with_mark += usize::from(decimal.has_mark);
                counts.ambiguous += usize::from(decimal.is_ambiguous);
                // Adding zero turns -0 into 0.
                *value = f64::from_bits(decimal.size.to_bits() | u64::from(decimal.is_negative) << 63) + 0.0;
            }
        }
        values.extend_from_slice(&parsed[..size]);
        if size < GROUP {
            return counts;
        }
    }
}

#[inline(always)]
fn short(head: u64, length: usize, mark: u8) -> Option<Decimal> {
    let is_negative = head as u8 == b'-' ^ b'0';
    let length = length.checked_sub(usize::from(is_negative)).filter(|&length| length > 0)?;
    let head = head >> (8 * u32::from(is_negative));
    let starts_with_zero = head as u8 == 0;
    // The cell moves to the highest bytes, as if it had zeros in front.
    let cell = head << (64 - 8 * length);
    let marks = non_digits(cell);
    if marks == 0 {
        let size = combine(cell)? as i64 as f64;
        return (!(starts_with_zero & (length > 2))).then_some(Decimal {
            size,
            is_negative,
            has_mark: false,
            is_ambiguous: false,
        });
    }
    let at = marks.trailing_zeros() & 56;
    let decimals = 7 - at as usize / 8;
    let digits = (cell & (u64::MAX << 8 << at)) | (cell & !(u64::MAX << at)) << 8;
    let size = combine(digits)? as i64 as f64 / POWERS_OF_TEN[decimals] as i64 as f64;
    let is_ambiguous = (decimals == 3) & (length.wrapping_sub(5) < 3) & !starts_with_zero;
    (((cell >> at) as u8 == mark ^ b'0') & (length > 1)).then_some(Decimal {
        size,
        is_negative,
        has_mark: true,
        is_ambiguous,
    })
}

/// A cell of over eight bytes has too many digits to be ambiguous.
#[inline(always)]
fn long(text: &[u8], start: usize, end: usize, mark: u8) -> Option<Decimal> {
    let is_negative = text[start] == b'-';
    let start = start + usize::from(is_negative);
    let length = Some(end - start).filter(|&length| length <= LONGEST)?;
    let head = digit_values(text[start..].first_chunk()?);
    let leading = non_digits(head).trailing_zeros() as usize / 8;
    let has_mark = leading < length && text[start + leading] == mark;
    let size = if has_mark {
        let decimals = length - leading - 1;
        let whole = combine(head.unbounded_shl(64 - 8 * leading as u32))?;
        let scale = POWERS_OF_TEN.get(decimals).copied().unwrap_or(u64::MAX);
        let mantissa = whole.checked_mul(scale)?.checked_add(last_digits(text, end, decimals)?)?;
        // Up to 15 digits, both terms are exact as floats, and so their quotient is correctly rounded.
        if length <= 16 { mantissa as i64 as f64 / scale as i64 as f64 } else { divide(mantissa, decimals) }
    } else if length <= 18 && head as u8 != 0 {
        last_digits(text, end, length)? as i64 as f64
    } else {
        return None;
    };
    Some(Decimal { size, is_negative, has_mark, is_ambiguous: false })
}

/// Eight bytes, the first in the lowest place, with each digit turned into its value.
#[inline(always)]
fn digit_values(bytes: &[u8; 8]) -> u64 {
    u64::from_le_bytes(*bytes) ^ (ONES * u64::from(b'0'))
}

/// The lowest bit set marks the first byte that is no digit.
#[inline(always)]
fn non_digits(values: u64) -> u64 {
    (values.wrapping_add(ONES * 0x76) | values) & (ONES << 7)
}

/// The number that eight digit values spell.
#[inline(always)]
fn combine(values: u64) -> Option<u64> {
    let pairs = (values.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (non_digits(values) == 0).then_some(fours.wrapping_mul(10_000 << 32 | 1) >> 32)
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
    combine(digit_values(bytes) & !u64::MAX.unbounded_shr(8 * count as u32))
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
            for (byte, reach) in [(mark, 12), (b'-', 2), (random.u8(..128), 100)] {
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
