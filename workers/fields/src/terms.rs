//! The Darwin Core terms that a record can have, in the order of an export's columns.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

macro_rules! terms {
    ($($term:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Term { $($term,)* }

        impl Term {
            pub const ALL: &[Self] = &[$(Self::$term,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$term => $name,)* }
            }
        }
    };
}

terms! {
    OccurrenceId "occurrenceID",
    CatalogNumber "catalogNumber",
    OtherCatalogNumbers "otherCatalogNumbers",
    InstitutionCode "institutionCode",
    CollectionCode "collectionCode",
    BasisOfRecord "basisOfRecord",
    ScientificName "scientificName",
    ScientificNameAuthorship "scientificNameAuthorship",
    Family "family",
    Genus "genus",
    SpecificEpithet "specificEpithet",
    InfraspecificEpithet "infraspecificEpithet",
    IdentificationQualifier "identificationQualifier",
    VerbatimIdentification "verbatimIdentification",
    IdentifiedBy "identifiedBy",
    DateIdentified "dateIdentified",
    TypeStatus "typeStatus",
    PreviousIdentifications "previousIdentifications",
    Sex "sex",
    Caste "caste",
    LifeStage "lifeStage",
    IndividualCount "individualCount",
    EventId "eventID",
    EventDate "eventDate",
    Year "year",
    Month "month",
    Day "day",
    VerbatimEventDate "verbatimEventDate",
    RecordedBy "recordedBy",
    RecordNumber "recordNumber",
    FieldNumber "fieldNumber",
    SamplingProtocol "samplingProtocol",
    Habitat "habitat",
    AssociatedTaxa "associatedTaxa",
    EventRemarks "eventRemarks",
    Country "country",
    CountryCode "countryCode",
    StateProvince "stateProvince",
    County "county",
    Island "island",
    Locality "locality",
    VerbatimLocality "verbatimLocality",
    MinimumElevation "minimumElevationInMeters",
    MaximumElevation "maximumElevationInMeters",
    VerbatimElevation "verbatimElevation",
    DecimalLatitude "decimalLatitude",
    DecimalLongitude "decimalLongitude",
    GeodeticDatum "geodeticDatum",
    CoordinateUncertainty "coordinateUncertaintyInMeters",
    VerbatimCoordinates "verbatimCoordinates",
    VerbatimLabel "verbatimLabel",
    AssociatedMedia "associatedMedia",
    OccurrenceRemarks "occurrenceRemarks",
    InformationWithheld "informationWithheld",
}

impl Term {
    /// Case, spaces and punctuation do not count.
    pub fn named(name: &str) -> Option<Self> {
        let letters = String::from_iter(name.chars().filter(char::is_ascii_alphanumeric));
        Self::ALL.iter().copied().find(|term| term.name().eq_ignore_ascii_case(&letters))
    }

    pub fn is_number(self) -> bool {
        matches!(
            self,
            Self::IndividualCount
                | Self::Year
                | Self::Month
                | Self::Day
                | Self::MinimumElevation
                | Self::MaximumElevation
                | Self::DecimalLatitude
                | Self::DecimalLongitude
                | Self::CoordinateUncertainty
        )
    }

    /// Whether it tells of the collecting event or its place, and not of the one specimen.
    pub fn is_of_event(self) -> bool {
        (Self::EventDate..=Self::VerbatimCoordinates).contains(&self)
            && !matches!(self, Self::RecordNumber | Self::AssociatedTaxa)
    }

    pub fn is_verbatim(self) -> bool {
        self.name().starts_with("verbatim")
    }
}

impl Serialize for Term {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Term {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = <&str>::deserialize(deserializer)?;
        let term = Self::ALL.iter().find(|term| term.name() == name);
        term.copied().ok_or_else(|| D::Error::custom(format!("the term {name} is unknown")))
    }
}
