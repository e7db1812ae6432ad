//! How far the work has come.

use std::collections::BTreeMap;

use pinscribe_catalog::decisions::{Made, text_key};
use pinscribe_proto::Verdict;
use serde_json::{Value, json};

use super::decision;
use crate::board::{Board, Need};

const MOST_LISTED: usize = 100;
const MOST_RECENT: usize = 15;

/// Wilson's, at 95%.
fn interval(wrong: usize, all: usize) -> [f64; 2] {
    let (share, all, z) = (wrong as f64 / all as f64, all as f64, 1.96);
    let reach = z * (share * (1.0 - share) / all + z * z / (4.0 * all * all)).sqrt();
    [-reach, reach]
        .map(|side| ((share + z * z / (2.0 * all) + side) / (1.0 + z * z / all)).clamp(0.0, 1.0))
}

fn audit(all: &[Made]) -> Value {
    let audits = all.iter().filter(|made| made.counts() && made.decision.is_audit);
    let judged = Vec::from_iter(audits.filter(|made| {
        matches!(made.decision.verdict(), Verdict::Text | Verdict::Illegible | Verdict::Removed)
    }));
    let is_wrong = |made: &&&Made| {
        made.decision
            .labels
            .iter()
            .any(|covered| text_key(&covered.shown) != text_key(&covered.text))
    };
    let wrong = judged.iter().filter(is_wrong).count();
    json!({"checked": judged.len(), "wrong": wrong, "interval": (!judged.is_empty()).then(|| interval(wrong, judged.len()))})
}

fn people(all: &[Made]) -> Vec<Value> {
    let mut work: BTreeMap<&str, (usize, usize)> = BTreeMap::new();
    for made in all.iter().filter(|made| !made.is_undone) {
        let sums = work.entry(&made.person).or_default();
        *sums = (sums.0 + 1, sums.1 + made.decision.labels.len());
    }
    work.into_iter().map(|(name, (decisions, labels))| json!({"name": name, "decisions": decisions, "labels": labels})).collect()
}

pub fn overview(board: &Board) -> Value {
    let (holdings, decisions) =
        (&board.collection.holdings, &board.collection.journal.decisions.all);
    let batch = |(name, specimens): (&String, &Vec<u32>)| {
        let states = || specimens.iter().map(|&at| &board.specimens[at as usize]);
        json!({
            "name": name,
            "specimens": specimens.len(),
            "complete": states().filter(|state| state.is_complete).count(),
            "open_labels": states().flat_map(|state| &state.labels).filter(|label| label.task.is_some()).count(),
        })
    };
    let mut needs: BTreeMap<Need, usize> = BTreeMap::new();
    board.tasks.values().for_each(|task| *needs.entry(task.need).or_default() += 1);
    let failed = || holdings.sightings().filter(|seen| !seen.error.is_empty() || seen.vanished);
    let failure = |seen: &pinscribe_proto::Sighting| json!({"path": seen.path, "error": if seen.vanished { "the original has vanished" } else { &seen.error }});
    let reshoots = board
        .tasks
        .values()
        .filter(|task| task.need == Need::Reshoot)
        .flat_map(|task| &task.members);
    let mut reshoots = Vec::from_iter(reshoots.map(|member| member.0 as usize));
    reshoots.sort_unstable();
    reshoots.dedup();
    let reshoot = |&at: &usize| json!({"specimen": holdings.specimens[at].id, "title": board.specimens[at].title, "path": holdings.specimens[at].images[0].path});
    json!({
        "batches": Vec::from_iter(board.batches.iter().map(batch)),
        "labels": board.specimens.iter().map(|state| state.labels.len()).sum::<usize>(),
        "open_tasks": board.open_tasks(),
        "needs": needs,
        "failed": failed().count(),
        "failures": Vec::from_iter(failed().take(MOST_LISTED).map(failure)),
        "reshoots": Vec::from_iter(reshoots.iter().take(MOST_LISTED).map(reshoot)),
        "audit": audit(decisions),
        "people": people(decisions),
        "recent": Vec::from_iter(decisions.iter().rev().filter(|made| !made.is_undone).take(MOST_RECENT).map(decision)),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_interval_is_wilsons() {
        let rounded = |wrong, all| super::interval(wrong, all).map(|end| (end * 1000.0).round());
        assert_eq!([rounded(0, 20), rounded(5, 100)], [[0.0, 161.0], [22.0, 112.0]]);
    }
}
