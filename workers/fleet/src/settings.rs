//! Settings: defaults, then a TOML file, then the environment, then flags.

use std::collections::BTreeSet;
use std::env;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{Arg, Args, Command, CommandFactory, Parser, ValueEnum, value_parser};
use pinscribe_runtime::options::{ModelOptions, ReadingOptions};
use regex::Regex;
use tracing::level_filters::LevelFilter;

const PREFIX: &str = "PINSCRIBE_";

/// What every program that works with the workers needs.
#[derive(Args, Clone)]
#[command(next_help_heading = "Connection")]
pub struct Connection {
    /// A TOML file of settings, named like these options but with underscores
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Where results are kept: s3://bucket/prefix, or file:///folder if all share one machine
    #[arg(long, value_name = "ADDRESS")]
    pub(crate) store: Option<String>,
    /// NATS servers, separated by commas; tls:// insists on TLS [default: nats://127.0.0.1:4222]
    #[arg(long, value_name = "URL")]
    pub(crate) nats_url: Option<String>,
    /// The user to sign in to NATS as
    #[arg(long, value_name = "NAME")]
    pub(crate) nats_user: Option<String>,
    /// That user's password. Give it in the file or the environment, where others cannot see it
    #[arg(long, value_name = "SECRET")]
    pub(crate) nats_password: Option<String>,
    /// A token, in place of a user
    #[arg(long, value_name = "SECRET")]
    pub(crate) nats_token: Option<String>,
    /// A .creds file, in place of a user
    #[arg(long, value_name = "FILE")]
    pub(crate) nats_credentials: Option<PathBuf>,
    /// The certificates that NATS's own must be signed by. Insists on TLS
    #[arg(long, value_name = "PEM")]
    pub(crate) nats_ca: Option<PathBuf>,
    /// A client certificate. Insists on TLS
    #[arg(long, value_name = "PEM")]
    pub(crate) nats_cert: Option<PathBuf>,
    /// Its private key
    #[arg(long, value_name = "PEM")]
    pub(crate) nats_key: Option<PathBuf>,
    /// How many servers of a NATS cluster keep each stream
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u8).range(1..=5))]
    pub(crate) nats_replicas: u8,
    /// How long a worker or a leader may be silent before another takes its work
    #[arg(long, value_name = "N", default_value_t = 15, value_parser = value_parser!(u32).range(1..))]
    pub(crate) takeover_seconds: u32,
    /// Handing over pauses while a lane holds this many photos
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = value_parser!(u64).range(1..))]
    pub(crate) max_backlog: u64,
    /// Where catalogues are kept between starts [default: pinscribe in the user's cache]
    #[arg(long, value_name = "DIR")]
    pub(crate) state_dir: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum LogFormat {
    Json,
    Text,
}

/// Every setting there is, so that one file can serve all programs.
#[derive(Parser)]
#[command(version)]
pub struct WorkerSettings {
    /// Where /metrics, /healthz and /readyz are served [default: 127.0.0.1, at 9471 to 9479 or any free port]
    #[arg(long, value_name = "ADDRESS")]
    pub listen: Option<SocketAddr>,
    /// How long work may take to finish after SIGTERM
    #[arg(long, value_name = "N", default_value_t = 25)]
    pub drain_seconds: u32,
    /// A worker that computes this long on one photo stops, as after a crash
    #[arg(long, value_name = "N", default_value_t = 900, value_parser = value_parser!(u32).range(1..))]
    pub stuck_seconds: u32,
    /// error, warn, info or debug
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    pub log_level: LevelFilter,
    /// [default: text on a terminal, else json]
    #[arg(long, value_name = "FORMAT")]
    pub log_format: Option<LogFormat>,
    #[command(flatten)]
    pub connection: Connection,
    #[command(flatten, next_help_heading = "Models")]
    pub models: ModelOptions,
    #[command(flatten, next_help_heading = "Watching, by pinscribe-ingest")]
    pub watching: Watching,
}

#[derive(Args, Clone)]
pub struct Watching {
    /// A folder or s3:// prefix whose photos are live work. May be repeated
    #[arg(long, value_name = "INPUT")]
    pub watch: Vec<PathBuf>,
    /// How long a file must stay unchanged before it is looked at
    #[arg(long, value_name = "N", default_value_t = 2)]
    pub settle_seconds: u32,
    /// How long an incomplete file may stay unchanged before it counts as failed
    #[arg(long, value_name = "N", default_value_t = 600)]
    pub give_up_seconds: u32,
    #[command(flatten)]
    pub reading: ReadingOptions,
}

static KEYS: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
    WorkerSettings::command().get_arguments().map(|arg| arg.get_id().to_string()).collect()
});

fn variable(key: &str) -> String {
    format!("{PREFIX}{}", key.to_uppercase())
}

fn takes_settings(command: &Command) -> bool {
    command.get_arguments().any(|arg| arg.get_id() == "nats_url")
}

/// Parses the command line. Where it, or its subcommand, has a [`Connection`], the options that
/// are settings also come from the file and the environment.
pub fn parse<T: Parser>(mut command: Command) -> Result<T> {
    let loosely = command.clone().ignore_errors(true).try_get_matches().unwrap_or_default();
    let (mut names, mut given, mut chosen) = (vec![], &loosely, &command);
    while let Some((name, inner)) = given.subcommand() {
        names.push(name);
        (given, chosen) = (inner, chosen.find_subcommand(name).unwrap_or(chosen));
    }
    if takes_settings(chosen) {
        refuse_unknown(env::vars_os().map(|(name, _)| name.to_string_lossy().into()))?;
        let path = given.try_get_one::<PathBuf>("config").ok().flatten().cloned();
        let path = path.or(env::var_os(variable("config")).map(PathBuf::from));
        let file = match path.filter(|path| !path.as_os_str().is_empty()) {
            Some(path) => read(&path).with_context(|| format!("cannot use {}", path.display()))?,
            None => vec![],
        };
        command = with_layers(command, &names, &file);
    }
    Ok(T::from_arg_matches(&command.get_matches())?)
}

/// `names` lead to the subcommand whose options they are for.
fn with_layers(command: Command, names: &[&str], file: &[(String, Vec<String>)]) -> Command {
    match names {
        [] => command.mut_args(|arg| layered(arg, file)),
        [name, rest @ ..] => command.mut_subcommand(name, |inner| with_layers(inner, rest, file)),
    }
}

fn layered(mut arg: Arg, file: &[(String, Vec<String>)]) -> Arg {
    let key = arg.get_id().to_string();
    if let Some((_, values)) = file.iter().find(|(name, _)| *name == key) {
        arg = arg.default_values(values.clone());
        // The help text would show it, and it may be a secret.
        if arg.get_action().takes_values() {
            arg = arg.hide_default_value(true);
        }
    }
    match env::var_os(variable(&key)) {
        _ if !KEYS.contains(&key) => arg,
        Some(value) if value.is_empty() => arg.env(None),
        _ => arg.env(variable(&key)).hide_env_values(true),
    }
}

fn refuse_unknown(variables: impl Iterator<Item = String>) -> Result<()> {
    // Kubernetes sets these for each service whose name starts with "pinscribe".
    let of_service = Regex::new("_(SERVICE_HOST|PORT(_.*)?)$").expect("the pattern is valid");
    for name in variables.filter(|name| name.starts_with(PREFIX) && !of_service.is_match(name)) {
        ensure!(KEYS.iter().any(|key| variable(key) == name), "{name} is no setting of pinscribe");
    }
    Ok(())
}

fn read(path: &Path) -> Result<Vec<(String, Vec<String>)>> {
    entries(&std::fs::read_to_string(path)?)
}

fn entries(text: &str) -> Result<Vec<(String, Vec<String>)>> {
    // The error's own text quotes the line, which may hold a secret.
    let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start.min(text.len()))];
        anyhow!("line {}: {}", before.split(|&byte| byte == b'\n').count(), error.message())
    })?;
    let entry = |(key, value): (String, toml::Value)| {
        ensure!(KEYS.contains(&key) && key != "config", "\"{key}\" is no setting of pinscribe");
        let values = if let toml::Value::Array(values) = value { values } else { vec![value] };
        ensure!(
            values.len() == 1 || ["watch", "skip"].contains(&key.as_str()),
            "\"{key}\" takes one value"
        );
        let plain = |value| match value {
            toml::Value::String(text) => Ok(text),
            toml::Value::Integer(number) => Ok(number.to_string()),
            toml::Value::Boolean(truth) => Ok(truth.to_string()),
            _ => bail!("\"{key}\" must be a string, a whole number, true or false"),
        };
        let values = values.into_iter().map(plain).collect::<Result<_>>()?;
        Ok((key, values))
    };
    table.into_iter().map(entry).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_keys_are_refused_and_no_secret_is_quoted() {
        let cause = |text| entries(text).unwrap_err().to_string();
        assert_eq!(cause("nats_uri = 'x'"), "\"nats_uri\" is no setting of pinscribe");
        assert_eq!(cause("store = ['a', 'b']"), "\"store\" takes one value");
        let unquoted = cause("threads = 2\nnats_password = hunter2\n");
        assert!(unquoted.starts_with("line 2: ") && !unquoted.contains("hunter"), "{unquoted}");

        let check = |name: &str| refuse_unknown([name.into()].into_iter()).is_ok();
        assert!(check("PINSCRIBE_NATS_URL") && check("PINSCRIBE_NATS_PORT_4222_TCP"));
        assert!(!check("PINSCRIBE_NATS_URI"));
    }
}
