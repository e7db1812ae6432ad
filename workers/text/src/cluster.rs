//! Groups labels that say the same around seeds.
//!
//! Texts with one key are one variant. Variants become seeds from the commonest down. A rarer
//! variant joins a seed only if it differs by one letter, in a long word, that its reader
//! doubted. Numbers, Roman numerals, months, initials and signs never may differ. The result
//! depends on nothing but the set of transcripts.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use crate::key::Key;
use crate::wording::is_month;

/// A letter read with less confidence than this may be a slip.
const DOUBT: f32 = 0.8;
const SHORTEST_WORD: usize = 4;

#[derive(Clone, Copy)]
pub struct Transcript<'a> {
    pub text: &'a str,
    /// One for each character of `text`.
    pub confidences: &'a [f32],
    /// Labels with different codes differ, whatever is printed on them.
    pub code: &'a str,
    /// Handwritten or cut off: it may differ from its neighbours in ways that were not read.
    pub stands_alone: bool,
}

impl Transcript<'_> {
    fn identity(&self) -> String {
        let key: String = Key::new(self.text, &[]).characters.into_iter().collect();
        if key.is_empty() {
            format!("{}\0{}", self.text, self.code)
        } else {
            format!("{key}\0{}", self.code)
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Cluster {
    /// The seed's key, which no other cluster has.
    pub identity: String,
    pub consensus: String,
    pub size: usize,
}

#[derive(Default)]
struct Variant {
    count: usize,
    stands_alone: bool,
    spellings: BTreeMap<String, Spelling>,
}

#[derive(Default)]
struct Spelling {
    /// Whole thousandths, so that the sum does not depend on the order of adding.
    votes: u64,
    /// The highest that any copy gave each character.
    confidences: Vec<f32>,
}

impl Variant {
    fn best(&self) -> (&String, &Spelling) {
        self.spellings
            .iter()
            .max_by_key(|(_, spelling)| spelling.votes)
            .expect("a variant has a text")
    }
}

#[derive(Default)]
pub struct Clusterer {
    variants: HashMap<String, Variant>,
}

impl Clusterer {
    pub fn add(&mut self, transcript: Transcript) {
        let variant = self.variants.entry(transcript.identity()).or_default();
        variant.count += 1;
        variant.stands_alone |= transcript.stands_alone;
        let spelling = variant.spellings.entry(transcript.text.into()).or_default();
        spelling.votes +=
            1 + (transcript.confidences.iter().copied().fold(1.0, f32::min) * 1000.0) as u64;
        spelling.confidences.resize(transcript.confidences.len(), 0.0);
        spelling
            .confidences
            .iter_mut()
            .zip(transcript.confidences)
            .for_each(|(best, new)| *best = best.max(*new));
    }

    pub fn finish(self) -> Clustering {
        let mut variants: Vec<(String, Variant)> = self.variants.into_iter().collect();
        variants.sort_by(|(a_identity, a), (b_identity, b)| {
            (b.count, b.best().1.votes, a_identity).cmp(&(a.count, a.best().1.votes, b_identity))
        });
        let mut clustering = Clustering::default();
        // From a key with one word blanked to the seeds that have it, each with its word.
        let mut seeds: HashMap<u64, Vec<(usize, Range<usize>)>> = HashMap::new();
        for (identity, variant) in variants {
            let (text, spelling) = variant.best();
            let key = Key::new(text, &spelling.confidences);
            let own: Vec<char> = identity.chars().collect();
            let words = || {
                key.words.iter().filter(|word| word.len() >= SHORTEST_WORD && !variant.stands_alone)
            };
            let mut matching = vec![];
            for word in
                words().filter(|&word| key.confidences[word.clone()].iter().any(|&c| c < DOUBT))
            {
                for (index, seed_word) in seeds.get(&blanked(&own, word)).into_iter().flatten() {
                    let seed: Vec<char> = clustering.clusters[*index].identity.chars().collect();
                    let same_rest = own[..word.start] == seed[..seed_word.start]
                        && own[word.end..] == seed[seed_word.end..];
                    if same_rest
                        && is_slip(
                            &own[word.clone()],
                            &key.confidences[word.clone()],
                            &seed[seed_word.clone()],
                        )
                    {
                        matching.push(*index);
                    }
                }
            }
            // Between two seeds there is no telling, so the variant stays apart.
            let index = if let [only] = matching[..] { only } else { clustering.clusters.len() };
            if index == clustering.clusters.len() {
                words().for_each(|word| {
                    seeds.entry(blanked(&own, word)).or_default().push((index, word.clone()))
                });
                clustering.clusters.push(Cluster {
                    identity: identity.clone(),
                    consensus: text.clone(),
                    size: 0,
                });
            }
            clustering.clusters[index].size += variant.count;
            clustering.by_identity.insert(identity, index);
        }
        clustering
    }
}

fn blanked(characters: &[char], word: &Range<usize>) -> u64 {
    let mut hasher = DefaultHasher::new();
    (&characters[..word.start], &characters[word.end..]).hash(&mut hasher);
    hasher.finish()
}

fn is_slip(word: &[char], confidences: &[f32], seed: &[char]) -> bool {
    let first_difference = word.iter().zip(seed).take_while(|(a, b)| a == b).count();
    // The doubt about a dropped letter lies on the one before it.
    let doubted =
        if word.len() < seed.len() { first_difference.saturating_sub(1) } else { first_difference };
    let (word, seed) = (String::from_iter(word), String::from_iter(seed));
    strsim::levenshtein(&word, &seed) == 1 && confidences[doubted] < DOUBT && !is_month(&word)
}

#[derive(Default)]
pub struct Clustering {
    pub clusters: Vec<Cluster>,
    by_identity: HashMap<String, usize>,
}

impl Clustering {
    /// The cluster of a transcript that was added, and whether its own key is the seed's.
    pub fn find(&self, transcript: Transcript) -> Option<(&Cluster, bool)> {
        let identity = transcript.identity();
        let cluster = &self.clusters[*self.by_identity.get(&identity)?];
        Some((cluster, cluster.identity == identity))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A `~` marks the next character as doubted. Returns each text's consensus.
    fn consensus(marked: &[&str], stands_alone: bool) -> Vec<String> {
        let unmark = |marked: &&str| -> (String, Vec<f32>) {
            let pairs =
                " ".chars().chain(marked.chars()).zip(marked.chars()).filter(|(_, c)| *c != '~');
            pairs.map(|(before, c)| (c, if before == '~' { 0.5 } else { 0.99 })).unzip()
        };
        let texts: Vec<_> = marked.iter().map(unmark).collect();
        let transcripts = texts.iter().map(|(text, confidences)| Transcript {
            text,
            confidences,
            code: "",
            stands_alone,
        });
        let mut clusterer = Clusterer::default();
        transcripts.clone().for_each(|transcript| clusterer.add(transcript));
        let clustering = clusterer.finish();
        transcripts
            .map(|transcript| clustering.find(transcript).unwrap().0.consensus.clone())
            .collect()
    }

    #[test]
    fn spacing_case_and_doubted_letters_merge() {
        let seed = "Sarawak\n3.V.1912";
        let copies = [seed, seed, "SARAWAK 3. V. 1912", "Sar~ewak\n3.V.1912", "Sara~wk\n3.V.1912"];
        assert_eq!(consensus(&copies, false), [seed; 5]);
    }

    #[test]
    fn labels_that_differ_stay_apart_even_when_doubted() {
        let pairs = [
            ("Sarawak 3.V.1912", "Sarawak ~8.V.1912"),
            ("Sarawak 3.VIII.1912", "Sarawak 3.~XIII.1912"),
            ("Sarawak 1.11.1912", "Sarawak 11.1.1912"),
            ("Sarawak III.1912", "Sarawak I-II.1912"),
            ("Sarawak Juni 1912", "Sarawak Ju~li 1912"),
            ("Bombus ♂", "Bombus ~♀"),
            ("leg. H. Bates", "leg. ~W. Bates"),
            ("Tefé 1,5 km", "Tefé 15 km"),
            ("Tefé 3.35, 64.7", "Tefé -3.35, 64.7"),
            ("Bombus albus", "Bombus altus"),
            ("Bombus albus", "Bombus ~altus"),
        ];
        for (seed, other) in pairs {
            assert_eq!(consensus(&[seed, seed, other], false)[2], other.replace('~', ""));
        }
    }

    #[test]
    fn handwriting_and_ambiguous_slips_borrow_nothing() {
        assert_eq!(consensus(&["Ternate", "Ternate", "Tern~ote"], true)[2], "Ternote");
        assert_eq!(consensus(&["albus", "altus", "al~hus"], false)[2], "alhus");
    }

    #[test]
    fn the_order_of_arrival_changes_nothing() {
        let rng = &mut fastrand::Rng::with_seed(3);
        let mut pick = |choices: &[&'static str]| *rng.choice(choices).unwrap();
        let texts: Vec<String> = (0..120)
            .map(|_| {
                [
                    pick(&["Kandy ", "K~ondy ", "Kan~ty ", "Kondy "]),
                    pick(&["Bates", "Ba~les", "BATES"]),
                    pick(&[" 1", " 2", " ~2."]),
                ]
                .concat()
            })
            .collect();
        let mut texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        let outcome = |texts: &[&'_ str]| -> BTreeMap<String, String> {
            texts.iter().map(|text| text.to_string()).zip(consensus(texts, false)).collect()
        };
        let expected = outcome(&texts);
        for _ in 0..20 {
            rng.shuffle(&mut texts);
            assert_eq!(outcome(&texts), expected);
        }
    }
}
