// Labels that differ only in a serial number: the text once, and the numbers in a column.

import { decide } from "./api.js";
import { count, cropOf, differences, fill, h, notify, oneLine } from "./dom.js";

const SLOT = "▢";
const SERIAL = /\b(?=[0-9a-f]*\d)[0-9a-f]{5,}\b|\d+(?:[,.]\d{3})*/gi;

/** The shared text of each series, once it has been confirmed in this tab. */
const confirmed = new Map();

function parted(text) {
  const longest = [...text.matchAll(SERIAL)].reduce((best, found) => (found[0].length >= (best?.[0].length ?? 0) ? found : best), null);
  if (!longest) return { number: "", shared: text };
  return { number: longest[0], shared: text.slice(0, longest.index) + SLOT + text.slice(longest.index + longest[0].length) };
}

const commonest = (texts) => [...Map.groupBy(texts, (text) => text).values()].sort((a, b) => b.length - a.length)[0][0];

export function seriesView(item, flow) {
  const rows = item.rows.map((row) => {
    const { number, shared } = parted(row.text);
    return { ...row, shared, note: h("pre"), input: h("input", { value: number, "aria-label": `The number on ${row.first.title}`, spellcheck: "false" }) };
  });
  const compare = () => rows.forEach((row) => fill(row.note, row.shared !== editor.value && differences(oneLine(row.shared), oneLine(editor.value))));
  const editor = h("textarea", { value: confirmed.get(item.task) ?? commonest(rows.map((row) => row.shared)), "aria-label": "The shared text", spellcheck: "false", oninput: compare });
  const current = () => rows.findIndex((row) => row.input === document.activeElement);
  const move = (at) => (rows[at]?.input.focus(), rows[at]?.input.select());

  function accept() {
    if (editor.value.split(SLOT).length !== 2) return notify(`The shared text needs one ${SLOT}, where the number goes.`);
    const blank = rows.findIndex((row) => !row.input.value.trim());
    if (blank >= 0) return (move(blank), notify("This one has no number. Type it, or split it off."));
    confirmed.set(item.task, editor.value);
    const targets = rows.map(({ key, version, input }) => ({ key, version, text: editor.value.replace(SLOT, () => input.value.trim()) }));
    flow.finish(decide({ verdict: "text", targets }), { waits: true });
  }

  async function split() {
    const { key, version } = rows[current()] ?? {};
    if (!key) return notify("Go to the number of the label that does not belong.");
    await decide({ verdict: "split", targets: [{ key, version }] });
    flow.reopen();
  }

  const column = h("div.card", rows.map((row) =>
    h("label.serial", h("img.thumb", { src: cropOf(row.first), alt: "The label" }), row.input, h("div", h("small", row.first.file), row.note))));
  column.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) event.preventDefault(), move(current() + step);
  };
  compare();
  return {
    element: h("div.series",
      h("div.stack", h("h1", `A series of ${count(item.size, "label")}`), h("h2", "The shared text"), editor,
        h("small", `${SLOT} is where the number goes. Enter steps through the numbers, and after the last one saves them all.`),
        h("button.main", { onclick: accept }, `Accept these ${rows.length}`)),
      column),
    focus: () => (confirmed.has(item.task) ? move(0) : editor.focus()),
    commands: [
      { key: "Enter", name: "Next number", run: () => (current() === rows.length - 1 ? accept() : move(current() + 1)) },
      { key: "y", name: "Accept all", run: accept },
      { key: "x", name: "Split off", run: split },
      { key: "s", name: "Skip", run: flow.skip },
    ],
  };
}
