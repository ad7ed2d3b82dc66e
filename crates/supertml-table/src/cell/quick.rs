//! Reads the plain decimals that fill most large files, eight digits at a time and with few branches.
//! It agrees with `number::parse`, and leaves to it whatever it does not know.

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

pub struct Decimal {
    pub value: f64,
    pub has_mark: bool,
    /// Its mark could also separate thousands, as in `1.234`.
    pub is_ambiguous: bool,
}

/// Reads `text[start..end]` if it is digits with an optional minus and one `mark`, and no code like `007`.
/// The bytes around the cell are loaded with it and masked off.
#[inline(always)]
pub fn parse(text: &[u8], start: usize, end: usize, mark: u8) -> Option<Decimal> {
    let is_negative = *text.get(start)? == b'-';
    let start = start + usize::from(is_negative);
    let length = end.checked_sub(start).filter(|length| (1..=LONGEST).contains(length))?;
    let head = digit_values(text.get(start..)?.first_chunk()?);
    let starts_with_zero = head & 0xff == 0;
    let leading = (non_digits(head).trailing_zeros() as usize / 8).min(length);
    let (size, decimals) = if leading == length || text[start + leading] != mark {
        // Nine to sixteen digits are whole too.
        let whole = (length <= 16 && !(starts_with_zero & (length > 2))).then(|| last_digits(text, end, length))??;
        (whole as i64 as f64, None)
    } else if length <= 8 {
        let before = (1_u64 << (8 * leading)) - 1;
        let digits = ((head & before) | (head >> 8 & !before)).checked_shl(72 - 8 * length as u32)?;
        let decimals = length - leading - 1;
        (combine(digits)? as i64 as f64 / POWERS_OF_TEN[decimals] as i64 as f64, Some(decimals))
    } else {
        let decimals = length - leading - 1;
        let whole = combine(head.unbounded_shl(64 - 8 * leading as u32))?;
        let scale = POWERS_OF_TEN.get(decimals).copied().unwrap_or(u64::MAX);
        let mantissa = whole.checked_mul(scale)?.checked_add(last_digits(text, end, decimals)?)?;
        (divide(mantissa, decimals), Some(decimals))
    };
    Some(Decimal {
        // Adding zero turns -0 into 0.
        value: f64::from_bits(size.to_bits() | u64::from(is_negative) << 63) + 0.0,
        has_mark: decimals.is_some(),
        is_ambiguous: (decimals == Some(3)) & (leading.wrapping_sub(1) < 3) & !starts_with_zero,
    })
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
    let eight = |behind: usize| {
        let values = digit_values(text.get(..end.checked_sub(behind)?)?.last_chunk()?);
        combine(values & !u64::MAX.unbounded_shr(8 * count.saturating_sub(behind) as u32))
    };
    if count <= 8 {
        return eight(0);
    }
    eight(16)?.checked_mul(POWERS_OF_TEN[16])?.checked_add(eight(8)? * POWERS_OF_TEN[8] + eight(0)?)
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
            let Some(quick) = super::parse(&text, start, start + length, mark) else { continue };
            let cell = str::from_utf8(&text[start..start + length]).unwrap();
            let (value, clue) = number::parse(cell, convention).unwrap_or_else(|| panic!("{cell:?} is no number"));
            assert_eq!(quick.value.to_bits(), value.to_bits(), "{cell}");
            assert_eq!(quick.is_ambiguous, matches!(clue, Clue::Ambiguous | Clue::LikelyPoint), "{cell}");
            assert!(quick.has_mark == (clue != Clue::None), "{cell}");
            accepted += 1;
        }
        assert!(accepted > 100_000);
    }
}
