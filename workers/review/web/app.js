// Signs in, and shows the page that the address names.

import { ask, session } from "./api.js";
import { showHelp } from "./dialogs.js";
import { $, fill, h, notify } from "./dom.js";
import { setCommands } from "./keys.js";
import { overviewView, shortBatch } from "./overview.js";
import { enter, openLabel, openSpecimen, show, undo } from "./queue.js";
import { searchView } from "./search.js";
import { taxaView } from "./taxa.js";

function narrow(batch) {
  session.batch = $("#batch").value = sessionStorage.batch = batch;
}

async function listBatches() {
  session.vocabulary = await ask("vocabulary");
  const { batches, has_photos, has_animals } = session.vocabulary;
  document.querySelectorAll("nav a, #batch").forEach((part) => (part.hidden = part.hash === "#/taxa" ? !has_animals : has_animals && !has_photos));
  fill($("#batch"), h("option", { value: "" }, "All batches"), batches.map((value) => h("option", { value }, shortBatch(value))));
  narrow(batches.includes(sessionStorage.batch) ? sessionStorage.batch : "");
}

async function route() {
  const [, page = $("nav a:not([hidden])").hash.slice(2), argument = ""] = location.hash.split("/").map(decodeURIComponent);
  document.querySelectorAll("nav a").forEach((link) => (link.ariaCurrent = link.hash === `#/${page}` ? "page" : null));
  const isWanted = enter(["queue", "audit"].includes(page) ? page : null);
  if (page === "label") openLabel(argument);
  if (page === "specimen") openSpecimen(argument);
  if (page === "search") show(searchView(argument));
  if (page === "taxa") {
    const view = await taxaView(route, () => enter(null));
    if (isWanted()) show(view);
  }
  if (page === "overview") {
    const [view] = await Promise.all([ask("overview"), listBatches()]);
    if (isWanted()) show(overviewView(view, route, narrow));
  }
}

function signInForm(by) {
  if (by === "proxy") return h("div.empty", h("h1", "Not signed in"), h("p", "Open this page through your institution's sign-on."));
  const input = by === "token" ? h("input", { type: "password", placeholder: "Your token", "aria-label": "Your token" }) : h("input", { placeholder: "Your name", "aria-label": "Your name" });
  const role = by === "name" && h("select", { "aria-label": "Your role" }, h("option", "Curator"), h("option", "Volunteer"));
  const onsubmit = async (event) => {
    event.preventDefault();
    await ask("session", { [by]: input.value, is_curator: role?.value === "Curator" });
    start();
  };
  return h("form.empty.card.stack", { onsubmit }, h("h1", "Who is reviewing?"), h("small", "Each decision is stored with your name."), input, role, h("button.main", "Begin"));
}

async function start() {
  const { person, by } = await ask("session");
  session.person = person;
  $("header").classList.toggle("signed-out", !person);
  if (!person) return show({ element: signInForm(by), commands: [], focus: () => $("input:not([type=search])")?.focus() });
  fill($("#person"), `${person.name} · ${person.is_curator ? "curator" : "volunteer"}`);
  $("#person").onclick = () => ask("session", {}).then(() => location.reload());
  await listBatches();
  $("#batch").onchange = (event) => (narrow(event.target.value), route());
  const go = (page) => () => (location.hash = `#/${page}`);
  setCommands("everywhere", [
    { key: "z", name: "Undo", run: () => undo(route) },
    { key: "h", name: "All keys", run: showHelp },
    { key: "q", name: "Go to the queue", hidden: true, run: go("queue") },
    { key: "a", name: "Go to the audit", hidden: true, run: go("audit") },
    { key: "f", name: "Search", hidden: true, run: go("search") },
    { key: "g", name: "Go to the overview", hidden: true, run: go("overview") },
  ]);
  onhashchange = route;
  route();
}

addEventListener("unhandledrejection", ({ reason }) => {
  notify(reason.message);
  if (reason.status === 409) route();
});
start();
