//! Ids. Those that reach a spreadsheet start with a letter, so that none is taken for a number.

use sha2::{Digest, Sha256};

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub fn image(file: &[u8]) -> String {
    sha256(file)[..32].into()
}

pub fn label(image_id: &str, serial: u32) -> String {
    format!("L{}-{serial}", &image_id[..16])
}

pub fn specimen(key: &str) -> String {
    format!("S{}", &sha256(key.as_bytes())[..16])
}
