//! What must merge, what must not, and what must not depend on order.

use std::collections::{HashMap, HashSet};

use pinscribe_synth::{Generator, Reading, Rng, misread};
use pinscribe_text::cluster::{Agreement, Clusterer, Clustering, Names, Placer, Transcript};
use pinscribe_text::essence;

const FORM: &str = "Sarawak, Simunjan\n# \nleg. A. R. Wallace";

fn plain(text: &str) -> Transcript<'_> {
    Transcript { text, ..Transcript::default() }
}

fn rated(Reading { text, confidences }: &Reading) -> Transcript<'_> {
    Transcript { confidences, ..plain(text) }
}

fn cluster<'a>(all: impl IntoIterator<Item = Transcript<'a>>, earlier: &Names) -> Clustering {
    let mut clusterer = Clusterer::default();
    all.into_iter().for_each(|transcript| clusterer.add(transcript));
    clusterer.finish(earlier)
}

/// Clusters one transcript with that many copies of another.
fn beside(copies: usize, common: &str, rare: Transcript) -> Clustering {
    cluster(vec![plain(common); copies].into_iter().chain([rare]), &Names::new())
}

/// Sure of every character but the doubted one.
fn doubting(text: &str, doubted: char) -> Reading {
    let confidences = text.chars().map(|c| if c == doubted { 0.5 } else { 0.99 }).collect();
    Reading { text: text.into(), confidences }
}

/// Noisy copies of 300 labels, each with what it truly says.
fn collection(seed: u64) -> Vec<(String, Reading)> {
    let (generator, rng) = (Generator::default(), &mut Rng::with_seed(seed));
    let wordings = Vec::from_iter((0..300).map(|_| generator.wording(rng)));
    let copy = |_| {
        let wording = &wordings[(rng.f32().powi(2) * 300.0) as usize];
        (essence(wording), misread(wording, 0.01, rng))
    };
    (0..3000).map(copy).collect()
}

#[test]
fn labels_that_truly_differ_stay_apart_however_common_the_other_is() {
    for (common, rare) in [
        ("20.-30.7.35", "10.-15.7.35"),
        ("3.V.1912", "8.V.1912"),
        ("3.V.1912", "3.VI.1912"),
        ("1.11.1912", "11.1.1912"),
        ("1-2.V.1912", "12.V.1912"),
        ("3 June 1912", "3 July 1912"),
        ("3.V.1912", "3.V.1913"),
        ("Jul 9 1912", "Ju 19 1912"),
        ("Ju 19 1912", "Jul 9 1912"),
        ("1,5 km", "15 km"),
        ("1200 m", "1300 m"),
        ("5 km N", "5 m N"),
        ("in Salix", "on Salix"),
        ("No. 10234", "No. 10284"),
        ("1912 ♂", "1912 ♀"),
        ("1912 ♂", "1912"),
        ("1912 m.", "1912 f."),
        ("7°10′ N", "70°10′ N"),
        ("3.V.31", "3.V.37"),
        ("3.35 N", "3.35 S"),
        ("3.35, 110.20", "-3.35, 110.20"),
        ("Apion radiolus", "Apion aeneum"),
        ("Carabus minor", "Carabus major"),
        ("det. H. Bates", "det. F. Bates"),
        ("det. H. Bates", "det. H. Gates"),
    ] {
        let [common, rare] = [common, rare].map(|part| FORM.replace('#', part));
        for copies in [1, 2, 50, 5000] {
            let clusters = beside(copies, &common, plain(&rare)).clusters.len();
            assert_eq!(clusters, 2, "{rare:?} beside {copies} of {common:?}");
        }
    }
}

#[test]
fn slips_merge_and_take_the_text_of_their_copies() {
    let common = FORM.replace('#', "13.VI.1855");
    for slipped in [
        "Sarawak Simunjan 13. VI. 1855 leg A.R.WALLACE",
        "Sarawak, Simunjan\nl3.Vl.1855 \nleg. A. R. Wallace",
        "Sarowak, Simunjan\n13.VI.1855 \nleg. A. R. Wallace",
        "Sarawak, Sirnunjan\n13.VI.1855 \nleg. A. R. Wallace",
    ] {
        let clustering = beside(3, &common, plain(slipped));
        let member = clustering.find(plain(slipped)).unwrap();
        assert_eq!((&member.cluster.consensus, member.cluster.size), (&common, 4), "{slipped}");
    }
}

#[test]
fn a_digit_slips_only_where_it_was_doubted_and_then_goes_to_review() {
    let [common, rare] = ["13.VI.1855", "13.VI.1835"].map(|date| FORM.replace('#', date));
    let [sure, unsure] = ['#', '3'].map(|doubted| doubting(&rare, doubted));
    assert_eq!(beside(9, &common, rated(&sure)).clusters.len(), 2);
    let clustering = beside(9, &common, rated(&unsure));
    let member = clustering.find(rated(&unsure)).unwrap();
    assert_eq!((member.cluster.size, member.agreement), (10, Agreement::Differs));
}

#[test]
fn handwriting_and_other_codes_take_no_text_from_others() {
    let common = FORM.replace('#', "1855");
    let slipped = common.replace("Sarawak", "Sarowak");
    for (rare, clusters) in [
        (Transcript { stands_alone: true, ..plain(&slipped) }, 2),
        (Transcript { stands_alone: true, ..plain(&common) }, 1),
        (Transcript { code: "Z1", ..plain(&common) }, 2),
    ] {
        assert_eq!(beside(9, &common, rare).clusters.len(), clusters);
    }
}

#[test]
fn copies_that_are_all_wrong_in_different_places_give_the_right_text() {
    let right = FORM.replace('#', "1855");
    let wrong = [("Sarawak", "Sarowak", 'o'), ("Simunjan", "Simunjon", 'o'), ("ll", "lt", 't')];
    let readings =
        wrong.map(|(meant, read, doubted)| doubting(&right.replace(meant, read), doubted));
    let clusters = cluster(readings.iter().map(rated), &Names::new()).clusters;
    assert_eq!(Vec::from_iter(clusters.iter().map(|cluster| &cluster.consensus)), [&right]);
}

#[test]
fn a_series_is_linked_and_each_member_keeps_its_number() {
    let mut texts = Vec::from_iter((10_230..10_290).map(|n| format!("Zool. Mus. Berlin\nNo. {n}")));
    texts.extend(["3.V.1912", "4.V.1912"].map(|date| FORM.replace('#', date)));
    let clustering = cluster(texts.iter().map(|text| plain(text)), &Names::new());
    let found =
        Vec::from_iter(texts.iter().map(|text| clustering.find(plain(text)).unwrap().cluster));
    assert!(found.iter().zip(&texts).all(|(cluster, text)| cluster.consensus == *text));
    assert!(found[..60].iter().all(|one| one.series.is_some() && one.series == found[0].series));
    assert!(found[60..].iter().all(|one| one.series.is_none()));
}

fn wrongly_vouched_for(seed: u64) -> usize {
    let all = collection(seed);
    let clustering = cluster(all.iter().map(|(_, reading)| rated(reading)), &Names::new());
    let (mut vouched, mut wrong) = (0, 0);
    for (truth, reading) in &all {
        let member = clustering.find(rated(reading)).unwrap();
        // A slip that was read with confidence shows only beside a copy.
        if member.cluster.size > 1
            && member.cluster.is_vouched
            && member.agreement != Agreement::Differs
        {
            vouched += 1;
            wrong += usize::from(essence(&member.cluster.consensus) != *truth);
        }
    }
    let true_clusters = HashSet::<_>::from_iter(all.iter().map(|(truth, _)| truth)).len();
    assert!(clustering.clusters.len() < true_clusters + 200, "{}", clustering.clusters.len());
    assert!(vouched > 2400, "{vouched}");
    wrong
}

#[test]
fn noisy_collections_are_gathered_and_what_is_vouched_for_is_right() {
    let wrong = [1, 2, 3, 4, 5].map(wrongly_vouched_for);
    // Two copies with the same slip vouch for each other, which befalls one label in two hundred.
    assert!(wrong.iter().sum::<usize>() <= 15 * wrong.len(), "{wrong:?}");
}

#[test]
fn neither_order_nor_threads_change_anything() {
    let mut all = collection(2);
    let mut clusters = |threads| {
        Rng::with_seed(threads as u64).shuffle(&mut all);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            cluster(all.iter().map(|(_, reading)| rated(reading)), &Names::new()).clusters
        })
    };
    assert!(clusters(1) == clusters(5));
}

#[test]
fn an_id_outlives_the_misreading_that_it_was_named_after() {
    let right = FORM.replace('#', "1855");
    let first = right.replace("Sarawak", "Sarowak");
    let before = cluster([plain(&first)], &Names::new());
    let after = cluster(
        [&first, &right, &right].map(|text| plain(text)),
        &Names::from_iter(before.new_names),
    );
    assert_eq!(
        (after.clusters[0].id, &after.clusters[0].consensus),
        (before.clusters[0].id, &right)
    );
}

#[test]
fn new_labels_are_placed_where_the_next_pass_puts_them() {
    let all = collection(3);
    let transcripts = Vec::from_iter(all.iter().map(|(_, reading)| rated(reading)));
    let before = cluster(transcripts[..2500].iter().copied(), &Names::new());
    let names = HashMap::from_iter(before.new_names.clone());
    let (mut placer, after) = (Placer::from(before), cluster(transcripts.iter().copied(), &names));
    let stays = |&&new: &&Transcript| placer.place(new) == after.find(new).unwrap().cluster.id;
    let stayed = transcripts[2500..].iter().filter(stays).count();
    assert!(stayed >= 475, "{stayed} of 500");
}

#[test]
fn any_texts_are_clustered_and_found_again() {
    let alphabet = Vec::from_iter("aIl10 .-,\n♀é\u{301}台".chars());
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let base = String::from_iter((0..rng.usize(..16)).flat_map(|_| rng.choice(&alphabet)));
        let readings = Vec::from_iter((0..20).map(|_| misread(&base, 0.2, rng)));
        let clustering = cluster(readings.iter().map(rated), &Names::new());
        assert!(
            readings.iter().all(|reading| clustering.find(rated(reading)).is_some()),
            "{base:?}"
        );
        assert_eq!(clustering.clusters.iter().map(|cluster| cluster.size).sum::<usize>(), 20);
    }
}
