//! Lays cards on a ground and keeps track of what stays visible of each.

use fastrand::Rng;
use image::RgbImage;
use pinscribe_imaging::geometry::{Point, Rect, TurnedRect};

use crate::canvas::Canvas;
use crate::card::{Card, Class, Code, Line, Pose};
use crate::chance::Chance;

/// A card as it lies in a photo, in pixels.
pub struct Object {
    pub class: Class,
    /// The whole card, hidden parts included.
    pub place: TurnedRect,
    /// The box around what can be seen of it.
    pub visible: Option<Rect>,
    pub lines: Vec<Line>,
    pub code: Option<Code>,
}

pub struct Photo {
    pub image: RgbImage,
    pub objects: Vec<Object>,
    /// For each pixel, one more than the index of the object on top, or zero.
    owners: Vec<u8>,
}

impl Photo {
    /// A photo that a person has boxed, with under 256 boxes.
    pub fn of_boxes(image: RgbImage, boxes: impl Iterator<Item = (Class, Rect)>) -> Self {
        let (frame, width) = (Rect::of_size(image.dimensions()), image.width() as usize);
        let (mut objects, mut owners) = (vec![], vec![0; image.len() / 3]);
        for (class, rect) in boxes.filter(|(_, rect)| rect.intersection(frame).area() > 0.0) {
            let (place, seen) = (rect.into(), rect.intersection(frame));
            objects.push(Object { class, place, visible: Some(seen), lines: vec![], code: None });
            let [x0, y0, x1, y1] =
                [seen.x0, seen.y0, seen.x1, seen.y1].map(|edge| edge.round() as usize);
            (y0..y1).for_each(|y| owners[y * width..][x0..x1].fill(objects.len() as u8));
        }
        Self { image, objects, owners }
    }

    pub fn object_at(&self, point: Point) -> Option<usize> {
        let (width, height) = self.image.dimensions();
        let inside =
            (0.0..width as f32).contains(&point.x) && (0.0..height as f32).contains(&point.y);
        let owner =
            inside.then(|| self.owners[point.y as usize * width as usize + point.x as usize])?;
        usize::from(owner).checked_sub(1)
    }
}

pub struct Scene {
    pub canvas: Canvas,
    objects: Vec<Object>,
    owners: Vec<u8>,
    shadow: Point,
}

impl Scene {
    pub fn on(canvas: Canvas, rng: &mut Rng) -> Self {
        let shadow = Point::towards(rng.between(-3.2, 3.2)) * (rng.f32().powi(2) * 0.35);
        Self { owners: vec![0; canvas.size().0 * canvas.size().1], canvas, objects: vec![], shadow }
    }

    pub fn place(&mut self, card: &Card, pose: Pose, rng: &mut Rng) {
        let place = card.placed(pose);
        self.objects.push(Object {
            class: card.class,
            place: TurnedRect::from(card.extent).mapped(place),
            visible: None,
            lines: card
                .lines
                .iter()
                .map(|l| Line { place: l.place.mapped(place), ..l.clone() })
                .collect(),
            code: card.code.clone().map(|code| Code { place: code.place.mapped(place), ..code }),
        });
        let Some((window, cover)) = card.paint(&mut self.canvas, pose, self.shadow, rng) else {
            return;
        };
        let owner = u8::try_from(self.objects.len()).expect("a scene has under 256 cards");
        for (to, from) in window.rows(self.canvas.size().0) {
            let row = self.owners[to..to + window.size.0].iter_mut().zip(&cover.values[from..]);
            row.filter(|(_, cover)| **cover > 0.5).for_each(|(pixel, _)| *pixel = owner);
        }
    }

    pub fn photograph(mut self, blur: f32, rng: &mut Rng) -> Photo {
        for (y, row) in self.owners.chunks_exact(self.canvas.size().0).enumerate() {
            let mut x = 0;
            for run in row.chunk_by(|a, b| a == b) {
                let seen = Rect::new(x as f32, y as f32, (x + run.len()) as f32, y as f32 + 1.0);
                if let Some(index) = usize::from(run[0]).checked_sub(1) {
                    let visible = &mut self.objects[index].visible;
                    *visible = Some(visible.map_or(seen, |so_far| so_far.union(seen)));
                }
                x += run.len();
            }
        }
        Photo {
            image: self.canvas.photograph(blur, rng),
            objects: self.objects,
            owners: self.owners,
        }
    }
}
