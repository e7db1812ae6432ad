use pinscribe_rig::{S3_SECRET, STAGES, finish};

use super::{generate, put, rig, rig_with};

#[test]
fn workers_sign_in_over_tls_and_log_no_secret() {
    let keys = tempfile::tempdir().unwrap();
    let [cert, key] = ["cert.pem", "key.pem"].map(|name| keys.path().join(name));
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    std::fs::write(&cert, made.cert.pem()).unwrap();
    std::fs::write(&key, made.signing_key.serialize_pem()).unwrap();
    let mut rig = rig_with(&format!(
        "tls {{ cert_file: {cert:?}, key_file: {key:?}, ca_file: {cert:?}, verify: true }}
         authorization {{ user: worker, password: \"s3cret/word\" }}"
    ));
    generate(&rig, 1);
    let certificates = format!("nats_ca = {cert:?}\nnats_cert = {cert:?}\nnats_key = {key:?}\n");
    put(&rig, "tls.toml", &certificates);
    put(
        &rig,
        "all.toml",
        certificates + "nats_user = 'worker'\nnats_password = 's3cret/word'\nlog_level = 'debug'",
    );
    rig.env.insert("PINSCRIBE_CONFIG", "all.toml".into());
    rig.start(&STAGES);

    let url = |password| format!("tls://worker:{password}@127.0.0.1:{}", rig.nodes[0].port);
    let mut submit = rig.pinscribe(&["submit", "photos", "--wait", "--config", "tls.toml"]);
    let mut printed = finish(submit.env("PINSCRIBE_NATS_URL", url("s3cret%2Fword")), 0);
    printed += &finish(rig.command("parse").env("PINSCRIBE_NATS_URL", url("s3cret-no")), 2);
    assert!(printed.contains("authorization violation"), "{printed}");
    printed +=
        &finish(rig.command("parse").arg("--help").env("PINSCRIBE_NATS_URL", url("s3cret")), 0);
    printed += &finish(rig.command("parse").env("AWS_SECRET_ACCESS_KEY", "s3cret-no"), 2);
    printed.extend(STAGES.map(|stage| rig.log(stage)));
    assert!(!printed.contains("s3cret") && !printed.contains(S3_SECRET), "{printed}");
}

#[test]
fn flags_beat_the_environment_which_beats_the_file() {
    let mut rig = rig();
    put(
        &rig,
        "settings.toml",
        "store = 's3://museum/file'\nthreads = 1\nskip = ['orient']\noffline = true",
    );
    rig.env.insert("PINSCRIBE_CONFIG", "settings.toml".into());
    for (name, variable, flags) in [
        ("file", "", &[][..]),
        ("variable", "s3://museum/variable", &[]),
        ("flag", "s3://museum/variable", &["--store", "s3://museum/flag"]),
    ] {
        finish(rig.pinscribe(&["setup"]).args(flags).env("PINSCRIBE_STORE", variable), 0);
        assert!(rig.path("s3/museum").join(name).exists(), "{name}");
    }
}

#[test]
fn a_worker_that_cannot_do_its_job_refuses_to_start() {
    let rig = rig();
    put(&rig, "typo.toml", "thread = 2");
    put(&rig, "broken/label-finder.onnx", "no model");
    let runtime = crate::models::runtime_library();
    for (stage, variable, value, cause) in [
        ("parse", "PINSCRIBE_NATS_URI", "x", "PINSCRIBE_NATS_URI is no setting"),
        ("parse", "PINSCRIBE_CONFIG", "typo.toml", "\"thread\" is no setting"),
        ("parse", "PINSCRIBE_STORE", "s3://no-such-bucket", "cannot use the store"),
        ("ingest", "PINSCRIBE_WATCH", "nowhere", "cannot watch nowhere"),
        ("detect", "PINSCRIBE_MODELS", "unmounted", "does not exist"),
        ("detect", "PINSCRIBE_MODELS", "broken", "label-finder@"),
        ("ocr", "PINSCRIBE_MODELS", "broken", "the second reader is missing"),
    ] {
        let printed =
            finish(rig.command(stage).env(variable, value).env("ORT_DYLIB_PATH", &runtime), 2);
        assert!(printed.contains(cause), "{printed}");
    }
}
