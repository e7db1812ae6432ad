use std::fs;

use image::RgbImage;

use crate::support::{Desk, finish};

#[test]
fn a_bad_file_fails_alone_and_strays_are_passed_over() {
    let desk = Desk::new();
    desk.put_sample("good.JPG", 1);
    desk.put_sample("no extension", 2);
    let whole = fs::read(desk.path("photos/good.JPG")).unwrap();
    desk.put("photos/cut.jpg", &whole[..whole.len() / 2]);
    desk.put("photos/empty.tif", "");
    desk.put("photos/words.png", "not an image at all");
    for stray in ["Thumbs.db", "._good.JPG", ".DS_Store", "good.xmp"] {
        desk.put(&format!("photos/{stray}"), "a stray file, long enough to look at");
    }
    let printed = finish(&mut desk.run_command(&[]), 1);
    assert!(
        printed.contains("cut.jpg: corrupt or truncated JPEG") && printed.contains("1 .xmp"),
        "{printed}"
    );
    assert_eq!(desk.column("images", "status"), ["done", "done", "failed", "failed", "failed"]);
    assert_eq!(
        desk.column("images", "error")[3..],
        ["the file is empty", "not a JPEG, PNG, TIFF or WebP image"]
    );
    assert_eq!(desk.rows("labels").len(), 6);
    assert!(desk.text("out/report.html").contains("truncated JPEG"));
    assert_eq!(fs::read(desk.path("photos/good.JPG")).unwrap(), whole);

    desk.put("photos/cut.jpg", &whole);
    ["empty.tif", "words.png"]
        .iter()
        .for_each(|name| fs::remove_file(desk.path("photos").join(name)).unwrap());
    desk.run(&[]);
    assert_eq!(desk.column("images", "status"), ["done"; 3]);
}

#[test]
fn images_of_odd_shapes_are_done() {
    let desk = Desk::new();
    for (width, height) in [(1, 1), (3, 5000), (9000, 2), (17, 9)] {
        desk.put_image(
            &format!("{width}.jpg"),
            &RgbImage::from_fn(width, height, |x, y| [(x * 40 + y * 7) as u8; 3].into()),
        );
    }
    for options in [&[][..], &["--single-labels"]] {
        desk.run(options);
        assert_eq!(desk.column("images", "status"), ["done"; 4]);
    }
}

#[test]
fn a_run_that_cannot_start_says_why_and_writes_nothing() {
    let desk = Desk::new();
    let refusal = |options: &[&str]| finish(&mut desk.run_command(options), 2);
    assert!(refusal(&[]).contains("cannot list photos"));
    desk.put("photos/a.heic", "some other kind of image");
    assert!(refusal(&[]).contains("1 .heic"));
    desk.put_sample("a.jpg", 1);
    assert!(refusal(&["--name-pattern", "(.*)_"]).contains("no group"));
    assert!(!desk.path("out").exists());

    desk.put("out/labels.csv", "someone's own work");
    assert!(refusal(&[]).contains("would be overwritten"));
    assert_eq!(desk.text("out/labels.csv"), "someone's own work");
}
