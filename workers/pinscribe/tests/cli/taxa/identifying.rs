use std::fs;
use std::path::Path;

use pinscribe_catalog::store::decode;
use pinscribe_imaging::codec::encode_jpeg;
use pinscribe_imaging::geometry::Point;
use pinscribe_proto::TaxaModel;
use pinscribe_synth::{Larva, Rng};

use super::{TAXA, TAXONOMY, put_references, put_samples};
use crate::support::Desk;

/// Its network gives an image's mean red, green and blue, and takes them last, as Keras does.
const STORED_MODEL: &[u8] = include_bytes!("../../format-1/colours.taxa");
const COLOURS: [&str; 3] = ["red", "green", "blue"];

#[test]
fn known_taxa_are_named_sorted_and_counted_and_a_stranger_goes_to_review() {
    let desk = Desk::new();
    put_samples(&desk.path("samples"));
    desk.put("taxonomy.csv", TAXONOMY);
    desk.put("jars.csv", "container,taxon\nmayflies,Ephemeroptera\ntray,review\nrest,\n");
    assert!(
        desk.identify(&["--taxonomy", "taxonomy.csv", "--containers", "jars.csv"])
            .contains("7 specimens in 2 samples, 1 to review")
    );
    assert_eq!(desk.column("specimens", "taxon")[2..6], TAXA);
    assert_eq!(
        desk.column("specimens", "container")[2..],
        ["mayflies", "mayflies", "rest", "rest", "tray"]
    );
    let stranger = &desk.rows("specimens")[6];
    assert!(stranger["flags"][0] == "unfamiliar" && stranger["confidence"].is_null(), "{stranger}");
    let rows = desk.cells("out/samples.csv", "sample taxon rank count");
    assert_eq!([&rows[0], &rows[5]], ["'=lake|Leuctra|genus|2", "brook|||1"]);

    assert!(desk.identify(&[]).contains("0 read, 7 already done"));
    assert!(desk.says("taxa measure samples --out out", 0).contains("0 read"));
    assert!(desk.identify(&["--combine", "majority", "--frames", "1"]).contains("7 read"));
    assert_eq!(desk.column("specimens", "taxon")[2..6], TAXA);
    assert_eq!(
        desk.cells("out/frames.csv", "embedded").iter().filter(|is| *is == "true").count(),
        7
    );
}

#[test]
fn an_archive_has_each_samples_settled_taxa_and_withholds_sensitive_places() {
    let (desk, mut table) = (Desk::new(), "Image_Path;Location;Latitude;Longitude\n".to_owned());
    for (number, taxon) in (1..).zip([2, 3, 3, super::STRANGER]) {
        let run = format!("Expo_2000_Ap_8/mixed/fen/fen_{number}");
        super::put_larva(&desk.path(&format!("samples/{run}")), taxon, 100 + number);
        table += &format!("/images/{run};Store Mose;56,1;9,5\n");
    }
    desk.put("samples/setup data.csv", table);
    desk.put("taxonomy.csv", TAXONOMY);
    desk.put("rare.txt", "Elmidae\n");
    desk.identify(&["--taxonomy", "taxonomy.csv"]);
    let said =
        desk.says("taxa export out --format dwca --out a.zip --sensitive rare.txt --title Fens", 0);
    assert!(said.contains("2 written; specimens held back: 1"), "{said}");
    let archive = desk.read_back("a.zip");
    let cells = |at: usize| {
        ["scientificName", "family", "individualCount", "locality", "decimalLatitude"]
            .map(|term| &archive["rows"][at][term])
    };
    assert_eq!(cells(0), ["Elmis aenea", "Elmidae", "1", "", ""]);
    assert_eq!(cells(1), ["Leuctra", "Leuctridae", "2", "Store Mose", "56.1"]);
    assert!(
        archive["rows"][1]["eventRemarks"].as_str().unwrap().ends_with("not yet identified: 1")
    );
}

fn put_coloured(folder: &Path, colour: usize, seed: u64) {
    let rng = &mut Rng::with_seed(100 * colour as u64 + seed);
    let mut larva = Larva::of(2, rng);
    (larva.length, larva.colour) =
        (1.6 * larva.length, [0, 1, 2].map(|channel| if channel == colour { 0.7 } else { 0.05 }));
    let mut frame = larva.frame((200, 200), Point::new(100.0, 100.0), 1, rng);
    frame
        .pixels_mut()
        .filter(|pixel| pixel.0.iter().all(|&level| level > 170))
        .for_each(|pixel| pixel.0 = [210; 3]);
    fs::create_dir_all(folder).unwrap();
    fs::write(folder.join("frame.jpg"), encode_jpeg(&frame, 92)).unwrap();
}

fn coloured_desk() -> Desk {
    let desk = Desk::new();
    let model: TaxaModel = decode(STORED_MODEL.into(), "the model").unwrap();
    desk.put("colours.onnx", model.network.unwrap().onnx);
    for (colour, name) in COLOURS.iter().enumerate() {
        (0..15).for_each(|seed| {
            put_coloured(&desk.path(&format!("references/{name}/{seed}")), colour, seed)
        });
        put_coloured(&desk.path(&format!("samples/s{colour}")), colour, 50);
    }
    desk
}

#[test]
fn a_network_from_elsewhere_gives_classes_or_features() {
    let (desk, network) = (coloured_desk(), "--network colours.onnx --model m --pixels");
    let identify = |model: &str| {
        desk.says(&format!("taxa identify samples --out out --model {model}"), 0);
        desk.cells("out/specimens.csv", "taxon flags")
    };
    desk.put("classes.txt", "\u{feff}red\r\ngreen\r\n\r\nblue\r\n");
    assert!(
        desk.says(&format!("taxa train {network} unit --classes classes.txt"), 0)
            .contains("too few to calibrate")
    );
    assert_eq!(identify("m"), ["red|uncalibrated", "green|uncalibrated", "blue|uncalibrated"]);
    for options in ["inception --classes classes.txt", "caffe"] {
        desk.says(&format!("taxa train references {network} {options}"), 0);
        assert_eq!(identify("m"), ["red|", "green|", "blue|"], "{options}");
    }
    desk.put("stored", STORED_MODEL);
    identify("stored");
    assert_eq!(desk.column("specimens", "taxon"), COLOURS);

    desk.put("classes.txt", "red\ngreen\n");
    assert!(
        desk.says(&format!("taxa train {network} unit --classes classes.txt"), 2)
            .contains("2 names, and the network 3")
    );
    assert!(
        desk.says("taxa train references --network classes.txt --pixels raw --model m", 2)
            .contains("cannot use classes.txt")
    );
    assert!(
        desk.says("taxa train references --backbone ../elsewhere --model m", 2)
            .contains("neither a folder nor")
    );
}

#[test]
fn a_result_folder_of_format_1_opens_whole() {
    let (desk, stored) =
        (Desk::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1/taxa"));
    for file in
        walkdir::WalkDir::new(&stored).into_iter().flatten().filter(|entry| entry.path().is_file())
    {
        desk.put(
            &format!("out/{}", file.path().strip_prefix(&stored).unwrap().display()),
            fs::read(file.path()).unwrap(),
        );
    }
    let before = desk.rows("specimens");
    desk.says("taxa export out", 0);
    assert!(
        before
            .iter()
            .any(|row| row["status"] == "confirmed" && row["estimated_mass_mg"].is_number())
    );
    for (at, old) in before.iter().enumerate() {
        old.as_object()
            .unwrap()
            .iter()
            .for_each(|(key, value)| assert_eq!(desk.rows("specimens")[at][key], *value, "{key}"));
    }
}

#[test]
fn the_report_compares_frames_cameras_and_settings_and_keeps_names_as_text() {
    let desk = coloured_desk();
    for setting in ["Expo_1000_Ap_8", "Expo_2000_Ap_8"] {
        let folder = desk.path(&format!("machine/{setting}"));
        put_references(&folder, if setting.contains("1000") { 6 } else { 10 });
        fs::rename(folder.join("Leuctra"), folder.join("<b>Leuctra")).unwrap();
    }
    desk.put("weights.csv", super::biomass::weights());
    let said = desk.says("taxa report machine --network colours.onnx --pixels unit --splits 3 --weights weights.csv --out report.html", 0);
    assert!(said.contains("are right") && said.contains("left out go to review"), "{said}");
    let page = desk.text("report.html");
    for part in [
        "40 specimens of 4 taxa",
        "Camera 2 alone",
        "Expo_2000_Ap_8",
        "Majority vote",
        "&lt;b&gt;Leuctra",
        "Dry mass in mg",
    ] {
        assert!(page.contains(part), "{part}");
    }
    assert!(!page.contains("<b>Leuctra") && !page.contains("NaN"));
}
