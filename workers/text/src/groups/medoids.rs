//! K-medoids, built up greedily so that it needs no random start.

use super::refine::Points;

const MOST_ROUNDS: usize = 10;

/// The partitions into one part, two, and so on up to `most`.
pub fn partitions(points: &Points, most: usize) -> Vec<Vec<Vec<usize>>> {
    let all = 0..points.counts.len();
    let (mut medoids, mut partitions) = (Vec::<usize>::new(), vec![]);
    for _ in 0..most {
        let least =
            |point| medoids.iter().map(|&m| points.error(m, point)).fold(f32::MAX, f32::min);
        let errors = Vec::from_iter(all.clone().map(least));
        let with = |new| all.clone().map(|point| points.error(new, point).min(errors[point])).sum();
        let unused = all.clone().filter(|point| !medoids.contains(point));
        let best = unused.map(|new| (new, with(new))).min_by(|a: &(_, f32), b| a.1.total_cmp(&b.1));
        medoids.extend(best.map(|(new, _)| new));

        let mut parts = around(points, &medoids);
        for _ in 0..MOST_ROUNDS {
            let moved = Vec::from_iter(parts.iter().map(|part| points.medoid(part).0));
            if moved == medoids {
                break;
            }
            medoids = moved;
            parts = around(points, &medoids);
        }
        partitions.push(parts);
    }
    partitions
}

fn around(points: &Points, medoids: &[usize]) -> Vec<Vec<usize>> {
    let mut parts = vec![vec![]; medoids.len()];
    for (point, distances) in points.distances.iter().enumerate() {
        // A medoid stays in its own part even where another has the same text.
        let distance = |part: &usize| (distances[medoids[*part]] as u32, medoids[*part] != point);
        parts[(0..medoids.len()).min_by_key(distance).unwrap_or(0)].push(point);
    }
    parts
}
