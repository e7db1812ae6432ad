// Invertebrates: one with its frames and likeliest taxa, and below it the others of its kind.

import { ask, randomId, save, session, undoable } from "./api.js";
import { chip, count, fill, h, notify, spaced } from "./dom.js";
import { keyName } from "./keys.js";

const PORTRAITS = 6;
const SUGGESTIONS = 5;
const FLAGS = {
  unsure: "between taxa", unfamiliar: "like none of the taxa", uncalibrated: "the model is not calibrated",
  nothing_seen: "nothing in its frames", only_bubbles: "only bubbles",
};
/** What is listed and which of it is open. It outlasts the view, which is made afresh after each decision. */
const place = { choice: "", from: 0, at: 0, id: null };

const portrait = (animal, number) => h("img", { src: `portrait/${animal.id}/${number}`, alt: `Frame of ${animal.specimen}`, loading: "lazy" });
const percent = (share) => `${Math.round(100 * share)}%`;

function facts(animal) {
  const size = animal.length_mm ? `${animal.length_mm.toFixed(1)} mm` : animal.feret_px && `${Math.round(animal.feret_px)} px`;
  return [`Sample ${animal.sample}`, size && `${size} long`, `${animal.frames_kept} of ${count(animal.frames, "frame")} kept`].filter(Boolean).join(" · ");
}

/** `refresh` loads and shows it again, and `stop` turns the keys off until then. */
export async function taxaView(refresh, stop) {
  const { animals, names, doubtful, count: all } = await ask(`animals?${place.choice}&from=${place.from}`);
  if (!animals.length && place.from) return Object.assign(place, { from: 0, at: 0 }), taxaView(refresh, stop);
  const wanted = animals.findIndex(({ id }) => id === place.id);
  place.at = wanted >= 0 ? wanted : Math.max(0, Math.min(place.at, animals.length - 1));
  const animal = animals[place.at];
  const go = (change) => (Object.assign(place, { id: null }, change), refresh());
  const step = (by) => () => {
    const to = place.at + by;
    if (to < 0 && place.from) go({ from: Math.max(0, place.from - animals.length), at: animals.length });
    else if (to < animals.length) go({ at: Math.max(to, 0) });
    else go({ from: place.from + animals.length < all ? place.from + animals.length : 0, at: 0 });
  };
  const choices = [["", `To review (${doubtful})`], ...names.map((taxon) => [`${new URLSearchParams({ taxon })}`, spaced(taxon)]), ["debris=true", "No animal"]];
  const chooser = h("select", { "aria-label": "Which specimens", onchange: () => go({ choice: chooser.value, from: 0, at: 0 }) }, choices.map(([value, name]) => h("option", { value }, name)));
  chooser.value = place.choice;
  if (!animal) return { element: h("div.empty", h("h1", place.choice ? "None of these" : "Every specimen is settled"), h("p", chooser)), commands: [] };

  async function determine(what) {
    if (!session.person.is_curator) return notify("Only a curator names specimens.");
    stop();
    const [id, { choice, from }] = [randomId(), place];
    const before = { taxon: animal.status === "confirmed" ? animal.taxon : "", is_debris: animal.status === "debris" };
    try {
      await save("determine", { id, animal: animal.id, seen: animal.seen, ...what });
      const undo = async () => {
        await save("determine", { id: randomId(), animal: animal.id, seen: id, ...before });
        Object.assign(place, { choice, from, id: animal.id });
      };
      undoable.push({ undo });
      place.id = animals[place.at + 1]?.id;
    } catch (refusal) {
      notify(refusal.message);
    }
    refresh();
  }

  const input = h("input", { list: "taxa", placeholder: "Another taxon", "aria-label": "Another taxon", spellcheck: "false" });
  const suggestions = animal.candidates.slice(0, SUGGESTIONS).map(([taxon, probability], at) =>
    ({ key: `${at + 1}`, name: spaced(taxon), hidden: true, probability, run: () => determine({ taxon }) }));
  const accept = () => {
    const taxon = input.value.trim() || animal.taxon;
    taxon ? determine({ taxon }) : input.focus();
  };
  const frames = Array.from({ length: Math.min(PORTRAITS, animal.frames_kept) }, (_, number) => portrait(animal, number));
  const tile = (other, at) => h(`figure.${at === place.at ? "selected" : ""}`, { onclick: () => go({ at }) },
    other.frames_kept ? portrait(other, 0) : h("div.thumb"), h("figcaption", h("small", spaced(other.taxon ?? other.specimen))));
  const element = h("div.stack",
    h("div.columns",
      fill(h("div.portraits"), frames.length ? frames : h("p", "No frame shows an animal.")),
      h("div.card.stack",
        h("div.row", h("h1", animal.taxon ? spaced(animal.taxon) + (animal.needs_review ? "?" : "") : "No taxon"),
          animal.reviewed_by ? chip(`by ${animal.reviewed_by}`, "good") : animal.flags.map((flag) => chip(FLAGS[flag] ?? spaced(flag)))),
        h("small", animal.specimen, h("br"), facts(animal)),
        h("div", suggestions.map(({ key, name, probability, run }) =>
          h("button.suggestion", { onclick: run }, keyName(key), ` ${name} `, animal.confidence != null && h("small", percent(probability))))),
        h("div.row", input, h("button.main", { onclick: accept }, "Accept")),
        h("datalist", { id: "taxa" }, names.map((value) => h("option", { value }))))),
    h("div.row", chooser, h("small", `${place.from + place.at + 1} of ${all.toLocaleString()}`)),
    h("div.members.animals", animals.map(tile)));
  element.dataset.animal = animal.id;
  return {
    element,
    commands: [
      { key: "Enter", name: "Accept", run: accept },
      ...suggestions,
      { key: "t", name: "Type a taxon", run: () => input.focus() },
      { key: "x", name: "No animal", run: () => determine({ is_debris: true }) },
      { key: "s", name: "Skip", run: step(1) },
      { key: "b", name: "Back", run: step(-1) },
      animal.reviewed_by && { key: "r", name: "Take back", run: () => determine({}) },
    ],
  };
}
