use serde_json::json;

use crate::support::{Desk, finish};

const THIRD: &str = "Brasil, Santarem\n3.V.1912\nleg. Bates";
const SLIPPED: &str = "Brasil, Santarern\n3.V.1912\nleg. Bates";
const SEVENTEENTH: &str = "Brasil, Santarem\n17.IX.1912\nleg. Bates";

pub fn desk_with(texts: &[&str]) -> Desk {
    let (desk, records) = (Desk::new(), (1..).zip(texts));
    let records = records.map(|(id, text)| json!({"ID": id, "text": text}));
    desk.put("in.json", json!(Vec::from_iter(records)).to_string());
    desk
}

fn cluster(desk: &Desk, options: &[&str], status: i32) -> String {
    finish(desk.command(&["cluster", "in.json", "--out", "out"]).args(options), status)
}

#[test]
fn elies_transcripts_become_rows_clusters_and_its_own_table() {
    let desk = desk_with(&[THIRD, SEVENTEENTH, SLIPPED, THIRD, THIRD, "", "=1+1\tGröße ♀"]);
    assert!(cluster(&desk, &[], 0).contains("labels: 7, clusters: 3, labels to review: 3"));
    assert_eq!(desk.column("labels", "text")[2], SLIPPED);
    assert_eq!(desk.column("labels", "consensus")[2], THIRD);
    assert_eq!(desk.column("labels", "flags")[..3], ["[]", r#"["unconfirmed"]"#, "[]"]);
    assert_eq!(desk.column("clusters", "size"), ["4", "1", "1"]);
    let mut ends = desk.rows("clusters")[0]["most_distant"].as_array().unwrap().clone();
    ends.sort_by_key(ToString::to_string);
    assert_eq!(ends, ["1", "3"]);

    let table = desk.text("out/clusters.tsv");
    let rows = Vec::from_iter(table.lines().map(|line| Vec::from_iter(line.split('\t'))));
    assert_eq!(rows[0], ["label.ID", "label.v", "group.ID", "consensus.text"]);
    assert_eq!([rows[2][2], rows[3][2], rows[6][2]], ["label00002", "label00001", ""]);
    assert_eq!(rows[7][..2], ["7", "'=1+1 Größe ♀"]);
}

#[test]
fn ids_stay_as_the_collection_grows() {
    let desk = desk_with(&[SLIPPED]);
    cluster(&desk, &[], 0);
    let id = desk.column("labels", "cluster");
    desk.put("in.json", desk_with(&[THIRD, THIRD, SLIPPED]).text("in.json"));
    cluster(&desk, &[], 0);
    assert_eq!(desk.column("labels", "cluster"), [&id[..]; 3].concat());
}

#[test]
fn a_threshold_gathers_more_and_lends_no_label_anothers_date() {
    let desk = desk_with(&[THIRD, THIRD, SEVENTEENTH, "Coll. Staudinger"]);
    cluster(&desk, &["--threshold", "0.3", "--refine", "k-medoids"], 0);
    assert_eq!(desk.column("labels", "cluster_size"), ["3", "3", "3", "1"]);
    assert_eq!(desk.column("labels", "consensus")[2], SEVENTEENTH);
}

#[test]
fn a_row_that_is_given_twice_does_not_vouch_for_itself() {
    let desk = Desk::new();
    desk.put("in.json", "Label ID;Text\n7;Sarawak 1855\n7;Sarawak 1855\n");
    cluster(&desk, &[], 0);
    assert_eq!(desk.column("labels", "needs_review"), ["true"; 2]);
}

#[test]
fn what_cannot_be_clustered_is_refused_and_nothing_is_lost() {
    let desk = desk_with(&[THIRD, &"long ".repeat(5000)]);
    assert!(cluster(&desk, &[], 2).contains("in.json: record 2: its text has over 20000"));
    assert!(cluster(&desk, &["--threshold", "90"], 2).contains("at most 1"));
    assert!(!desk.path("out").exists());

    desk.put("in.json", "[]");
    desk.put("out/clusters.tsv", "someone's own");
    assert!(cluster(&desk, &[], 2).contains("would be overwritten"));
    std::fs::remove_dir_all(desk.path("out")).unwrap();
    desk.put_sample("a.jpg", 1);
    desk.run(&[]);
    assert!(cluster(&desk, &[], 2).contains("holds photos' results"));
    assert_eq!(desk.rows("labels").len(), 3);
}

#[test]
fn a_runs_labels_cluster_again_as_they_did_in_the_run() {
    let desk = Desk::new();
    finish(&mut desk.command(&["sample", "photos", "--count", "12"]), 0);
    desk.run(&[]);
    std::fs::rename(desk.path("out"), desk.path("run")).unwrap();
    finish(&mut desk.command(&["cluster", "run", "--out", "out"]), 0);
    assert_eq!(desk.text("out/clusters.jsonl"), desk.text("run/clusters.jsonl"));
}

#[test]
fn a_label_matches_only_the_event_of_its_own_day() {
    let desk = desk_with(&[SLIPPED, SEVENTEENTH, "Brasil, Santarem\nleg. Bates"]);
    let events = "Events\nID;Locality;Date;Collector\nA;Brasil, Santarem;1912-05-03;Bates\n\
        B;Brasil, Santarem;4 May 1912;Bates\n";
    desk.put("events.csv", events);
    let run = |out, status| {
        finish(
            &mut desk.command(&["match", "in.json", "--events", "events.csv", "--out", out]),
            status,
        )
    };
    assert!(run("matches.tsv", 0).contains("labels: 3, matched: 1, with candidates to review: 1"));
    let table = desk.text("matches.tsv");
    let cells = |line: &str| [2, 8].map(|at| line.split('\t').nth(at).unwrap().to_owned());
    assert_eq!(
        Vec::from_iter(table.lines().skip(1).map(cells)),
        [["A", ""], ["", ""], ["", "A | B"]]
    );

    run("matches.tsv", 0);
    assert!(run("events.csv", 2).contains("holds something else"));
    desk.put("events.csv", events.replace("4 May 1912", "41.13.12"));
    assert!(run("matches.tsv", 2).contains("line 4: \"41.13.12\" is no date"));
}

#[test]
fn search_forgives_slips_in_words_only() {
    let desk = desk_with(&[THIRD, SLIPPED, SEVENTEENTH]);
    let printed = finish(&mut desk.command(&["search", "in.json", "santarém", "3.V."]), 0);
    assert!(printed.contains("2\tBrasil, Santarern / 3.V.1912") && printed.contains("found: 2,"));
}
