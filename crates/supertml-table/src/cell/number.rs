//! Numbers as people write them: with either decimal mark, thousands separators, and percent or currency signs.

use std::borrow::Cow;

use super::Convention::{self, DecimalComma, DecimalPoint};
use super::{Clue, Reading};

/// Nobody writes these currencies with a decimal comma and three decimals.
const POINT_CURRENCIES: [&str; 10] = ["US$", "$", "£", "¥", "￥", "₹", "₩", "USD", "GBP", "JPY"];
const OTHER_SIGNS: [&str; 26] = [
    "%", "€", "R$", "A$", "C$", "HK$", "₽", "₺", "₪", "₫", "₴", "₱", "฿", "¢", "元", "円", "zł", "Kč", "kr", "Rs.",
    "EUR", "CHF", "CNY", "INR", "CAD", "AUD",
];
const LONGEST_DECORATED: usize = 80;

pub fn is_number(text: &str) -> bool {
    parse(text, DecimalPoint).is_some()
}

/// Reads a number. `convention` matters only for cells such as `1,234`, which can be read both ways.
pub fn parse(text: &str, convention: Convention) -> Option<Reading> {
    match parse_plain(text.as_bytes()) {
        Some((_, Clue::LikelyPoint)) if convention == DecimalComma => parse_decorated(text, convention),
        None => parse_decorated(text, convention),
        plain => plain,
    }
}

/// Reads a number as programs write it.
pub fn parse_plain(text: &[u8]) -> Option<Reading> {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    if !matches!(digits.first(), Some(b'0'..=b'9' | b'.')) {
        return None;
    }
    let value: f64 = fast_float2::parse(text).ok()?;
    let clue = match digits.split_at(digits.iter().take_while(|byte| byte.is_ascii_digit()).count()) {
        (whole, [b'.', b'0'..=b'9', b'0'..=b'9', _]) if is_leading_group(whole) => Clue::LikelyPoint,
        (_, [b'.', ..]) => Clue::Proves(DecimalPoint),
        _ => whole_number_clue(digits),
    };
    // Adding zero turns -0 into 0.
    Some((value + 0.0, clue))
}

/// Two digits, as in months and hours, do not make a code.
fn whole_number_clue(digits: &[u8]) -> Clue {
    if digits.len() > 2 && digits[0] == b'0' && digits[1].is_ascii_digit() { Clue::Padded } else { Clue::None }
}

fn is_leading_group(digits: &[u8]) -> bool {
    (1..=3).contains(&digits.len()) && digits[0] != b'0'
}

fn parse_decorated(text: &str, convention: Convention) -> Option<Reading> {
    if text.len() > LONGEST_DECORATED {
        return None;
    }
    let text = narrow(text);
    if !text.bytes().any(|byte| byte.is_ascii_digit() || matches!(byte, b'f' | b'F')) && !text.ends_with('∞') {
        return None;
    }
    let Signs { body, negative, point_currency } = strip_signs(text.trim())?;
    let (size, clue) = if ["inf", "infinity", "∞"].iter().any(|word| body.eq_ignore_ascii_case(word)) {
        (f64::INFINITY, Clue::None)
    } else {
        match parse_digits(body, convention)? {
            (_, Clue::Ambiguous) if point_currency => (parse_digits(body, DecimalPoint)?.0, Clue::None),
            reading => reading,
        }
    };
    Some((if negative { 0.0 - size } else { size }, clue))
}

/// Replaces full-width characters and typographic spaces, dashes and apostrophes with their ASCII forms.
pub fn narrow(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    let plain = |c: char| match c {
        '\u{ff01}'..='\u{ff5e}' => char::from((u32::from(c) - 0xfee0) as u8),
        '−' | '–' | '‐' | '‑' => '-',
        '’' => '\'',
        '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}' => ' ',
        c if c.is_whitespace() => ' ',
        c => c,
    };
    Cow::Owned(text.chars().map(plain).collect())
}

struct Signs<'a> {
    body: &'a str,
    negative: bool,
    point_currency: bool,
}

/// Takes off at most one sign of value (`-`, `+`, accountants' brackets) and one of percent or currency, in any order.
fn strip_signs(text: &str) -> Option<Signs<'_>> {
    let mut signs = Signs { body: text, negative: false, point_currency: false };
    let (mut signed, mut marked) = (false, false);
    while !is_bare(signs.body) {
        let body = signs.body;
        let strip = |sign: &&str| body.strip_prefix(sign).or_else(|| body.strip_suffix(sign));
        let negated = strip(&"-").or_else(|| body.strip_prefix('(')?.strip_suffix(')'));
        if let Some(rest) = negated.or_else(|| body.strip_prefix('+')).filter(|_| !signed) {
            (signs.body, signs.negative, signed) = (rest.trim(), negated.is_some(), true);
        } else if marked {
            break;
        } else if let Some(rest) = OTHER_SIGNS.iter().find_map(strip) {
            (signs.body, marked) = (rest.trim(), true);
        } else if let Some(rest) = POINT_CURRENCIES.iter().find_map(strip) {
            (signs.body, signs.point_currency, marked) = (rest.trim(), true, true);
        } else {
            break;
        }
    }
    (!signs.body.is_empty()).then_some(signs)
}

fn is_bare(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit()) && text.ends_with(|c: char| c.is_ascii_digit())
}

/// Reads unsigned digits with their separators and exponent.
fn parse_digits(text: &str, convention: Convention) -> Option<Reading> {
    let (mantissa, exponent) = text.split_at(text.find(['e', 'E']).unwrap_or(text.len()));
    if !mantissa.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b',' | b' ' | b'\'')) {
        return None;
    }
    let Some(last_mark) = mantissa.rfind(['.', ',']) else {
        return Some((assemble(mantissa, "", exponent)?, whole_number_clue(mantissa.as_bytes())));
    };
    let (whole, fraction) = (&mantissa[..last_mark], &mantissa[last_mark + 1..]);
    let mark = mantissa.as_bytes()[last_mark];
    let (as_decimal, as_thousands) =
        if mark == b'.' { (DecimalPoint, DecimalComma) } else { (DecimalComma, DecimalPoint) };
    if whole.as_bytes().contains(&mark) {
        return Some((assemble(mantissa, "", exponent)?, Clue::Proves(as_thousands)));
    }
    if !(fraction.len() == 3 && exponent.is_empty() && is_leading_group(whole.as_bytes())) {
        return Some((assemble(whole, fraction, exponent)?, Clue::Proves(as_decimal)));
    }
    let value = if convention == as_decimal { assemble(whole, fraction, "") } else { assemble(mantissa, "", "") };
    Some((value?, if mark == b'.' { Clue::LikelyPoint } else { Clue::Ambiguous }))
}

fn assemble(whole: &str, fraction: &str, exponent: &str) -> Option<f64> {
    if !is_well_grouped(whole) || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let mut plain = [0; LONGEST_DECORATED + 1];
    let bytes = whole.bytes().filter(u8::is_ascii_digit).chain([b'.']).chain(fraction.bytes()).chain(exponent.bytes());
    let length = plain.iter_mut().zip(bytes).map(|(slot, byte)| *slot = byte).count();
    fast_float2::parse(&plain[..length]).ok()
}

/// Groups of three digits behind one kind of separator, or India's groups of two before the last.
fn is_well_grouped(whole: &str) -> bool {
    let Some(separator) = whole.chars().find(|c| !c.is_ascii_digit()) else { return true };
    let mut groups = whole.split(separator);
    let has_digits = |group: &str, digits: usize| group.len() == digits && group.bytes().all(|b| b.is_ascii_digit());
    groups.next().is_some_and(|first| is_leading_group(first.as_bytes()))
        && groups.next_back().is_some_and(|last| has_digits(last, 3))
        && (groups.clone().all(|group| has_digits(group, 3)) || separator == ',' && groups.all(|g| has_digits(g, 2)))
}

/// Whether a cell that is no number was surely meant as one, like `12..5`.
pub fn is_garbled(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b',' | b'-'))
        && ["..", ",,", ".,", ",.", "--"].iter().any(|slip| text.contains(slip))
}

/// The shortest text that reads back as `value`, without a fraction if it is whole.
pub fn to_text(value: f64) -> String {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format(value);
    text.strip_suffix(".0").unwrap_or(text).to_owned()
}
