//! Expands the rules of `grammar.txt` into label texts.

use std::collections::HashMap;

use fastrand::Rng;
use pinscribe_imaging::inputs::ALPHABET;

pub struct Grammar {
    rules: HashMap<String, Vec<String>>,
}

impl Grammar {
    /// The built-in rules, with the choices of `more`, in the same format, added to them.
    pub fn new(more: &str) -> Self {
        let mut rules: HashMap<String, Vec<String>> = HashMap::new();
        rules.insert("any".into(), ALPHABET.trim().chars().map(String::from).collect());
        let mut name = "";
        for line in include_str!("grammar.txt").lines().chain(more.lines()) {
            if let Some(heading) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                name = heading;
            } else if !line.is_empty() && !line.starts_with('#') {
                let weighted =
                    line.split_once("* ").and_then(|(n, rest)| Some((n.parse().ok()?, rest)));
                let (weight, choices) = weighted.unwrap_or((1, line));
                let repeated =
                    choices.split("; ").flat_map(|c| std::iter::repeat_n(c.into(), weight));
                rules.entry(name.into()).or_default().extend(repeated);
            }
        }
        Self { rules }
    }

    pub fn expand(&self, template: &str, rng: &mut Rng) -> String {
        let mut text = String::new();
        let mut rest = template;
        while let Some((before, slot, after)) = next_slot(rest) {
            text += before;
            text += &self.fill(slot, rng);
            rest = after;
        }
        text + rest
    }

    fn fill(&self, slot: &str, rng: &mut Rng) -> String {
        if let Some(name) = slot.strip_prefix('^') {
            return self.fill(name, rng).to_uppercase();
        }
        if let Some(name) = slot.strip_prefix('_') {
            return self.fill(name, rng).to_lowercase();
        }
        if let Some(name) = slot.strip_prefix('!') {
            let word = self.fill(name, rng);
            let mut letters = word.chars();
            return letters
                .next()
                .into_iter()
                .flat_map(char::to_uppercase)
                .chain(letters)
                .collect();
        }
        if let Some((low, high)) = slot.split_once('-')
            && let (Ok(from), Ok(to)) = (low.parse::<u32>(), high.parse::<u32>())
        {
            return format!("{:01$}", rng.u32(from..=to), low.len());
        }
        let choices = self.rules.get(slot).unwrap_or_else(|| panic!("no rule [{slot}]"));
        self.expand(&choices[rng.usize(..choices.len())], rng)
    }
}

fn next_slot(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once('{')?;
    let (slot, after) = rest.split_once('}')?;
    Some((before, slot, after))
}
