//! Decides which specimen an image shows: by mapping, else by its name, else by its code.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use pinscribe_proto::{Photo, Placement, Side};
use regex::Regex;

use crate::mapping::Mapping;

static CONVEYOR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^(?<specimen>.+)_label_(?<side>front|back)_(?<order>[0-9]+)[_.]")
        .expect("the pattern is valid")
});

#[derive(Default)]
pub struct Grouping {
    pub mapping: Option<Mapping>,
    /// Has a group named `specimen`, and may have `order` and `side`.
    pub name_pattern: Option<Regex>,
    pub conveyor_names: bool,
    /// Which codes name specimens.
    pub code_pattern: Option<Regex>,
}

pub fn side(word: &str) -> Option<Side> {
    match word.to_lowercase().as_str() {
        "front" | "f" | "recto" => Some(Side::Front),
        "back" | "b" | "verso" | "reverse" => Some(Side::Back),
        _ => None,
    }
}

/// A name means the same specimen whether a mapping, a file name or a code gave it.
pub fn named(name: &str) -> Placement {
    Placement { key: format!("name:{name}"), name: name.into(), ..Placement::default() }
}

impl Grouping {
    /// `location` is the whole path. A file that failed has no `photo`, and may have no place.
    pub fn place(&self, location: &str, photo: Option<&Photo>) -> Option<Placement> {
        self.before_reading(location).or_else(|| Some(self.after_reading(photo?)))
    }

    /// What the mapping or the file's name says.
    pub fn before_reading(&self, location: &str) -> Option<Placement> {
        let location = location.replace('\\', "/");
        let mapped = self.mapping.as_ref().and_then(|mapping| mapping.place(&location));
        mapped.or_else(|| self.by_name(&location))
    }

    /// What a code says. Failing that, the image is a specimen of its own.
    pub fn after_reading(&self, photo: &Photo) -> Placement {
        let alone =
            || Placement { key: format!("image:{}", photo.image_id), ..Placement::default() };
        self.by_code(photo).unwrap_or_else(alone)
    }

    fn by_name(&self, location: &str) -> Option<Placement> {
        let (folder, file) = location.rsplit_once('/').unwrap_or(("", location));
        let own = self.name_pattern.as_ref().and_then(|pattern| {
            by_pattern(pattern, if pattern.as_str().contains('/') { location } else { file })
        });
        own.or_else(|| {
            let mut placement = by_pattern(&CONVEYOR, file).filter(|_| self.conveyor_names)?;
            // A counter starts again in the next folder; only a UUID is safe across them.
            if placement.name.chars().filter(char::is_ascii_hexdigit).count() < 32 {
                placement.key = format!("{} in {folder}", placement.key);
            }
            Some(placement)
        })
    }

    fn by_code(&self, photo: &Photo) -> Option<Placement> {
        let pattern = self.code_pattern.as_ref()?;
        let codes =
            photo.labels.iter().flat_map(|label| &label.codes).map(|code| code.text.as_str());
        let codes: BTreeSet<&str> = codes.filter(|code| pattern.is_match(code)).collect();
        codes.first().filter(|_| codes.len() == 1).map(|code| named(code))
    }
}

fn by_pattern(pattern: &Regex, text: &str) -> Option<Placement> {
    let found = pattern.captures(text)?;
    let group = |name| found.name(name).map(|group| group.as_str()).filter(|text| !text.is_empty());
    Some(Placement {
        pin_order: group("order").and_then(|order| order.parse().ok()),
        side: group("side").and_then(side).unwrap_or_default().into(),
        ..named(group("specimen")?)
    })
}

#[cfg(test)]
mod tests {
    use pinscribe_proto::{Code, Label};

    use super::*;

    #[test]
    fn conveyor_names_span_folders_only_with_a_uuid() {
        let grouping = Grouping { conveyor_names: true, ..Grouping::default() };
        let key = |path: &str| grouping.place(path, None).unwrap().key;
        let uuid = "0b7c1f52-9e1d-4c55-8a3e-5d2f6a7b8c90";
        assert_eq!(
            key(&format!("/a/{uuid}_label_front_0001_label.jpg")),
            key(&format!("/b/{uuid}_label_back_0002_label.jpg"))
        );
        assert_ne!(
            key("/a/17_label_front_0001_label.jpg"),
            key("/b/17_label_front_0001_label.jpg")
        );
    }

    #[test]
    fn two_codes_that_could_name_the_specimen_name_none() {
        let label = |text: &str| Label {
            codes: vec![Code { text: text.into(), ..Code::default() }],
            ..Label::default()
        };
        let photo = Photo { labels: vec![label("ZMX1"), label("DRAWER7")], ..Photo::default() };
        let name = |pattern| {
            let grouping =
                Grouping { code_pattern: Regex::new(pattern).ok(), ..Grouping::default() };
            grouping.place("a.jpg", Some(&photo)).unwrap().name
        };
        assert_eq!([name("^ZMX"), name(".")], ["ZMX1", ""]);
    }
}
