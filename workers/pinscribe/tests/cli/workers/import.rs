use std::fs;

use pinscribe_imaging::codec::encode_jpeg;
use pinscribe_rig::{Rig, STAGES, finish};

use super::{exported, put, rig, total};
use crate::records::{BEE, BEETLE, KENYA, PERU, cells, csv_rows, specimen};
use crate::review::App;

fn shoot(rig: &Rig, name: &str, number: u64, labels: [&str; 2], shot: u64) {
    put(rig, name, encode_jpeg(&specimen(number, labels, shot), 90));
}

fn run(rig: &Rig, words: &str, status: i32) -> String {
    finish(&mut rig.pinscribe(&Vec::from_iter(words.split(' '))), status)
}

fn read(rig: &Rig, name: &str) -> String {
    fs::read_to_string(rig.path(name)).unwrap()
}

#[test]
fn a_result_folder_moves_in_with_its_ids_decisions_history_and_exports() {
    let mut rig = rig();
    (1..=4)
        .for_each(|number| shoot(&rig, &format!("photos/{number}.jpg"), number, [KENYA, BEE], 0));
    put(&rig, "photos/broken.jpg", "no image");
    put(&rig, "m.csv", "batch,collection\nfirst,Bees");
    run(&rig, "run photos --out laptop --batch first --manifest m.csv", 1);
    // Specimen ids now no longer follow from what the photos are grouped by.
    shoot(&rig, "photos/1.jpg", 1, [KENYA, BEE], 1);
    run(&rig, "run photos --out laptop --code-pattern ^ZMX", 1);
    let app = App::start(rig.pinscribe(&["review", "laptop"]));
    let bees = app.find("Baker").into_iter().find(|hit| hit["size"] == 4).unwrap();
    app.give_text("cFirst", &bees, &BEE.replace("Baker", "Báker"));
    drop(app);
    run(&rig, "withdraw laptop --photo 4.jpg", 0);
    run(&rig, "export laptop --format symbiota --out before.csv", 0);
    fs::rename(rig.path("photos/2.jpg"), rig.path("2.jpg")).unwrap();

    rig.start(&STAGES);
    let printed = run(&rig, "import laptop", 0);
    assert!(printed.contains("5 photos, 1 decisions, 1 exports"), "{printed}");
    assert!(printed.contains("their crops alone: 1"), "{printed}");
    let is_whole = |rig: &Rig| {
        run(rig, "export --out exported", 0);
        for file in ["labels.jsonl", "specimens.jsonl"] {
            assert_eq!(
                read(rig, &format!("exported/{file}")),
                read(rig, &format!("laptop/{file}"))
            );
        }
        assert_eq!(run(rig, "history", 0), run(rig, "history laptop", 0));
    };
    is_whole(&rig);
    assert!(read(&rig, "exported/labels.jsonl").contains("Báker"));
    assert!(run(&rig, "failures", 0).contains("broken.jpg"));

    fs::rename(rig.path("2.jpg"), rig.path("photos/2.jpg")).unwrap();
    assert_eq!(
        run(&rig, "import laptop", 0),
        "new in the store: 0 photos, 0 decisions, 0 exports\n"
    );
    assert!(run(&rig, "reprocess --from detect --wait", 0).contains("4 done, 0 failed"));
    is_whole(&rig);

    shoot(&rig, "new/5.jpg", 5, [PERU, BEETLE], 0);
    run(&rig, "submit new --wait", 0);
    run(&rig, "export --format symbiota --changes --out after.csv", 0);
    assert_eq!(cells(&csv_rows(&read(&rig, "after.csv")), "catalogNumber"), ["ZMX100005"]);
    shoot(&rig, "photos/3.jpg", 3, [KENYA, BEE], 1);
    run(&rig, "run photos --out laptop --code-pattern ^ZMX", 1);
    assert!(run(&rig, "import laptop", 0).contains("1 photos, 0 decisions"));
    assert_eq!(run(&rig, "history", 0).matches("superseded").count(), 2);
}

#[test]
fn a_folder_that_contradicts_the_store_is_refused_whole() {
    let mut rig = rig();
    rig.start(&STAGES);
    (1..=2)
        .for_each(|number| shoot(&rig, &format!("photos/{number}.jpg"), number, [KENYA, BEE], 0));
    shoot(&rig, "others/9.jpg", 9, [PERU, BEE], 0);
    put(&rig, "m.csv", "batch,collection\nfirst,Bees");
    run(
        &rig,
        "submit photos others --wait --batch first --manifest m.csv --catalog-pattern ZMX",
        0,
    );
    let before = exported(&rig, "labels", "id");

    shoot(&rig, "photos/1.jpg", 3, [PERU, BEETLE], 0);
    shoot(&rig, "photos/9.jpg", 4, [PERU, BEETLE], 0);
    put(&rig, "m.csv", "batch,image,collection\nfirst,,Beetles\n,9.jpg,Ants");
    let options = "--batch first --manifest m.csv --catalog-pattern ZMY --code-pattern ^ZMX";
    run(&rig, &format!("run photos --out laptop {options}"), 0);
    let printed = run(&rig, "import laptop", 2);
    for conflict in [
        "another photo as photos/1.jpg",
        "groups the images of specimen",
        "another --catalog-pattern",
        "another collectionCode for first",
        "row for 9.jpg would fit other photos",
    ] {
        assert!(printed.contains(conflict), "{conflict}: {printed}");
    }
    assert_eq!((exported(&rig, "labels", "id"), total(&rig, "batches", "done")), (before, 3));
}
