//! Edit distances, and the alignments behind them.

use std::cmp::Reverse;

use rapidfuzz::distance::levenshtein;

/// The two most distant texts are sought among this many, the farthest from their centre.
const OUTLIERS: usize = 24;

/// Levenshtein's, in characters.
pub fn distance(a: &str, b: &str) -> usize {
    levenshtein::distance(a.chars(), b.chars())
}

/// Quicker than [`distance`] where one text is compared with many.
pub fn distances_from(a: &str) -> impl Fn(&str) -> usize + use<> {
    let comparator = levenshtein::BatchComparator::new(a.chars());
    move |b| comparator.distance(b.chars())
}

/// The two members whose texts are farthest apart, and how far. There must be at least one.
pub fn most_distant<'a>(
    mut members: Vec<usize>,
    text: impl Fn(usize) -> &'a str,
    centre: &str,
) -> ([usize; 2], usize) {
    if members.len() > OUTLIERS {
        let from_centre = distances_from(centre);
        members.sort_by_cached_key(|&member| Reverse(from_centre(text(member))));
        members.truncate(OUTLIERS);
    }
    let mut farthest = ([members[0]; 2], 0);
    for (index, &one) in members.iter().enumerate().skip(1) {
        let from_one = distances_from(text(one));
        let pairs = members[..index].iter().map(|&other| ([other, one], from_one(text(other))));
        farthest = pairs.fold(farthest, |best, pair| if pair.1 > best.1 { pair } else { best });
    }
    farthest
}

/// For each character of `a`, where it stands in `b` and whether one of `b` is paired with it.
/// None if that takes more than `most` edits. The time grows with the square of the edits.
pub fn align(
    a: &[char],
    b: &[char],
    most: usize,
    same: impl Fn(char, char) -> bool,
) -> Option<Vec<(usize, bool)>> {
    let (rows, columns) = (a.len() as isize, b.len() as isize);
    let goal = columns - rows;
    if goal.unsigned_abs() > most {
        return None;
    }
    // How far into `a` each diagonal reaches, for each number of edits in turn.
    let mut reach: Vec<isize> = vec![];
    let entry = |reach: &[isize], edits: isize, diagonal: isize| {
        let earlier = edits - 1;
        let moves = [(diagonal - 1, 0), (diagonal + 1, 1), (diagonal, 1)];
        let possible = moves.into_iter().filter(|(from, _)| from.abs() <= earlier);
        possible
            .map(|(from, down)| (reach[(earlier * edits + from) as usize] + down, from))
            .filter(|&(row, _)| (0..=rows).contains(&row) && row + diagonal <= columns)
            .max_by_key(|&(row, _)| row)
    };
    let mut edits = (0..=most as isize).find(|&edits| {
        for diagonal in -edits..=edits {
            let start = if edits == 0 { Some((0, 0)) } else { entry(&reach, edits, diagonal) };
            reach.push(start.map_or(isize::MIN / 2, |(row, _)| {
                let pairs = a[row as usize..].iter().zip(&b[(row + diagonal) as usize..]);
                row + pairs.take_while(|&(&x, &y)| x == y || same(x, y)).count() as isize
            }));
        }
        goal.abs() <= edits && reach[(edits * (edits + 1) + goal) as usize] == rows
    })?;

    let (mut places, mut end, mut diagonal) = (vec![(0, true); a.len()], rows, goal);
    loop {
        let (start, from) = entry(&reach, edits, diagonal).unwrap_or((0, 0));
        (start..end).for_each(|row| places[row as usize] = ((row + diagonal) as usize, true));
        if edits == 0 {
            return Some(places);
        }
        end = start - isize::from(from >= diagonal);
        if from >= diagonal {
            places[end as usize] = ((end + from) as usize, from == diagonal);
        }
        (edits, diagonal) = (edits - 1, from);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_alignment_is_in_order_and_costs_the_edit_distance() {
        let rng = &mut fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let [a, b] =
                [(); 2].map(|()| Vec::from_iter((0..rng.usize(..12)).map(|_| rng.char('a'..'d'))));
            let least = distance(&String::from_iter(&a), &String::from_iter(&b));
            let places = align(&a, &b, least, |_, _| false).unwrap();
            let (mut cost, mut next) = (0, 0);
            for (character, (place, paired)) in a.iter().zip(places) {
                cost += place - next + usize::from(!paired || b[place] != *character);
                next = place + usize::from(paired);
            }
            assert_eq!(cost + b.len() - next, least, "{a:?} {b:?}");
            assert!(least == 0 || align(&a, &b, least - 1, |_, _| false).is_none());
        }
    }
}
