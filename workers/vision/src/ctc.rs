//! A reader's probabilities along a line: its best reading, and how well it supports another.

/// What a reader is taken to give a character that it cannot write.
const LEAST_PROBABILITY: f32 = 1e-5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Character {
    pub value: char,
    pub confidence: f32,
}

/// Some marks differ by typeface more than by meaning. Doubt between them is not doubt.
pub fn plain_form(character: char) -> char {
    match character {
        '′' | '’' | '‘' | '´' | '`' => '\'',
        '″' | '“' | '”' => '"',
        '–' | '—' | '−' => '-',
        'º' | '˚' => '°',
        other => other,
    }
}

/// The characters that are at all likely at one step. What is left over is the blank.
#[derive(Clone)]
struct Step(Vec<(char, f32)>);

impl Step {
    fn probability(&self, of: char) -> f32 {
        self.0.iter().filter(|(character, _)| plain_form(*character) == of).map(|(_, p)| p).sum()
    }

    fn blank(&self) -> f32 {
        1.0 - self.0.iter().map(|(_, probability)| probability).sum::<f32>()
    }

    fn likeliest(&self) -> Option<Character> {
        let &(value, _) = self.0.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
        Some(Character { value, confidence: self.probability(plain_form(value)).min(1.0) })
    }
}

pub struct Lattice(Vec<Step>);

impl Lattice {
    /// Each step has the blank's probability and then one for each character of `alphabet`.
    pub fn new<'a>(steps: impl Iterator<Item = &'a [f32]>, alphabet: &[char]) -> Self {
        let step = |probabilities: &[f32]| {
            // Of thousands of characters few are likely, and whole runs are passed over at once.
            let has_any =
                |run: &[f32]| run.iter().fold(false, |any, &one| any | (one > LEAST_PROBABILITY));
            let runs = alphabet
                .chunks(64)
                .zip(probabilities[1..].chunks(64))
                .filter(|(_, run)| has_any(run));
            let characters = runs
                .flat_map(|(characters, run)| characters.iter().copied().zip(run.iter().copied()));
            Step(characters.filter(|&(_, probability)| probability > LEAST_PROBABILITY).collect())
        };
        Self(steps.map(step).collect())
    }

    pub fn steps(&self) -> usize {
        self.0.len()
    }

    pub fn part(&self, steps: std::ops::Range<usize>) -> Self {
        Self(self.0[steps].to_vec())
    }

    /// The likeliest character at each step, without repeats, each with the step of its peak.
    pub fn best_reading(&self) -> Vec<(Character, usize)> {
        let mut reading: Vec<(Character, usize)> = vec![];
        let mut near_misses = vec![];
        let mut previous = None;
        for (index, step) in self.0.iter().enumerate() {
            let likeliest = step.likeliest();
            let written = likeliest.filter(|character| character.confidence > step.blank());
            match (written, reading.last_mut()) {
                (Some(new), Some(last)) if previous == Some(plain_form(new.value)) => {
                    if new.confidence > last.0.confidence {
                        *last = (new, index);
                    }
                }
                (Some(new), _) => reading.push((new, index)),
                (None, _) => near_misses.extend(likeliest.map(|missed| (missed, reading.len()))),
            }
            previous = written.map(|character| plain_form(character.value));
        }
        // A character that was nearly written casts doubt on the one beside the gap.
        for (missed, position) in near_misses.into_iter().filter(|(missed, _)| missed.value != ' ')
        {
            let around = position.saturating_sub(1)..(position + 1).min(reading.len());
            let around = &mut reading[around];
            if around.iter().all(|(beside, _)| plain_form(beside.value) != plain_form(missed.value))
                && let Some((beside, _)) = around.iter_mut().find(|(beside, _)| beside.value != ' ')
            {
                beside.confidence = beside.confidence.min(1.0 - missed.confidence);
            }
        }
        reading.dedup_by(|a, b| a.0.value == ' ' && b.0.value == ' ');
        reading.pop_if(|(last, _)| last.value == ' ');
        reading.into_iter().skip_while(|(first, _)| first.value == ' ').collect()
    }

    /// The log probability of `text` over all its alignments. Spaces count as blanks.
    pub fn log_likelihood(&self, text: impl Iterator<Item = char>) -> f32 {
        let text: Vec<char> = text.filter(|&character| character != ' ').map(plain_form).collect();
        // Even states are blanks, and odd states the characters between them.
        let mut paths = vec![0.0f64; 2 * text.len() + 1];
        paths[0] = 1.0;
        let mut log_scale = 0.0;
        for step in &self.0 {
            let blank = step.blank() + step.probability(' ');
            for state in (0..paths.len()).rev() {
                let mut arriving =
                    paths[state] + state.checked_sub(1).map_or(0.0, |from| paths[from]);
                if state % 2 == 1 && state > 1 && text[state / 2] != text[state / 2 - 1] {
                    arriving += paths[state - 2];
                }
                let emitted =
                    if state % 2 == 0 { blank } else { step.probability(text[state / 2]) };
                paths[state] = arriving * f64::from(emitted.max(LEAST_PROBABILITY));
            }
            let total: f64 = paths.iter().sum();
            paths.iter_mut().for_each(|path| *path /= total);
            log_scale += total.ln();
        }
        (log_scale + paths.iter().rev().take(2).sum::<f64>().max(1e-300).ln()) as f32
    }
}

/// What readers saw of the same words, with weights that add up to one. The built-in one is first.
pub struct Evidence<'a>(pub Vec<(&'a Lattice, f32)>);

impl<'a> Evidence<'a> {
    /// The first counts `weight` times as much as all the second reader's `views`.
    pub fn of_both((first, weight): (&'a Lattice, f32), views: &'a [Lattice]) -> Self {
        let views = views.iter().map(|view| (view, 1.0 / views.len() as f32));
        let all = [(first, weight)].into_iter().chain(views);
        Self(all.map(|(lattice, own)| (lattice, own / (1.0 + weight))).collect())
    }

    pub fn log_likelihood<'b>(&self, text: impl Iterator<Item = &'b Character> + Clone) -> f32 {
        let values = text.map(|character| character.value);
        self.0.iter().map(|(lattice, weight)| weight * lattice.log_likelihood(values.clone())).sum()
    }

    /// The letters and figures that any reader gave a chance anywhere.
    pub fn alphabet(&self) -> Vec<char> {
        let seen = self.0.iter().flat_map(|(lattice, _)| &lattice.0).flat_map(|step| &step.0);
        let seen =
            seen.filter(|(value, probability)| value.is_alphanumeric() && *probability > 0.01);
        let mut alphabet = Vec::from_iter(seen.map(|&(value, _)| value));
        alphabet.sort_unstable();
        alphabet.dedup();
        alphabet
    }
}

#[cfg(test)]
impl Lattice {
    /// Steps such as `a` (sure), `_` (blank) and `b6|h4` (tenths), separated by commas.
    pub fn sketch(steps: &str) -> Self {
        let choice = |choice: &str| {
            let mut characters = choice.chars();
            let value = characters.next().filter(|&value| value != '_')?;
            Some((value, characters.as_str().parse().map_or(0.999, |tenths: f32| tenths / 10.0)))
        };
        Self(
            steps
                .split(',')
                .map(|step| Step(step.split('|').filter_map(choice).collect()))
                .collect(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(steps: &str) -> (String, Vec<f32>) {
        let reading = Lattice::sketch(steps).best_reading();
        reading.iter().map(|(c, _)| (c.value, (c.confidence * 10.0).round() / 10.0)).unzip()
    }

    #[test]
    fn repeats_collapse_unless_a_blank_parts_them() {
        assert_eq!(read(" ,I,I,_,I, ,_, ,1,_, ").0, "II 1");
    }

    #[test]
    fn a_character_nearly_written_lowers_its_neighbour() {
        assert_eq!(read("V,_,I4,_,."), ("V.".into(), vec![0.6, 1.0]));
    }

    #[test]
    fn doubt_between_lookalikes_is_no_doubt() {
        assert_eq!(read("′6|'4"), ("′".into(), vec![1.0]));
    }

    #[test]
    fn likelihood_sums_every_alignment() {
        let likelihood = Lattice::sketch("a5,a5").log_likelihood("a".chars()).exp();
        assert!((likelihood - 0.75).abs() < 1e-4, "{likelihood}");
    }
}
