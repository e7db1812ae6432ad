//! Rules that give each specimen its sorting container.

use std::ops::Range;

use pinscribe_text::table::{self, Column, Row};

use crate::numbers::{decimal, is_blank};
use crate::{Error, Result, taxon_key};

const COLUMNS: [Column; 8] = [
    Column::required(&["container"]),
    Column::optional(&["taxon"]),
    Column::optional(&["minlengthmm"]),
    Column::optional(&["maxlengthmm"]),
    Column::optional(&["minareapx"]),
    Column::optional(&["maxareapx"]),
    Column::optional(&["minmassmg"]),
    Column::optional(&["maxmassmg"]),
];
/// In place of a taxon, it stands for the specimens that need review.
const DOUBTFUL: &str = "review";

struct Rule {
    container: String,
    taxon: Option<String>,
    bounds: [Option<Range<f64>>; 3],
}

#[derive(Default)]
pub struct Containers(Vec<Rule>);

impl Containers {
    pub fn parse(file: &[u8]) -> Result<Self> {
        let (open, mut rules) = (|| Ok(file), vec![]);
        for row in table::read(&open, &COLUMNS)? {
            let Row { line, cells: [container, taxon, limits @ ..] } = row?;
            let limit = |cell: &String| match is_blank(cell) {
                true => Ok(None),
                false => decimal(cell)
                    .map(Some)
                    .ok_or_else(|| Error::Line(line, format!("\"{cell}\" is no number"))),
            };
            let mut bounds = [None, None, None];
            for (bound, [least, most]) in bounds.iter_mut().zip(limits.as_chunks().0) {
                let (least, most) = (limit(least)?, limit(most)?);
                *bound =
                    least.or(most).map(|_| least.unwrap_or(0.0)..most.unwrap_or(f64::INFINITY));
            }
            let rule = Rule {
                container,
                taxon: Some(taxon_key(&taxon)).filter(|key| !is_blank(key)),
                bounds,
            };
            // A misspelt heading would otherwise make a rule that takes everything.
            let takes_all =
                |rule: &Rule| rule.taxon.is_none() && rule.bounds.iter().all(Option::is_none);
            let fault = match () {
                () if rule.container.is_empty() => "it names no container",
                () if rule.bounds.iter().flatten().any(Range::is_empty) => {
                    "its least is not below its most"
                }
                () if rules.last().is_some_and(takes_all) => {
                    "the rule before it takes every specimen; are the headings as in the manual?"
                }
                () => "",
            };
            if !fault.is_empty() {
                return Err(Error::Line(line, fault.into()));
            }
            rules.push(rule);
        }
        Ok(Self(rules))
    }

    /// That of the first rule that fits. `taxa` are the keys of a settled taxon and of those above
    /// it, and `sizes` the length, area and mass. Where a rule might fit, no later one is tried.
    pub fn choose(&self, taxa: Option<&[String]>, sizes: [Option<f32>; 3]) -> Option<&str> {
        for rule in &self.0 {
            let by_taxon = rule.taxon.as_ref().map(|taxon| match taxa {
                _ if taxon == DOUBTFUL => Some(taxa.is_none()),
                taxa => taxa.map(|taxa| taxa.contains(taxon)),
            });
            let by_size = rule.bounds.iter().zip(sizes).filter_map(|(bound, size)| {
                bound.as_ref().map(|bound| size.map(|size| bound.contains(&size.into())))
            });
            let tests = Vec::from_iter(by_taxon.into_iter().chain(by_size));
            if !tests.contains(&Some(false)) {
                let doubtful = self.0.iter().find(|rule| rule.taxon.as_deref() == Some(DOUBTFUL));
                return if tests.contains(&None) { doubtful } else { Some(rule) }
                    .map(|rule| rule.container.as_str());
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_rule_that_fits_counts_and_nothing_is_sorted_on_a_guess() {
        let file = "Container;Taxon;Min length (mm);max_length_mm\nlarge;;12,5;\nbeetles;coleoptera;;\ntray;review;;\nrest;;;\n";
        let rules = Containers::parse(file.as_bytes()).unwrap();
        let (beetle, fly) = (["apion".into(), "coleoptera".into()], ["diptera".into()]);
        let choose = |taxa: Option<&[String]>, length| rules.choose(taxa, [length, None, None]);
        assert_eq!(choose(Some(&beetle), Some(3.0)), Some("beetles"));
        assert_eq!(choose(Some(&fly), Some(3.0)), Some("rest"));
        assert_eq!(choose(None, Some(12.5)), Some("large"));
        assert_eq!(
            (choose(None, Some(3.0)), choose(Some(&fly), None)),
            (Some("tray"), Some("tray"))
        );
        let misspelt = Containers::parse(b"container,minimum\nlarge,5\nsmall,\n");
        assert!(misspelt.err().unwrap().to_string().starts_with("line 3: the rule before"));
    }
}
