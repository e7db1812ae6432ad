//! `pinscribe review`.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;

use anstream::println;
use anyhow::{Context, Result, ensure};
use clap::Args;
use futures_util::FutureExt;
use ipnet::IpNet;
use pinscribe_catalog::export::surveys;
use pinscribe_catalog::{Book, Follower, ResultFolder};
use pinscribe_fleet::{Storage, stop_signal};
use pinscribe_review::{Access, Accounts, Desk, Originals};
use pinscribe_runtime::sources;
use pinscribe_survey::Shelf;
use tokio::net::TcpListener;

use crate::place::{Place, PlaceOptions};
use crate::{say, taxa};

const USUAL_ADDRESS: ([u8; 4], u16) = ([127, 0, 0, 1], 9470);

#[derive(Args)]
pub struct Options {
    /// Any address but loopback needs --accounts or --user-header [default: 127.0.0.1:9470, or any free port]
    #[arg(long = "listen", value_name = "ADDRESS")]
    address: Option<SocketAddr>,
    /// A table of who may sign in, with the columns name, role (curator or volunteer) and token
    #[arg(long, value_name = "FILE")]
    accounts: Option<PathBuf>,
    /// The header in which a proxy names the person, for single sign-on
    #[arg(long, value_name = "NAME", requires = "trusted_proxy")]
    user_header: Option<String>,
    /// The addresses or ranges (10.1.0.0/16) that the proxy connects from, separated by commas
    #[arg(long, value_name = "IP", value_delimiter = ',', value_parser = range, requires = "user_header")]
    trusted_proxy: Vec<IpNet>,
    /// A volunteer's decision on more labels than this waits for a curator
    #[arg(long, value_name = "N", default_value_t = 100)]
    large_cluster: usize,
    #[command(flatten)]
    place: PlaceOptions,
}

fn range(text: &str) -> Result<IpNet> {
    Ok(text.parse::<IpAddr>().map(IpNet::from).or_else(|_| text.parse())?)
}

async fn follow(place: &PlaceOptions) -> Result<(Follower, Originals)> {
    let Some(dir) = &place.dir else {
        let storage = Storage::open(&place.connection)?;
        storage.check_format().await?;
        let follower = storage.follow().await?;
        let read = move |seen| {
            let storage = storage.clone();
            async move { storage.original(&seen).await }.boxed()
        };
        return Ok((follower, Box::new(read)));
    };
    ensure!(ResultFolder::exists(dir), "{} is no result folder", dir.display());
    let follower = ResultFolder::follow(dir).await?;
    let has_results = follower.ledger.catalogue.has_photos()? || surveys::exists(dir);
    ensure!(has_results, "{} holds no photos' results", dir.display());
    let read = |seen: pinscribe_proto::Sighting| {
        async move { sources::read(&seen.location).await }.boxed()
    };
    Ok((follower, Box::new(read)))
}

async fn refresh(place: PlaceOptions) -> Result<()> {
    let Some(dir) = place.dir.as_ref().filter(|dir| surveys::exists(dir)) else {
        return Place::open(place).await?.refresh().await;
    };
    let folder = taxa::open_folder(dir).await?;
    taxa::write_files(dir, &folder.ledger, &Shelf::of(&folder.ledger.store).await?).await
}

pub async fn run(options: Options) -> Result<()> {
    let read = |path: &PathBuf| {
        std::fs::read(path)
            .map_err(Into::into)
            .and_then(|file| Accounts::parse(&file))
            .with_context(|| format!("cannot use {}", path.display()))
    };
    let accounts = options.accounts.as_ref().map(read).transpose()?;
    let address = options.address.unwrap_or(USUAL_ADDRESS.into());
    let access = Access::new(
        address,
        accounts,
        options.user_header.as_deref().map(|header| (header, options.trusted_proxy)),
    )?;
    let choices =
        [Some(address), options.address.is_none().then_some(SocketAddr::new(address.ip(), 0))];
    let listener = TcpListener::bind(&Vec::from_iter(choices.into_iter().flatten())[..]).await;
    let listener = listener.with_context(|| format!("cannot listen on {address}"))?;

    say("loading");
    let (follower, originals) = follow(&options.place).await?;
    let noted = || follower.ledger.catalogue.applied_of(Book::Journal);
    let (before, desk) = (
        noted()?,
        Desk::open(follower.ledger.clone(), originals, options.large_cluster, say).await?,
    );
    let stop = stop_signal()?;
    println!("review at http://{}/", listener.local_addr()?);
    pinscribe_review::serve(listener, desk, access, stop).await?;
    if options.place.dir.is_some()
        && noted()? != before
        && let Err(cause) = refresh(options.place).await
    {
        say(&format!(
            "the decisions are stored, and will be in the files of the next run: {cause:#}"
        ));
    }
    Ok(())
}
