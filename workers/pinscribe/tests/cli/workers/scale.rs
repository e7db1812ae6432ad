use pinscribe_imaging::codec::encode_jpeg;
use pinscribe_rig::STAGES;

use super::{exported, put, rig};
use crate::scale::{MARKS, nameless_ruler, sheet};

#[test]
fn workers_take_up_a_new_reference_and_measure_as_a_run_does() {
    let mut rig = rig();
    for (name, px_per_cm, degrees) in [("marked.jpg", 60.0, 0.0), ("photos/a.jpg", 45.0, 100.0)] {
        put(&rig, name, encode_jpeg(&sheet(&nameless_ruler(), px_per_cm, degrees).image, 90));
    }
    rig.start(&STAGES);
    rig.run(&["submit", "photos", "--wait"]);
    assert_eq!(exported(&rig, "images", "scale_reason"), ["unit_unknown"]);

    rig.run(
        &[&["scale", "add", "marked.jpg", "--name", "north", "--rulers", "rulers"], &MARKS[..]]
            .concat(),
    );
    rig.run(&["reprocess", "--from", "scale", "--rulers", "rulers", "--wait"]);
    assert_eq!(exported(&rig, "images", "scale_reference"), ["north"]);
    assert_eq!(rig.metric("detect", "pinscribe_tasks_total"), 1.0);
    assert!(rig.run(&["scale", "list"]).contains("north: 10 cm"));
    rig.run(&["run", "photos", "--out", "reference", "--rulers", "rulers"]);
    rig.assert_same_as("reference");
}
