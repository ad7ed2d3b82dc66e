//! Turns the spellings in a column into its categories.

use foldhash::HashMap;

use crate::cell::missing::{MissingTokens, is_always_missing, is_na};
use crate::cell::number::is_number;
use crate::cell::spelling::{fold, has_truth_pair, sort_naturally, tidy, truth};
use crate::column::strings::Strings;
use crate::frame::MISSING;
use crate::wording::quote;

/// One distinct string of a column that is not missing.
pub struct Spelling<'a> {
    pub code: usize,
    pub text: &'a str,
    pub rows: usize,
}

/// The strings that rows hold and that do not mean "missing". `NA` stays among codes like itself, or if `na_is_a_word`.
pub fn spellings<'a>(strings: &'a Strings, missing: &MissingTokens, na_is_a_word: bool) -> Vec<Spelling<'a>> {
    let all = strings.counted().enumerate().map(|(code, (text, rows))| Spelling { code, text, rows });
    let mut filled: Vec<Spelling> = all
        .filter(|spelling| spelling.rows > 0 && !is_always_missing(spelling.text) && !missing.has(spelling.text))
        .collect();
    if filled.iter().any(|spelling| is_na(spelling.text)) {
        let others: Vec<&str> = filled.iter().map(|spelling| spelling.text).filter(|text| !is_na(text)).collect();
        let is_yes_or_no = others.iter().all(|text| truth(&fold(text)).is_some());
        if is_yes_or_no || !na_is_a_word && !are_codes(&others) {
            filled.retain(|spelling| !is_na(spelling.text));
        }
    }
    filled
}

/// Whether most texts are short codes, such as those of countries (`ZA`) or of sales regions (`EMEA`).
fn are_codes(texts: &[&str]) -> bool {
    let is_code = |text: &&&str| match text.len() {
        2 => text.bytes().all(|byte| byte.is_ascii_uppercase()) || text.bytes().all(|byte| byte.is_ascii_lowercase()),
        _ => ["EMEA", "APAC", "LATAM"].contains(text),
    };
    texts.iter().filter(is_code).count() * 2 >= texts.len()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Naming {
    /// Exactly as written, so that predictions are spelt as the training file was.
    Labels,
    /// Tidied, with every spelling of true and false named alike.
    Features,
}

pub struct Categories {
    /// In natural order, each by its commonest spelling.
    pub names: Vec<String>,
    /// The category of each of the column's strings.
    pub translation: Vec<u32>,
    /// A spelling that was taken for another, and that other.
    merged: Option<(String, String)>,
}

impl Categories {
    pub fn new(strings: &Strings, spellings: &[Spelling], naming: Naming) -> Categories {
        let mut groups = group(spellings, |spelling| fold(spelling.text));
        let keys: Vec<&String> = groups.iter().map(|(key, _)| key).collect();
        let is_truth = keys.iter().all(|key| truth(key).is_some())
            && has_truth_pair(&keys)
            && !keys.iter().all(|key| is_number(key));
        if is_truth {
            groups = group(spellings, |spelling| (truth(&fold(spelling.text)) == Some(true)).to_string());
        } else if case_matters(&groups) {
            groups = group(spellings, |spelling| tidy(spelling.text).into_owned());
        }
        let mut merged = None;
        let mut named: Vec<(String, Vec<&Spelling>)> = Vec::with_capacity(groups.len());
        for (key, members) in groups {
            let commonest = members[0].text;
            if let Some(other) = members.iter().find(|other| tidy(other.text) != tidy(commonest)) {
                merged.get_or_insert_with(|| (other.text.to_owned(), commonest.to_owned()));
            }
            let name = match naming {
                Naming::Labels => commonest.to_owned(),
                Naming::Features if is_truth => key,
                Naming::Features => tidy(commonest).into_owned(),
            };
            named.push((name, members));
        }
        sort_naturally(&mut named, |(name, _)| name);
        let mut translation = vec![MISSING; strings.distinct()];
        for ((_, members), category) in named.iter().zip(0..) {
            members.iter().for_each(|member| translation[member.code] = category);
        }
        Categories { names: named.into_iter().map(|(name, _)| name).collect(), translation, merged }
    }

    pub fn notice(&self, column: &str) -> Option<String> {
        let (other, commonest) = self.merged.as_ref()?;
        Some(format!(
            "Column {} spells some values in several ways; {} and {}, for one, are read as the same.",
            quote(column),
            quote(other),
            quote(commonest)
        ))
    }
}

type Group<'a> = (String, Vec<&'a Spelling<'a>>);

/// Spellings with the same key, in order of first appearance, and within each group the commonest first.
fn group<'a>(spellings: &'a [Spelling<'a>], key: impl Fn(&Spelling) -> String) -> Vec<Group<'a>> {
    let mut members: HashMap<String, Vec<&Spelling>> = HashMap::default();
    spellings.iter().for_each(|spelling| members.entry(key(spelling)).or_default().push(spelling));
    let mut groups: Vec<Group> = members.into_iter().filter(|(key, _)| !key.is_empty()).collect();
    groups.sort_unstable_by_key(|(_, members)| members[0].code);
    groups.iter_mut().for_each(|(_, members)| members.sort_by_key(|member| std::cmp::Reverse(member.rows)));
    groups
}

/// Whether the values are short codes that use both cases on purpose, as genotypes (`AA`, `Aa`, `aa`) and `a` to `Z`
/// do.
fn case_matters(groups: &[Group]) -> bool {
    let rows = |members: &[&Spelling]| members.iter().map(|member| member.rows).sum::<usize>();
    let (all, rarer): (usize, usize) =
        groups.iter().fold((0, 0), |(all, rarer), (_, members)| (all + rows(members), rarer + rows(&members[1..])));
    let clashes = groups.iter().filter(|(_, members)| members.len() > 1).count();
    groups.iter().all(|(key, _)| key.chars().count() <= 2) && rarer * 5 >= all && (clashes >= 6 || groups.len() == 1)
}
