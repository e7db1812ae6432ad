//! Connects and signs in. No error or log line from here holds a secret.

use anyhow::{Context, Result, anyhow, bail};
use async_nats::{Client, ConnectOptions, Event};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::settings::Connection;

const DEFAULT_URL: &str = "nats://127.0.0.1:4222";

fn server(address: &str) -> Result<Url> {
    let address = address.trim();
    let url = if address.contains("://") { address.into() } else { format!("nats://{address}") };
    Url::parse(&url).map_err(|cause| anyhow!("nats_url is no URL: {cause}"))
}

pub async fn client(settings: &Connection) -> Result<Client> {
    let mut options = ConnectOptions::new().name("pinscribe").event_callback(|event| async move {
        match event {
            Event::Connected => tracing::info!("connected to NATS"),
            Event::Disconnected => tracing::warn!("lost the connection to NATS"),
            other => tracing::debug!(event = %other, "NATS"),
        }
    });
    let (mut user, mut password) = (settings.nats_user.clone(), settings.nats_password.clone());
    let (mut token, mut servers) = (settings.nats_token.clone(), vec![]);
    for address in settings.nats_url.as_deref().unwrap_or(DEFAULT_URL).split(',') {
        // The client ignores credentials in a URL, though NATS's own tools accept them.
        let mut url = server(address)?;
        let plain = |text: &str| Some(percent_decode_str(text).decode_utf8_lossy().into());
        match (url.username(), url.password()) {
            ("", _) => {}
            (name, Some(secret)) => (user, password) = (plain(name), plain(secret)),
            (name, None) if password.is_some() => user = plain(name),
            (secret, None) => token = plain(secret),
        }
        url.set_password(None).and(url.set_username("")).ok().context("nats_url has no host")?;
        if url.scheme() == "tls" {
            options = options.require_tls(true);
        }
        servers.push(url.to_string());
    }
    match (user, password) {
        (Some(user), Some(password)) => options = options.user_and_password(user, password),
        (None, None) => {}
        _ => bail!("nats_user and nats_password go together"),
    }
    if let Some(token) = token {
        options = options.token(token);
    }
    if let Some(path) = &settings.nats_credentials {
        let signed_in = options.credentials_file(path).await;
        options = signed_in.with_context(|| format!("cannot use {}", path.display()))?;
    }
    if let Some(path) = &settings.nats_ca {
        options = options.add_root_certificates(path.clone()).require_tls(true);
    }
    match (settings.nats_cert.clone(), settings.nats_key.clone()) {
        (Some(cert), Some(key)) => {
            options = options.add_client_certificate(cert, key).require_tls(true)
        }
        (None, None) => {}
        _ => bail!("nats_cert and nats_key go together"),
    }
    Ok(options.connect(servers).await?)
}
