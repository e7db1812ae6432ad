//! Connected regions of a grid.

/// Groups `cells`, which index a grid `columns` wide, with the side neighbours that they `join`.
pub fn connected(
    cells: &[usize],
    columns: usize,
    join: impl Fn(usize, usize) -> bool,
) -> Vec<Vec<usize>> {
    let mut waiting = vec![false; cells.iter().max().map_or(0, |last| last + columns + 1)];
    cells.iter().for_each(|&cell| waiting[cell] = true);
    let mut regions = vec![];
    for &start in cells {
        if !std::mem::take(&mut waiting[start]) {
            continue;
        }
        let mut region = vec![start];
        let mut visited = 0;
        while let Some(&cell) = region.get(visited) {
            visited += 1;
            let left = (cell % columns > 0).then(|| cell - 1);
            let right = (cell % columns + 1 < columns).then_some(cell + 1);
            for next in
                [left, right, cell.checked_sub(columns), Some(cell + columns)].into_iter().flatten()
            {
                if waiting[next] && join(cell, next) {
                    waiting[next] = false;
                    region.push(next);
                }
            }
        }
        regions.push(region);
    }
    regions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_end_of_a_row_does_not_touch_the_start_of_the_next() {
        assert_eq!(connected(&[2, 3, 5, 6], 3, |_, _| true), [vec![2, 5], vec![3, 6]]);
    }
}
