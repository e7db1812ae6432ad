//! The museum's pattern for its catalogue numbers.

use std::sync::LazyLock;

use regex::{Captures, Regex, RegexBuilder};

use crate::scan::Span;

const MOST_DIGITS: usize = 32;

static SLOT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{(\w+)(?::([0-9]+))?\}").expect("the pattern is valid"));

#[derive(Debug, thiserror::Error)]
pub enum PatternError {
    #[error("the catalogue pattern is invalid: {0}")]
    Regex(#[from] regex::Error),
    #[error("the catalogue pattern fits an empty text")]
    FitsNothing,
    #[error("the catalogue format has {0}, but the pattern has no such group")]
    NoGroup(String),
    #[error("the catalogue format needs a slot, as in ZMX{{1}}, of at most {MOST_DIGITS} digits")]
    NoSlot,
}

#[derive(Clone)]
pub struct CatalogPattern {
    regex: Regex,
    format: String,
}

impl CatalogPattern {
    /// In `format`, `{name}` is a group, and `{name:7}` its digits, padded to seven. An empty
    /// format gives the whole match.
    pub fn new(pattern: &str, format: &str) -> Result<Self, PatternError> {
        let regex = RegexBuilder::new(pattern).multi_line(true).build()?;
        let format = if format.is_empty() { "{0}" } else { format };
        for slot in SLOT.captures_iter(format) {
            let is_numbered =
                slot[1].parse().is_ok_and(|group: usize| group < regex.captures_len());
            if !is_numbered && !regex.capture_names().any(|name| name == Some(&slot[1])) {
                return Err(PatternError::NoGroup(slot[0].into()));
            }
            if slot
                .get(2)
                .is_some_and(|width| !matches!(width.as_str().parse(), Ok(..=MOST_DIGITS)))
            {
                return Err(PatternError::NoSlot);
            }
        }
        match () {
            () if regex.is_match("") => Err(PatternError::FitsNothing),
            () if !SLOT.is_match(format) => Err(PatternError::NoSlot),
            () => Ok(Self { regex, format: format.into() }),
        }
    }

    fn formatted(&self, found: &Captures) -> String {
        let fill = |slot: &Captures| {
            let group = slot[1].parse().map_or_else(|_| found.name(&slot[1]), |at| found.get(at));
            let text = group.map_or("", |group| group.as_str());
            match slot.get(2).and_then(|width| width.as_str().parse::<usize>().ok()) {
                Some(width) => {
                    let digits = String::from_iter(text.chars().filter(char::is_ascii_digit));
                    format!("{:0>width$}", digits.trim_start_matches('0'))
                }
                None => Vec::from_iter(text.split_whitespace()).join(" "),
            }
        };
        SLOT.replace_all(&self.format, fill).into()
    }

    fn matches(&self, text: &str) -> Vec<(String, Span)> {
        // A pattern for six digits must not take six of seven.
        let is_whole = |found: &Captures| {
            let (bytes, at) = (text.as_bytes(), found.get_match().range());
            let splits = |at: usize| {
                at > 0
                    && bytes.get(at - 1..=at).is_some_and(|two| two.iter().all(u8::is_ascii_digit))
            };
            !at.is_empty() && !splits(at.start) && !splits(at.end)
        };
        let whole = self.regex.captures_iter(text).filter(is_whole);
        whole.map(|found| (self.formatted(&found), found.get_match().range())).collect()
    }

    /// The numbers in a text, formatted, with their bytes. A number may run over a line's end,
    /// and spaces in it need not be in the pattern.
    pub fn find(&self, text: &str) -> Vec<(String, Span)> {
        if !text.contains(|character: char| character.is_ascii_digit()) {
            return self.matches(text);
        }
        let mut found = self.matches(text);
        if found.is_empty() && text.contains('\n') {
            found = self.matches(&text.replace('\n', " "));
        }
        if found.is_empty() && text.contains([' ', '\n']) {
            let kept = Vec::from_iter(
                (0..text.len()).filter(|&at| !b" \n".contains(&text.as_bytes()[at])),
            );
            found = self.matches(&text.replace([' ', '\n'], ""));
            for (_, bytes) in &mut found {
                *bytes = kept[bytes.start]..kept[bytes.end - 1] + 1;
            }
        }
        found
    }
}
