use std::fs;

use image::{Rgb, RgbImage};
use pinscribe_imaging::geometry::Point;
use pinscribe_synth::{Larva, Rng, cuvette};

use super::put_larva;
use crate::support::Desk;

const SIZE: (u32, u32) = (300, 300);
const SAMPLE: &str = "images/Pending/Expo_2000_Ap_8/Elmis/Fen";

/// An ellipse in the middle, perhaps with a clear middle of its own.
fn blot(mut frame: RgbImage, [across, down]: [f32; 2], hole: f32, colour: [u8; 3]) -> RgbImage {
    for (x, y, pixel) in frame.enumerate_pixels_mut() {
        if (hole..1.0).contains(&((x as f32 - 149.5) / across).hypot((y as f32 - 149.5) / down)) {
            *pixel = Rgb(colour);
        }
    }
    frame
}

fn save(desk: &Desk, name: &str, frame: &RgbImage) {
    desk.put(name, "");
    frame.save(desk.path(name)).unwrap();
}

fn assert_near(value: &serde_json::Value, expected: f64) {
    assert!((value.as_f64().unwrap() / expected - 1.0).abs() < 0.02, "{value} for {expected}");
}

#[test]
fn the_machines_folders_are_measured_and_spoiled_frames_are_named() {
    let (desk, rng, brown) = (Desk::new(), &mut Rng::with_seed(1), [70, 50, 30]);
    // Dirt on the glass, which is larger than the animal.
    let mut empty = || {
        let mut frame = cuvette(SIZE, rng);
        (20..110)
            .flat_map(|x| (20..110).map(move |y| (x, y)))
            .for_each(|at| frame[at] = Rgb([90; 3]));
        frame
    };
    save(&desk, &format!("{SAMPLE}/Calibration/Cam1_Crop.PNG"), &empty());
    let mut table = "Image File Name;Collection Date (DD/MM/YYYY);Location;Image Path;ROI (top);ROI (bottom)\r\n".to_owned();
    for number in 0..12 {
        let frame = match number {
            3 => blot(empty(), [30.0, 30.0], 0.6, [20; 3]),
            5 => blot(empty(), [3.0, 20.0], 0.0, brown),
            7 => blot(empty(), [60.0, 20.0], 0.0, [30, 60, 170]),
            9 => empty(),
            _ => blot(empty(), [60.0, 20.0], 0.0, brown),
        };
        let name = format!("1_Fen_1_{number}.PNG");
        save(&desk, &format!("{SAMPLE}/Fen_1/{name}"), &frame);
        table += &format!(
            "{name};03/05/2021;Store Mose;\\images\\Expo_2000_Ap_8\\Elmis\\Fen\\Fen_1;0;{}\r\n",
            300 + 12 * number
        );
    }
    desk.put("images/Image data.csv", table);
    desk.says(&format!("taxa measure {SAMPLE}/Fen_1 --out out --as-filed --px-per-mm 40"), 0);

    let [row] = &desk.rows("specimens")[..] else { panic!("there is one specimen") };
    for (key, expected) in [
        ("area_px", 3770.0),
        ("perimeter_px", 267.3),
        ("feret_px", 120.0),
        ("length_mm", 3.0),
        ("sinking_speed_px", 11.0),
    ] {
        assert_near(&row[key], expected);
    }
    assert_eq!(
        [&row["taxon"], &row["status"], &row["fields"]["eventDate"]],
        ["Elmis", "filed", "2021-05-03"]
    );
    assert_eq!(
        desk.cells("out/frames.csv", "left_out").join(","),
        ",,,bubble,,fragment,,odd_colour,,empty,,"
    );

    // The machine moves a sample when it is done with it.
    fs::rename(desk.path("images/Pending/Expo_2000_Ap_8"), desk.path("images/Expo_2000_Ap_8"))
        .unwrap();
    desk.says("taxa measure images --out out --as-filed", 0);
    assert_eq!(desk.cells("out/samples.csv", "sample taxon count"), ["Fen|Elmis|1"]);
    assert_eq!(desk.column("specimens", "id"), [row["id"].as_str().unwrap()]);
}

#[test]
fn whole_views_give_the_sinking_speed_and_are_cropped_as_the_machine_does() {
    let (desk, rng) = (Desk::new(), &mut Rng::with_seed(2));
    let larva = Larva::of(1, rng);
    for number in 0..10 {
        let frame =
            larva.frame((496, 900), Point::new(250.0, 150.0 + 60.0 * number as f32), 1, rng);
        save(&desk, &format!("in/a/cam1_{number}.png"), &frame);
    }
    assert!(desk.says("taxa crop in --out in/crops", 0).contains("10 cropped, 0 left out"));
    assert_eq!(image::image_dimensions(desk.path("in/crops/a/cam1_9.png")).unwrap(), (496, 496));
    assert!(desk.says("taxa crop in --out in/a", 2).contains("would be overwritten"));
    desk.says("taxa measure in --out out", 0);
    desk.says("taxa measure in/crops --out out", 0);
    let [whole, cropped] = &desk.rows("specimens")[..] else {
        panic!("the crops are no input of their own accord")
    };
    assert_near(&whole["sinking_speed_px"], 54.0);
    assert_near(&cropped["area_px"], whole["area_px"].as_f64().unwrap());
    assert!(cropped["sinking_speed_px"].is_null() && whole["flags"][0] == "not_identified");
}

#[test]
fn bad_frames_are_reported_and_tried_again_and_no_folder_is_overwritten() {
    let desk = Desk::new();
    (0..3).for_each(|number| put_larva(&desk.path(&format!("in/s{number}")), 0, number));
    desk.put("in/s1/3.jpg", "no image");
    ["1", "2"].iter().for_each(|camera| desk.put(&format!("in/s2/{camera}.jpg"), ""));
    let said = desk.says("taxa measure in --out out", 1);
    assert!(
        said.contains("left out: in/s1/3.jpg") && said.contains("failed: s2: no frame can be read"),
        "{said}"
    );
    assert_eq!(
        desk.cells("out/specimens.csv", "status frames_kept"),
        ["doubtful|2", "doubtful|2", "failed|0"]
    );

    put_larva(&desk.path("in/s2"), 0, 2);
    fs::remove_file(desk.path("in/s1/3.jpg")).unwrap();
    assert!(desk.says("taxa measure in --out out", 0).contains("2 read, 1 already done"));
    assert_eq!(desk.cells("out/samples.csv", "needs_review count"), ["true|3"]);
    assert!(
        desk.says("taxa measure in --out single --one-frame-each", 0)
            .contains("6 specimens in 3 samples")
    );

    assert!(desk.says("run in --out out", 2).contains("holds invertebrates"));
    desk.says("run in/s0 --out labels", 0);
    assert!(desk.says("export labels --out out", 2).contains("holds invertebrates"));
    assert!(desk.says("taxa measure in --out labels", 2).contains("holds labels"));
    desk.put("mine/samples.csv", "my own");
    assert!(desk.says("taxa export out --out mine", 2).contains("would be overwritten"));
    assert!(
        desk.says("taxa train in --model mine/samples.csv", 2).contains("would be overwritten")
    );
    assert!(desk.says("taxa train in --model new", 2).contains("s0 is in no taxon's folder"));
    assert!(
        desk.says("taxa identify in --out out --model mine/samples.csv", 2).contains("no model of")
    );
    assert_eq!(
        (desk.text("mine/samples.csv").as_str(), desk.rows("specimens").len()),
        ("my own", 3)
    );
}
