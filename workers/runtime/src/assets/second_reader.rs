//! Gets PP-OCRv6 small from the models folder, or once from the model hub.

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use pinscribe_catalog::ids::sha256;
use pinscribe_stages::{ModelFile, SecondReaderFiles};

use super::{Assets, install, read_if_there};

const NAME: &str = "pp-ocrv6-small";
const HUB: &str = "https://huggingface.co";
const REVISION: &str =
    "PaddlePaddle/PP-OCRv6_small_rec_onnx/resolve/b8f84f0b80c529de40b4fbb3544b84fa7233a513";
/// The weights come last, since their being there means that all is there.
const FILES: [(&str, &str); 2] = [
    ("inference.yml", "ab078671bb49f06228eadccd34f1bb501e157f7a047095ffb943ba81512c77d1"),
    ("inference.onnx", "5435fd747c9e0efe15a96d0b378d5bd157e9492ed8fd80edf08f30d02fa24634"),
];
const LARGEST_FILE: u64 = 64 << 20;

impl Assets<'_> {
    pub fn second_reader(&self) -> Result<SecondReaderFiles> {
        let folder = self.folder.join(NAME);
        let [settings, weights] = FILES.map(|(name, _)| folder.join(name));
        if !weights.exists() {
            ensure!(!self.offline, "{} is missing, and downloads are off", weights.display());
            let hub = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| HUB.into());
            for (name, hash) in FILES {
                if folder.join(name) == weights {
                    (self.say)(&format!(
                        "fetching the second reader (21 MB), once, into {}",
                        folder.display()
                    ));
                }
                download(
                    &format!("{}/{REVISION}/{name}", hub.trim_end_matches('/')),
                    hash,
                    &folder.join(name),
                )?;
            }
        }
        Ok(SecondReaderFiles {
            model: ModelFile::new(NAME, std::fs::read(&weights)?.into()),
            inference_yml: read_if_there(&settings)?.map(String::from_utf8).transpose()?,
        })
    }
}

fn download(url: &str, hash: &str, to: &Path) -> Result<()> {
    let client =
        reqwest::blocking::Client::builder().connect_timeout(Duration::from_secs(5)).build()?;
    let response = client
        .get(url)
        .send()
        .map_err(reqwest::Error::without_url)
        .context("cannot reach the model hub")?;
    ensure!(response.status().is_success(), "the model hub answered {}", response.status());
    let mut bytes = vec![];
    response.take(LARGEST_FILE).read_to_end(&mut bytes).context("the download broke off")?;
    ensure!(sha256(&bytes) == hash, "the download does not have the expected SHA-256");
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
        let refusal = download(&serve_once("tampered"), &hash, &to).unwrap_err();
        assert!(refusal.to_string().contains("SHA-256") && !to.exists());
        download(&serve_once("weights"), &hash, &to).unwrap();
        assert_eq!(std::fs::read(to).unwrap(), b"weights");
    }
}
