//! Tells specimens, samples and cameras from the paths of frames, in BIODISCOVER's folders or in
//! plain ones.

mod tables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use pinscribe_proto::{Animal, Frame};
use regex::Regex;

pub use tables::{TABLES, Tables, is_table};

/// The paper's slowest animal had 376.
const MOST_FRAMES: usize = 5000;
const CALIBRATION_FOLDER: &str = "Calibration";

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

static CAMERA: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(?:^|[^a-z])cam(?:era)?[ _-]?0?([1-9])(?:\D|$)"));
static CAMERA_FOLDER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^cam(?:era)?[ _-]?0?[1-9]$"));
static FIRST_OR_SECOND: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([12])(?:_|$)"));
static CALIBRATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^(cam[1-9]_crop|(calibration|background)([ _-]?cam(era)?[ _-]?[1-9])?)$")
});
static SETTING: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^Expo_\d+_Ap_[\d.,]+$"));

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn stem(frame: &Frame) -> &str {
    Path::new(&frame.location).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}

fn above(path: &Path, levels: usize) -> &Path {
    path.ancestors().nth(levels).unwrap_or(Path::new(""))
}

fn camera_in(pattern: &Regex, text: &str) -> Option<u32> {
    pattern.captures(text)?[1].parse().ok()
}

/// The machine names a run's folder `<sample>_<run>`, inside that of its sample.
fn is_run(folder: &Path) -> bool {
    let run =
        name(folder).strip_prefix(name(above(folder, 1))).and_then(|rest| rest.strip_prefix('_'));
    run.is_some_and(|run| run.parse::<u32>().is_ok())
}

/// It names a frame `<camera>_<sample>_<run>_<time>`.
fn is_machines(folder: &Path, frames: &[Frame]) -> bool {
    let is_named =
        |frame| stem(frame).split_once('_').is_some_and(|(_, rest)| rest.starts_with(name(folder)));
    is_run(folder) && frames.iter().any(is_named)
}

/// Where the machine keeps files that bear on an input, and that are not inside it.
pub fn files_above(input: &Path) -> Vec<PathBuf> {
    let calibrations = ["Cam1_Crop.PNG", "Cam2_Crop.PNG"]
        .map(|file| above(input, 1).join(CALIBRATION_FOLDER).join(file));
    let setting = input.ancestors().take(4).find(|folder| SETTING.is_match(name(folder)));
    let tops = setting.into_iter().flat_map(|setting| setting.ancestors().skip(1).take(2));
    let tables = tops.flat_map(|top| TABLES.map(|table| top.join(table)));
    calibrations.into_iter().filter(|_| is_run(input)).chain(tables).collect()
}

/// Every folder with frames is a specimen, or else every frame is. `images` are all those in or
/// above the folder `input`.
pub fn animals_in(input: &Path, images: Vec<Frame>, is_one_frame_each: bool) -> Vec<Animal> {
    let mut frames = BTreeMap::<PathBuf, Vec<Frame>>::new();
    let mut calibrations = frames.clone();
    for mut image in images {
        let folder = above(Path::new(&image.location), 1).to_owned();
        let is_aside = name(&folder).eq_ignore_ascii_case(CALIBRATION_FOLDER);
        let is_of_camera = CAMERA_FOLDER.is_match(name(&folder));
        image.camera = camera_in(&CAMERA, if is_of_camera { name(&folder) } else { stem(&image) })
            .unwrap_or(0);
        let owner = above(&folder, usize::from(is_aside || is_of_camera)).to_owned();
        if CALIBRATION.is_match(stem(&image)) {
            calibrations.entry(owner).or_default().push(image);
        } else if !is_aside {
            let owner = if is_one_frame_each { image.location.clone().into() } else { owner };
            frames.entry(owner).or_default().push(image);
        }
    }
    let animal = |(folder, frames): (PathBuf, Vec<Frame>)| {
        let nearest = folder.ancestors().find_map(|folder| calibrations.get(folder));
        Animal {
            calibrations: nearest.cloned().unwrap_or_default(),
            ..animal(input, &folder, frames)
        }
    };
    frames.into_iter().map(animal).collect()
}

fn animal(input: &Path, folder: &Path, mut frames: Vec<Frame>) -> Animal {
    frames.sort_by(|a, b| natord::compare(&a.location, &b.location));
    // `1_` and `2_` are cameras only where no frame begins otherwise.
    let cameras = frames.iter().map(|frame| camera_in(&FIRST_OR_SECOND, stem(frame)));
    let cameras = cameras.collect::<Option<Vec<_>>>().unwrap_or_default();
    for (frame, camera) in frames.iter_mut().zip(cameras).filter(|(frame, _)| frame.camera == 0) {
        frame.camera = camera;
    }
    let below = folder.strip_prefix(input).unwrap_or(Path::new(""));
    let below = Vec::from_iter(below.iter().filter_map(|part| part.to_str()));
    let setting = folder.ancestors().map(name).find(|name| SETTING.is_match(name));
    let filed_as = match (is_machines(folder, &frames), below.split_last()) {
        (true, _) => Some(name(above(folder, 2))),
        (false, Some((_, between))) => between.iter().copied().find(|part| Some(*part) != setting),
        (false, None) => None,
    };
    let sample = above(folder, 1);
    let sample_key = match setting.filter(|_| is_machines(folder, &frames)) {
        // The machine moves a sample out of `Pending` later.
        Some(setting) => {
            let top =
                sample.ancestors().skip(3).find(|top| !name(top).eq_ignore_ascii_case("pending"));
            top.unwrap_or(sample).join(setting).join(name(above(sample, 1))).join(name(sample))
        }
        None => sample.into(),
    };
    let error = (frames.len() > MOST_FRAMES)
        .then(|| format!("a specimen has at most {MOST_FRAMES} frames"));
    Animal {
        name: if below.is_empty() { name(folder).into() } else { below.join("/") },
        location: folder.to_string_lossy().into(),
        sample: name(sample).into(),
        sample_key: sample_key.to_string_lossy().into(),
        filed_as: filed_as.unwrap_or_default().into(),
        camera_setting: setting.unwrap_or_default().into(),
        error: error.unwrap_or_default(),
        frames,
        ..Animal::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(paths: &[&str]) -> Vec<Animal> {
        let frame = |path: &&str| Frame { location: format!("/in/{path}"), ..Frame::default() };
        animals_in(Path::new("/in"), paths.iter().map(frame).collect(), false)
    }

    fn cameras(frames: &[Frame]) -> Vec<u32> {
        frames.iter().map(|frame| frame.camera).collect()
    }

    #[test]
    fn the_machines_folders_give_taxon_sample_setting_and_calibration() {
        let top = "images/Pending/Expo_2000_Ap_8/Apion/trap 4";
        let files = [
            "trap 4_1/2_trap 4_1_08-53-896.PNG",
            "trap 4_1/1_trap 4_1_08-53-916.PNG",
            "Calibration/Cam2_Crop.PNG",
            "Calibration/Cam2_Wide.PNG",
        ];
        let [one] =
            &found(&files.map(|file| format!("{top}/{file}")).each_ref().map(String::as_str))[..]
        else {
            panic!("there is one specimen")
        };
        assert_eq!(
            [&one.filed_as, &one.sample, &one.camera_setting],
            ["Apion", "trap 4", "Expo_2000_Ap_8"]
        );
        assert_eq!(one.sample_key, "/in/images/Expo_2000_Ap_8/Apion/trap 4");
        assert_eq!((cameras(&one.frames), cameras(&one.calibrations)), (vec![1, 2], vec![2]));
    }

    #[test]
    fn plain_folders_have_cameras_only_where_the_names_say_so() {
        let all = found(&[
            "Apion/Apion_1/1.jpg",
            "Apion/Apion_1/2.jpg",
            "Apion/b/10.jpg",
            "Apion/b/2.jpg",
            "Apion/b/1.jpg",
            "Apion/c/Cam 2/1.jpg",
            "Apion/c/cam1/1.jpg",
            "d/x_cam2_0.png",
            "background.png",
        ]);
        let said = Vec::from_iter(
            all.iter().map(|one| (&*one.name, &*one.filed_as, cameras(&one.frames))),
        );
        let expected = [
            ("Apion/Apion_1", "Apion", vec![1, 2]),
            ("Apion/b", "Apion", vec![0; 3]),
            ("Apion/c", "Apion", vec![2, 1]),
            ("d", "", vec![2]),
        ];
        assert_eq!(said, expected);
        assert!(all[1].frames[2].location.ends_with("10.jpg") && all[3].calibrations.len() == 1);
    }
}
