use pinscribe_synth::{Chance, Rng};

use super::{TAXONOMY, put_larva};
use crate::support::Desk;

/// In milligrams. Beetles are three times as heavy for their size.
fn mass(order: &str, area_mm2: f64) -> f64 {
    area_mm2.powf(1.5) * if order == "Coleoptera" { 0.3 } else { 0.1 }
}

pub fn weights() -> String {
    let rng = &mut Rng::with_seed(4);
    let row = |at: usize| {
        let (order, area) =
            (["Coleoptera", "Plecoptera"][at % 2], f64::from(rng.scale_between(0.3, 10.0)));
        format!("{order},{:.5},{area:.4}\n", mass(order, area) * f64::from(rng.jitter(0.1)).exp())
    };
    "taxon,dry_mass_mg,area_mm2\n".to_owned() + &String::from_iter((0..60).map(row))
}

fn assert_near(cell: &str, expected: f64) {
    assert!((cell.parse::<f64>().unwrap() / expected - 1.0).abs() < 0.1, "{cell} for {expected}");
}

#[test]
fn a_fit_weighs_a_table_and_flags_what_it_has_not_seen() {
    let desk = Desk::new();
    desk.put("weights.csv", weights());
    desk.put("taxonomy.csv", TAXONOMY);
    assert!(
        desk.says("biomass fit weights.csv --model fit.json", 0)
            .contains("coleoptera: 30 specimens")
    );
    desk.put("new.csv", "id;species;area_px;px_per_mm\n=a;Elmis aenea;400;10\nb;Leuctra;9000;10\nc;Baetis;400;10\nd;Leuctra;;\n");
    desk.says(
        "biomass estimate new.csv --model fit.json --taxonomy taxonomy.csv --out masses.csv",
        0,
    );
    assert_eq!(
        desk.cells("masses.csv", "specimen mass_flags"),
        ["'=a|", "b|extrapolated", "c|pooled", "d|"]
    );
    assert_near(&desk.cells("masses.csv", "estimated_mass_mg")[0], mass("Coleoptera", 4.0));

    assert!(
        desk.says("biomass estimate new.csv --model fit.json --out new.csv", 2)
            .contains("would be overwritten")
    );
    desk.put("new.csv", "taxon,area_px\nLeuctra,400\n");
    assert!(
        desk.says("biomass estimate new.csv --model fit.json --out masses.csv", 2)
            .contains("line 2: the model needs a scale")
    );
}

#[test]
fn weights_of_measured_specimens_give_each_sample_its_biomass() {
    let desk = Desk::new();
    (0..12).for_each(|seed| {
        put_larva(&desk.path(&format!("in/Coleoptera/pit/n{seed}")), seed as usize % 4, seed)
    });
    desk.says("taxa measure in --out out --as-filed --px-per-mm 20", 0);
    let masses = Vec::from_iter(
        desk.rows("specimens")
            .iter()
            .map(|row| mass("Coleoptera", row["area_px"].as_f64().unwrap() / 400.0)),
    );
    let rows = masses
        .iter()
        .enumerate()
        .map(|(at, mass)| format!("N{at},{:.4}\n", mass * [0.97, 1.03, 1.0][at % 3]));
    desk.put("weights.csv", "specimen,dry_mass_mg\n".to_owned() + &String::from_iter(rows));
    desk.says("biomass fit weights.csv --measured out --model fit.json", 0);
    desk.says("taxa export out --biomass fit.json", 0);
    assert_near(&desk.cells("out/samples.csv", "estimated_mass_mg")[0], masses.iter().sum());

    desk.put("weights.csv", "specimen,dry_mass_mg\nn99,1\n");
    assert!(
        desk.says("biomass fit weights.csv --measured out --model fit.json", 2)
            .contains("no specimen \"n99\"")
    );
}
