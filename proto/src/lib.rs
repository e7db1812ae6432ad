//! The messages of `pipeline.proto`, which stages exchange, and of `log.proto`, which the store
//! keeps.

include!(concat!(env!("OUT_DIR"), "/pinscribe.rs"));

/// An enum value as users see it: `cut_off` for `FLAG_CUT_OFF`.
pub fn plain_name(proto_name: &str) -> String {
    proto_name.split_once('_').map_or(proto_name, |(_, name)| name).to_ascii_lowercase()
}

impl Label {
    /// That of the weakest character, since one wrong digit makes a wrong record.
    pub fn confidence(&self) -> f32 {
        let marks = self.text.chars().zip(&self.confidences).filter(|(c, _)| !c.is_whitespace());
        let unread = if self.kind() == Kind::Empty && self.flags.is_empty() { 1.0 } else { 0.0 };
        marks.map(|(_, &confidence)| confidence).reduce(f32::min).unwrap_or(unread)
    }

    pub fn flag(&mut self, flag: Flag) {
        if let Err(position) = self.flags.binary_search(&flag.into()) {
            self.flags.insert(position, flag.into());
        }
    }
}

impl Recipe {
    pub fn runs(&self, stage: Stage) -> bool {
        !self.skipped().any(|skipped| skipped == stage)
    }
}

impl From<entry::Event> for Entry {
    fn from(event: entry::Event) -> Self {
        Self { event: Some(event) }
    }
}
