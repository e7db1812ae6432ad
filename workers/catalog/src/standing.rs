//! What a label is taken to say, after clustering and review, and whether it needs a person.

use chrono::DateTime;
use pinscribe_proto::{Covered, Flag, Label, Opinion, Script, Verdict, plain_name};
use pinscribe_text::cluster::{Agreement, Clustering, Member, Transcript};
use pinscribe_text::labels::is_mere_doubt;
use serde::Serialize;

use crate::decisions::{Decisions, Made, Precedent, Ruling};
use crate::opinions::{Opinions, agree};

pub const ILLEGIBLE: &str = "[illegible]";

#[derive(Clone, Copy, Debug, PartialEq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Review {
    Confirmed,
    /// It safely matches labels that a person confirmed.
    Inherited,
    Illegible,
    Removed,
}

#[derive(Serialize)]
pub struct Standing<'a> {
    pub cluster: Option<String>,
    cluster_size: usize,
    pub consensus: &'a str,
    pub series: Option<&'a str>,
    pub needs_review: bool,
    pub flags: Vec<String>,
    pub review: Option<Review>,
    pub reviewed_by: Option<&'a str>,
    pub reviewed_at: Option<String>,
    #[serde(skip)]
    pub text: &'a str,
    #[serde(skip)]
    pub member: Option<Member<'a>>,
    /// The label whose decisions hold for this one.
    #[serde(skip)]
    pub decided_label: Option<&'a str>,
    /// The consensus of which it is a whole, printed copy.
    #[serde(skip)]
    pub copy_of: Option<&'a str>,
    #[serde(skip)]
    pub opinions: Vec<&'a Opinion>,
}

fn code(label: &Label) -> &str {
    label.codes.first().map_or("", |code| &code.text)
}

fn as_read(label: &Label) -> Option<Transcript<'_>> {
    let by_hand = matches!(label.script(), Script::Handwritten | Script::Mixed);
    let stands_alone = by_hand || label.flags().any(|flag| flag == Flag::CutOff);
    (!label.text.is_empty()).then_some(Transcript {
        text: &label.text,
        confidences: &label.confidences,
        code: code(label),
        stands_alone,
    })
}

/// Whether the reading may be doubtful, but is whole and of print.
fn is_whole(label: &Label) -> bool {
    label.flags().all(|flag| flag == Flag::Doubtful)
}

fn settled_by_code(label: &Label) -> Option<Transcript<'_>> {
    as_read(label).filter(|_| is_whole(label))?.settled_by_code()
}

/// What the reader made of a label, unless it says nothing.
pub fn transcript(label: &Label) -> Option<Transcript<'_>> {
    settled_by_code(label).or_else(|| as_read(label))
}

fn may_inherit(label: &Label, ruling: &Ruling) -> bool {
    is_whole(label) && !ruling.is_split && ruling.pending.is_none() && !label.text.is_empty()
}

/// The decision that gives the label its text, by its own reading or by being about it.
fn decided<'a>(
    decisions: &'a Decisions,
    label: &Label,
    ruling: &Ruling<'a>,
) -> Option<(&'a Made, &'a Covered)> {
    ruling.settled.or_else(|| {
        match decisions.precedent(&label.text).filter(|_| may_inherit(label, ruling))? {
            Precedent::Inherit(made, covered) => Some((made, covered)),
            Precedent::Warn(_) => None,
        }
    })
}

fn amended<'a>(
    label: &'a Label,
    ruling: &Ruling,
    decided: Option<(&Made, &'a Covered)>,
) -> Option<Transcript<'a>> {
    let Some((made, Covered { text, .. })) = decided else {
        // A code of its own keeps it out of its former cluster.
        let apart = |own: Transcript<'a>| Transcript {
            code: if own.code.is_empty() { "\0split" } else { own.code },
            stands_alone: true,
            ..own
        };
        return transcript(label).map(|own| if ruling.is_split { apart(own) } else { own });
    };
    Transcript::certain(text, code(label)).filter(|_| made.decision.verdict() == Verdict::Text)
}

/// What clustering is to know of a label.
pub fn reviewed_transcript<'a>(
    decisions: &'a Decisions,
    label: &'a Label,
) -> Option<Transcript<'a>> {
    let ruling = decisions.ruling(&label.id);
    amended(label, &ruling, decided(decisions, label, &ruling))
}

impl<'a> Standing<'a> {
    pub fn of(clustering: &'a Clustering, decisions: &'a Decisions, label: &'a Label) -> Self {
        let ruling = decisions.ruling(&label.id);
        let mut decided = decided(decisions, label, &ruling);
        let flags = label.flags().filter(|_| settled_by_code(label).is_none());
        let flags = flags.map(|flag| plain_name(flag.as_str_name())).collect();
        let mut standing = Self::new(clustering, amended(label, &ruling, decided), flags);
        standing.text = &label.text;
        let is_copy = standing.member.is_some_and(|member| member.agreement != Agreement::Differs);
        standing.copy_of = (is_copy && may_inherit(label, &ruling)).then_some(standing.consensus);
        if decided.is_none() {
            match decisions
                .precedent(standing.consensus)
                .or_else(|| decisions.precedent(&label.text))
            {
                Some(Precedent::Inherit(made, covered)) if standing.copy_of.is_some() => {
                    decided = Some((made, covered))
                }
                Some(Precedent::Warn(_)) => standing.flag("corrected_elsewhere"),
                Some(Precedent::Inherit(_, covered)) if covered.text != standing.consensus => {
                    standing.flag("corrected_elsewhere")
                }
                _ => {}
            }
            if ruling.is_split {
                standing.flag("split_off");
            }
        }
        if let Some((made, covered)) = decided {
            standing.settle(made, covered, ruling.settled.is_some());
        }
        match ruling.pending.map(|made| (made.is_waiting, made.decision.verdict())) {
            Some((true, _)) => standing.flag("waits_for_curator"),
            Some((_, Verdict::Reshoot)) => standing.flag("reshoot_wanted"),
            Some(_) => standing.flag("asked_curator"),
            None => {}
        }
        standing
    }

    /// An engine that agrees lifts mere doubt. One that differs changes nothing unless it is
    /// `preferred`, and then the label stays in review.
    pub(crate) fn heed(&mut self, opinions: &'a Opinions, label: &Label, preferred: &str) {
        self.opinions = opinions.on(label, self.copy_of);
        if self.review.is_some() || !self.needs_review {
            return;
        }
        let said = self.opinions.iter().copied().filter(|opinion| !opinion.text.is_empty());
        let (agreeing, differing): (Vec<&Opinion>, Vec<&Opinion>) =
            said.partition(|opinion| agree(&opinion.text, self.consensus));
        if let Some(opinion) = differing.into_iter().find(|opinion| opinion.engine == preferred) {
            self.consensus = &opinion.text;
            self.flag("read_by_engine");
        } else if !agreeing.is_empty() && self.copy_of.is_some() {
            self.flags.retain(|flag| !is_mere_doubt(flag));
            self.needs_review = !self.flags.is_empty();
        }
    }

    fn settle(&mut self, made: &'a Made, covered: &'a Covered, is_own: bool) {
        (self.review, self.consensus) = match made.decision.verdict() {
            Verdict::Removed => (Some(Review::Removed), ""),
            Verdict::Illegible => (Some(Review::Illegible), ILLEGIBLE),
            _ => (
                Some(if is_own { Review::Confirmed } else { Review::Inherited }),
                covered.text.as_str(),
            ),
        };
        (self.flags, self.needs_review) = (vec![], false);
        (self.reviewed_by, self.decided_label) = (Some(&*made.person), Some(&*covered.label));
        self.reviewed_at = DateTime::from_timestamp_micros(made.time)
            .map(|time| time.format("%FT%TZ").to_string());
    }

    pub fn new(
        clustering: &'a Clustering,
        transcript: Option<Transcript<'a>>,
        flags: Vec<String>,
    ) -> Self {
        let text = transcript.map_or("", |transcript| transcript.text);
        let member = transcript.and_then(|transcript| clustering.find(transcript));
        let group = member.map(|member| &clustering.groups()[member.group]);
        let mut standing = Self {
            cluster: group.map(|group| group.id.to_string()),
            cluster_size: group.map_or(1, |group| group.size),
            consensus: member.map_or(text, |member| &member.cluster.consensus),
            series: member.and_then(|member| member.cluster.series.as_deref()),
            needs_review: false,
            flags,
            review: None,
            reviewed_by: None,
            reviewed_at: None,
            text,
            member,
            decided_label: None,
            copy_of: None,
            opinions: vec![],
        };
        match member {
            Some(Member { agreement: Agreement::Differs, .. }) => {
                standing.flag("differs_from_cluster")
            }
            Some(Member { cluster, .. }) if cluster.is_vouched && cluster.size > 1 => {
                standing.flags.retain(|flag| !is_mere_doubt(flag));
            }
            Some(Member { cluster, .. }) if !cluster.is_vouched && standing.flags.is_empty() => {
                standing.flag("unconfirmed")
            }
            _ => {}
        }
        standing.needs_review = !standing.flags.is_empty();
        standing
    }

    fn flag(&mut self, new: &str) {
        if !self.flags.iter().any(|flag| flag == new) {
            self.flags.push(new.into());
        }
        self.needs_review = true;
    }
}
