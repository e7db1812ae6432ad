use pinscribe_synth::{Design, Graduation};
use serde_json::json;

use crate::scale::{assert_scale, nameless_ruler, ruler, sheet};
use crate::support::{Desk, finish};

#[test]
fn a_curator_measures_a_distance_and_marks_a_reference_with_two_clicks() {
    let (desk, metric) = (Desk::new(), ruler(Design::Edge(Graduation::CENTIMETRES), 100.0, 1));
    desk.put_image("1.jpg", &sheet(&metric, 80.0, 3.0).image);
    desk.put_image("2.jpg", &sheet(&nameless_ruler(), 60.0, 0.0).image);
    desk.put_image("3.jpg", &sheet(&nameless_ruler(), 44.0, 270.0).image);
    desk.run(&[]);
    let marking = json!({"image": desk.column("images", "image_id")[1], "name": "a", "cm": 10, "ends": [[300, 440], [900, 440]]});
    assert_eq!(desk.review(&[]).ask("vAny", "ruler", marking)["status"], 403);

    let mut python = pinscribe_rig::python_with_browser(env!("CARGO_BIN_EXE_pinscribe"));
    python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/review/measuring.py"));
    finish(python.args(desk.column("images", "specimen")).current_dir(desk.path("")), 0);
    desk.run(&[]);
    let row = &desk.rows("images")[2];
    assert_scale(row, 44.0, "reference");
    assert_eq!(row["scale_reference"], "<b>North");
}
