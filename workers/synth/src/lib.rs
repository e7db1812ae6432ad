//! Generated specimen photos with their answers, for training, tests, samples and load tests.
//!
//! A [`Generator`] words a label from its grammar, sets it in its [`Fonts`] and puts it on paper
//! as a [`Card`]. Cards are laid out among rulers and insects and become a [`Photo`], whose
//! [`Object`]s say where every label, line and code is. The same seed gives the same photo.

mod canvas;
mod card;
mod chance;
mod fonts;
mod grammar;
mod ground;
mod label;
mod larvae;
mod photos;
mod props;
mod readings;
mod rulers;
mod sample;
mod scene;
mod shapes;
mod stock;
mod textures;
mod typeset;

pub use card::{Card, Class, Code, Line};
pub use chance::Chance;
pub use fastrand::Rng;
pub use fonts::Fonts;
pub use larvae::{Larva, cuvette};
pub use readings::{Reading, misread};
pub use rulers::{Design, Graduation, Laid};
pub use rxing::BarcodeFormat;
pub use scene::{Object, Photo};

pub struct Generator {
    fonts: Fonts,
    grammar: grammar::Grammar,
}

impl Generator {
    /// `more_words` adds choices to the rules of `grammar.txt`, in the same format.
    pub fn new(fonts: Fonts, more_words: &str) -> Self {
        Self { fonts, grammar: grammar::Grammar::new(more_words) }
    }
}

impl Default for Generator {
    fn default() -> Self {
        Self::new(Fonts::built_in(), "")
    }
}
