//! The ruler paper's method: retrieve annotated rulers, match keypoints, carry their ticks over.

mod homography;
mod keypoints;
mod library;
pub mod matching;

use image::GrayImage;
use pinscribe_imaging::geometry::{Point, Rect, TurnedRect};
use pinscribe_imaging::resample::cut;

use crate::reading::lattices_in;
pub use keypoints::{Descriptor, Keypoint};
pub use library::Library;

const PIXELS: f32 = 70_000.0;
const MOST_KEYPOINTS: usize = 400;
/// Ticks alone match those of any ruler, whatever their unit.
const FEWEST_DISTINCTIVE: usize = 6;

/// One annotated ruler, which stands for all of its design.
pub struct Reference {
    pub name: String,
    /// The ruler, lying lengthwise.
    pub strip: GrayImage,
    /// Two ticks in the strip, which are `cm` apart.
    pub ends: [Point; 2],
    pub cm: f32,
    pub keypoints: Vec<Keypoint>,
}

impl Reference {
    /// Rises when keypoints are found or described otherwise, so that stored ones are made again.
    pub const KEYPOINT_REVISION: u32 = 1;

    /// `outline` runs along the ruler, as [`Self::outline_in`] gives it.
    pub fn cut(
        name: String,
        photo: &GrayImage,
        outline: TurnedRect,
        ends: [Point; 2],
        cm: f32,
    ) -> Self {
        let zoom =
            (PIXELS / (outline.width * outline.height)).sqrt().min(2.0).min(4096.0 / outline.width);
        let [width, height] =
            [outline.width, outline.height].map(|side| (side * zoom).round().max(1.0));
        let whole = TurnedRect { width: width / zoom, height: height / zoom, ..outline };
        let strip = cut(photo, whole, (width as u32, height as u32));
        let ends = ends.map(|end| whole.offset_of(end) * zoom + Point::new(width, height) * 0.5);
        Self { name, keypoints: Self::keypoints_of(&strip), strip, ends, cm }
    }

    pub fn keypoints_of(strip: &GrayImage) -> Vec<Keypoint> {
        let whole = (strip, Rect::of_size(strip.dimensions()));
        let [upright, _] =
            keypoints::keypoints(whole, &lattices_in(strip), f32::MAX, MOST_KEYPOINTS);
        upright
    }

    /// The ruler through two ticks that an upright box was drawn around.
    pub fn outline_in(bounds: Rect, [from, to]: [Point; 2]) -> Option<TurnedRect> {
        let angle = (to - from).angle();
        let (cos, sin) = (angle.cos().abs(), angle.sin().abs());
        let solved = |a: f32, b: f32| (a * cos - b * sin) / (cos * cos - sin * sin);
        let (width, height) =
            (solved(bounds.width(), bounds.height()), solved(bounds.height(), bounds.width()));
        let outline = TurnedRect { centre: bounds.centre(), width, height, angle };
        let holds = |end: Point| {
            let offset = outline.offset_of(end);
            offset.x.abs() < 0.55 * width && offset.y.abs() < 0.6 * height
        };
        // Near a diagonal, a box says little of how wide the ruler in it is.
        ((cos - sin).abs() > 0.15 && height > 4.0 && holds(from) && holds(to)).then_some(outline)
    }

    /// The same without a box: room enough for the numerals on either side.
    pub fn outline_around([from, to]: [Point; 2], cm: f32) -> TurnedRect {
        let line =
            TurnedRect::around([from, to], (to - from).angle()).expect("there are two points");
        let reach = line.width * (1.3 / cm).clamp(0.04, 0.7);
        line.grown(0.4 * reach, reach)
    }

    /// Whether it has enough that is its own to be told from other rulers.
    pub fn is_recognisable(&self) -> bool {
        self.keypoints.iter().filter(|keypoint| self.is_distinctive(keypoint)).count()
            >= FEWEST_DISTINCTIVE
    }

    /// As part of a numeral or a word is, and the end of a tick is not.
    fn is_distinctive(&self, keypoint: &Keypoint) -> bool {
        let is_alike = |other: &&Keypoint| other.descriptor.distance(&keypoint.descriptor) < 40;
        self.keypoints.iter().filter(is_alike).count() <= 2
    }
}
