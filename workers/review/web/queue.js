// What comes after a decision. The next task is fetched ahead, so that it is there at once.

import { allSaved, ask, save, session, undoable } from "./api.js";
import { clusterView } from "./cluster.js";
import { $, cropOf, fill, h, notify } from "./dom.js";
import { setCommands } from "./keys.js";
import { seriesView } from "./series.js";
import { specimenView } from "./specimen.js";

const VIEWS = { cluster: clusterView, series: seriesView, specimen: specimenView };
const RENEW_EVERY = 20_000;
/** With fewer tasks than this, fetching ahead would keep one from another reviewer. */
const PLENTY = 10;

/** `mode` is "queue" or "audit", or null for something that was opened by its address. */
const state = { mode: null, item: null, ahead: null, aheadTask: null, turn: 0, unsaved: new Set(), skipped: new Set() };

const holding = () => [state.item?.task, state.aheadTask, ...state.unsaved].filter(Boolean);
const tab = () => ({ tab: session.tab, batch: session.batch, holding: holding() });
const fetchNext = () => ask("next", { ...tab(), skipped: [...state.skipped], is_audit: state.mode === "audit" });

export function show({ element, commands, focus }) {
  fill($("main"), element).scrollTo(0, 0);
  setCommands("view", commands);
  focus?.();
}

/** Keys do nothing until the next thing is shown. Returns a test of whether that is still wanted. */
function nextTurn() {
  const turn = ++state.turn;
  setCommands("view", [], { quietly: true });
  return () => turn === state.turn;
}

function present(item) {
  state.item = item;
  show(VIEWS[item.kind](item, flowOf(item)));
  $("main").dataset.task = item.task;
}

function fetchAhead() {
  if (state.ahead || (state.mode === "queue" && session.openTasks < PLENTY)) return;
  const ahead = (state.ahead = fetchNext().then(({ item }) => {
    if (state.ahead === ahead) state.aheadTask = item?.task;
    item?.members?.slice(0, 2).forEach((member) => h("img", { src: cropOf(member) }).decode().catch(() => {}));
    return item;
  }, () => null));
}

function dropAhead() {
  state.ahead = state.aheadTask = null;
}

function nothingLeft() {
  const again = () => (state.skipped.clear(), advance());
  const why = state.mode === "audit" ? "No label that pinscribe vouches for is left to check." : session.openTasks ? "What remains was skipped, is in another batch, or is with someone else." : "Every label is settled.";
  const element = h("div.empty", h("h1", "Nothing left for you"), h("p", why), h("p", h("a", { href: "#/overview" }, "See the overview")));
  delete $("main").dataset.task;
  show({ element, commands: [{ key: "Enter", name: "Look again", run: again }] });
}

async function advance() {
  const isWanted = nextTurn();
  let item = await state.ahead;
  if (!isWanted()) return;
  state.item = null;
  dropAhead();
  try {
    if (!item) await allSaved();
    item ??= (await fetchNext()).item;
  } catch (refusal) {
    return isWanted() && show({ element: h("div.empty", h("h1", refusal.message)), commands: [{ key: "Enter", name: "Try again", run: advance }] });
  }
  if (!isWanted()) return;
  if (!item) return nothingLeft();
  present(item);
  fetchAhead();
}

/** Shows what `load` gives. If that is gone, the queue goes on. */
async function open(load) {
  const isWanted = nextTurn();
  const item = await load().catch((refusal) => {
    if (refusal.status !== 404) notify(refusal.message);
  });
  if (!isWanted()) return;
  if (item?.task === state.aheadTask) dropAhead();
  if (item) present(item);
  else if (state.mode) advance();
  else show({ element: h("div.empty", h("h1", "That is not there any more"), h("p", h("a", { href: "#/queue" }, "Go to the queue"))), commands: [] });
}

export const openLabel = (key) => open(() => ask("open", { ...tab(), key }));
export const openSpecimen = (id) => open(() => ask(`specimen/${encodeURIComponent(id)}`));

function flowOf(item) {
  const { mode } = state;
  const byTask = () => openLabel(item.is_audit ? item.key : item.task);
  const reopen = () => (item.kind === "specimen" && !mode ? openSpecimen(item.id) : mode || item.kind === "series" ? byTask() : openLabel(item.key));
  return {
    isQueue: Boolean(mode),
    reopen,
    skip() {
      state.skipped.add(item.task);
      undoable.push({ skipped: item.task });
      mode ? advance() : history.back();
    },
    /** In the queue the next task shows while this one is saved, unless it `waits`. */
    async finish(saving, { waits = false } = {}) {
      state.unsaved.add(item.task);
      const isAtOnce = mode && !waits;
      const isWanted = isAtOnce ? (advance(), () => true) : nextTurn();
      const saved = await saving.catch((refusal) => void notify(refusal.message));
      state.unsaved.delete(item.task);
      if (saved?.is_waiting) notify("This is a large cluster, so your decision waits for a curator.");
      if (!saved && state.mode === mode) return reopen();
      if (isAtOnce || !isWanted()) return;
      if (mode) dropAhead(), advance();
      else if (item.kind === "specimen") reopen();
      else history.back();
    },
  };
}

/** `refresh` draws a page again that is none of the queue's. */
export async function undo(refresh) {
  await allSaved();
  const last = undoable.pop();
  if (!last) return notify("There is nothing to undo in this tab. The overview has earlier decisions.");
  if (last.undo) return await last.undo(), notify("Undone."), refresh();
  state.skipped.delete(last.skipped);
  const place = last.skipped ? { key: last.skipped } : await save("judge", { decisions: [last.decision] });
  notify("Undone.");
  if (!state.mode) return refresh();
  dropAhead();
  place.specimen ? openSpecimen(place.specimen) : openLabel(place.key);
}

/** Begins another page. Returns a test of whether that is still the one wanted. */
export function enter(mode) {
  Object.assign(state, { mode, item: null });
  dropAhead();
  delete $("main").dataset.task;
  return mode ? void advance() : nextTurn();
}

setInterval(() => session.person && ask("hold", tab()).catch(() => {}), RENEW_EVERY);
addEventListener("pagehide", () =>
  fetch("api/hold", { method: "POST", keepalive: true, body: JSON.stringify({ tab: session.tab }), headers: { "content-type": "application/json", "x-pinscribe": "1" } }));
