//! Which taxa belong to which, from a table with a column for each rank.

use std::collections::HashMap;

use pinscribe_proto::Candidate;
use pinscribe_text::table::{self, Column, Row};

use crate::numbers::is_blank;
use crate::{Error, Result, taxon_key};

/// The name that the references go by, and then the ranks from the lowest.
const COLUMNS: [Column; 10] = [
    Column::required(&["taxon", "scientificname", "name", "species"]),
    Column::optional(&["species"]),
    Column::optional(&["genus"]),
    Column::optional(&["subfamily"]),
    Column::optional(&["family"]),
    Column::optional(&["superfamily"]),
    Column::optional(&["suborder"]),
    Column::optional(&["order"]),
    Column::optional(&["class"]),
    Column::optional(&["phylum"]),
];

#[derive(Clone, Debug, PartialEq)]
pub struct Ranked {
    pub name: String,
    pub rank: &'static str,
}

/// By key, a taxon itself where its rank is known, and then all above it.
#[derive(Default)]
pub struct Taxonomy(HashMap<String, Vec<Ranked>>);

impl Taxonomy {
    pub fn parse(file: &[u8]) -> Result<Self> {
        let mut taxonomy = Self::default();
        for row in table::read(&|| Ok(file), &COLUMNS)? {
            let Row { line, cells: [name, ranks @ ..] } = row?;
            let ranks = ranks.into_iter().zip(&COLUMNS[1..]).filter(|(name, _)| !is_blank(name));
            let lineage = Vec::from_iter(
                ranks.map(|(name, column)| Ranked { name, rank: column.headings[0] }),
            );
            let keys =
                |lineage: &[Ranked]| Vec::from_iter(lineage.iter().map(|one| taxon_key(&one.name)));
            let above = (0..lineage.len()).map(|at| (&lineage[at].name, &lineage[at..]));
            for (name, lineage) in
                above.chain([(&name, &lineage[..])]).filter(|(name, _)| !is_blank(name))
            {
                let known = taxonomy.0.entry(taxon_key(name)).or_insert_with(|| lineage.to_vec());
                let clashes = |new: &Ranked| {
                    known.iter().any(|old| {
                        old.rank == new.rank && taxon_key(&old.name) != taxon_key(&new.name)
                    })
                };
                if lineage.iter().any(clashes) {
                    let [was, is] = [&known[..], lineage].map(|lineage| keys(lineage).join(", "));
                    return Err(Error::Line(
                        line,
                        format!("{name} is in {is}, but earlier in {was}"),
                    ));
                }
            }
        }
        match taxonomy.0.values().any(|lineage| !lineage.is_empty()) {
            true => Ok(taxonomy),
            false => Err(Error::Refused("it has no ranks, such as genus, family or order".into())),
        }
    }

    pub fn lineage(&self, taxon: &str) -> &[Ranked] {
        self.0.get(&taxon_key(taxon)).map_or(&[], Vec::as_slice)
    }

    /// The taxon and all above it.
    pub fn keys(&self, taxon: &str) -> Vec<String> {
        let above = self.lineage(taxon).iter().map(|one| one.name.as_str());
        [taxon].into_iter().chain(above).map(taxon_key).collect()
    }

    pub fn rank(&self, taxon: &str) -> Option<&'static str> {
        self.lineage(taxon)
            .first()
            .filter(|one| taxon_key(&one.name) == taxon_key(taxon))
            .map(|one| one.rank)
    }

    /// The lowest taxon above the first candidate that has this much probability, with what it has.
    pub fn covering(&self, candidates: &[Candidate], least: f32) -> Option<(&Ranked, f32)> {
        let first = &candidates.first()?.taxon;
        self.lineage(first).iter().skip(self.rank(first).iter().len()).find_map(|above| {
            let key = taxon_key(&above.name);
            let within = candidates.iter().filter(|one| self.keys(&one.taxon).contains(&key));
            let probability: f32 = within.map(|one| one.probability).sum();
            (probability >= least).then_some((above, probability.min(1.0)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubt_goes_up_only_as_far_as_it_must() {
        let file = "Our taxa\n\nORDER;Family;Genus;Taxon\nColeoptera;Carabidae;Patrobus;Patrobus_septentrionis\n\
            Coleoptera;Carabidae;Bembidion;Bembidion grapii\nColeoptera;Byrrhidae;NA;Byrrhidae\nAraneae;;;spider\n";
        let taxonomy = Taxonomy::parse(file.as_bytes()).unwrap();
        let covering = |other: &str| {
            let both = [("patrobus septentrionis", 0.6), (other, 0.38)];
            let both =
                both.map(|(taxon, probability)| Candidate { taxon: taxon.into(), probability });
            taxonomy.covering(&both, 0.95).map(|(one, _)| (one.name.as_str(), one.rank))
        };
        assert_eq!(covering("Bembidion grapii"), Some(("Carabidae", "family")));
        assert_eq!(covering("Byrrhidae"), Some(("Coleoptera", "order")));
        assert_eq!((covering("spider"), covering("unlisted")), (None, None));
        assert_eq!((taxonomy.rank("Byrrhidae"), taxonomy.rank("spider")), (Some("family"), None));

        let clash = Taxonomy::parse(b"taxon,genus,family\na,Apion,Brentidae\nb,Apion,Apionidae\n");
        assert!(clash.err().unwrap().to_string().starts_with("line 3: Apion"));
    }
}
