//! The experiments of Ärje et al. (2020) on the user's own specimens, as one page.

mod plots;
mod trials;

use std::collections::BTreeMap;

use serde::Serialize;

use crate::biomass::{Body, Check, Weighed, Weigher};
use crate::classifier::{Reference, Verdict};
use crate::{Error, Result, taxon_key};
use plots::{Plot, Series};
pub use trials::Trials;

/// Every report begins with this.
pub const BEGINNING: &str = "<!doctype html>\n<!-- pinscribe taxa report -->";
const MOST_PLOTS: usize = 48;
const MOST_POINTS: usize = 2000;

/// Shares of specimens.
#[derive(Clone, Copy, Serialize)]
pub struct Score {
    pub right: f32,
    pub vouched: f32,
    /// Of those that are vouched for.
    pub vouched_but_wrong: f32,
}

impl Score {
    pub fn of<'a>(all: impl Iterator<Item = (&'a Reference, &'a Verdict)>) -> Option<Self> {
        let marks = Vec::from_iter(
            all.map(|(one, verdict)| (one.taxon == verdict.taxon, verdict.qualm.is_none())),
        );
        let count = |test: fn(&&(bool, bool)) -> bool| marks.iter().filter(test).count() as f32;
        let (all, vouched) = (marks.len() as f32, count(|mark| mark.1));
        (all > 0.0).then(|| Self {
            right: count(|mark| mark.0) / all,
            vouched: vouched / all,
            vouched_but_wrong: count(|mark| mark.1 && !mark.0) / vouched.max(1.0),
        })
    }
}

#[derive(Serialize)]
struct Biomass {
    specimens: usize,
    check: Check,
    plots: Vec<Plot>,
}

#[derive(Default, Serialize)]
pub struct Report {
    pub trials: Option<Trials>,
    biomass: Option<Biomass>,
}

fn fit_plot(weigher: &Weigher, own: &[&Weighed]) -> Plot {
    let area = |one: &Weighed| one.body.area / one.body.px_per_mm.unwrap_or(1.0).powi(2);
    let (least, most) = own
        .iter()
        .fold((f64::MAX, 0f64), |(least, most), one| (least.min(area(one)), most.max(area(one))));
    let line = |of: fn(crate::biomass::Estimate) -> f64| {
        let point = |step: u8| {
            let area = 0.8 * least * (1.6 * most / least).powf(f64::from(step) / 12.0);
            let body = Body { area, speed: None, px_per_mm: Some(1.0) };
            Some([area, of(weigher.estimate(&[taxon_key(&own[0].taxon)], body)?)])
        };
        (0..=12).filter_map(point).collect()
    };
    let dots = own.iter().step_by(own.len().div_ceil(MOST_POINTS)).map(|one| [area(one), one.mass]);
    let series = vec![
        Series::new("dots", dots.collect()),
        Series::new("first", line(|found| found.mass)),
        Series::new("bound", line(|found| found.interval[0])),
        Series::new("bound", line(|found| found.interval[1])),
    ];
    let title = format!(
        "{} ({})",
        if own[0].taxon.is_empty() { "No taxon" } else { &own[0].taxon },
        own.len()
    );
    Plot::logarithmic(
        title,
        [if weigher.is_in_mm { "Area in mm²" } else { "Area in pixels" }, "Dry mass in mg"],
        series,
    )
}

impl Report {
    pub fn add_biomass(&mut self, weighed: &[Weighed]) -> Result<()> {
        let ((weigher, check), mut by_taxon) =
            (Weigher::fit(weighed)?, BTreeMap::<_, Vec<_>>::new());
        weighed.iter().for_each(|one| by_taxon.entry(taxon_key(&one.taxon)).or_default().push(one));
        let mut groups = Vec::from_iter(by_taxon.into_values());
        groups.sort_by_key(|own| std::cmp::Reverse(own.len()));
        let plots = groups.iter().take(MOST_PLOTS).map(|own| fit_plot(&weigher, own)).collect();
        self.biomass = Some(Biomass { specimens: weighed.len(), check, plots });
        Ok(())
    }

    pub fn page(&self) -> Result<String> {
        // The name's extension turns escaping on.
        let (environment, template) = (minijinja::Environment::new(), include_str!("report.html"));
        let page =
            environment.render_named_str("report.html", template, minijinja::value::Serde(self));
        page.map(|page| BEGINNING.to_owned() + &page)
            .map_err(|cause| Error::Refused(format!("{cause:#}")))
    }
}
