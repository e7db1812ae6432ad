// Search, as a page and as a way to pick a cluster or a specimen.

import { ask } from "./api.js";
import { dialog } from "./dialogs.js";
import { chip, count, cropOf, debounced, fill, h, oneLine } from "./dom.js";

function hitEntry(hit, properties) {
  const picture = hit.first ? cropOf(hit.first) : hit.image && `thumbnail/${hit.image}`;
  const state = hit.key ? [chip(count(hit.size, "label"), "plain"), hit.need && chip("needs review")] : hit.specimen && [chip("specimen", "plain"), hit.is_complete && chip("complete", "good")];
  return h("a.card.entry", properties, picture ? h("img.thumb", { src: picture, alt: "", loading: "lazy" }) : h("div"),
    h("div", h("pre", hit.text), h("small", hit.path), h("div.row", state)));
}

/** A box to type in, and its hits, which the arrows go through. */
function searcher({ words, loosely = false, keep = () => true, first, entry, onSearch }) {
  const [hits, summary] = [h("div.hits"), h("small", { role: "status" })];
  let latest = 0;
  async function search() {
    const turn = ++latest;
    const found = input.value.trim() ? await ask(`search?${new URLSearchParams({ words: input.value, loosely })}`) : { hits: [] };
    if (turn !== latest) return;
    const kept = [first, ...found.hits.filter(keep)].filter(Boolean);
    fill(hits, kept.map(entry));
    fill(summary, input.value.trim() && (found.has_more ? "The closest are shown. More words find fewer." : count(kept.length, "hit")));
    onSearch?.(input.value);
  }
  const input = h("input.query", { type: "search", value: words, placeholder: "Words on a label, a name, a catalogue number, a file name or an id", "aria-label": "Search", oninput: debounced(search) });
  const element = h("div.stack", input, summary, hits);
  element.onkeydown = async (event) => {
    const all = [input, ...hits.children];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) event.preventDefault(), all[all.indexOf(document.activeElement) + step]?.focus();
    if (event.key === "Enter" && event.target === input) {
      event.preventDefault();
      await search();
      hits.firstChild?.focus();
    }
  };
  search();
  return { element, input };
}

export function searchView(words) {
  const { element, input } = searcher({
    words,
    entry: (hit) => hitEntry(hit, { href: hit.key ? `#/label/${hit.key}` : `#/specimen/${hit.specimen}` }),
    onSearch: (words) => location.hash.startsWith("#/search") && history.replaceState(null, "", `#/search/${encodeURIComponent(words)}`),
  });
  return { element, focus: () => input.focus(), commands: [] };
}

/** Resolves to the hit that the person picks. */
export function pick(title, { text = "", picture, keep, first }) {
  return dialog(title, (close) => {
    const entry = (hit) => hitEntry(hit, { href: "#", onclick: (event) => (event.preventDefault(), close(hit)) });
    const { element } = searcher({ words: oneLine(text), loosely: Boolean(text), keep, first, entry });
    return { content: [h("img.lead", { src: picture, alt: "" }), element, h("small", "Enter or the arrows go to the hits, and Enter picks one.")] };
  }, "wide");
}
