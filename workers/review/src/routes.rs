//! The addresses that the app answers at.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use pinscribe_fields::{Role, Term};
use pinscribe_survey::Shelf;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::access::{self, Access, Person};
use crate::animals::{Choice, Naming};
use crate::board::{Key, Need};
use crate::deciding::{Judging, Request};
use crate::desk::Desk;
use crate::downloads::Order;
use crate::refusal::{Answer, Refusal};
use crate::rulers::Marking;
use crate::views::{self, cluster};

const LARGEST_REQUEST: usize = 4 << 20;
const LONGEST_QUERY: usize = 1000;
/// How long an answer waits for a regrouping, which in a large collection takes a while.
const PATIENCE: Duration = Duration::from_secs(5);

macro_rules! files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../web/", $name)))),*] };
}

const FILES: [(&str, &str); 18] = files![
    "index.html",
    "icon.svg",
    "style.css",
    "app.js",
    "api.js",
    "cluster.js",
    "dialogs.js",
    "dom.js",
    "fields.js",
    "keys.js",
    "overview.js",
    "photo.js",
    "queue.js",
    "scale.js",
    "search.js",
    "series.js",
    "specimen.js",
    "taxa.js"
];

type Shared = State<Arc<Desk>>;
type Reply = Answer<Json<Value>>;

/// What a tab has open, and what it wants next.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Tab {
    tab: String,
    holding: Vec<Key>,
    skipped: HashSet<Key>,
    batch: String,
    is_audit: bool,
    key: Key,
}

async fn next(State(desk): Shared, person: Person, Json(tab): Json<Tab>) -> Reply {
    desk.read(|board| {
        let mut leases = desk.leases();
        let is_free = |key| {
            !tab.holding.contains(&key)
                && !tab.skipped.contains(&key)
                && leases.holder(key, &tab.tab).is_none()
        };
        let drawn = tab.is_audit.then(|| board.draw(&tab.batch, is_free)).flatten();
        let drawn = drawn.and_then(|member| Some((member, board.label(member)?)));
        let task = match tab.is_audit {
            true => drawn.map(|(_, label)| Key::of(&label.id)),
            false => board.next(&tab.batch, |key, need| {
                (person.is_curator || need != Need::Curator) && is_free(key)
            }),
        };
        leases.hold(&tab.tab, &person.name, tab.holding.iter().copied().chain(task));
        drop(leases);
        let item = match (drawn, task) {
            (Some((member, label)), _) => cluster::cluster(board, label.group, Some(member))?,
            (None, Some(task)) => views::item(board, task, &tab.batch)?,
            (None, None) => Value::Null,
        };
        Ok(Json(json!({"item": item, "open_tasks": board.open_tasks()})))
    })
}

async fn open(State(desk): Shared, person: Person, Json(tab): Json<Tab>) -> Reply {
    let mut item = desk.read(|board| views::item(board, tab.key, &tab.batch))?;
    let mut leases = desk.leases();
    item["held_by"] = json!(leases.holder(tab.key, &tab.tab));
    leases.hold(&tab.tab, &person.name, tab.holding.iter().copied().chain([tab.key]));
    Ok(Json(item))
}

async fn hold(State(desk): Shared, person: Person, Json(tab): Json<Tab>) -> Json<Value> {
    desk.leases().hold(&tab.tab, &person.name, tab.holding);
    Json(json!({"open_tasks": desk.read(|board| board.open_tasks())}))
}

/// Waits a little for the board to follow a change of grouping.
async fn regrouped(desk: &Arc<Desk>) {
    let desk = desk.clone();
    drop(tokio::time::timeout(PATIENCE, tokio::spawn(async move { desk.refresh().await })).await);
}

async fn decide(State(desk): Shared, person: Person, Json(request): Json<Request>) -> Reply {
    if let Some(boxing) = &request.add {
        desk.keep_cut(boxing, &request.id).await?;
    }
    let (id, name, large_cluster) = (request.id.clone(), person.name.clone(), desk.large_cluster);
    desk.decide(&name, move |board| request.deed(board, &person, large_cluster)).await?;
    let made = |look: fn(&pinscribe_catalog::decisions::Made) -> bool| {
        desk.read(|board| board.collection.journal.decisions.get(&id).is_some_and(look))
    };
    if made(|made| made.decision.r#move.is_some()) {
        regrouped(&desk).await;
    }
    let (is_waiting, mut reply) =
        (made(|made| made.is_waiting), desk.read(|board| views::place_of(board, &id))?);
    (reply["is_waiting"], reply["open_tasks"]) =
        (is_waiting.into(), desk.read(|board| board.open_tasks()).into());
    Ok(Json(reply))
}

async fn judge(State(desk): Shared, person: Person, Json(judging): Json<Judging>) -> Reply {
    let (first, name) = (judging.decisions.first().cloned(), person.name.clone());
    desk.decide(&name, move |board| judging.deed(&board.collection, &person)).await?;
    let moved = |id: &String| {
        desk.read(|board| {
            board
                .collection
                .journal
                .decisions
                .get(id)
                .is_some_and(|made| made.decision.r#move.is_some())
        })
    };
    if first.as_ref().is_none_or(moved) {
        regrouped(&desk).await;
    }
    Ok(Json(first.map_or(Ok(json!({})), |id| desk.read(|board| views::place_of(board, &id)))?))
}

#[derive(Deserialize)]
struct Search {
    words: String,
    /// Half of the words are enough.
    #[serde(default)]
    loosely: bool,
}

async fn search(
    State(desk): Shared,
    _: Person,
    Query(Search { words, loosely }): Query<Search>,
) -> Reply {
    let words = String::from_iter(words.chars().take(LONGEST_QUERY));
    Ok(Json(desk.read(|board| views::search(board, &words, if loosely { 0.5 } else { 1.0 }))))
}

async fn overview(State(desk): Shared, person: Person) -> Reply {
    let mut view = desk.read(views::overview::overview);
    view["downloads"] = if person.is_curator { desk.downloads().await? } else { vec![] }.into();
    Ok(Json(view))
}

/// What does not change while a page is open.
async fn vocabulary(State(desk): Shared, _: Person) -> Reply {
    let batches = desk.read(|board| Vec::from_iter(board.batches.keys().cloned()));
    Ok(Json(json!({
        "terms": Term::ALL, "roles": Role::CHOICES, "batches": batches,
        "has_photos": desk.ledger.catalogue.has_photos()?,
        "has_animals": Shelf::is_in(&desk.ledger.store).await?,
    })))
}

async fn animals(State(desk): Shared, _: Person, Query(choice): Query<Choice>) -> Reply {
    desk.list_animals(choice).await.map(Json)
}

async fn determine(State(desk): Shared, person: Person, Json(naming): Json<Naming>) -> Reply {
    person.must_be_curator()?;
    desk.determine(&person.name, naming).await.map(|()| Json(json!({})))
}

async fn specimen(State(desk): Shared, _: Person, Path(id): Path<String>) -> Reply {
    desk.read(|board| {
        views::specimen::specimen(board, board.specimen(&id).ok_or_else(Refusal::gone)?)
    })
    .map(Json)
}

async fn export(State(desk): Shared, person: Person, Json(order): Json<Order>) -> Reply {
    person.must_be_curator()?;
    tokio::spawn(async move { desk.export(order).await }).await?.map(Json)
}

async fn mark_ruler(State(desk): Shared, person: Person, Json(marking): Json<Marking>) -> Reply {
    person.must_be_curator()?;
    desk.mark_ruler(marking).await.map(|()| Json(json!({})))
}

async fn download(
    State(desk): Shared,
    person: Person,
    Path(name): Path<String>,
) -> Answer<impl IntoResponse> {
    person.must_be_curator()?;
    Ok((
        [(CONTENT_TYPE, "application/zip"), (CONTENT_DISPOSITION, "attachment")],
        desk.download(&name).await?,
    ))
}

fn jpeg(bytes: Answer<Vec<u8>>) -> Answer<impl IntoResponse> {
    Ok(([(CONTENT_TYPE, "image/jpeg"), (CACHE_CONTROL, "private, max-age=600")], bytes?))
}

fn content_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    }
}

pub fn all(desk: Arc<Desk>, access: Arc<Access>) -> Router {
    let members = async |State(desk): Shared, _: Person, Path((key, from)): Path<(Key, usize)>| {
        desk.read(|board| cluster::members(board, key, from)).map(Json)
    };
    let draft = async |State(desk): Shared, _: Person, Json(draft): Json<cluster::Draft>| {
        desk.read(|board| cluster::draft(board, &draft)).map(Json)
    };
    let crop =
        async |State(desk): Shared, _: Person, Path((image, label)): Path<(String, String)>| {
            jpeg(desk.crop(&image, &label).await)
        };
    let photo = async |State(desk): Shared, _: Person, Path(image): Path<String>| {
        jpeg(desk.whole(&image).await)
    };
    let thumbnail = async |State(desk): Shared, _: Person, Path(image): Path<String>| {
        jpeg(desk.thumbnail(&image).await)
    };
    let portrait =
        async |State(desk): Shared, _: Person, Path((id, number)): Path<(String, usize)>| {
            jpeg(desk.portrait(&id, number).await)
        };
    let mut routes = Router::new()
        .route("/api/next", post(next))
        .route("/api/open", post(open))
        .route("/api/hold", post(hold))
        .route("/api/decide", post(decide))
        .route("/api/judge", post(judge))
        .route("/api/draft", post(draft))
        .route("/api/export", post(export))
        .route("/api/ruler", post(mark_ruler))
        .route("/api/determine", post(determine))
        .route("/api/animals", get(animals))
        .route("/api/members/{key}/{from}", get(members))
        .route("/api/specimen/{id}", get(specimen))
        .route("/api/search", get(search))
        .route("/api/overview", get(overview))
        .route("/api/vocabulary", get(vocabulary))
        .route("/crop/{image}/{label}", get(crop))
        .route("/photo/{image}", get(photo))
        .route("/thumbnail/{image}", get(thumbnail))
        .route("/portrait/{id}/{number}", get(portrait))
        .route("/download/{name}", get(download))
        .with_state(desk)
        .route(
            "/api/session",
            get(access::session).post(access::sign_in).with_state(access.clone()),
        )
        .route("/healthz", get(async || "alive\n"));
    for (name, content) in FILES {
        let path = format!("/{}", name.trim_start_matches("index.html"));
        routes =
            routes.route(&path, get(async move || ([(CONTENT_TYPE, content_type(name))], content)));
    }
    routes
        .layer(DefaultBodyLimit::max(LARGEST_REQUEST))
        .layer(middleware::from_fn_with_state(access, access::guard))
}
