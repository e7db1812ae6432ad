//! Finds what may be a ruler by its geometry alone, so that no design is unknown to it.

mod bars;
mod combs;
mod edges;

use std::borrow::Cow;

use image::GrayImage;
use pinscribe_imaging::geometry::{Point, Rect, TurnedRect};
use pinscribe_imaging::resample::{cut, halved, transposed};

pub use combs::Comb;
use edges::Edges;

const MOST_PIXELS_SEARCHED: usize = 4_000_000;
const LEVELS: usize = 3;
const MOST_RULERS: usize = 4;
const MOST_BARS: usize = 2;
const MOST_STRIP_PIXELS: f32 = 1_000_000.0;
const LONGEST_STRIP: f32 = 4096.0;
const MOST_ENLARGED: f32 = 2.5;
/// Weaker combs are mostly type and barcodes.
const CONVINCING: f32 = 18.0;
const UNMISTAKABLE: f32 = 55.0;
/// A second ruler needs this share of the evidence for the first.
const RIVAL: f32 = 0.15;
/// A photo of which one label has this share is a close-up of that.
const CLOSE_UP: f32 = 0.4;

/// A part of a photo that is worth reading.
#[derive(Clone, Copy)]
pub struct Candidate {
    /// Its width runs along the ruler.
    pub place: TurnedRect,
    pub is_bar: bool,
    /// The enlargement at which it is best read.
    zoom: f32,
    evidence: f32,
}

impl Candidate {
    fn around(comb: &Comb) -> Self {
        let (span, spacing) = (comb.span(), comb.spacing);
        // Room for the numerals, the other edge and the words.
        let (reach, zoom) = match comb.is_fine() {
            true => (
                (24.0 * spacing).min(1.5 * span.length()),
                spacing.clamp(7.0, if comb.teeth.len() < 22 { 16.0 } else { 9.0 }) / spacing,
            ),
            false => {
                let unit = spacing.min(4.0 * comb.height).max(2.0 * comb.height);
                (1.9 * unit, unit.clamp(64.0, 100.0) / unit)
            }
        };
        let line = TurnedRect::around(comb.ends(), span.angle()).expect("a comb has ends");
        let place = line.grown(reach.max(0.15 * line.width), reach);
        Self { place, is_bar: false, zoom, evidence: comb.evidence }
    }

    /// Takes in another part of the same ruler, and says whether nothing is left of it.
    fn absorb(&mut self, other: &Self) -> bool {
        let (own, theirs) = (self.place, other.place);
        let offset = own.offset_of(theirs.centre);
        let is_parallel = (own.angle - theirs.angle).sin().abs() < 0.06;
        let touches = offset.x.abs() < (own.width + theirs.width) / 2.0;
        let is_inside = offset.y.abs() < 0.5 * own.height && offset.x.abs() < 0.5 * own.width;
        let is_other_edge = other.evidence >= CONVINCING.max(0.25 * self.evidence)
            && offset.y.abs() < 0.5 * (own.height + theirs.height);
        if is_parallel && touches && (is_other_edge || offset.y.abs() < 0.1 * own.height) {
            let height = if is_other_edge { theirs.height.min(2.5 * own.height) } else { 0.0 };
            let all = own.corners().into_iter().chain(TurnedRect { height, ..theirs }.corners());
            self.place = TurnedRect::around(all, own.angle).expect("there are corners");
            // The stronger comb may have only every third tick.
            if other.evidence > 0.4 * self.evidence {
                self.zoom = self.zoom.max(other.zoom);
            }
            return true;
        }
        is_inside && (is_parallel || other.evidence < CONVINCING)
    }

    /// How many times larger the photo should be decoded, if it can be.
    pub fn wanted_zoom(&self) -> f32 {
        if self.evidence >= CONVINCING && !self.is_bar { 0.7 * self.zoom } else { 1.0 }
    }

    /// The same part of a photo that is `factor` times as large.
    pub fn scaled(self, factor: f32) -> Self {
        Self { place: self.place.mapped(|point| point * factor), zoom: self.zoom / factor, ..self }
    }

    /// Its pixels, lying lengthwise.
    pub fn strip(&self, image: &GrayImage) -> GrayImage {
        let TurnedRect { width, height, .. } = self.place;
        let zoom = self.zoom.min(MOST_ENLARGED).min(LONGEST_STRIP / width.max(height));
        let zoom = zoom.min((MOST_STRIP_PIXELS / (width * height)).sqrt());
        let side = |length: f32| ((length * zoom).round() as u32).max(1);
        let (mut level, mut factor) = (Cow::Borrowed(image), 1.0);
        while zoom <= 0.6 * factor && level.width().min(level.height()) > 1 {
            (level, factor) = (Cow::Owned(halved(&level)), factor / 2.0);
        }
        cut(&level, self.scaled(factor).place, (side(width), side(height)))
    }

    /// Without what lies far outside the photo.
    fn trimmed(mut self, frame: Rect) -> Self {
        let corners = TurnedRect::from(frame).corners().map(|corner| self.place.offset_of(corner));
        let TurnedRect { width, height, .. } = self.place;
        let own = Rect::new(-width, -height, width, height).scaled(0.5);
        let kept = Rect::around(corners).expect("a frame has corners").intersection(own);
        let centre = self.place.at(kept.centre());
        self.place = TurnedRect {
            centre,
            width: kept.width().max(1.0),
            height: kept.height().max(1.0),
            ..self.place
        };
        self
    }
}

/// The image at a quarter of its size, at half and whole, each with the factor that leads back.
fn levels(image: &GrayImage) -> impl Iterator<Item = (Cow<'_, GrayImage>, f32)> {
    let (mut all, mut level, mut factor) = (vec![], Cow::Borrowed(image), 1.0);
    while all.len() < LEVELS && level.width().min(level.height()) >= 16 {
        let smaller = Cow::Owned(halved(&level));
        all.extend((level.len() <= MOST_PIXELS_SEARCHED).then_some((level, factor)));
        (level, factor) = (smaller, 2.0 * factor);
    }
    all.into_iter().rev()
}

/// Without those of mats, charts and squared paper, which lie row upon row.
fn strongest_first(mut combs: Vec<Comb>) -> Vec<Comb> {
    combs.sort_by(|a, b| a.spacing.total_cmp(&b.spacing));
    let is_texture = |comb: &Comb| {
        let alike = &combs[combs.partition_point(|other| other.spacing < 0.96 * comb.spacing)..];
        let alike = alike.iter().take_while(|other| other.spacing < 1.04 * comb.spacing);
        let mut rows = vec![0.0f32];
        alike.filter_map(|other| comb.distance_to(other)).any(|offset| {
            if rows.iter().all(|row| (row - offset).abs() > comb.height.max(0.5 * comb.spacing)) {
                rows.push(offset);
            }
            rows.len() > 3
        })
    };
    let mut combs = Vec::from_iter(combs.iter().filter(|comb| !is_texture(comb)).cloned());
    combs.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
    combs
}

/// The combs that run along a strip.
pub fn combs_in(strip: &GrayImage) -> Vec<Comb> {
    let mut all = vec![];
    for (level, factor) in levels(strip) {
        all.extend(
            combs::among(&Edges::of(&level)).into_iter().map(|comb| comb.mapped(factor, |p| p)),
        );
    }
    all.retain(|comb| comb.span().angle().abs() < 0.07);
    strongest_first(all)
}

/// `labels` are the boxes of labels, if they are known and nothing like a ruler was seen with them.
pub fn find(image: &GrayImage, labels: &[Rect]) -> Vec<Candidate> {
    let frame = Rect::of_size(image.dimensions());
    // Where one label fills the view, millimetres are far apart, and the finest level shows only type.
    let subject = labels.iter().find(|label| label.area() > CLOSE_UP * frame.area());
    let (mut combs, mut bars) = (vec![], vec![]);
    for (level, factor) in levels(image).filter(|(_, factor)| subject.is_none() || *factor > 1.0) {
        for (view, is_turned) in [(&*level, false), (&transposed(&level), true)] {
            let back = |p: Point| if is_turned { Point::new(p.y, p.x) } else { p };
            let edges = Edges::of(view);
            combs.extend(combs::among(&edges).into_iter().map(|comb| comb.mapped(factor, back)));
            bars.extend(
                bars::among(&edges, view)
                    .into_iter()
                    .map(|(bar, contrast)| (bar.mapped(|point| back(point) * factor), contrast)),
            );
        }
        // A second ruler of about that size would have shown by now too.
        if strongest_first(combs.clone())
            .iter()
            .any(|comb| comb.is_fine() && comb.evidence > UNMISTAKABLE)
        {
            break;
        }
    }
    let mut found: Vec<Candidate> = vec![];
    // A few ticks may be weak evidence, but many that are no stronger are type.
    let is_even =
        |comb: &&Comb| comb.evidence >= CONVINCING || comb.evidence > 2.0 * comb.teeth.len() as f32;
    for part in strongest_first(combs).iter().filter(is_even).map(Candidate::around) {
        let is_a_rival = found.first().is_none_or(|best| part.evidence > RIVAL * best.evidence);
        if !found.iter_mut().any(|ruler| ruler.absorb(&part))
            && is_a_rival
            && found.len() < if part.evidence < CONVINCING { MOST_RULERS / 2 } else { MOST_RULERS }
        {
            found.push(part);
        }
    }
    bars.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut kept: Vec<TurnedRect> = vec![];
    for (bar, _) in bars {
        let is_new = |other: &TurnedRect| (other.centre - bar.centre).length() > 0.1 * bar.width;
        let is_on = |ruler: &Candidate| {
            let offset = ruler.place.offset_of(bar.centre);
            let is_within = offset.x.abs() < ruler.place.width / 2.0
                && offset.y.abs() < ruler.place.height / 4.0;
            is_within && ruler.evidence >= 2.0 * CONVINCING
        };
        if kept.len() < MOST_BARS && kept.iter().all(is_new) && !found.iter().any(is_on) {
            kept.push(bar);
        }
    }
    let is_on_subject =
        |place: TurnedRect| subject.is_some_and(|label| label.contains(place.centre));
    found.retain(|ruler| ruler.evidence >= UNMISTAKABLE || !is_on_subject(ruler.place));
    kept.retain(|bar| !is_on_subject(*bar));
    let rulers = found.into_iter().map(|ruler| ruler.trimmed(frame));
    // A bar stays in the middle of its strip, which is how it is found there.
    let bars = kept.into_iter().map(|bar| {
        let reach = (0.45 * bar.width).max(0.05 * frame.x1.max(frame.y1));
        let place = bar.grown((1.2 * bar.width).max(3.0 * reach), reach);
        Candidate { place, is_bar: true, zoom: (250.0 / bar.width).clamp(0.5, 1.0), evidence: 0.0 }
    });
    rulers.chain(bars).collect()
}
