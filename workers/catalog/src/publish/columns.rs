//! The columns of exported tables.

use std::borrow::Cow;
use std::str::FromStr;

use pinscribe_fields::{Interval, Term};
use serde_json::json;

use super::Format;
use crate::collection::Occurrence;

const PARTICLES: [&str; 14] =
    ["de", "van", "von", "der", "den", "da", "do", "dos", "du", "la", "le", "del", "di", "al"];

const SPECIFY: &str = "catalogNumber=Catalog Number,occurrenceID=GUID,\
    otherCatalogNumbers=Alt Cat Number,family=Family,genus=Genus,specificEpithet=Species,\
    infraspecificEpithet=Subspecies,identificationQualifier=Qualifier,\
    determinerFirstName=Determiner First Name,determinerLastName=Determiner Last Name,\
    determinedDate=Determined Date,typeStatus=Type Status,\
    previousIdentifications=Determination Remarks,sex=Sex,lifeStage=Stage,individualCount=Count,\
    eventID=Collecting Event GUID,startDate=Start Date,endDate=End Date,\
    verbatimEventDate=Verbatim Date,collectorFirstName1=Collector First Name 1,\
    collectorLastName1=Collector Last Name 1,collectorFirstName2=Collector First Name 2,\
    collectorLastName2=Collector Last Name 2,collectorFirstName3=Collector First Name 3,\
    collectorLastName3=Collector Last Name 3,collectorFirstName4=Collector First Name 4,\
    collectorLastName4=Collector Last Name 4,recordedBy=Verbatim Collectors,\
    fieldNumber=Station Field Number,samplingProtocol=Method,habitat=Habitat,\
    associatedTaxa=Associated Taxa,country=Country,stateProvince=State,county=County,island=Island,\
    locality=Locality Name,verbatimLocality=Verbatim Locality,\
    minimumElevationInMeters=Min Elevation,maximumElevationInMeters=Max Elevation,\
    verbatimElevation=Verbatim Elevation,decimalLatitude=Latitude1,decimalLongitude=Longitude1,\
    geodeticDatum=Datum,drawer=Storage,verbatimLabel=Label Text,occurrenceRemarks=Remarks,\
    informationWithheld=Information Withheld,confirmed=Confirmed Fields,assumed=Assumed Fields";
const MAPPING: &str = "image,fileName,catalogNumber,occurrenceID,specimen,pinOrder,side,pxPerCm";

/// What is known of one line of a table besides its occurrence.
#[derive(Default)]
pub struct Line<'a> {
    /// Why it needs review.
    pub reasons: &'a str,
    pub images: &'a str,
    /// Of a mapping's one image.
    pub file_name: &'a str,
    pub pin_order: Option<u32>,
    pub side: &'a str,
    pub px_per_cm: Option<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Term(Term),
    Specimen,
    NeedsReview,
    Reasons,
    Confirmed,
    Assumed,
    Drawer,
    DynamicProperties,
    Images,
    FileName,
    PinOrder,
    Side,
    PxPerCm,
    StartDate,
    EndDate,
    DeterminedDate,
    /// Of the collector with this number, or for 0 of the determiner.
    FirstName(usize),
    LastName(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub source: Source,
    pub heading: String,
}

impl FromStr for Column {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, heading) = text.split_once('=').unwrap_or((text, text));
        let plain = name.trim().to_lowercase();
        let collector =
            |start| plain.strip_prefix(start)?.parse().ok().filter(|&number: &usize| number > 0);
        let source = match plain.as_str() {
            "specimen" => Source::Specimen,
            "needsreview" => Source::NeedsReview,
            "reasons" => Source::Reasons,
            "confirmed" => Source::Confirmed,
            "assumed" => Source::Assumed,
            "drawer" => Source::Drawer,
            "dynamicproperties" => Source::DynamicProperties,
            "image" | "images" => Source::Images,
            "filename" => Source::FileName,
            "pinorder" => Source::PinOrder,
            "side" => Source::Side,
            "pxpercm" => Source::PxPerCm,
            "startdate" => Source::StartDate,
            "enddate" => Source::EndDate,
            "determineddate" => Source::DeterminedDate,
            "determinerfirstname" => Source::FirstName(0),
            "determinerlastname" => Source::LastName(0),
            _ => (Term::named(name).map(Source::Term))
                .or(collector("collectorfirstname").map(Source::FirstName))
                .or(collector("collectorlastname").map(Source::LastName))
                .ok_or_else(|| format!("\"{name}\" is no column; docs/exports.md lists them"))?,
        };
        Ok(Self { source, heading: heading.trim().into() })
    }
}

pub fn defaults(format: Format) -> Vec<Column> {
    let terms = Vec::from_iter(Term::ALL.iter().map(|term| term.name())).join(",");
    let list = match format {
        Format::Csv | Format::Xlsx => {
            format!("needsReview,reasons,{terms},drawer,confirmed,assumed,specimen,images")
        }
        Format::Dwca => format!("{terms},dynamicProperties"),
        Format::Symbiota => {
            let terms = terms.replace(",eventDate,", ",startDate=eventDate,endDate=eventDate2,");
            format!("{terms},drawer=storageLocation,dynamicProperties")
        }
        Format::Specify => SPECIFY.into(),
        Format::Mapping => MAPPING.into(),
    };
    list.split(',').map(|column| column.parse().expect("the defaults are valid")).collect()
}

/// Parts `P. D. van Hurd` or `van Hurd, P. D.` into first names and last.
fn first_and_last(name: &str) -> (&str, &str) {
    if let Some((last, first)) = name
        .split_once(", ")
        .filter(|(_, first)| !["Jr", "Sr"].contains(&first.trim_end_matches('.')))
    {
        return (first.trim(), last);
    }
    let mut starts = name
        .char_indices()
        .filter(|&(at, _)| at == 0 || name[..at].ends_with([' ', '.']))
        .map(|(at, _)| at);
    let word = |at: usize| name[at..].split([' ', '.', ',']).next().unwrap_or_default();
    let is_surname =
        |&at: &usize| word(at).chars().count() > 1 && !["Jr", "Sr"].contains(&word(at));
    let particle =
        starts.clone().find(|&at| at > 0 && PARTICLES.contains(&word(at).to_lowercase().as_str()));
    match particle.or(starts.rfind(is_surname)) {
        // `Hurd P.D.`
        Some(0) if name.contains(' ') => {
            name.split_once(' ').map_or(("", name), |(last, first)| (first, last))
        }
        at => (name[..at.unwrap_or(0)].trim(), &name[at.unwrap_or(0)..]),
    }
}

fn names(terms: &[Term]) -> Vec<&'static str> {
    terms.iter().map(|term| term.name()).collect()
}

impl Source {
    pub fn is_number(self) -> bool {
        matches!(self, Self::Term(term) if term.is_number())
            || matches!(self, Self::PinOrder | Self::PxPerCm)
    }

    /// `date_format` has `YYYY`, `MM` and `DD`; a month or day that is not known is `00`.
    pub fn cell<'a>(
        self,
        occurrence: &'a Occurrence,
        line: &Line<'a>,
        date_format: &str,
    ) -> Cow<'a, str> {
        let date = |term| occurrence.get(term).and_then(|date| date.parse::<Interval>().ok());
        let spelt = |day: Option<(u32, u32, u32)>| {
            let spell = |(year, month, day): (u32, u32, u32)| {
                date_format
                    .replace("YYYY", &year.to_string())
                    .replace("MM", &format!("{month:02}"))
                    .replace("DD", &format!("{day:02}"))
            };
            day.map(spell).unwrap_or_default().into()
        };
        let person = |number: usize| {
            let list =
                occurrence.get(if number == 0 { Term::IdentifiedBy } else { Term::RecordedBy });
            let mut people = list
                .into_iter()
                .flat_map(|list| list.split(" | "))
                .filter(|name| *name != "et al.");
            people.nth(number.saturating_sub(1)).map(first_and_last).unwrap_or_default()
        };
        match self {
            Self::Term(term) => occurrence.get(term).unwrap_or_default().into(),
            Self::Specimen => occurrence.specimen.as_str().into(),
            Self::NeedsReview => if line.reasons.is_empty() { "no" } else { "yes" }.into(),
            Self::Reasons => line.reasons.into(),
            Self::Confirmed => names(&occurrence.confirmed).join(" | ").into(),
            Self::Assumed => names(&occurrence.assumed).join(" | ").into(),
            Self::Drawer => occurrence.drawer.as_str().into(),
            Self::DynamicProperties => {
                json!({"confirmedByAPerson": occurrence.confirmed, "assumed": occurrence.assumed})
                    .to_string()
                    .into()
            }
            Self::Images => line.images.into(),
            Self::FileName => line.file_name.into(),
            Self::PinOrder => {
                line.pin_order.map(|order| order.to_string()).unwrap_or_default().into()
            }
            Self::Side => line.side.into(),
            Self::PxPerCm => {
                line.px_per_cm.map(|scale| scale.to_string()).unwrap_or_default().into()
            }
            Self::StartDate => spelt(date(Term::EventDate).map(|date| date.first)),
            Self::EndDate => spelt(
                date(Term::EventDate).filter(|date| date.last != date.first).map(|date| date.last),
            ),
            Self::DeterminedDate => spelt(date(Term::DateIdentified).map(|date| date.first)),
            Self::FirstName(number) => person(number).0.into(),
            Self::LastName(number) => person(number).1.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_parted_at_the_surname() {
        for (name, parts) in [
            ("P.D.Hurd", ("P.D.", "Hurd")),
            ("Hurd, Paul D.", ("Paul D.", "Hurd")),
            ("Hurd P.D.", ("P.D.", "Hurd")),
            ("P. Hurd, Jr.", ("P.", "Hurd, Jr.")),
            ("A. van der Goot", ("A.", "van der Goot")),
            ("Mey", ("", "Mey")),
        ] {
            assert_eq!(first_and_last(name), parts);
        }
    }
}
