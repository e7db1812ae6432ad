//! Rulers that have no reference.

use image::imageops;
use pinscribe_imaging::geometry::Point;
use pinscribe_synth::{Chance, Design, Graduation, Laid, Rng};

use super::{assert_scale, ruler, sheet};
use crate::records::{BEE, KENYA, specimen};
use crate::support::{Desk, GENERATOR, finish};

const CM: Graduation = Graduation::CENTIMETRES;
const INCHES: Graduation = Graduation::INCHES;

#[test]
fn each_kind_of_ruler_gives_its_scale_at_any_angle() {
    let designs = [
        (Design::Edge(CM), 120.0, 70.0),
        (Design::Edge(Graduation { step: 10, word: "mm", ..CM }), 100.0, 80.0),
        (Design::Edge(Graduation { parts: &[2, 5, 2], ..CM }), 50.0, 150.0),
        (Design::Edge(INCHES), 127.0, 60.0),
        (Design::BothEdges(CM, Graduation { parts: &[2, 5], ..INCHES }), 150.0, 55.0),
        (Design::Blocks(Graduation { word: "cm", ..CM }), 100.0, 45.0),
        (Design::Card("mm"), 10.0, 300.0),
        (Design::Card("10 mm"), 10.0, 250.0),
        (Design::Bar("5 mm"), 5.0, 500.0),
        (Design::Bar("0.5 mm"), 0.5, 6000.0),
    ];
    let (desk, rng, mut truth) = (Desk::new(), &mut Rng::with_seed(1), vec![]);
    for (design, length, px_per_cm) in designs {
        for degrees in [rng.jitter(1.0), rng.between(20.0, 340.0)] {
            let image = sheet(&ruler(design, length, rng.u64(..)), px_per_cm, degrees).image;
            desk.put_image(&format!("{:02}.jpg", truth.len()), &image);
            truth.push((px_per_cm, if matches!(design, Design::Bar(_)) { "bar" } else { "ticks" }));
        }
    }
    let rows = desk.measure(&[]);
    for (both, (px_per_cm, method)) in rows.chunks(2).zip(truth.into_iter().step_by(2)) {
        let answered = Vec::from_iter(both.iter().filter(|row| row["scale_reason"].is_null()));
        assert!(!answered.is_empty(), "{both:?}");
        for row in answered {
            assert_scale(row, px_per_cm, method);
            assert!(desk.path("out").join(row["overlay"].as_str().unwrap()).exists());
        }
    }
    assert!(rows.iter().filter(|row| row["px_per_cm"].is_null()).count() <= 2);
}

/// The designs that lead to factors of 2, 2.54 and 10, at sizes down to the illegible.
#[test]
fn no_ruler_gives_a_wrong_scale() {
    let tenths = Graduation { parts: &[2, 5], ..INCHES };
    let half_blocks = Graduation { unit: 5.0, parts: &[], step: 0, word: "cm" };
    let designs = [
        Design::Edge(tenths),
        Design::Edge(Graduation { word: "inches", ..tenths }),
        Design::Edge(Graduation { parts: &[2, 5, 2], step: 0, word: "mm", ..CM }),
        Design::Edge(Graduation { step: 0, ..CM }),
        Design::Edge(Graduation { word: "mm", ..CM }),
        Design::Edge(Graduation { unit: 20.0, step: 2, word: "cm", ..CM }),
        Design::Blocks(half_blocks),
        Design::Blocks(Graduation { parts: &[], ..INCHES }),
        Design::BothEdges(Graduation { step: 0, word: "cm", ..CM }, tenths),
        Design::BothEdges(Graduation { word: "in", ..INCHES }, CM),
    ];
    let (desk, rng, mut truth) = (Desk::new(), &mut Rng::with_seed(2), vec![]);
    for design in designs.repeat(4) {
        let (ruler, px_per_cm) =
            (ruler(design, rng.between(60.0, 160.0), rng.u64(..)), rng.scale_between(18.0, 130.0));
        desk.put_image(
            &format!("{:02}.jpg", truth.len()),
            &sheet(&ruler, px_per_cm, rng.between(0.0, 360.0)).image,
        );
        truth.push(px_per_cm);
    }
    let rows = desk.measure(&["--no-overlays"]);
    let answered = rows.iter().zip(truth).filter(|(row, _)| row["scale_reason"].is_null());
    assert!(
        answered.inspect(|(row, px_per_cm)| assert_scale(row, *px_per_cm, "ticks")).count() >= 4
    );
    assert!(
        rows.iter().any(|row| row["scale_reason"] == "unit_unknown" && row["px_per_cm"].is_null())
    );
}

#[test]
fn two_rulers_must_agree_and_a_covered_or_cut_off_one_will_do() {
    let (desk, metric, rng) =
        (Desk::new(), &ruler(Design::Edge(CM), 120.0, 1), &mut Rng::with_seed(3));
    let at =
        |ruler, x, y, px_per_cm| Laid { ruler, centre: Point::new(x, y), angle: 0.0, px_per_cm };
    let slip = &GENERATOR.plain_label("Tring\n1912", None, rng);
    let scenes = [
        vec![at(metric, 600.0, 200.0, 70.0), at(metric, 600.0, 600.0, 70.0)],
        vec![at(metric, 600.0, 200.0, 70.0), at(metric, 600.0, 600.0, 84.0)],
        vec![at(metric, 600.0, 200.0, 70.0), at(slip, 600.0, 190.0, 300.0)],
        vec![at(metric, -100.0, 200.0, 70.0)],
        vec![],
    ];
    for (number, rulers) in scenes.iter().enumerate() {
        desk.put_image(&format!("{number}.jpg"), &GENERATOR.sheet((1200, 1100), rulers, rng).image);
    }
    let rows = desk.measure(&[]);
    [0, 2, 3].iter().for_each(|&at| assert_scale(&rows[at], 70.0, "ticks"));
    assert_eq!([&rows[1]["scale_reason"], &rows[4]["scale_reason"]], ["conflict", "no_ruler"]);
}

#[test]
fn a_run_has_the_same_scale_and_exports_it() {
    let desk = Desk::new();
    let (centre, ruler) = (Point::new(380.0, 130.0), &ruler(Design::Edge(CM), 80.0, 1));
    let laid = Laid { ruler, centre, angle: 0.0, px_per_cm: 75.0 };
    let corner = GENERATOR.sheet((760, 600), &[laid], &mut Rng::with_seed(1)).image;
    let mut image = specimen(1, [KENYA, BEE], 0);
    imageops::replace(&mut image, &*imageops::crop_imm(&corner, 0, 0, 760, 280), 0, 0);
    // So large that it is decoded at half its size.
    desk.put_image("a.jpg", &imageops::resize(&image, 3200, 2400, imageops::Triangle));
    desk.run(&["--skip", "scale"]);
    assert_eq!(desk.column("images", "scale_reason"), ["not_measured"]);
    desk.run(&[]);
    let row = desk.rows("images").remove(0);
    assert_scale(&row, 150.0, "ticks");
    assert!(desk.text("out/images.csv").contains(&row["px_per_cm"].to_string()));
    assert_eq!(desk.export("mapping", "map", "")[0]["pxPerCm"], row["px_per_cm"].to_string());

    let measure = |out, status| {
        finish(&mut desk.command(&["scale", "measure", "photos", "--out", out]), status)
    };
    assert!(measure("out", 2).contains("holds the results of a run"));
    desk.put("photos/b.jpg", "no photo");
    for _ in 0..2 {
        assert!(measure("photos/scales", 1).contains("1 with a scale, 0 without, 1 failed"));
    }
    assert!(
        desk.text("photos/scales/images.jsonl")
            .contains(&format!("\"px_per_cm\":{}", row["px_per_cm"]))
    );
}
