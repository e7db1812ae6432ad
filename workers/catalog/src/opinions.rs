//! What other engines have made of labels.

use std::collections::HashMap;
use std::sync::Arc;

use pinscribe_proto::{Label, Opinion};
use pinscribe_text::essence;

use crate::decisions::is_same_label;

/// The setting that names the engine whose text stands in for doubted readings.
pub const PREFER: &str = "prefer";

/// Each list has the latest opinion of each engine.
#[derive(Clone, Default)]
pub struct Opinions {
    by_label: HashMap<String, Vec<Arc<Opinion>>>,
    by_consensus: HashMap<String, Vec<Arc<Opinion>>>,
}

impl Opinions {
    pub(crate) fn add(&mut self, new: Opinion) {
        let new = Arc::new(new);
        let lists = [(&mut self.by_label, &new.label), (&mut self.by_consensus, &new.consensus)];
        for (lists, key) in lists.into_iter().filter(|(_, key)| !key.is_empty()) {
            let list = lists.entry(key.clone()).or_default();
            list.retain(|old| old.engine != new.engine);
            list.push(new.clone());
        }
    }

    /// The label's own, and then those that it shares with the copies of a text.
    pub(crate) fn on(&self, label: &Label, copy_of: Option<&str>) -> Vec<&Opinion> {
        let own = self.by_label.get(&label.id).into_iter().flatten();
        let mut found = Vec::from_iter(
            own.filter(|opinion| is_same_label(opinion.bounds, label.bounds)).map(Arc::as_ref),
        );
        for shared in copy_of.and_then(|text| self.by_consensus.get(text)).into_iter().flatten() {
            if found.iter().all(|own| own.engine != shared.engine) {
                found.push(shared);
            }
        }
        found
    }
}

/// Whether two texts differ at most in spacing and in marks that change no meaning.
pub(crate) fn agree(one: &str, other: &str) -> bool {
    let kept = |mark: &char| mark.is_alphanumeric() || *mark == '?';
    one.chars().filter(kept).eq(other.chars().filter(kept)) && essence(one) == essence(other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_agree_only_in_every_letter_figure_and_sign() {
        assert!(agree("Tefé, 3.V.1912\nleg. Bates ♀", "Tefé 3. V. 1912 leg Bates ♀"));
        for other in ["Tefe 1,5 ♀", "TEFÉ 1,5 ♀", "Tefé 15 ♀", "Tefé 1,5 ♂", "Tefé? 1,5 ♀"]
        {
            assert!(!agree("Tefé 1,5 ♀", other), "{other}");
        }
    }
}
