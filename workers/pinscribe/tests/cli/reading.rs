use image::imageops;
use pinscribe_imaging::geometry::Rect;
use pinscribe_synth::{BarcodeFormat, Class};
use serde_json::Value;

use crate::support::{Desk, Slip, slip, tray, unspaced};

const EVENT: &str = "Sarawak, Simunjan\n3.-5.VI.1855\nleg. Wallace";

fn bounds(corners: &Value) -> Rect {
    let [x0, y0, x1, y1] = serde_json::from_value(corners.clone()).unwrap();
    Rect { x0, y0, x1, y1 }
}

#[test]
fn labels_are_boxed_turned_and_read_at_any_angle() {
    let desk = Desk::new();
    let angles = [0.0, 180.0, 90.0, 270.0, 37.0, 221.0];
    let photos = angles.map(|degrees| tray(&[Slip { degrees, ..slip(EVENT) }], degrees as u64));
    for (index, photo) in photos.iter().enumerate() {
        desk.put_image(&format!("{index}.jpg"), &photo.image);
    }
    desk.run(&[]);
    let labels = desk.rows("labels");
    assert_eq!(labels.len(), angles.len(), "insects and rulers are no labels");
    for (((label, image), photo), degrees) in
        labels.iter().zip(desk.rows("images")).zip(&photos).zip(angles)
    {
        let truth = |class| {
            photo.objects.iter().find(|object| object.class == class).unwrap().visible.unwrap()
        };
        assert!(bounds(&label["box"]).iou(truth(Class::Label)) > 0.8, "{label}");
        assert!(bounds(&image["rulers"][0]).iou(truth(Class::Ruler)) > 0.7, "{image}");
        let left_over = (label["rotate_cw"].as_f64().unwrap() + f64::from(degrees)).to_radians();
        assert!(left_over.cos() > 2f64.to_radians().cos(), "{label}");
        assert_eq!(unspaced(label["text"].as_str().unwrap()), unspaced(EVENT));
        assert_eq!((&label["kind"], &label["script"]), (&"text".into(), &"printed".into()));
        assert_eq!(label["cluster"], labels[0]["cluster"]);
        let crop = image::open(desk.path("out").join(label["crop"].as_str().unwrap())).unwrap();
        assert!(crop.width() > 2 * crop.height(), "the crop is upright");
    }
}

#[test]
fn marks_and_accents_are_kept_with_a_confidence_each() {
    let desk = Desk::new();
    let texts = [
        "Gießen, Tübingen\nTefé 1,5 km",
        "12°34′N 56°07′E\n14.XI.1912",
        "Bombus ♂\nApis ♀ det.\nFormica ☿",
    ];
    desk.put_image("a.jpg", &tray(&texts.map(slip), 3).image);
    desk.run(&[]);
    let read: Vec<_> = desk
        .column("labels", "text")
        .iter()
        .map(|text| unspaced(text).replace('\'', "′"))
        .collect();
    assert_eq!(read, texts.map(unspaced));
    for label in desk.rows("labels") {
        let confidences = label["character_confidences"].as_array().unwrap();
        assert_eq!(confidences.len(), label["text"].as_str().unwrap().chars().count());
    }
}

#[test]
fn several_codes_in_a_photo_are_all_decoded() {
    let desk = Desk::new();
    let coded = |text, format, degrees| Slip { text, code: Some((text, format)), degrees };
    let slips = [
        coded("ZMX 001234", BarcodeFormat::QR_CODE, 0.0),
        coded("ZMX 005678", BarcodeFormat::DATA_MATRIX, 170.0),
        coded("ZMX009012", BarcodeFormat::CODE_128, 8.0),
        slip("Zool. Museum\nZMX 003456"),
    ];
    desk.put_image("a.jpg", &tray(&slips, 4).image);
    desk.run(&[]);
    assert_eq!(desk.column("labels", "code"), ["ZMX 001234", "ZMX 005678", "ZMX009012", "null"]);
    assert_eq!(desk.column("labels", "kind"), ["identifier"; 4]);
}

#[test]
fn a_blank_label_is_empty_and_a_pale_one_is_not() {
    let desk = Desk::new();
    for (name, text) in [("blank.jpg", ""), ("pale.jpg", EVENT)] {
        let photo = tray(&[slip(text)], 5);
        let Rect { x0, y0, x1, y1 } = photo.objects[1].visible.unwrap();
        let mut crop = imageops::crop_imm(
            &photo.image,
            x0 as u32,
            y0 as u32,
            (x1 - x0) as u32,
            (y1 - y0) as u32,
        )
        .to_image();
        crop.iter_mut().for_each(|value| *value = 205 + *value / 8);
        desk.put_image(name, &crop);
    }
    desk.run(&["--single-labels"]);
    assert_eq!(desk.column("labels", "kind"), ["empty", "text"]);
    assert_eq!(desk.column("labels", "script"), ["null", "printed"]);
    assert_eq!(unspaced(&desk.column("labels", "text")[1]), unspaced(EVENT));
}

#[test]
fn labels_that_differ_in_the_day_stay_apart() {
    let desk = Desk::new();
    for (seed, day) in [13, 13, 18].into_iter().enumerate() {
        let text = format!("Brasil, Santarem\n{day}.VII.1852\nleg. Bates");
        desk.put_image(&format!("{seed}.jpg"), &tray(&[slip(&text)], seed as u64).image);
    }
    desk.run(&[]);
    assert_eq!(desk.column("labels", "cluster_size"), ["2", "2", "1"]);
}

#[test]
fn each_stage_can_be_switched_off() {
    let desk = Desk::new();
    desk.put_image("a.jpg", &tray(&[Slip { degrees: 180.0, ..slip(EVENT) }], 6).image);
    let skipping = |step, key| {
        desk.run(&["--skip", step]);
        desk.column("labels", key).concat()
    };
    assert_eq!(skipping("detect", "box"), "[0,0,1600,1200]");
    assert_eq!(skipping("classify", "script"), "null");
    assert_eq!(skipping("orient", "rotate_cw"), "0.0");
    assert_eq!(skipping("ocr", "text"), "");
    assert_eq!(skipping("parse", "needs_review"), "true");
    assert_eq!(skipping("cluster", "cluster"), "null");
}
