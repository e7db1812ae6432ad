//! Saitou and Nei's neighbour joining, with the tree cut at its longest branches.

use super::refine::Points;

/// A branch's length, and the points beyond it.
type Branch = (f32, Vec<usize>);

fn branches(points: &Points) -> Vec<Branch> {
    let mut apart = points.distances.clone();
    let mut below = Vec::from_iter((0..apart.len()).map(|point| vec![point]));
    let (mut open, mut branches) = (Vec::from_iter(0..apart.len()), vec![]);
    while open.len() > 2 {
        let others = (open.len() - 2) as f32;
        let spread = |node: &usize| open.iter().map(|&to| apart[*node][to]).sum::<f32>() / others;
        let spreads = Vec::from_iter(open.iter().map(spread));
        let cost = |&(i, j): &(usize, usize)| apart[open[i]][open[j]] - spreads[i] - spreads[j];
        let pairs = (0..open.len()).flat_map(|j| (0..j).map(move |i| (i, j)));
        let cheapest = pairs.map(|pair| (cost(&pair), pair)).min_by(|a, b| a.0.total_cmp(&b.0));
        let (i, j) = cheapest.unwrap_or_default().1;

        let (kept, gone) = (open[i], open.remove(j));
        let between = apart[kept][gone];
        let to_kept = (between + spreads[i] - spreads[j]) / 2.0;
        let moved = std::mem::take(&mut below[gone]);
        branches.extend([(to_kept, below[kept].clone()), (between - to_kept, moved.clone())]);
        below[kept].extend(moved);
        for &other in open.iter().filter(|&&other| other != kept) {
            apart[kept][other] = (apart[kept][other] + apart[gone][other] - between) / 2.0;
            apart[other][kept] = apart[kept][other];
        }
    }
    branches.push((apart[open[0]][open[1]], below.swap_remove(open[1])));
    branches
}

/// The partitions into one part, two, and so on up to `most`. There must be two points or more.
pub fn partitions(points: &Points, most: usize) -> Vec<Vec<Vec<usize>>> {
    let mut branches = branches(points);
    branches.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut partitions = vec![vec![Vec::from_iter(0..points.counts.len())]];
    for (_, beyond) in branches {
        let last = &partitions[partitions.len() - 1];
        let halves = |part: &Vec<usize>| -> [Vec<usize>; 2] {
            part.iter().partition::<Vec<usize>, _>(|point| beyond.contains(point)).into()
        };
        let parts = Vec::from_iter(last.iter().flat_map(halves).filter(|part| !part.is_empty()));
        if (last.len() + 1..=most).contains(&parts.len()) {
            partitions.push(parts);
        }
    }
    partitions
}
