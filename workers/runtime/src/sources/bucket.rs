//! Objects in S3-compatible storage.

use std::collections::BTreeMap;
use std::future::ready;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures_util::{StreamExt, TryFutureExt, TryStreamExt, stream};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::path::Path as Key;
use object_store::{ClientConfigKey, ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig};

use super::{Source, Sources, is_litter};

pub const SCHEME: &str = "s3://";

pub fn address(input: &Path) -> Option<&str> {
    input.to_str().filter(|input| input.starts_with(SCHEME))
}

fn split(address: &str) -> Result<(&str, &str)> {
    let rest = address.strip_prefix(SCHEME).context("the address does not start with s3://")?;
    let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
    ensure!(!bucket.is_empty(), "the address names no bucket");
    Ok((bucket, key))
}

/// The bucket and the key of `s3://bucket/key`. A bucket's connections are shared.
pub fn object_at(address: &str) -> Result<(Arc<dyn ObjectStore>, Key)> {
    static BUCKETS: Mutex<BTreeMap<String, Arc<dyn ObjectStore>>> = Mutex::new(BTreeMap::new());
    let (name, key) = split(address)?;
    let mut buckets = BUCKETS.lock().unwrap_or_else(PoisonError::into_inner);
    if !buckets.contains_key(name) {
        buckets.insert(name.into(), connect(name)?);
    }
    Ok((buckets[name].clone(), Key::parse(key)?))
}

fn connect(bucket: &str) -> Result<Arc<dyn ObjectStore>> {
    let retry = RetryConfig {
        max_retries: 4,
        retry_timeout: Duration::from_secs(20),
        ..RetryConfig::default()
    };
    let mut builder = AmazonS3Builder::from_env().with_bucket_name(bucket).with_retry(retry);
    let endpoint = [AmazonS3ConfigKey::S3Endpoint, AmazonS3ConfigKey::Endpoint]
        .iter()
        .find_map(|key| builder.get_config_value(key));
    if endpoint.is_some_and(|endpoint| endpoint.starts_with("http://")) {
        builder = builder.with_allow_http(true);
    }
    // The default of 30 s for a whole request is too short for a master on a slow line.
    if std::env::var_os("AWS_TIMEOUT").is_none() {
        builder = builder.with_config(AmazonS3ConfigKey::Client(ClientConfigKey::Timeout), "10min");
    }
    Ok(Arc::new(builder.build()?))
}

fn source(bucket: &str, store: &Arc<dyn ObjectStore>, object: ObjectMeta) -> Source {
    let location = format!("{SCHEME}{bucket}/{}", object.location);
    // Whole seconds, since a listing knows the time more exactly than a HEAD request does.
    let (time, tag) = (object.last_modified.timestamp(), object.e_tag.unwrap_or_default());
    Source {
        path: location.clone(),
        location,
        version: format!("{} {time} {}", object.size, tag.trim_matches('"')),
        size: object.size,
        placement: None,
        modified: None,
        object: Ok((store.clone(), object.location)),
    }
}

/// One object, which may be missing.
pub async fn at(address: &str) -> Result<Source> {
    let (store, key) = object_at(address)?;
    match store.head(&key).await {
        Err(object_store::Error::NotFound { .. }) => Ok(Source {
            location: address.into(),
            path: address.into(),
            version: String::new(),
            size: 0,
            placement: None,
            modified: None,
            object: Err("there is no such object".into()),
        }),
        found => Ok(source(split(address)?.0, &store, found?)),
    }
}

/// The objects under a prefix, or else the one of that very name.
pub fn under(address: String) -> Sources {
    let open = async move {
        let (bucket, (store, prefix)) = (split(&address)?.0.to_owned(), object_at(&address)?);
        let mut objects = store.list(Some(&prefix)).fuse();
        let first = match objects.try_next().await? {
            None if !prefix.as_ref().is_empty() => store.head(&prefix).await.ok(),
            first => first,
        };
        let is_wanted = move |object: &ObjectMeta| {
            let mut below = object.location.prefix_match(&prefix).into_iter().flatten();
            ready(!below.any(|part| is_litter(part.as_ref())))
        };
        let objects = stream::iter(first.map(Ok)).chain(objects).try_filter(is_wanted);
        anyhow::Ok(objects.map_ok(move |object| source(&bucket, &store, object)).err_into())
    };
    open.try_flatten_stream().boxed()
}
