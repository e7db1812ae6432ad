//! Reference rulers: from a person's marks to a message, and from messages to a library.

use pinscribe_imaging::codec::{DecodeError, Encoded, encode_jpeg};
use pinscribe_imaging::geometry::{Point, Rect, TurnedRect};
use pinscribe_imaging::resample::grey;
use pinscribe_proto::{self as proto, Photo};
use pinscribe_rulers::{Descriptor, Keypoint, Library, Reference};

use crate::scale::decode_grey;
use crate::{Result, shapes};

const LONGEST_NAME: usize = 100;
/// Closer ticks could not be marked to a few percent.
const FEWEST_PIXELS: f32 = 30.0;
/// In centimetres, from a microscope's bar to a tape.
const LENGTHS: std::ops::RangeInclusive<f32> = 0.0001..=1000.0;

#[derive(Default)]
pub struct References {
    pub(crate) library: Library,
    /// Changes with the set, and is empty for none.
    pub id: String,
}

impl References {
    pub fn new(messages: Vec<proto::Reference>, id: String) -> Result<Self> {
        let references = messages.into_iter().map(opened).collect::<Result<_>>()?;
        Ok(Self { library: Library::new(references), id })
    }

    /// Whether measuring the photo again would change nothing.
    pub fn were_tried_on(&self, photo: &Photo) -> bool {
        photo.strips.is_empty()
            || photo.scale.as_ref().is_some_and(|scale| scale.library == self.id)
    }
}

fn opened(message: proto::Reference) -> Result<Reference> {
    let strip = decode_grey(&message.strip)?;
    let stored = message.places.as_chunks().0.iter().zip(message.descriptors.as_chunks().0);
    let keypoints = match message.keypoint_revision {
        Reference::KEYPOINT_REVISION => stored
            .map(|(&[x, y, size], &bits)| Keypoint {
                at: Point::new(x, y),
                size,
                descriptor: Descriptor(bits),
            })
            .collect(),
        _ => Reference::keypoints_of(&strip),
    };
    Ok(Reference {
        name: message.name,
        strip,
        ends: [message.from, message.to].map(shapes::point),
        cm: message.cm,
        keypoints,
    })
}

pub enum Outline {
    Unknown,
    /// Upright, however the ruler lies in it.
    Box(Rect),
    Polygon(Vec<Point>),
}

/// What a person says of a ruler, in the photo's pixels.
pub struct Annotation {
    pub name: String,
    pub outline: Outline,
    /// Two ticks, which are `cm` apart.
    pub ends: [Point; 2],
    pub cm: f32,
}

#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    #[error("a name has 1 to {LONGEST_NAME} characters, and no line break")]
    Name,
    #[error("the length must be from 0.0001 to 1000 cm")]
    Length,
    #[error("the two ticks must be {FEWEST_PIXELS} pixels apart or more")]
    TooClose,
    #[error("the two ticks must lie in the photo, which is {0} × {1} pixels")]
    OutsidePhoto(u32, u32),
    #[error("the two ticks must lie in the ruler's box")]
    OutsideBox,
    #[error("too little there tells this ruler from others; take in its numerals or words")]
    TooPlain,
    #[error(transparent)]
    Image(#[from] DecodeError),
}

impl Annotation {
    fn place(&self, size: (u32, u32)) -> std::result::Result<TurnedRect, Unusable> {
        let [from, to] = self.ends;
        let (frame, name) = (Rect::of_size(size), self.name.trim());
        let holds_both = |rect: Rect| self.ends.iter().all(|&end| rect.grown(2.0).contains(end));
        let bounds = match &self.outline {
            Outline::Unknown => frame,
            Outline::Box(bounds) => *bounds,
            Outline::Polygon(corners) => Rect::around(corners.iter().copied()).unwrap_or_default(),
        };
        let checks = [
            (
                (1..=LONGEST_NAME).contains(&name.chars().count())
                    && !name.contains(char::is_control),
                Unusable::Name,
            ),
            (LENGTHS.contains(&self.cm), Unusable::Length),
            (holds_both(frame), Unusable::OutsidePhoto(size.0, size.1)),
            ((to - from).length() >= FEWEST_PIXELS, Unusable::TooClose),
            (holds_both(bounds), Unusable::OutsideBox),
        ];
        if let Some((_, fault)) = checks.into_iter().find(|(holds, _)| !holds) {
            return Err(fault);
        }
        let inside = |at: &Point| Point::new(at.x.clamp(0.0, frame.x1), at.y.clamp(0.0, frame.y1));
        let place = match &self.outline {
            Outline::Unknown => None,
            Outline::Box(_) => Reference::outline_in(bounds.intersection(frame), self.ends),
            Outline::Polygon(corners) => {
                TurnedRect::around(corners.iter().map(inside), (to - from).angle())
                    .filter(|place| place.height > 4.0)
            }
        };
        Ok(place.unwrap_or_else(|| Reference::outline_around(self.ends, self.cm)))
    }

    /// `file` is the photo's.
    pub fn reference(&self, file: &[u8]) -> std::result::Result<proto::Reference, Unusable> {
        let encoded = Encoded::open(file)?;
        let place = self.place(encoded.size)?;
        let reference = Reference::cut(
            self.name.trim().into(),
            &grey(&encoded.decode(1.0)?),
            place,
            self.ends,
            self.cm,
        );
        if !reference.is_recognisable() {
            return Err(Unusable::TooPlain);
        }
        let (keypoints, [from, to]) =
            (&reference.keypoints, reference.ends.map(|end| Some(shapes::point_message(end))));
        Ok(proto::Reference {
            strip: encode_jpeg(&reference.strip, 95),
            from,
            to,
            cm: reference.cm,
            keypoint_revision: Reference::KEYPOINT_REVISION,
            places: keypoints.iter().flat_map(|one| [one.at.x, one.at.y, one.size]).collect(),
            descriptors: keypoints.iter().flat_map(|one| one.descriptor.0).collect(),
            name: reference.name,
        })
    }
}
