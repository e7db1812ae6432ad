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

pub fn animal(key: &str) -> String {
    format!("A{}", &sha256(key.as_bytes())[..16])
}

/// A UUID of version 8 that follows from the parts.
pub fn uuid(parts: &[&str]) -> String {
    let hash = Sha256::digest(parts.join("\0").as_bytes());
    let bytes = std::array::from_fn(|at| hash[at]);
    uuid::Builder::from_custom_bytes(bytes).into_uuid().to_string()
}

/// The same in every release, since exports keep it.
pub fn fingerprint(content: &(impl AsRef<[u8]> + ?Sized)) -> u64 {
    let hash = Sha256::digest(content);
    u64::from_le_bytes(std::array::from_fn(|at| hash[at]))
}
