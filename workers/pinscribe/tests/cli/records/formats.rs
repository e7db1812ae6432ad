use serde_json::json;

use super::{BEE, KENYA, cells, specimen};
use crate::support::{Desk, finish};

#[test]
fn parse_gives_fields_with_their_spans_and_no_century_unasked() {
    let desk = Desk::new();
    let texts = json!([{"ID": "a", "text": "Zürich, 840 m\n3.5.12"}, {"ID": "b", "text": "=1+1"}]);
    desk.put("in.json", texts.to_string());
    let parse = |options: &[&str]| {
        finish(&mut desk.command(&[&["parse", "in.json", "--out", "out"], options].concat()), 0);
        desk.rows("labels").remove(0)
    };
    let open = parse(&[]);
    assert!(
        open["fields"]["eventDate"].is_null() && open["problems"][0]["cause"] == "open_century"
    );
    assert_eq!(open["candidates"]["eventDate"].as_array().unwrap().len(), 6);
    let settled = parse(&["--years", "1900-1999", "--date-order", "dmy"]);
    assert_eq!(settled["fields"]["eventDate"], "1912-05-03");
    assert_eq!(settled["fields"]["minimumElevationInMeters"], 840);
    assert_eq!(settled["spans"]["eventDate"], json!([14, 20]));
    assert_eq!((&settled["role"], &settled["assumed"][0]), (&json!("event"), &json!("eventDate")));
    assert!(desk.text("out/labels.csv").contains("b,'=1+1,"));
}

#[test]
fn other_peoples_readers_read_the_archive_and_the_workbook_back_whole() {
    let desk = Desk::with_specimens();
    let remark = "=\"odd\"\ttext, <b> & ü";
    desk.put(
        "m.csv",
        format!(
            "catalogNumber,filed under,habitat\nZMX100001,Bombus lucorum,\"{}\"",
            remark.replace('"', "\"\"")
        ),
    );
    desk.run(&[
        "--manifest",
        "m.csv",
        "--title",
        "Bees & <beetles>",
        "--licence",
        "cc0",
        "--contact",
        "Office <a@example.org>",
    ]);
    desk.on_results("export --format dwca --out a.zip", 0);
    desk.on_results("export --format xlsx --out a.xlsx", 0);
    let (archive, workbook, specimens) =
        (desk.read_back("a.zip"), desk.read_back("a.xlsx"), desk.rows("specimens"));
    assert_eq!([&archive, &workbook].map(|read| read["rows"].as_array().unwrap().len()), [4, 4]);
    for (at, specimen) in specimens.iter().enumerate() {
        for (term, value) in specimen["fields"].as_object().unwrap() {
            let text = value
                .as_str()
                .map_or(value.to_string(), |text| text.replace('\n', "\\n").replace('\t', " "));
            assert_eq!(archive["rows"][at][term], text, "{term}");
            assert_eq!(workbook["rows"][at][term], *value, "{term}");
        }
        assert_eq!(archive["rows"][at]["id"], specimen["fields"]["occurrenceID"]);
    }
    let first = &archive["rows"][0];
    assert_eq!(
        [&first["eventDate"], &first["country"], &first["recordedBy"]],
        ["1972-05-13", "Kenya", "Weber"]
    );
    assert_eq!(
        [0, 1].map(|at| &first["extensions"][at]["scientificName"]),
        ["Bombus lucorum", "Bombus magnus"]
    );
    assert!(first["dynamicProperties"].as_str().unwrap().contains("\"habitat\""));
    assert_eq!((&workbook["rows"][0]["habitat"], &archive["orphans"]), (&json!(remark), &json!(0)));
    for wanted in ["Bees & <beetles>", "CC0", "a@example.org"] {
        assert!(archive["metadata"].as_str().unwrap().contains(wanted));
    }
}

#[test]
fn tables_are_as_their_importers_want_them() {
    let desk = Desk::with_specimens();
    desk.put("m.csv", "image,eventDate,recordedBy\n1.jpg,IV-VI.2009,=A. van Ott\n");
    desk.run(&["--manifest", "m.csv"]);
    let symbiota = desk.export("symbiota", "sy", "");
    assert_eq!(
        [&symbiota[0]["eventDate"], &symbiota[0]["eventDate2"]],
        ["2009-04-00", "2009-06-00"]
    );
    assert!(
        desk.text("sy.csv").starts_with("occurrenceID,")
            && symbiota[0]["recordedBy"] == "'=A. van Ott"
    );
    let specify = desk.export("specify", "sp", "--date-format MM/DD/YYYY");
    assert_eq!(cells(&specify, "Start Date")[..2], ["04/00/2009", "05/13/1972"]);
    assert_eq!(cells(&specify, "Collector Last Name 1")[..2], ["van Ott", "Weber"]);
    desk.export("specify", "few", "--columns catalogNumber=Barcode,country");
    assert!(desk.text("few.csv").starts_with("Barcode,country\r\nZMX100001,Kenya\r\n"));
    let mapping = desk.export("mapping", "map", "");
    assert_eq!([&mapping[3]["fileName"], &mapping[3]["catalogNumber"]], ["4.jpg", "ZMX100004"]);
    assert!(desk.on_results("export --format csv --out m.csv", 2).contains("would be overwritten"));
}

#[test]
fn what_needs_review_is_held_back_with_its_reason_until_a_manifest_settles_it() {
    let desk = Desk::with_specimens();
    let open = "KENYA, Kaimosi\n13 May 72";
    for (name, number, event, shot) in
        [("5_a", 5, open, 0), ("6_a", 6, open, 0), ("7_a", 7, KENYA, 0), ("twin", 4, KENYA, 1)]
    {
        desk.put_image(&format!("old/{name}.jpg"), &specimen(number, [event, BEE], shot));
    }
    desk.put("photos/old/7_b.jpg", "no image");
    finish(&mut desk.run_command(&["--name-pattern", "^(?<specimen>.)_"]), 1);
    assert_eq!(
        cells(&desk.export("symbiota", "a", ""), "catalogNumber"),
        ["ZMX100001", "ZMX100002", "ZMX100003"]
    );
    assert_eq!(
        cells(&desk.table("a.held-back"), "cause"),
        ["open_century", "open_century", "failed_image", "used_twice", "used_twice"]
    );
    assert_eq!(
        cells(&desk.export("csv", "all", ""), "needsReview")
            .iter()
            .filter(|said| **said == "yes")
            .count(),
        5
    );

    desk.put("m.csv", "batch;catalogNumber;years;drawer;occurrenceID\nold;;1800-1899;D7;\n;ZMX100006;;;urn:x:6\nnone;;;D1;");
    assert!(
        desk.on_results("describe --manifest m.csv", 0)
            .contains("fit no photo yet: 1, such as none")
    );
    desk.put("m.csv", "batch,years\nold,1900-1999");
    desk.on_results("describe --manifest m.csv", 0);
    desk.on_results("withdraw --photo 7_b.jpg --photo photos/old/twin.jpg", 0);
    let rows = desk.export("symbiota", "b", "--changes");
    assert_eq!(cells(&rows, "catalogNumber"), ["ZMX100005", "ZMX100006", "ZMX100007", "ZMX100004"]);
    assert_eq!(
        [&rows[1]["eventDate"], &rows[1]["storageLocation"], &rows[1]["occurrenceID"]],
        ["1972-05-13", "D7", "urn:x:6"]
    );
}

#[test]
fn a_sensitive_taxon_loses_its_place_in_every_export_and_once_listed_stays_so() {
    let desk = Desk::with_specimens();
    desk.run(&["--media-url", "https://example.org/photos"]);
    let before = desk.export("symbiota", "before", "");
    assert_eq!(before[0]["associatedMedia"], "https://example.org/photos/1.jpg");
    desk.put("rare.txt", "Bombus\n");
    desk.on_results("describe --sensitive rare.txt", 0);
    assert_eq!(
        cells(&desk.export("symbiota", "after", "--changes"), "catalogNumber"),
        ["ZMX100001", "ZMX100003"]
    );
    desk.on_results("export --format dwca --out a.zip", 0);
    desk.on_results("export --format xlsx --out a.xlsx", 0);
    let tables = ["csv", "specify", "symbiota"]
        .map(|format| format!("{:?}", desk.export(format, format, "")[0]));
    for bee in tables
        .into_iter()
        .chain(["a.zip", "a.xlsx"].map(|name| desk.read_back(name)["rows"][0].to_string()))
    {
        assert!(bee.contains("Kenya") && bee.contains("sensitive taxon"), "{bee}");
        assert!(
            ["Kaimosi", "1.jpg", &before[0]["eventID"]].iter().all(|secret| !bee.contains(secret)),
            "{bee}"
        );
    }
    assert_eq!(cells(&desk.export("mapping", "map", ""), "fileName"), ["2.jpg", "4.jpg"]);
    assert_eq!(desk.export("csv", "own", "--with-sensitive")[0]["locality"], "Kaimosi");
}
