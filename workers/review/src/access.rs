//! Who is asking, and whether the request comes from the app's own page.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use axum::extract::{ConnectInfo, FromRequestParts, Request, State};
use axum::http::header::{AUTHORIZATION, COOKIE, HOST, SET_COOKIE};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use ipnet::IpNet;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use pinscribe_catalog::ids::sha256;
use pinscribe_text::table::{self, Column, Row};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::refusal::{Answer, Refusal};

const COOKIE_NAME: &str = "pinscribe";
const SHORTEST_TOKEN: usize = 20;
const LONGEST_NAME: usize = 100;
const SIGNED_IN_SECONDS: u32 = 30 * 24 * 3600;
/// No other site's page can set a header without asking first, and nothing here would agree.
const OWN_PAGE: &str = "x-pinscribe";
const SAFEGUARDS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
];

#[derive(Clone, Serialize)]
pub struct Person {
    pub name: String,
    pub is_curator: bool,
}

impl Person {
    pub fn must_be_curator(&self) -> Answer<()> {
        self.is_curator
            .then_some(())
            .ok_or_else(|| Refusal::forbidden("Only a curator can do that."))
    }
}

impl<S: Sync> FromRequestParts<S> for Person {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        let person = parts.extensions.get::<Option<Self>>().cloned().flatten();
        person.ok_or_else(|| Refusal(StatusCode::UNAUTHORIZED, "Please sign in.".into()))
    }
}

#[derive(Default)]
pub struct Accounts {
    /// By name in lower case.
    by_name: HashMap<String, Person>,
    /// By the token's hash, so that the time of a look-up says nothing of any token.
    by_token: HashMap<String, Person>,
}

impl Accounts {
    pub fn parse(file: &[u8]) -> Result<Self> {
        let columns = [
            Column::required(&["name", "user", "username"]),
            Column::required(&["role"]),
            Column::optional(&["token"]),
        ];
        let mut accounts = Self::default();
        for row in table::read(&|| Ok(file), &columns)? {
            let Row { line, cells: [name, role, token] } = row?;
            let is_curator = match role.to_lowercase().as_str() {
                "curator" => true,
                "volunteer" => false,
                _ => bail!("line {line}: the role is curator or volunteer"),
            };
            ensure!(is_name(&name), "line {line}: the name is empty or too long");
            let person = Person { name, is_curator };
            ensure!(
                accounts.by_name.insert(person.name.to_lowercase(), person.clone()).is_none(),
                "line {line}: the name is listed twice"
            );
            if !token.is_empty() {
                ensure!(
                    token.len() >= SHORTEST_TOKEN,
                    "line {line}: a token needs {SHORTEST_TOKEN} characters or more"
                );
                ensure!(
                    accounts.by_token.insert(sha256(token.as_bytes()), person).is_none(),
                    "line {line}: the token is another's too"
                );
            }
        }
        Ok(accounts)
    }
}

fn is_name(name: &str) -> bool {
    (1..=LONGEST_NAME).contains(&name.chars().count()) && !name.contains(char::is_control)
}

pub enum Access {
    /// On loopback, people say who they are.
    Names,
    Tokens(Accounts),
    /// A proxy at one of these addresses names them in a header. Those not listed are volunteers.
    Proxy(HeaderName, Vec<IpNet>, Accounts),
}

fn text(headers: &HeaderMap, name: impl AsRef<str>) -> Option<&str> {
    str::from_utf8(headers.get(name.as_ref())?.as_bytes()).ok()
}

/// Another site can point its own name at loopback, and would then count as the same origin.
fn is_addressed_to_loopback(headers: &HeaderMap) -> bool {
    let host = text(headers, HOST).and_then(|host| host.parse::<Authority>().ok());
    let is_local = |host: &str| {
        host.eq_ignore_ascii_case("localhost")
            || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    };
    host.is_some_and(|host| is_local(host.host()))
        && !["forwarded", "x-forwarded-for"].iter().any(|name| headers.contains_key(*name))
}

impl Access {
    pub fn new(
        address: SocketAddr,
        accounts: Option<Accounts>,
        proxy: Option<(&str, Vec<IpNet>)>,
    ) -> Result<Self> {
        match (proxy, accounts) {
            (Some((header, proxies)), accounts) => {
                Ok(Self::Proxy(header.parse()?, proxies, accounts.unwrap_or_default()))
            }
            (None, Some(accounts)) if accounts.by_token.is_empty() => {
                bail!("nobody in the accounts has a token")
            }
            (None, Some(accounts)) => Ok(Self::Tokens(accounts)),
            (None, None) if address.ip().is_loopback() => Ok(Self::Names),
            (None, None) => bail!(
                "{address} is open to other machines, so it needs --accounts or --user-header"
            ),
        }
    }

    /// `secret` is a token, or without accounts a role's letter and a name.
    fn bearer(&self, secret: &str) -> Option<Person> {
        match self {
            Self::Names => {
                let (role, name) = secret.split_at_checked(1)?;
                is_name(name).then(|| Person { name: name.into(), is_curator: role == "c" })
            }
            Self::Tokens(accounts) => accounts.by_token.get(&sha256(secret.as_bytes())).cloned(),
            Self::Proxy(..) => None,
        }
    }

    fn person(&self, peer: IpAddr, headers: &HeaderMap) -> Option<Person> {
        if let Self::Proxy(header, proxies, accounts) = self {
            let is_sure = proxies.iter().any(|range| range.contains(&peer.to_canonical()))
                && headers.get_all(header).iter().count() == 1;
            let name = text(headers, header).filter(|name| is_sure && is_name(name))?;
            let listed = accounts.by_name.get(&name.to_lowercase()).cloned();
            return listed.or(Some(Person { name: name.into(), is_curator: false }));
        }
        if let Some(token) =
            text(headers, AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer "))
        {
            return self.bearer(token);
        }
        let mut cookies =
            text(headers, COOKIE)?.split("; ").filter_map(|cookie| cookie.split_once('='));
        self.bearer(
            &percent_decode_str(cookies.find(|(name, _)| *name == COOKIE_NAME)?.1)
                .decode_utf8()
                .ok()?,
        )
    }

    fn check(&self, request: &Request) -> Answer<()> {
        let headers = request.headers();
        let is_foreign =
            matches!(text(headers, "sec-fetch-site"), Some("cross-site" | "same-site"));
        match () {
            () if matches!(self, Self::Names) && !is_addressed_to_loopback(headers) => {
                Err(Refusal::forbidden("Without sign-in, this answers only at localhost."))
            }
            () if request.method().is_safe() && (!is_foreign || request.uri().path() == "/") => {
                Ok(())
            }
            () if !is_foreign && headers.contains_key(OWN_PAGE) => Ok(()),
            () => Err(Refusal::forbidden("Other sites cannot use this.")),
        }
    }
}

pub async fn guard(
    State(access): State<Arc<Access>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> Response {
    let person = access.person(peer.ip(), request.headers());
    request.extensions_mut().insert(person);
    let mut response = match access.check(&request) {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    for (name, value) in SAFEGUARDS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response.headers_mut().entry("cache-control").or_insert(HeaderValue::from_static("no-store"));
    response
}

pub async fn session(
    State(access): State<Arc<Access>>,
    Extension(person): Extension<Option<Person>>,
) -> impl IntoResponse {
    let by = match *access {
        Access::Names => "name",
        Access::Tokens(_) => "token",
        Access::Proxy(..) => "proxy",
    };
    Json(json!({"person": person, "by": by}))
}

/// All empty signs out.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SignIn {
    token: String,
    name: String,
    is_curator: bool,
}

pub async fn sign_in(
    State(access): State<Arc<Access>>,
    headers: HeaderMap,
    Json(given): Json<SignIn>,
) -> Answer<impl IntoResponse> {
    let secret = match given.name.trim() {
        "" => given.token.trim().into(),
        name => format!("{}{name}", if given.is_curator { "c" } else { "v" }),
    };
    let person = access.bearer(&secret);
    if person.is_none() && !secret.is_empty() {
        return Err(Refusal(StatusCode::UNAUTHORIZED, "That is not accepted.".into()));
    }
    let (value, age) = (
        utf8_percent_encode(&secret, NON_ALPHANUMERIC),
        SIGNED_IN_SECONDS * u32::from(person.is_some()),
    );
    let secure = if text(&headers, "x-forwarded-proto") == Some("https") { "; Secure" } else { "" };
    let cookie =
        format!("{COOKIE_NAME}={value}; Max-Age={age}; Path=/; HttpOnly; SameSite=Strict{secure}");
    Ok(([(SET_COOKIE, cookie)], Json(json!({"person": person}))))
}
