//! Tidy photos of specimens from a small collection, for trying pinscribe out and for tests.

use std::f32::consts::PI;

use fastrand::Rng;
use pinscribe_imaging::geometry::Point;
use rxing::BarcodeFormat;

use crate::canvas::Canvas;
use crate::card::{Card, Pose};
use crate::chance::Chance;
use crate::photos::footprint;
use crate::scene::{Photo, Scene};
use crate::{Generator, props};

const SIZE: (usize, usize) = (1600, 1200);
/// Specimens come in series from one event, as they do in a drawer.
const SERIES: u64 = 4;

impl Generator {
    /// The photo of specimen `number` in the collection that `seed` stands for.
    pub fn sample(&self, seed: u64, number: u64) -> Photo {
        let stream = |purpose: u64, index: u64| {
            Rng::with_seed(Rng::with_seed(seed).u64(..) ^ (index << 2 | purpose))
        };
        let rng = &mut stream(0, number);
        let worded = |template, mut rng: Rng| self.worded(template, &mut rng);
        let event = worded(
            "{country}, {place}|{date}|{elevation}|leg. {surname}",
            stream(1, number / SERIES),
        );
        let name = worded("{genus}|{species}|det. {surname}", stream(2, number / (2 * SERIES)));
        let catalogue_number = format!("DEMO{number:06}");
        let format = *rng.pick(&[
            BarcodeFormat::QR_CODE,
            BarcodeFormat::DATA_MATRIX,
            BarcodeFormat::CODE_128,
        ]);
        let labels = [
            (&event, None),
            (&name, None),
            (&catalogue_number, Some((catalogue_number.as_str(), format))),
        ];
        let labels = labels.map(|(text, code)| {
            let angle = if rng.chance(0.2) { rng.between(-PI, PI) } else { rng.jitter(0.04) };
            (self.plain_label(text, code, rng), angle)
        });
        self.tray(&labels, rng)
    }

    /// The labels in a column, each turned clockwise by its angle, beside an insect and a ruler.
    pub fn tray(&self, labels: &[(Card, f32)], rng: &mut Rng) -> Photo {
        let mut canvas = Canvas::filled(SIZE, [*rng.pick(&[0.1, 0.45, 0.62]); 3]);
        canvas.mottle(6.0, 0.04, rng);
        props::insect(&mut canvas, Point::new(380.0, 680.0), rng.between(220.0, 300.0), rng);
        let mut scene = Scene::on(canvas, rng);
        let ruler = self.ruler(false, rng);
        let scale = (150.0 / ruler.extent.height()).min(1200.0 / ruler.extent.width());
        let centre = Point::new(720.0 - ruler.extent.width() * scale / 2.0, 130.0);
        scene.place(&ruler, Pose { centre, angle: 0.0, scale }, rng);

        let sizes = labels.iter().map(|(card, angle)| {
            footprint(card, Pose { centre: Point::default(), angle: *angle, scale: 1.0 }).grown(0.7)
        });
        let height: f32 = sizes.clone().map(|size| size.height()).sum();
        let scale = sizes
            .clone()
            .map(|size| 780.0 / size.width())
            .fold(1140.0 / height, f32::min)
            .min(32.0);
        let mut top = (SIZE.1 as f32 - height * scale) / 2.0;
        for ((card, angle), size) in labels.iter().zip(sizes) {
            let centre = Point::new(1180.0, top + size.height() * scale / 2.0);
            scene.place(card, Pose { centre, angle: *angle, scale }, rng);
            top += size.height() * scale;
        }
        scene.photograph(0.7, rng)
    }
}
