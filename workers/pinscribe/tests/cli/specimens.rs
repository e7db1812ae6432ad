use pinscribe_synth::BarcodeFormat;
use serde_json::json;

use crate::support::{Desk, Slip, finish, slip, tray};

fn desk_with(names: &[&str]) -> Desk {
    let desk = Desk::new();
    names.iter().zip(1..).for_each(|(name, number)| desk.put_sample(name, number));
    desk
}

fn file_names(desk: &Desk) -> Vec<Vec<String>> {
    let paths = |row: &serde_json::Value| {
        serde_json::from_value::<Vec<String>>(row["images"].clone()).unwrap()
    };
    let names = |row| paths(row).iter().map(|path| path["photos/".len()..].into()).collect();
    desk.rows("specimens").iter().map(names).collect()
}

#[test]
fn conveyor_names_give_pin_order_and_sides() {
    let names = [
        "x_label_front_0001_label.jpg",
        "x_label_back_0001_label.jpg",
        "x_label_front_0002_label.jpg",
        "y.jpg",
    ];
    let desk = desk_with(&names);
    desk.run(&[]);
    assert_eq!(file_names(&desk), [&names[..3], &names[3..]]);
    assert_eq!(desk.column("images", "side"), ["front", "back", "front", "null"]);
    assert_eq!(desk.column("images", "pin_order"), ["1", "1", "2", "null"]);
    desk.run(&["--skip", "group"]);
    assert_eq!(desk.rows("specimens").len(), 4);
}

#[test]
fn regrouping_reads_nothing_again_and_keeps_ids() {
    let desk = desk_with(&["A1_10.jpg", "A1_9.jpg", "B2_1.jpg"]);
    desk.run(&[]);
    let apart = desk.column("specimens", "specimen");
    assert!(desk.run(&["--name-pattern", r"^(?<specimen>\w+)_(?<order>\d+)"]).contains("0 read"));
    assert_eq!(file_names(&desk), [&["A1_9.jpg", "A1_10.jpg"][..], &["B2_1.jpg"]]);
    let merged = &desk.rows("specimens")[0];
    let both = [merged["specimen"].clone(), merged["former_ids"][0].clone()];
    assert!(apart[..2].iter().all(|id| both.contains(&json!(id))));
    assert_eq!(desk.column("specimens", "specimen")[1], apart[2]);
}

#[test]
fn a_mapping_groups_as_a_spreadsheet_saved_it() {
    let desk = desk_with(&["a.jpg", "b.jpg", "c.jpg"]);
    desk.put(
        "map.csv",
        "\u{feff}Drawer 7\r\n\r\nFile name;Specimen;Order\r\nC.JPG;007;1\r\n;;\r\na.jpg;007;2\r\n",
    );
    desk.run(&["--mapping", "map.csv"]);
    assert_eq!(file_names(&desk), [&["c.jpg", "a.jpg"][..], &["b.jpg"]]);
    assert_eq!(desk.column("specimens", "name"), ["007", "null"]);
    desk.put("map.csv", "image,specimen\na.jpg,1\na.jpg,2\n");
    assert!(finish(&mut desk.run_command(&["--mapping", "map.csv"]), 2).contains("line 3"));
}

#[test]
fn only_the_codes_of_specimens_group() {
    let desk = Desk::new();
    let coded = |text| Slip { code: Some((text, BarcodeFormat::QR_CODE)), ..slip(text) };
    for (seed, own) in ["ZMX 1", "ZMX 2", "ZMX 1"].into_iter().enumerate() {
        desk.put_image(
            &format!("{seed}.jpg"),
            &tray(&[coded(own), coded("Drawer 7")], seed as u64).image,
        );
    }
    desk.run(&["--code-pattern", "^ZMX"]);
    assert_eq!(file_names(&desk), [&["0.jpg", "2.jpg"][..], &["1.jpg"]]);
}
