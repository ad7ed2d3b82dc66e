//! The categories or classes that training had, and finding a later spelling among them.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::cell::spelling::{fold, has_truth_pair, loosen, truth};

#[derive(Clone, Debug, Default)]
pub(crate) struct Vocabulary {
    pub names: Arc<Vec<String>>,
    exact: OnceLock<HashMap<String, u32>>,
    inexact: OnceLock<Inexact>,
}

/// A key that two names share maps to `None`.
#[derive(Clone, Debug)]
struct Inexact {
    folded: HashMap<String, Option<u32>>,
    loose: HashMap<String, Option<u32>>,
    truths: HashMap<bool, Option<u32>>,
}

impl Vocabulary {
    pub fn new(names: Vec<String>) -> Vocabulary {
        Vocabulary { names: Arc::new(names), ..Vocabulary::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    pub fn has_repeats(&self) -> bool {
        self.exact().len() < self.names.len()
    }

    fn exact(&self) -> &HashMap<String, u32> {
        self.exact.get_or_init(|| self.names.iter().cloned().zip(0..).collect())
    }

    /// The one name that a trimmed cell can stand for.
    pub fn find(&self, text: &str) -> Option<u32> {
        if let Some(&code) = self.exact().get(text) {
            return Some(code);
        }
        let inexact = self.inexact.get_or_init(|| Inexact::new(&self.names));
        let folded = fold(text);
        *inexact
            .folded
            .get(&folded)
            .or_else(|| inexact.loose.get(&loosen(text)))
            .or_else(|| inexact.truths.get(&truth(&folded)?))?
    }
}

impl Inexact {
    fn new(names: &[String]) -> Inexact {
        let folded: Vec<String> = names.iter().map(|name| fold(name)).collect();
        // Room for a third answer, such as "unknown", but not for an alphabet that happens to have N and Y.
        let is_yes_or_no = folded.len() <= 2 || folded.len() == 3 && !folded.iter().all(|name| name.len() == 1);
        let has_truths = is_yes_or_no && has_truth_pair(&folded);
        Inexact {
            truths: index(folded.iter().map(|name| truth(name).filter(|_| has_truths))),
            loose: index(names.iter().map(|name| Some(loosen(name)))),
            folded: index(folded.into_iter().map(Some)),
        }
    }
}

fn index<K: Eq + std::hash::Hash>(keys: impl Iterator<Item = Option<K>>) -> HashMap<K, Option<u32>> {
    let mut codes = HashMap::default();
    for (key, code) in keys.zip(0..).filter_map(|(key, code)| Some((key?, code))) {
        codes.entry(key).and_modify(|shared| *shared = None).or_insert(Some(code));
    }
    codes
}

impl Serialize for Vocabulary {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.names.as_slice().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Vocabulary {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Vocabulary::new)
    }
}
