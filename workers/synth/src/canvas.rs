//! A colour image being painted, and what a camera does to it.

use fastrand::Rng;
use image::RgbImage;
use pinscribe_imaging::geometry::{Point, Rect};
use pinscribe_imaging::plane::Plane;

use crate::chance::Chance;
use crate::shapes::Shapes;
use crate::textures;

/// Red, green and blue between 0 and 1.
pub type Colour = [f32; 3];

pub fn tinted(colour: Colour, spread: f32, rng: &mut Rng) -> Colour {
    colour.map(|channel| (channel + rng.jitter(spread)).clamp(0.0, 1.0))
}

pub struct Canvas {
    channels: [Plane; 3],
}

/// The whole pixels of a canvas that one object touches.
#[derive(Clone, Copy)]
pub struct Window {
    pub left: usize,
    pub top: usize,
    pub size: (usize, usize),
}

impl Window {
    pub fn origin(self) -> Point {
        Point::new(self.left as f32, self.top as f32)
    }

    /// For each row, where it starts in a canvas `width` wide and in the window.
    pub fn rows(self, width: usize) -> impl Iterator<Item = (usize, usize)> {
        (0..self.size.1).map(move |y| ((self.top + y) * width + self.left, y * self.size.0))
    }
}

impl Canvas {
    pub fn filled(size: (usize, usize), colour: Colour) -> Self {
        Self { channels: colour.map(|value| Plane::filled(size, value)) }
    }

    pub fn size(&self) -> (usize, usize) {
        self.channels[0].size()
    }

    pub fn bounds(&self) -> Rect {
        Rect::of_size((self.size().0 as u32, self.size().1 as u32))
    }

    pub fn whole(&self) -> Window {
        Window { left: 0, top: 0, size: self.size() }
    }

    pub fn window(&self, around: Rect) -> Option<Window> {
        let rect = around.rounded_out().intersection(self.bounds());
        let size = (rect.width() as usize, rect.height() as usize);
        (rect.area() > 0.0).then_some(Window {
            left: rect.x0 as usize,
            top: rect.y0 as usize,
            size,
        })
    }

    pub fn paint(&mut self, window: Window, opacity: &Plane, colour: Colour) {
        for (channel, colour) in self.channels.iter_mut().zip(colour) {
            for (to, from) in window.rows(channel.width) {
                let pixels = channel.values[to..to + window.size.0].iter_mut();
                pixels.zip(&opacity.values[from..]).for_each(|(v, a)| *v += (colour - *v) * a);
            }
        }
    }

    /// Lays `top`, which has the window's size, over this canvas.
    pub fn lay(&mut self, window: Window, opacity: &Plane, top: &Self) {
        for (channel, top) in self.channels.iter_mut().zip(&top.channels) {
            for (to, from) in window.rows(channel.width) {
                let pixels = channel.values[to..to + window.size.0].iter_mut();
                let layer = top.values[from..].iter().zip(&opacity.values[from..]);
                pixels.zip(layer).for_each(|(v, (top, a))| *v += (top - *v) * a);
            }
        }
    }

    pub fn fill(&mut self, shapes: &Shapes, colour: Colour, opacity: f32, blur: f32) {
        if let Some(window) = shapes.bounds().and_then(|b| self.window(b.grown(1.0 + 2.5 * blur))) {
            let cover = textures::coverage(window.size, shapes, |p| p - window.origin());
            self.paint(window, &cover.blurred(blur).map(|a| a * opacity), colour);
        }
    }

    /// Varies the brightness by `strength`, in patches `grain` pixels across.
    pub fn mottle(&mut self, grain: f32, strength: f32, rng: &mut Rng) {
        self.shade(&textures::noise(self.size(), grain, rng), strength);
    }

    /// `light` is between -1 and 1.
    pub fn shade(&mut self, light: &Plane, strength: f32) {
        for channel in &mut self.channels {
            let pixels = channel.values.iter_mut().zip(&light.values);
            pixels.for_each(|(v, n)| *v += (*v + 0.1) * strength * n);
        }
    }

    /// Uneven light, a colour cast, a lens that blurs by `blur` pixels, sharpening and noise.
    pub fn photograph(mut self, blur: f32, rng: &mut Rng) -> RgbImage {
        let (width, height) = self.size();
        self.mottle(width.max(height) as f32 * rng.between(0.4, 1.2), rng.between(0.0, 0.14), rng);
        let exposure =
            if rng.chance(0.25) { rng.between(0.55, 1.0) } else { rng.between(0.88, 1.1) };
        let veil = rng.between(0.0, 1.0).powi(3) * 0.15;
        let sharpen = if rng.chance(0.25) { rng.between(0.3, 1.2) } else { 0.0 };
        let noise_level = rng.scale_between(0.004, 0.045);
        let noise = textures::noise(self.size(), *rng.pick(&[1.0, 1.0, 1.7]), rng);
        let mut pixels = vec![0; width * height * 3];
        for (index, channel) in self.channels.into_iter().enumerate() {
            let gain = exposure * (1.0 + rng.jitter(0.02)) * (1.0 - veil);
            let mut channel = channel.blurred(blur);
            if sharpen > 0.0 {
                channel =
                    channel.clone().blurred(1.2).with(&channel, |soft, v| v + (v - soft) * sharpen);
            }
            let exposed = channel.with(&noise, |v, n| (v * gain + veil + n * noise_level) * 255.0);
            pixels
                .as_chunks_mut::<3>()
                .0
                .iter_mut()
                .zip(exposed.values)
                .for_each(|(p, v)| p[index] = v as u8);
        }
        RgbImage::from_raw(width as u32, height as u32, pixels).expect("three bytes a pixel")
    }
}
