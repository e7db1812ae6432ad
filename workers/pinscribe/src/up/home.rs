//! The folder of `pinscribe up`. Its two files of settings are written once, and are then the user's.

use std::fs::{self, File};
use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use pinscribe_fleet::IN_FOLDER;

const USUAL_PORT: u16 = 4222;
const RESULTS: &str = "results";

pub struct Home {
    pub settings: PathBuf,
    pub nats: PathBuf,
    pub queues: PathBuf,
}

impl Home {
    pub fn open(dir: &Path) -> Result<Self> {
        let dir = std::path::absolute(dir)?;
        let [settings, nats, queues] =
            ["pinscribe.toml", "nats.conf", "queues"].map(|name| dir.join(name));
        let home = Self { settings, nats, queues };
        if !home.settings.exists() {
            home.make(&dir).with_context(|| format!("cannot make {}", dir.display()))?;
        }
        Ok(home)
    }

    fn make(&self, dir: &Path) -> Result<()> {
        fs::create_dir_all(dir)?;
        ensure!(dir.read_dir()?.next().is_none(), "it holds other files; choose an empty folder");
        let name = dir.to_str().context("its name is not valid text")?;
        let ports = [USUAL_PORT, 0].map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port)));
        let address = TcpListener::bind(&ports[..])?.local_addr()?;
        // Other users of the machine can reach loopback too.
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|cause| anyhow::anyhow!("{cause}"))?;
        let token = hex::encode(secret);

        fs::create_dir(dir.join(RESULTS))?;
        let server =
            format!("listen: {address}\njetstream {{}}\nauthorization {{ token: \"{token}\" }}\n");
        write_private(&self.nats, &server)?;
        let below = |folder| format!("{name}{}{folder}", std::path::MAIN_SEPARATOR);
        let settings = [
            ("store", format!("{IN_FOLDER}{}", below(RESULTS))),
            ("state_dir", below("state")),
            ("nats_url", format!("nats://{address}")),
            ("nats_token", token),
        ];
        let settings = settings.map(|(key, value)| (key.into(), value.into()));
        write_private(&self.settings, &toml::Table::from_iter(settings).to_string())
    }
}

fn write_private(path: &Path, text: &str) -> Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    Ok(options.write(true).create_new(true).open(path)?.write_all(text.as_bytes())?)
}
