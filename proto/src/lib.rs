//! The messages of `pipeline.proto`, which stages fill in, of `log.proto` and `journal.proto`,
//! which the store keeps, of `work.proto`, which workers exchange, and of `invertebrates.proto`.

use std::sync::LazyLock;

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

impl Photo {
    /// Only one that is beyond doubt.
    pub fn found_scale(&self) -> Option<&Scale> {
        self.scale.as_ref().filter(|scale| scale.doubt() == Doubt::None)
    }
}

impl Recipe {
    pub fn runs(&self, stage: Stage) -> bool {
        !self.skipped().any(|skipped| skipped == stage)
    }
}

impl Stage {
    /// In the order that a photo takes.
    pub const ALL: [Self; 8] = [
        Self::Ingest,
        Self::Detect,
        Self::Classify,
        Self::Orient,
        Self::Ocr,
        Self::Parse,
        Self::Scale,
        Self::Reduce,
    ];

    /// Comes before its name in that of its worker.
    pub const PREFIX: &str = "pinscribe-";

    /// Every stage that has a worker and a queue.
    pub fn workers() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().chain([Self::Taxa])
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::workers().find(|stage| stage.name() == name)
    }

    pub fn program(self) -> String {
        format!("{}{}", Self::PREFIX, self.name())
    }

    pub fn name(self) -> String {
        plain_name(self.as_str_name())
    }
}

impl Lane {
    /// The more urgent first.
    pub const ALL: [Self; 2] = [Self::Live, Self::Backfill];

    pub fn name(self) -> String {
        plain_name(self.as_str_name())
    }
}

impl Sighting {
    pub fn ticket(&self) -> &Ticket {
        static NONE: LazyLock<Ticket> = LazyLock::new(Ticket::default);
        self.ticket.as_ref().unwrap_or(&NONE)
    }
}

impl Ticket {
    /// Of two tickets for one location, that with the greater rank counts.
    pub fn rank(&self) -> (u64, u64) {
        (self.submitted, self.redone)
    }
}

impl Task {
    pub fn sighting(&self) -> &Sighting {
        static NONE: LazyLock<Sighting> = LazyLock::new(Sighting::default);
        self.sighting.as_ref().unwrap_or(&NONE)
    }

    pub fn ticket(&self) -> &Ticket {
        self.sighting().ticket()
    }

    /// Sends the task to the reducer as one that failed at its present stage.
    pub fn fail(&mut self, cause: String) {
        let failure = Failure { stage: self.stage, cause };
        self.sighting.get_or_insert_default().ticket.get_or_insert_default().failure =
            Some(failure);
        (self.photo, self.draft) = (None, String::new());
        self.set_stage(Stage::Reduce);
    }
}

impl From<entry::Event> for Entry {
    fn from(event: entry::Event) -> Self {
        Self { event: Some(event) }
    }
}
