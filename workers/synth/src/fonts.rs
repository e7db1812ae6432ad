//! Typefaces as outlines, scaled so that a capital is one unit high on a baseline at zero.

use std::collections::HashMap;
use std::path::Path as FilePath;
use std::{fs, io};

use fastrand::Rng;
use pinscribe_imaging::inputs::ALPHABET;
use tiny_skia::{Path, PathBuilder, Transform};
use ttf_parser::{Face, OutlineBuilder};

use crate::chance::Chance;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    Print,
    Typewriter,
    Hand,
}

#[derive(Clone)]
pub struct Glyph {
    pub outline: Option<Path>,
    pub advance: f32,
}

pub struct Font {
    glyphs: HashMap<char, Glyph>,
    italic: bool,
}

impl Font {
    fn parse(bytes: &[u8], family: Family) -> Option<Self> {
        let face = Face::parse(bytes, 0).ok()?;
        let top = |c| Some(f32::from(face.glyph_bounding_box(face.glyph_index(c)?)?.y_max));
        let capital = match family {
            // Scripts flourish their capitals, so other letters have a say in their size.
            Family::Hand => (top('H')? + top('8')? + top('d')? + 1.5 * top('n')?) / 4.0,
            _ => top('H')?,
        };
        let upright = Transform::from_scale(1.0 / capital, -1.0 / capital);
        let glyph = |character| {
            let id = face.glyph_index(character)?;
            let mut pen = Tracer(PathBuilder::new());
            face.outline_glyph(id, &mut pen);
            let outline = pen.0.finish().and_then(|path| path.transform(upright));
            let advance = f32::from(face.glyph_hor_advance(id)?) / capital;
            (outline.is_some() || character == ' ')
                .then_some((character, Glyph { outline, advance }))
        };
        Some(Self {
            glyphs: ALPHABET.chars().filter_map(glyph).collect(),
            italic: face.is_italic(),
        })
    }
}

pub struct Fonts {
    families: [Vec<Font>; 3],
    fallback: Font,
}

impl Fonts {
    /// A few faces that travel with the program: enough for samples and tests, not for training.
    pub fn built_in() -> Self {
        let parse = |bytes| Font::parse(bytes, Family::Print).expect("DejaVu is a valid font");
        let print = [dejavu::sans::regular(), dejavu::serif::regular()];
        Self {
            families: [print.map(parse).into(), vec![parse(dejavu::sans_mono::regular())], vec![]],
            fallback: parse(dejavu::sans::regular()),
        }
    }

    /// Adds the fonts in the subfolders `print`, `typewriter` and `hand`.
    pub fn with_folder(mut self, folder: &FilePath) -> io::Result<Self> {
        let families =
            [("print", Family::Print), ("typewriter", Family::Typewriter), ("hand", Family::Hand)];
        for (name, family) in families {
            let files = fs::read_dir(folder.join(name))?.map(|entry| Ok(entry?.path()));
            let mut files = files.collect::<io::Result<Vec<_>>>()?;
            files.sort();
            for file in files {
                self.families[family as usize].extend(Font::parse(&fs::read(file)?, family));
            }
        }
        Ok(self)
    }

    pub fn choose(&self, family: Family, rng: &mut Rng) -> &Font {
        let fonts = &self.families[family as usize];
        if fonts.is_empty() {
            return &self.fallback;
        }
        let font = rng.pick(fonts);
        // A third of the faces are italic, but few labels are.
        if font.italic && rng.chance(0.75) { rng.pick(fonts) } else { font }
    }

    pub fn glyph<'a>(&'a self, font: &'a Font, character: char) -> Option<&'a Glyph> {
        font.glyphs.get(&character).or_else(|| self.fallback.glyphs.get(&character))
    }
}

struct Tracer(PathBuilder);

impl OutlineBuilder for Tracer {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}
