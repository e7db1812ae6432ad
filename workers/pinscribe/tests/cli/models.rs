use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;

use image::imageops;

use crate::support::{Desk, MODELS, finish, slip, tray};

pub fn runtime_library() -> PathBuf {
    let runtime = MODELS
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .find(|path| path.file_name().unwrap().to_string_lossy().starts_with("onnxruntime"));
    runtime.unwrap().join(format!("{DLL_PREFIX}onnxruntime{DLL_SUFFIX}"))
}

/// A run that has ONNX Runtime and an empty models folder.
fn run_without_models(desk: &Desk) -> Command {
    let mut command = desk.run_command(&["--models", "models"]);
    command.env("ORT_DYLIB_PATH", runtime_library());
    command
}

#[test]
fn without_the_second_reader_the_run_says_so_once_and_goes_on() {
    let hub = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", hub.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut client, _) = hub.accept().unwrap();
        BufReader::new(&client).lines().map_while(Result::ok).find(String::is_empty);
        client.write_all(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n").unwrap();
    });
    let desk = Desk::new();
    desk.put_sample("a.jpg", 1);
    let printed = finish(
        run_without_models(&desk).env("HF_ENDPOINT", address).env("PINSCRIBE_OFFLINE", "0"),
        0,
    );
    assert_eq!(
        printed.matches("built-in reader alone: the model hub answered 403").count(),
        1,
        "{printed}"
    );
    assert!(!desk.column("labels", "models")[0].contains("second_reader"));

    let ids = desk.column("labels", "id");
    assert!(desk.run(&[]).contains("1 read"), "the second reader is worth reading again for");
    assert!(desk.column("labels", "models")[0].contains("pp-ocrv6-small@"));
    assert_eq!(desk.column("labels", "id"), ids);
    assert!(finish(&mut run_without_models(&desk), 0).contains("0 read"), "losing it is not");
}

#[test]
fn only_doubtful_lines_go_to_the_second_reader() {
    let desk = Desk::new();
    let photo = tray(&[slip("Sarawak\nleg. Wallace")], 2);
    desk.put_image("1 clear.jpg", &photo.image);
    desk.put_image("2 blurred.jpg", &imageops::fast_blur(&photo.image, 5.5));
    desk.run(&[]);
    let reread = desk.column("labels", "lines_reread");
    assert!(reread[0] == "0" && reread[1] != "0", "{reread:?}");
    assert_eq!(desk.column("labels", "needs_review")[0], "false");
}

#[test]
fn a_missing_runtime_or_a_broken_model_stops_the_run_with_advice() {
    let desk = Desk::new();
    desk.put_sample("a.jpg", 1);
    let printed = finish(desk.run_command(&[]).env("ORT_DYLIB_PATH", desk.path("nowhere")), 2);
    assert!(printed.contains("pinscribe fetch"), "{printed}");

    desk.put("models/line-reader.onnx", "no model");
    assert!(finish(&mut run_without_models(&desk), 2).contains("line-reader@"));
    fs::remove_file(desk.path("models/line-reader.onnx")).unwrap();
    assert!(finish(&mut run_without_models(&desk), 0).contains("1 read"));
}

#[test]
fn a_run_that_stops_leaves_no_thread_in_a_model() {
    let desk = Desk::new();
    for seed in 1..=8 {
        desk.put_sample(&format!("{seed}.jpg"), seed);
    }
    desk.put("models/line-finder.onnx", "no model");
    for _ in 0..6 {
        let printed = finish(&mut run_without_models(&desk), 2);
        assert!(
            printed.contains("line-finder@") && !printed.contains("E:onnxruntime"),
            "{printed}"
        );
    }
}

#[test]
fn asking_for_a_gpu_that_is_not_there_stops_a_run_and_a_worker() {
    let desk = Desk::new();
    desk.put_sample("a.jpg", 1);
    assert!(finish(&mut desk.run_command(&["--gpu"]), 2).contains("cannot use a GPU"));
    let mut worker = Command::new(env!("CARGO_BIN_EXE_pinscribe-ocr"));
    worker.env("PINSCRIBE_MODELS", &*MODELS).env("PINSCRIBE_GPU", "true");
    assert!(finish(&mut worker, 2).contains("cannot use a GPU"));
}

#[test]
fn a_thorough_reading_is_made_once_and_not_undone_by_a_plain_run() {
    let desk = Desk::new();
    desk.put_image(
        "a.jpg",
        &imageops::fast_blur(&tray(&[slip("Sarawak\nleg. Wallace")], 2).image, 5.5),
    );
    desk.run(&[]);
    assert!(desk.run(&["--thorough"]).contains("1 read"));
    assert!(
        desk.column("labels", "text")[0].contains("Wallace")
            && desk.column("labels", "lines_reread")[0] != "0"
    );
    assert!(desk.run(&[]).contains("0 read"));
    let printed = finish(run_without_models(&desk).arg("--thorough"), 2);
    assert!(printed.contains("--thorough needs the second reader"), "{printed}");
}
