//! Dates and times in their usual spellings, as days since 1970 in UTC.

use chrono::{DateTime, Datelike, NaiveDate};
use serde::{Deserialize, Serialize};

use super::Convention::{self, DayFirst, MonthFirst};
use super::{Clue, Reading, number};

const SECONDS_PER_DAY: f64 = 86_400.0;
const MILLIS_PER_DAY: i64 = 86_400_000;
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const FILLERS: [&str; 7] = ["st", "nd", "rd", "th", "of", "at", "t"];
/// Zone names, with their hours ahead of UTC.
const ZONES: [(&str, i8); 13] = [
    ("z", 0),
    ("utc", 0),
    ("gmt", 0),
    ("cet", 1),
    ("cest", 2),
    ("est", -5),
    ("edt", -4),
    ("cst", -6),
    ("cdt", -5),
    ("mst", -7),
    ("mdt", -6),
    ("pst", -8),
    ("pdt", -7),
];

/// One of the features that a date gives.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DatePart {
    Time,
    Month,
    Weekday,
    Hour,
}

impl DatePart {
    pub const ALL: [(DatePart, &str); 4] =
        [(Self::Time, "time"), (Self::Month, "month"), (Self::Weekday, "weekday"), (Self::Hour, "hour")];

    /// Months count from 1, and weekdays from 1 for Monday.
    pub fn of_all(self, days: &[f64]) -> Vec<f64> {
        let each = |part: fn(i64) -> f64| {
            days.iter().map(|&days| if days.is_nan() { days } else { part(millis(days)) }).collect()
        };
        match self {
            Self::Time => days.to_vec(),
            Self::Month => each(|millis| {
                let date = NaiveDate::from_epoch_days(millis.div_euclid(MILLIS_PER_DAY) as i32);
                date.map_or(f64::NAN, |date| f64::from(date.month()))
            }),
            // 1970 began on a Thursday.
            Self::Weekday => each(|millis| ((millis.div_euclid(MILLIS_PER_DAY) + 3).rem_euclid(7) + 1) as f64),
            Self::Hour => each(|millis| (millis.rem_euclid(MILLIS_PER_DAY) / (MILLIS_PER_DAY / 24)) as f64),
        }
    }
}

/// Rounded, so that an hour which a fraction of a day cannot hold exactly is still that hour.
fn millis(days: f64) -> i64 {
    (days * MILLIS_PER_DAY as f64 + 0.5_f64.copysign(days)) as i64
}

pub fn to_text(days: f64) -> String {
    let moment = DateTime::from_timestamp_millis(millis(days)).unwrap_or_default();
    moment.naive_utc().to_string().trim_end_matches(" 00:00:00").to_owned()
}

/// Reads `2024-01-31` and `2024-01-31 18:30:00`, which most large files have, faster than `parse` does.
#[inline]
pub fn parse_iso(text: &[u8]) -> Option<f64> {
    let two = |at: usize| {
        let (tens, ones) = (text[at].wrapping_sub(b'0'), text[at + 1].wrapping_sub(b'0'));
        (tens < 10 && ones < 10).then(|| u32::from(tens * 10 + ones))
    };
    let seconds = match text {
        [_, _, _, _, b'-', _, _, b'-', _, _, time @ ..] => match time {
            [] => 0,
            [b' ' | b'T', _, _, b':', _, _, b':', _, _] | [b' ' | b'T', _, _, b':', _, _, b':', _, _, b'Z'] => {
                let (hour, minute, second) = (two(11)?, two(14)?, two(17)?);
                (hour < 24 && minute < 60 && second < 60).then_some(hour * 3600 + minute * 60 + second)?
            }
            _ => return None,
        },
        _ => return None,
    };
    Some(add_seconds(days_since_1970(two(0)? * 100 + two(2)?, two(5)?, two(8)?)?, f64::from(seconds)))
}

fn add_seconds(days: f64, seconds: f64) -> f64 {
    (days * SECONDS_PER_DAY + seconds) / SECONDS_PER_DAY
}

/// Reads a date, a time of day, or both. Dots put the day first, unless the user `insists` on `order`.
pub fn parse(text: &str, order: Convention, insists: bool) -> Option<Reading> {
    if !(4..=64).contains(&text.len()) {
        return None;
    }
    let text = number::narrow(text);
    let mut cursor = Cursor(text.trim());
    let mut fields = Fields::default();
    while let Some(next) = cursor.0.chars().next() {
        match next {
            '0'..='9' => fields.take_number(&mut cursor)?,
            'a'..='z' | 'A'..='Z' => fields.take_word(cursor.run(u8::is_ascii_alphabetic))?,
            '/' | '-' | '.' | ' ' | ',' | '年' | '月' | '日' => {
                if fields.count == 1 && fields.mark.is_none() {
                    fields.mark = Some(next);
                }
                cursor.0 = &cursor.0[next.len_utf8()..];
            }
            _ => return None,
        }
    }
    let (days, clue) = match fields.seconds {
        Some(_) if fields.count == 0 && fields.month.is_none() => (0.0, Clue::None),
        _ => fields.date(order, insists)?,
    };
    Some((add_seconds(days, fields.seconds.unwrap_or(0.0)), clue))
}

/// Reads a number in a column known to hold dates: a year, a spreadsheet's day count, `20240131`, or Unix time.
pub fn from_serial(number: f64) -> Option<Reading> {
    const SPREADSHEET_1970: f64 = 25_569.0;
    let whole = number as u32;
    let days = match number {
        1_800.0..2_200.0 if number.fract() == 0.0 => days_since_1970(whole, 1, 1)?,
        2_200.0..1e5 => ((number - SPREADSHEET_1970) * SECONDS_PER_DAY).round() / SECONDS_PER_DAY,
        1e7..1e8 => days_since_1970(whole / 10_000, whole / 100 % 100, whole % 100)?,
        1e8..1e11 => number / SECONDS_PER_DAY,
        1e11..1e14 => number / 1e3 / SECONDS_PER_DAY,
        _ => return None,
    };
    Some((days, Clue::Serial))
}

fn days_since_1970(year: u32, month: u32, day: u32) -> Option<f64> {
    Some(f64::from(NaiveDate::from_ymd_opt(year as i32, month, day)?.to_epoch_days()))
}

struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn run(&mut self, belongs: fn(&u8) -> bool) -> &'a str {
        let (run, rest) = self.0.split_at(self.0.bytes().take_while(belongs).count());
        self.0 = rest;
        run
    }

    fn number(&mut self) -> Option<Number> {
        let run = self.run(u8::is_ascii_digit);
        let value = || run.bytes().fold(0, |value, digit| value * 10 + u32::from(digit - b'0'));
        (1..=4).contains(&run.len()).then(|| Number { value: value(), digits: run.len() })
    }

    fn below_sixty(&mut self) -> Option<f64> {
        self.number().filter(|number| number.digits == 2 && number.value <= 60).map(|number| f64::from(number.value))
    }

    fn skip(&mut self, prefix: &str) -> bool {
        let found = self.0.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
        if found {
            self.0 = &self.0[prefix.len()..];
        }
        found
    }

    /// Reads what follows `hour:`, as seconds after midnight in UTC.
    fn time(&mut self, mut hour: u32) -> Option<f64> {
        let mut seconds = self.below_sixty()? * 60.0;
        if self.skip(":") {
            seconds += self.below_sixty()?;
            if self.skip(".") {
                let digits = self.run(u8::is_ascii_digit);
                seconds += digits.bytes().rev().fold(0.0, |rest, digit| (rest + f64::from(digit - b'0')) / 10.0);
            }
        }
        self.0 = self.0.trim_start();
        if self.0.is_empty() {
            return (hour <= 24).then_some(f64::from(hour) * 3600.0 + seconds);
        }
        let afternoon = self.skip("pm") || self.skip("p.m.");
        if afternoon || self.skip("am") || self.skip("a.m.") {
            hour = Some(hour).filter(|&hour| hour <= 12)? % 12 + if afternoon { 12 } else { 0 };
        }
        self.0 = self.0.trim_start();
        (hour <= 24).then_some(f64::from(hour) * 3600.0 + seconds - self.zone_seconds()?)
    }

    fn zone_seconds(&mut self) -> Option<f64> {
        let named = ZONES.iter().find(|(name, _)| self.skip(name)).map_or(0.0, |&(_, hours)| f64::from(hours) * 3600.0);
        let behind = self.skip("-");
        if !behind && !self.skip("+") {
            return Some(named);
        }
        let Number { value, digits } = self.number()?;
        let (hours, minutes) = match digits {
            4 => (value / 100, f64::from(value % 100)),
            _ => (value, if self.skip(":") { self.below_sixty()? } else { 0.0 }),
        };
        let seconds = f64::from(hours) * 3600.0 + minutes * 60.0;
        // An offset may be followed by its zone's name, which adds nothing.
        self.0 = self.0.trim_start();
        ZONES.iter().any(|(name, _)| self.skip(name));
        (hours <= 14).then_some(if behind { -seconds } else { seconds })
    }
}

#[derive(Clone, Copy, Default)]
struct Number {
    value: u32,
    digits: usize,
}

impl Number {
    fn as_year(self) -> Option<u32> {
        match self.digits {
            4 => Some(self.value),
            2 => Some(self.value + if self.value < 69 { 2000 } else { 1900 }),
            _ => None,
        }
    }
}

/// The pieces of a date, in the order they were written.
#[derive(Default)]
struct Fields {
    numbers: [Number; 3],
    count: usize,
    /// What follows the first number.
    mark: Option<char>,
    month: Option<u32>,
    seconds: Option<f64>,
}

impl Fields {
    fn take_number(&mut self, cursor: &mut Cursor) -> Option<()> {
        let number = cursor.number().filter(|number| number.digits != 3)?;
        if cursor.skip(":") {
            return self.seconds.replace(cursor.time(number.value)?).is_none().then_some(());
        }
        *self.numbers.get_mut(self.count)? = number;
        self.count += 1;
        Some(())
    }

    fn take_word(&mut self, word: &str) -> Option<()> {
        let begins = |name: &&str| word.len() >= 3 && Cursor(name).skip(word);
        if let Some(month) = MONTHS.iter().position(begins) {
            return self.month.replace(month as u32 + 1).is_none().then_some(());
        }
        let is_filler = self.count > 0 && FILLERS.iter().any(|filler| word.eq_ignore_ascii_case(filler));
        (is_filler || WEEKDAYS.iter().any(begins)).then_some(())
    }

    fn date(&self, order: Convention, insists: bool) -> Option<Reading> {
        let is_recent = |year: Number| (1700..2200).contains(&year.value);
        let days = match (&self.numbers[..self.count], self.month) {
            (&[year], Some(month)) if is_recent(year) => days_since_1970(year.value, month, 1),
            (&[year, day], Some(month)) if year.digits == 4 => days_since_1970(year.value, month, day.value),
            (&[day, year], Some(month)) => days_since_1970(year.as_year()?, month, day.value),
            (_, Some(_)) => None,
            (&[year, month] | &[month, year], None) if is_recent(year) && month.digits == 2 => {
                days_since_1970(year.value, month.value, 1).filter(|_| matches!(self.mark, Some('-' | '/' | '年')))
            }
            _ if !matches!(self.mark, Some('/' | '-' | '.' | '年')) => None,
            (&[year, month, day], None) if year.digits == 4 => days_since_1970(year.value, month.value, day.value),
            (&[first, second, year], None) => return self.year_last([first, second, year], order, insists),
            _ => None,
        };
        Some((days?, Clue::None))
    }

    fn year_last(&self, [first, second, year]: [Number; 3], order: Convention, insists: bool) -> Option<Reading> {
        // 1.2.10 and 3-1-12 are more often versions and scores than dates.
        if year.digits == 2 && self.mark != Some('/') && first.digits + second.digits < 4 {
            return None;
        }
        let year = year.as_year()?;
        match (days_since_1970(year, second.value, first.value), days_since_1970(year, first.value, second.value)) {
            (Some(days), Some(_)) if first.value == second.value => Some((days, Clue::None)),
            (Some(days), Some(_)) if self.mark == Some('.') && !insists => Some((days, Clue::None)),
            (Some(dmy), Some(mdy)) => Some((if order == MonthFirst { mdy } else { dmy }, Clue::Ambiguous)),
            (Some(days), None) => Some((days, Clue::Proves(DayFirst))),
            (None, days) => Some((days?, Clue::Proves(MonthFirst))),
        }
    }
}
