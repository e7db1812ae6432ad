//! Tells the frames that show the whole animal from those that show something else.

use pinscribe_proto::Omission;

use super::silhouette::Sight;
use crate::numbers::{median, quantile};

/// Shares of the usual area. A rod is small when one camera sees it end on, so it takes less to be
/// a fragment beside the other camera's frames.
const FRAGMENT: f32 = 0.25;
const FRAGMENT_ACROSS_CAMERAS: f32 = 0.05;
const TOO_LARGE: f32 = 3.0;
/// With fewer frames than these, a camera has no usual size or colour.
const FEWEST_FOR_SIZE: usize = 3;
const FEWEST_FOR_COLOUR: usize = 5;
/// Three standard deviations, in median deviations.
const COLOUR_SPREADS: f32 = 4.45;
const LEAST_ODD_COLOUR: f32 = 0.12;

/// A frame's place, its camera and what it shows.
pub type Seen<'a> = (usize, u32, &'a Sight);

struct Sieve<'a, 'b> {
    kept: Vec<Seen<'a>>,
    left_out: &'b mut Vec<(usize, Omission)>,
}

impl Sieve<'_, '_> {
    /// Leaves out nothing if that would leave nothing.
    fn leave_out(&mut self, why: Omission, test: impl Fn(&Sight) -> bool) {
        if !self.kept.iter().all(|(.., sight)| test(sight)) {
            let gone = self.kept.extract_if(.., |(.., sight)| test(sight));
            self.left_out.extend(gone.map(|(place, ..)| (place, why)));
        }
    }

    fn all(&self, value: impl Fn(&Sight) -> f32) -> Vec<f32> {
        self.kept.iter().map(|(.., sight)| value(sight)).collect()
    }

    /// Loose limbs sink slowly and fill many frames, so this is above the median.
    fn usual_area(&self) -> f32 {
        quantile(self.all(|sight| sight.shape.area), 0.75)
    }

    fn screen_one_camera(&mut self) {
        if self.kept.len() < FEWEST_FOR_SIZE {
            return;
        }
        let least = FRAGMENT * self.usual_area();
        self.leave_out(Omission::Fragment, |sight| sight.shape.area < least && !sight.is_cut_off);
        let whole = self.kept.iter().filter(|(.., sight)| !sight.is_cut_off).count();
        if 4 * whole >= self.kept.len() {
            self.leave_out(Omission::CutOff, |sight| sight.is_cut_off);
        }
        let most = TOO_LARGE * median(self.all(|sight| sight.shape.area));
        self.leave_out(Omission::TooLarge, |sight| sight.shape.area > most);
        for channel in 0..3 {
            let levels = self.all(|sight| sight.colour[channel]);
            if levels.len() >= FEWEST_FOR_COLOUR {
                let usual = median(levels.clone());
                let spread = median(levels.iter().map(|level| (level - usual).abs()));
                let most = (COLOUR_SPREADS * spread).max(LEAST_ODD_COLOUR);
                self.leave_out(Omission::OddColour, |sight| {
                    (sight.colour[channel] - usual).abs() > most
                });
            }
        }
    }
}

/// The places of the frames to leave out, and why. At least one frame is kept.
pub fn screen(seen: Vec<Seen>) -> Vec<(usize, Omission)> {
    let mut left_out = vec![];
    let mut sieve = Sieve { kept: seen, left_out: &mut left_out };
    sieve.leave_out(Omission::Bubble, |sight| sight.is_bubble);
    let least = FRAGMENT_ACROSS_CAMERAS * sieve.usual_area();
    sieve.leave_out(Omission::Fragment, |sight| sight.shape.area < least && !sight.is_cut_off);
    let mut kept = sieve.kept;
    kept.sort_by_key(|(_, camera, _)| *camera);
    for own in kept.chunk_by(|a, b| a.1 == b.1) {
        Sieve { kept: own.to_vec(), left_out: &mut left_out }.screen_one_camera();
    }
    left_out
}
