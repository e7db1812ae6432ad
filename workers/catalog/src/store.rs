//! The objects that are the truth. Each is written once and never changed.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::TryStreamExt;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt};
use pinscribe_proto::{Bundle, Segment};
use prost::Message;

use crate::{Error, Result, ids};

#[derive(Clone)]
pub struct Store(Arc<dyn ObjectStore>);

fn segment_key(number: u64) -> Path {
    format!("log/{number:012}.pb").into()
}

impl Store {
    pub fn new(objects: Arc<dyn ObjectStore>) -> Self {
        Self(objects)
    }

    /// Returns the key, which follows from the content.
    pub async fn put_bundle(&self, image_id: &str, bundle: &Bundle) -> Result<String> {
        let bytes = Bytes::from(bundle.encode_to_vec());
        let key =
            format!("bundles/{}/{image_id}-{}.pb", &image_id[..2], &ids::sha256(&bytes)[..12]);
        self.0.put(&key.as_str().into(), bytes.into()).await?;
        Ok(key)
    }

    pub async fn bundle(&self, key: &str) -> Result<Bundle> {
        self.message(&key.into()).await
    }

    /// Segments count from 1. The caller must be the store's only writer.
    pub(crate) async fn put_segment(&self, number: u64, segment: &Segment) -> Result<()> {
        self.0.put(&segment_key(number), segment.encode_to_vec().into()).await?;
        Ok(())
    }

    pub(crate) async fn segment(&self, number: u64) -> Result<Segment> {
        self.message(&segment_key(number)).await
    }

    pub(crate) async fn last_segment(&self) -> Result<u64> {
        let numbers = self.0.list(Some(&"log".into())).map_ok(|object| {
            object
                .location
                .filename()
                .and_then(|name| name.strip_suffix(".pb")?.parse().ok())
                .unwrap_or(0)
        });
        Ok(numbers.try_fold(0, |last: u64, number| async move { Ok(last.max(number)) }).await?)
    }

    async fn message<M: Message + Default>(&self, key: &Path) -> Result<M> {
        let bytes = self.0.get(key).await?.bytes().await?;
        M::decode(bytes).map_err(|cause| Error::Damaged(format!("{key}: {cause}")))
    }
}
