//! BIODISCOVER's tables of frames and of runs, in their forms of 2021 and 2024.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use pinscribe_fields::{Conventions, DateOrder, Term, whole_date};
use pinscribe_proto::{Animal, Window};
use pinscribe_text::table::{self, Column, Row};

use super::name;
use crate::numbers::{decimal, is_blank};

pub const TABLES: [&str; 2] = ["Image data.csv", "setup data.csv"];
const COLUMNS: [Column; 14] = [
    Column::required(&["imagepath"]),
    Column::optional(&["imagefilename"]),
    Column::optional(&["roitop"]),
    Column::optional(&["roibottom"]),
    Column::optional(&["pixelstomm1"]),
    Column::optional(&["pixelstomm2"]),
    Column::optional(&["collectiondateddmmyyyy", "collectiondate"]),
    Column::optional(&["latitude"]),
    Column::optional(&["longitude"]),
    Column::optional(&["samplestation"]),
    Column::optional(&["location"]),
    Column::optional(&["determiner"]),
    Column::optional(&["sex"]),
    Column::optional(&["othernotes"]),
];
/// What the machine's form holds until someone types over it.
const UNTOUCHED: [&str; 3] = ["Station...", "Location...", "Name..."];
const UNTOUCHED_PLACE: [f64; 2] = [56.149375, 10.212404];
const UNTOUCHED_DATE: &str = "2016-06-24";

pub fn is_table(path: &str) -> bool {
    TABLES.iter().any(|table| path.to_lowercase().ends_with(&table.to_lowercase()))
}

#[derive(Default)]
struct Run {
    fields: BTreeMap<String, String>,
    px_per_mm: Option<f32>,
}

#[derive(Default)]
pub struct Tables {
    /// By file name in lower case, which has the time in it.
    windows: HashMap<String, Window>,
    runs: HashMap<String, Run>,
}

/// Runs share names, so it takes the setting, the taxon and the sample too.
fn run_key(folder: &str) -> String {
    let parts = folder.rsplit(['/', '\\']).filter(|part| !part.is_empty());
    Vec::from_iter(parts.take(4)).join("/").to_lowercase()
}

impl Tables {
    /// Returns what was passed over. The frames can be measured without it.
    pub fn add(&mut self, file: &[u8]) -> Vec<String> {
        // The machine's code page shows in the heading of the exposure time, which is not needed.
        let (text, mut faults) = (String::from_utf8_lossy(file), vec![]);
        let open = || Ok(text.as_bytes());
        match table::read(&open, &COLUMNS) {
            Err(cause) => faults.push(cause.to_string()),
            Ok(rows) => rows.for_each(|row| match row {
                Ok(row) => self.add_row(row, &mut faults),
                Err(cause) => faults.push(cause.to_string()),
            }),
        }
        faults
    }

    fn add_row(&mut self, Row { line, cells }: Row<14>, faults: &mut Vec<String>) {
        let [folder, file, top, bottom, first, second, described @ ..] = cells;
        if let (Ok(top), Ok(bottom)) = (top.parse(), bottom.parse()) {
            self.windows.insert(file.to_lowercase(), Window { top, bottom });
        }
        let run = self.runs.entry(run_key(&folder)).or_insert_with(|| Run {
            fields: fields(described, &mut |fault| faults.push(format!("line {line}: {fault}"))),
            px_per_mm: None,
        });
        // The heading leaves open which way round it is, but a pixel is far less than a millimetre.
        let scales = [first, second]
            .into_iter()
            .filter_map(|cell| decimal(&cell))
            .filter(|&scale| scale > 0.0);
        let scale = crate::numbers::mean(scales.map(|scale| scale.max(1.0 / scale) as f32));
        run.px_per_mm = scale.or(run.px_per_mm);
    }

    pub fn describe(&self, animal: &mut Animal) {
        if let Some(run) = self.runs.get(&run_key(&animal.location)) {
            (animal.fields, animal.px_per_mm) = (run.fields.clone(), run.px_per_mm);
        }
        for frame in &mut animal.frames {
            frame.window =
                self.windows.get(&name(Path::new(&frame.location)).to_lowercase()).copied();
        }
    }
}

fn fields(cells: [String; 8], complain: &mut dyn FnMut(String)) -> BTreeMap<String, String> {
    let said = |cell: String| {
        let is_garbled = cell.contains(char::REPLACEMENT_CHARACTER);
        if is_garbled {
            complain(format!("\"{cell}\" is not UTF-8; save the table as \"CSV UTF-8\""));
        }
        Some(cell)
            .filter(|cell| !is_garbled && !is_blank(cell) && !UNTOUCHED.contains(&cell.as_str()))
    };
    let [date, latitude, longitude, station, locality, determiner, sex, notes] = cells.map(said);
    let conventions = Conventions { years: None, date_order: "dmy".parse::<DateOrder>().ok() };
    let date = date.and_then(|cell| {
        let date = whole_date(&cell, conventions);
        date.map_err(|cause| complain(format!("the date \"{cell}\" {cause}"))).ok()
    });
    let [latitude, longitude] = [(latitude, 90.0), (longitude, 180.0)].map(|(cell, most)| {
        let degrees = decimal(cell.as_ref()?).filter(|degrees| degrees.abs() <= most);
        if degrees.is_none() {
            complain(format!("\"{}\" is no decimal coordinate", cell?));
        }
        degrees
    });
    let place = latitude.zip(longitude).map(<[f64; 2]>::from);
    let is_untouched = place == Some(UNTOUCHED_PLACE);
    let place = place.filter(|_| !is_untouched);
    let date =
        date.map(|date| date.to_string()).filter(|date| !(is_untouched && date == UNTOUCHED_DATE));
    let terms = [
        (Term::EventDate, date),
        (Term::DecimalLatitude, place.map(|place| place[0].to_string())),
        (Term::DecimalLongitude, place.map(|place| place[1].to_string())),
        (Term::FieldNumber, station),
        (Term::Locality, locality),
        (Term::IdentifiedBy, determiner),
        (Term::Sex, sex),
        (Term::OccurrenceRemarks, notes),
    ];
    terms.into_iter().filter_map(|(term, value)| Some((term.name().into(), value?))).collect()
}

#[cfg(test)]
mod tests {
    use pinscribe_proto::Frame;

    use super::*;

    fn described(files: &[&[u8]]) -> (Animal, Vec<String>) {
        let location = "/drive/images/Expo_2000_Ap_3.8/Apion/#7/#7_0".to_owned();
        let frame = Frame { location: format!("{location}/1_#7_0_10-792.PNG"), ..Frame::default() };
        let (mut animal, mut tables) =
            (Animal { location, frames: vec![frame], ..Animal::default() }, Tables::default());
        let faults = files.iter().flat_map(|file| tables.add(file)).collect();
        tables.describe(&mut animal);
        (animal, faults)
    }

    #[test]
    fn both_generations_say_the_same() {
        let older = b"Image File Name;Collection Date (DD/MM/YYYY);Location;Latitude;Longitude;Sex;Exposure Time (\xb5s);Image Path;ROI (top);ROI (bottom)\r\n\
            1_#7_0_10-792.PNG;03/05/2021;Fen;61,5;-45,25;NaN;2000;\\images\\Expo_2000_Ap_3.8\\Apion\\#7\\#7_0;21;733\r\n\
            1_#7_0_99-100.PNG;04/05/2021;Dune;1;1;NaN;2000;\\images\\Expo_2000_Ap_3.8\\Sitona\\#7\\#7_0;0;496\r\n";
        let newer = b"Image_File_Name,Collection_Date,Location,Latitude,Longitude,Image_Path,ROI_top,ROI_bottom,Pixels_to_mm_1\n\
            1_#7_0_10-792.png,2021-05-03,Fen,61.5,-45.25,/images/Pending/Expo_2000_Ap_3.8/Apion/#7/#7_0,21,733,-0\n";
        let (animal, faults) = described(&[older]);
        assert_eq!(
            (animal.frames[0].window, faults.len()),
            (Some(Window { top: 21, bottom: 733 }), 0)
        );
        assert_eq!(Vec::from_iter(animal.fields.values()), ["61.5", "-45.25", "2021-05-03", "Fen"]);
        assert_eq!(described(&[newer]).0, animal);
    }

    #[test]
    fn what_nobody_typed_or_cannot_be_read_is_left_out() {
        let (animal, faults) = described(&[b"Collection_Date;Sample_Station;Location;Latitude;Longitude;Image_Path;Pixels_to_mm_1\n\
            24/06/2016;Station...;\xc5rhus;56.149375;10.212404;/Expo_2000_Ap_3.8/Apion/#7/#7_0;0,02\n"]);
        assert_eq!((animal.fields.len(), animal.px_per_mm), (0, Some(50.0)));
        assert!(faults[0].starts_with("line 2: ") && faults[0].contains("UTF-8"), "{faults:?}");
    }
}
