//! Downloads from the model hub.

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use pinscribe_catalog::ids::sha256;

use super::install;

const HUB: &str = "https://huggingface.co";

/// `revision` is as in `owner/model/resolve/main`.
pub fn fetch(
    revision: &str,
    name: &str,
    hash: Option<&str>,
    most_mib: u64,
    folder: &Path,
) -> Result<()> {
    let hub = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| HUB.into());
    download(
        &format!("{}/{revision}/{name}", hub.trim_end_matches('/')),
        hash,
        most_mib,
        &folder.join(name),
    )
}

fn download(url: &str, hash: Option<&str>, most_mib: u64, to: &Path) -> Result<()> {
    let client =
        reqwest::blocking::Client::builder().connect_timeout(Duration::from_secs(5)).build()?;
    let response = client
        .get(url)
        .send()
        .map_err(reqwest::Error::without_url)
        .context("cannot reach the model hub")?;
    ensure!(response.status().is_success(), "the model hub answered {}", response.status());
    let mut bytes = vec![];
    response.take(most_mib << 20).read_to_end(&mut bytes).context("the download broke off")?;
    ensure!(
        (bytes.len() as u64) < most_mib << 20,
        "the download is past the limit of {most_mib} MiB"
    );
    ensure!(
        hash.is_none_or(|hash| sha256(&bytes) == hash),
        "the download does not have the expected SHA-256"
    );
    install(to, &bytes)
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use super::*;

    fn serve_once(body: &'static str) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/file", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            let (mut client, _) = listener.accept().unwrap();
            BufReader::new(&client).lines().map_while(Result::ok).find(String::is_empty);
            write!(client, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len())
                .unwrap();
        });
        url
    }

    #[test]
    fn only_a_download_with_the_right_hash_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let (to, hash) = (folder.path().join("model/file"), sha256(b"weights"));
        let refusal = download(&serve_once("tampered"), Some(&hash), 1, &to).unwrap_err();
        assert!(refusal.to_string().contains("SHA-256") && !to.exists());
        download(&serve_once("weights"), Some(&hash), 1, &to).unwrap();
        assert_eq!(std::fs::read(to).unwrap(), b"weights");
    }
}
