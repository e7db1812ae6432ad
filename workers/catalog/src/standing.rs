//! What a label is taken to say, after clustering and review, and whether it needs a person.

use chrono::DateTime;
use pinscribe_proto::{Covered, Flag, Label, Script, Verdict, plain_name};
use pinscribe_text::cluster::{Agreement, Clustering, Member, Transcript};
use pinscribe_text::labels::LONGEST_TEXT;
use pinscribe_text::wording::VOUCHED;
use serde::Serialize;

use crate::decisions::{Decisions, Made, Precedent, Ruling};

pub const ILLEGIBLE: &str = "[illegible]";
/// Flags that say only that the reader was unsure, which the label's copies can settle.
const LIFTED_BY_COPIES: [&str; 3] = ["doubtful", "differs_from_cluster", "unconfirmed"];
static CERTAIN: [f32; LONGEST_TEXT] = [1.0; LONGEST_TEXT];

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
}

/// The text of a printed label, if its code spells out all that the reader doubted. Where the
/// print is the code and no more, that also settles O against 0 and I against 1.
fn settled_by_code(label: &Label) -> Option<&str> {
    let [code] = &label.codes[..] else { return None };
    let shape = |character| match character {
        'O' => '0',
        'I' | 'l' => '1',
        other => other,
    };
    let coded = Vec::from_iter(code.text.chars().filter(|character| !character.is_whitespace()));
    let read = label.text.chars().zip(label.confidences.iter().copied());
    let (read, confidences): (Vec<char>, Vec<f32>) =
        read.filter(|(character, _)| !character.is_whitespace()).unzip();
    if coded.is_empty() || label.flags().any(|flag| flag != Flag::Doubtful) {
        return None;
    }
    if read != coded && read.iter().copied().map(shape).eq(coded.iter().copied().map(shape)) {
        return Some(&code.text);
    }
    let start = read.windows(coded.len()).position(|window| window == coded)?;
    let mut rest = confidences[..start].iter().chain(&confidences[start + coded.len()..]);
    rest.all(|&confidence| confidence >= VOUCHED).then_some(&label.text)
}

fn certain<'a>(label: &'a Label, text: &'a str) -> Option<Transcript<'a>> {
    let (code, confidences) =
        (label.codes.first().map_or("", |code| &code.text), CERTAIN.get(..text.chars().count())?);
    (!text.is_empty()).then_some(Transcript { text, confidences, code, stands_alone: false })
}

/// What the reader made of a label, unless it says nothing.
pub fn transcript(label: &Label) -> Option<Transcript<'_>> {
    if let Some(text) = settled_by_code(label) {
        return certain(label, text);
    }
    let code = label.codes.first().map_or("", |code| &code.text);
    let by_hand = matches!(label.script(), Script::Handwritten | Script::Mixed);
    let stands_alone = by_hand || label.flags().any(|flag| flag == Flag::CutOff);
    (!label.text.is_empty()).then_some(Transcript {
        text: &label.text,
        confidences: &label.confidences,
        code,
        stands_alone,
    })
}

/// Whether the reading may be doubtful, but is whole and of print.
fn may_inherit(label: &Label, ruling: &Ruling) -> bool {
    let is_whole = label.flags().all(|flag| flag == Flag::Doubtful);
    is_whole && !ruling.is_split && ruling.pending.is_none() && !label.text.is_empty()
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
    certain(label, text).filter(|_| made.decision.verdict() == Verdict::Text)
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
        if decided.is_none() {
            let is_copy =
                standing.member.is_some_and(|member| member.agreement != Agreement::Differs);
            match decisions
                .precedent(standing.consensus)
                .or_else(|| decisions.precedent(&label.text))
            {
                Some(Precedent::Inherit(made, covered))
                    if is_copy && may_inherit(label, &ruling) =>
                {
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
        };
        match member {
            Some(Member { agreement: Agreement::Differs, .. }) => {
                standing.flag("differs_from_cluster")
            }
            Some(Member { cluster, .. }) if cluster.is_vouched && cluster.size > 1 => {
                standing.flags.retain(|flag| !LIFTED_BY_COPIES.contains(&flag.as_str()));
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

#[cfg(test)]
mod tests {
    use pinscribe_proto::Code;

    use super::*;

    #[test]
    fn a_code_settles_only_what_it_spells() {
        let settled = |text: &str, doubted: usize| {
            let confidences =
                (0..text.len()).map(|at| if at == doubted { 0.5 } else { 1.0 }).collect();
            let codes = vec![Code { text: "ZO0123".into(), ..Code::default() }];
            settled_by_code(&Label { text: text.into(), confidences, codes, ..Label::default() })
                .map(String::from)
        };
        assert_eq!(settled("Z00123", 1).unwrap(), "ZO0123");
        assert_eq!(settled("Mus.\nZO 0123", 6).unwrap(), "Mus.\nZO 0123");
        assert_eq!([settled("Mus.\nZO0123", 1), settled("ZO0128", 5)], [None, None]);
    }
}
