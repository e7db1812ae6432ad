//! How fast an animal sinks, in pixels a frame.

use crate::numbers::median;

const FEWEST_FRAMES: usize = 3;

/// A frame's number among its camera's, and how far down something was in it.
pub type Depth = (usize, f32);

/// As the machine's makers have it: the range of the windows' lower edges over the count of frames.
pub fn by_windows(depths: &[Depth]) -> Option<f32> {
    let (first, last) = (depths.first()?.0, depths.last()?.0);
    let all = || depths.iter().map(|(_, depth)| *depth);
    let range = all().fold(f32::MIN, f32::max) - all().fold(f32::MAX, f32::min);
    (depths.len() >= FEWEST_FRAMES && range > 0.0).then(|| range / (last - first + 1) as f32)
}

/// The same from the animal's own lower edge, if that moves down steadily. In frames that were cut
/// out around the animal it does not.
pub fn by_animal(depths: &[Depth]) -> Option<f32> {
    let steps = depths.windows(2).map(|two| (two[1].1 - two[0].1) / (two[1].0 - two[0].0) as f32);
    let is_downwards = steps.clone().all(|step| step > -2.0);
    by_windows(depths).filter(|speed| is_downwards && median(steps) >= (0.6 * speed).max(1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_animal_that_crosses_its_frames_has_a_speed() {
        let depths = |all: &[f32]| Vec::from_iter(all.iter().copied().enumerate());
        assert_eq!(by_animal(&depths(&[10.0, 30.0, 50.0, 70.0, 90.0])), Some(16.0));
        assert_eq!(by_animal(&depths(&[100.0, 250.0, 251.0, 250.0, 250.0, 400.0])), None);
        assert_eq!(by_animal(&depths(&[10.0, 90.0, 20.0, 100.0])), None);
        // A frame that was left out took its time too.
        assert_eq!(by_windows(&[(0, 500.0), (1, 520.0), (3, 560.0)]), Some(15.0));
    }
}
