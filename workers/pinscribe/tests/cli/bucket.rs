use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use object_store::ObjectStoreExt;
use object_store::aws::AmazonS3Builder;
use pinscribe_imaging::codec::encode_jpeg;

use crate::support::{Desk, GENERATOR, finish};

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
#[ignore = "needs `minio` on the PATH"]
fn photos_are_read_from_a_prefix() {
    let desk = Desk::new();
    std::fs::create_dir_all(desk.path("minio/museum")).unwrap();
    let [address, console] = [(); 2]
        .map(|()| TcpListener::bind("127.0.0.1:0").unwrap())
        .map(|port| port.local_addr().unwrap().to_string());
    let mut minio = Command::new("minio");
    minio
        .args([
            "server",
            "--address",
            &address,
            "--console-address",
            &console,
            "--certs-dir",
            "certs",
            "minio",
        ])
        .current_dir(desk.path(""));
    minio.envs([
        ("MINIO_UPDATE", "off"),
        ("MINIO_ROOT_USER", "curator"),
        ("MINIO_ROOT_PASSWORD", "only-for-tests"),
    ]);
    let _server = Server(minio.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    let listening = (0..600).any(|_| {
        TcpStream::connect(&address)
            .map_err(|_| std::thread::sleep(Duration::from_millis(100)))
            .is_ok()
    });
    assert!(listening);

    let endpoint = format!("http://{address}");
    let settings = [
        ("AWS_ENDPOINT", endpoint.as_str()),
        ("AWS_ALLOW_HTTP", "true"),
        ("AWS_ACCESS_KEY_ID", "curator"),
        ("AWS_SECRET_ACCESS_KEY", "only-for-tests"),
    ];
    let builder = AmazonS3Builder::new().with_bucket_name("museum");
    let bucket = settings.iter().fold(builder, |builder, (key, value)| {
        builder.with_config(key.to_lowercase().parse().unwrap(), *value)
    });
    let bucket = bucket.build().unwrap();
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        for (key, number) in [("day 1/a.jpg", 1), ("day 1/._a.jpg", 2), ("day 10/b.jpg", 3)] {
            bucket
                .put(&key.into(), encode_jpeg(&GENERATOR.sample(1, number).image, 90).into())
                .await
                .unwrap();
        }
    });

    let run = |input| finish(desk.command(&["run", input, "--out", "out"]).envs(settings), 0);
    run("s3://museum/day 1");
    assert_eq!(desk.column("labels", "image"), ["s3://museum/day 1/a.jpg"; 3]);
    assert!(run("s3://museum").contains("1 read, 1 already done"));
    assert!(run("s3://museum/day 10/b.jpg").contains("0 read, 1 already done"));
}
