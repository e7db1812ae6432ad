//! The objects that are the truth, in a folder or a bucket.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt, PutMode};
use pinscribe_proto::{Bundle, Versioned};
use prost::Message;

use crate::{Error, Result, ids};

pub const FORMAT: u32 = 1;
/// A text file at the top of every store, with the store's format.
pub const MARKER: &str = "pinscribe-format";

/// A message as it is stored and sent: with the format that it was written in.
pub fn encode(message: &impl Message) -> Bytes {
    [message.encode_to_vec(), Versioned { format: FORMAT }.encode_to_vec()].concat().into()
}

/// `name` says where the bytes came from, for errors.
pub fn decode<M: Message + Default>(bytes: Bytes, name: &str) -> Result<M> {
    let damaged = |cause| Error::Damaged(format!("{name}: {cause}"));
    match Versioned::decode(bytes.clone()).map_err(damaged)?.format {
        FORMAT => M::decode(bytes).map_err(damaged),
        0 => Err(Error::Damaged(format!("{name} is cut short, or is not pinscribe's"))),
        newer => Err(Error::NewerFormat(name.into(), newer.to_string())),
    }
}

#[derive(Clone)]
pub struct Store(Arc<dyn ObjectStore>);

impl Store {
    pub fn new(objects: Arc<dyn ObjectStore>) -> Self {
        Self(objects)
    }

    /// The folder must exist.
    pub fn in_folder(root: &std::path::Path) -> Result<Self> {
        Ok(Self::new(Arc::new(LocalFileSystem::new_with_prefix(root)?.with_fsync(true))))
    }

    /// Returns the key, which follows from the content.
    pub async fn put_bundle(&self, image_id: &str, bundle: &Bundle) -> Result<String> {
        let bytes = encode(bundle);
        let key =
            format!("bundles/{}/{image_id}-{}.pb", &image_id[..2], &ids::sha256(&bytes)[..12]);
        self.put(&key, bytes).await?;
        Ok(key)
    }

    pub async fn put(&self, key: &str, bytes: Bytes) -> Result<()> {
        self.0.put(&key.into(), bytes.into()).await?;
        Ok(())
    }

    /// Writes only where nothing is, and says whether that was so.
    pub async fn create(&self, key: &str, bytes: Bytes) -> Result<bool> {
        match self.0.put_opts(&key.into(), bytes.into(), PutMode::Create.into()).await {
            Err(object_store::Error::AlreadyExists { .. }) => Ok(false),
            outcome => Ok(outcome.map(|_| true)?),
        }
    }

    /// Whether the key is the caller's. Finding the same bytes there counts, since a put whose
    /// answer was lost is tried again.
    pub async fn claim(&self, key: &str, bytes: Bytes) -> Result<bool> {
        Ok(self.create(key, bytes.clone()).await? || self.bytes(key).await? == bytes)
    }

    pub async fn bytes(&self, key: &str) -> Result<Bytes> {
        Ok(self.0.get(&key.into()).await?.bytes().await?)
    }

    pub async fn get<M: Message + Default>(&self, key: &str) -> Result<M> {
        decode(self.bytes(key).await?, key)
    }

    pub async fn find<M: Message + Default>(&self, key: &str) -> Result<Option<M>> {
        if_there(self.get(key).await)
    }

    pub async fn has(&self, key: &str) -> Result<bool> {
        Ok(if_there(self.0.head(&key.into()).await.map_err(Error::from))?.is_some())
    }

    pub async fn delete(&self, key: &str) -> Result<()> {
        if_there(self.0.delete(&key.into()).await.map_err(Error::from)).map(drop)
    }

    /// The names of the objects in `folder` that sort after `after`, in any order.
    pub fn names(&self, folder: &str, after: &str) -> BoxStream<'static, Result<String>> {
        let folder = Path::from(folder);
        let objects = match after {
            "" => self.0.list(Some(&folder)),
            _ => self.0.list_with_offset(Some(&folder), &folder.clone().join(after)),
        };
        objects.map_ok(|object| object.location.filename().unwrap_or("").into()).err_into().boxed()
    }

    /// The names of all the objects in `folder`, each with what changes whenever it does.
    pub fn versions(&self, folder: &str) -> BoxStream<'static, Result<(String, String)>> {
        let version = |object: ObjectMeta| {
            let version = format!("{} {}", object.last_modified, object.e_tag.unwrap_or_default());
            (object.location.filename().unwrap_or("").into(), version)
        };
        self.0.list(Some(&folder.into())).map_ok(version).err_into().boxed()
    }
}

fn if_there<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Error::Store(object_store::Error::NotFound { .. })) => Ok(None),
        outcome => outcome.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use pinscribe_proto::Count;

    use super::*;

    #[test]
    fn a_record_that_is_cut_short_or_newer_is_refused() {
        let whole = encode(&Count { count: 300 });
        assert_eq!(decode::<Count>(whole.clone(), "a").unwrap().count, 300);
        for length in 0..whole.len() {
            assert!(matches!(decode::<Count>(whole.slice(..length), "a"), Err(Error::Damaged(_))));
        }
        let newer = Versioned { format: FORMAT + 1 }.encode_to_vec().into();
        assert!(matches!(decode::<Count>(newer, "a"), Err(Error::NewerFormat(..))));
    }
}
