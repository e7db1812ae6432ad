//! Settles two readers' differences one at a time, by which version both find likelier.

use std::ops::Range;

use crate::ctc::{Character, Evidence, Lattice, plain_form};

/// The built-in reader alone knows sex signs, and spaces too unless the words are `by_hand`.
pub fn fuse(evidence: &Evidence, by_hand: bool) -> Vec<Character> {
    let score = |text: &[Character]| evidence.log_likelihood(text.iter());
    let mut readings = evidence.0.iter().map(|(lattice, _)| without_spaces(lattice));
    let (mut ours, mut spaces) = readings.next().unwrap_or_default();
    let likeliest = readings.max_by(|a, b| score(&a.0).total_cmp(&score(&b.0)));
    let (theirs, their_spaces) = likeliest.unwrap_or_default();
    let (matches, differences) = align(&ours, &theirs);
    for (own, other) in matches {
        let (a, b) = (ours[own].confidence, theirs[other].confidence);
        ours[own].confidence = a.max(b).min(1.0 - (1.0 - a.min(b)) / 3.0);
        spaces[own] |= their_spaces[other] && by_hand;
    }
    // From the end, so that earlier positions stay true as the text changes.
    for (own, other) in differences.into_iter().rev() {
        let mut changed = ours.clone();
        changed.splice(own.clone(), theirs[other.clone()].iter().copied());
        let sex_sign =
            ours[own.clone()].iter().any(|c| "♂♀☿".contains(c.value) && c.confidence > 0.5);
        let advantage = score(&changed) - score(&ours);
        let mut settled = own.clone();
        if advantage > 0.0 && !sex_sign {
            let leading_space = spaces.get(own.start).copied().filter(|_| !own.is_empty());
            let new_spaces = other
                .clone()
                .map(|i| leading_space.filter(|_| i == other.start).unwrap_or(their_spaces[i]));
            spaces.splice(own.clone(), new_spaces);
            (ours, settled) = (changed, own.start..own.start + other.len());
        }
        // Readers that disagree are never sure, however clear the winner.
        let confidence = 0.5 + 0.35 * (advantage.abs() / 4.0).tanh();
        let doubted = if settled.is_empty() {
            settled.start.saturating_sub(1)..settled.start.max(1)
        } else {
            settled
        };
        let doubted = ours.iter_mut().take(doubted.end).skip(doubted.start);
        doubted.for_each(|character| character.confidence = character.confidence.min(confidence));
    }
    let spaced =
        ours.into_iter().zip(spaces).enumerate().flat_map(|(index, (character, space))| {
            (space && index > 0)
                .then_some(Character { value: ' ', confidence: 1.0 })
                .into_iter()
                .chain([character])
        });
    spaced.collect()
}

/// The characters other than spaces, and whether a space stands before each.
fn without_spaces(lattice: &Lattice) -> (Vec<Character>, Vec<bool>) {
    let reading = lattice.best_reading();
    let after_space = |index: usize| index > 0 && reading[index - 1].0.value.is_whitespace();
    let marks =
        reading.iter().enumerate().filter(|(_, (character, _))| !character.value.is_whitespace());
    marks.map(|(index, (character, _))| (*character, after_space(index))).unzip()
}

type Difference = (Range<usize>, Range<usize>);

/// The pairs of positions that agree, and the stretches between them.
fn align(a: &[Character], b: &[Character]) -> (Vec<(usize, usize)>, Vec<Difference>) {
    let same = |i: usize, j: usize| plain_form(a[i].value) == plain_form(b[j].value);
    let mut common = vec![vec![0u16; b.len() + 1]; a.len() + 1];
    for i in (0..a.len()).rev() {
        for j in (0..b.len()).rev() {
            common[i][j] = if same(i, j) {
                common[i + 1][j + 1] + 1
            } else {
                common[i + 1][j].max(common[i][j + 1])
            };
        }
    }
    let (mut matches, mut i, mut j) = (vec![], 0, 0);
    while i < a.len() && j < b.len() {
        if same(i, j) {
            matches.push((i, j));
            (i, j) = (i + 1, j + 1);
        } else if common[i + 1][j] >= common[i][j + 1] {
            i += 1;
        } else {
            j += 1;
        }
    }
    let (mut differences, mut from) = (vec![], (0, 0));
    for &(i, j) in matches.iter().chain(&[(a.len(), b.len())]) {
        if i - from.0 == j - from.1 {
            differences.extend((from.0..i).zip(from.1..j).map(|(i, j)| (i..i + 1, j..j + 1)));
        } else {
            differences.push((from.0..i, from.1..j));
        }
        from = (i + 1, j + 1);
    }
    (matches, differences)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fused(first: &str, second: &str) -> String {
        let views = Vec::from_iter(second.split(';').map(Lattice::sketch));
        fuse(&Evidence::of_both((&Lattice::sketch(first), 1.0), &views), false)
            .iter()
            .map(|c| c.value)
            .collect()
    }

    #[test]
    fn each_difference_goes_to_the_surer_reader() {
        assert_eq!(fused("X,I,.,l6|14,9", "X,16|I4,.,1,9"), "XI.19");
    }

    #[test]
    fn of_several_views_the_one_that_all_support_best_counts() {
        assert_eq!(fused("M,e5|a4,y", "M,o6|a4,y;M,a,y;M,a8|u2,y"), "May");
    }

    #[test]
    fn spaces_and_sex_signs_stay() {
        assert_eq!(fused("7, ,1,9, ,♀7|91", "7,_,1,9,_,9"), "7 19 ♀");
    }

    #[test]
    fn any_two_readings_fuse_into_their_own_characters() {
        let rng = &mut fastrand::Rng::with_seed(2);
        for _ in 0..500 {
            let mut steps = || {
                (0..rng.usize(1..9))
                    .map(|_| rng.choice(["a", "b7", "c6|a3", "_", " "]).unwrap())
                    .collect::<Vec<_>>()
                    .join(",")
            };
            let (first, second) = (steps(), steps());
            let text = fused(&first, &second);
            assert!(text.chars().all(|c| first.contains(c) || second.contains(c)), "{text}");
            assert_eq!(text, text.trim());
        }
    }
}
