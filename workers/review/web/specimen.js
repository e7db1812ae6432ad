// A specimen: its photos, its labels in pin order, and its record.

import { decide } from "./api.js";
import { askForText, dialog } from "./dialogs.js";
import { chip, cropOf, described, h, notify } from "./dom.js";
import { MOST_CHOICES, chosen, fieldTable, questionList, slice } from "./fields.js";
import { boxing, photoViewer, viewerCommands } from "./photo.js";
import { scaleInWords, showScale } from "./scale.js";
import { pick } from "./search.js";

const NEEDS = { text: "needs review", number: "needs review", field: "has an open field", curator: "waits for a curator", reshoot: "waits for a re-shoot" };

const boxesOn = (item, image) =>
  item.labels.filter((label) => label.member.image === image).map((label) => ({
    label, box: label.member.box, classes: label.member.review === "removed" ? "removed" : label.need ? "open" : "",
  }));

/** Lets the person box a missed label. Resolves to where the new label is, if they did. */
export async function boxLabel(item, image) {
  const photo = photoViewer(image, item.images.find((one) => one.id === image).size, boxesOn(item, image));
  const box = await dialog("Box the missed label", (close) => {
    const commands = boxing(photo, close);
    const hint = h("small", "Drag a box, or move it with the arrows and size it with Shift and the arrows.");
    return { content: [photo, h("div.row", hint, h("button.main.end", { onclick: commands[0].run }, "Add the label"))], commands: [...commands, ...viewerCommands(() => [photo])] };
  }, "wide");
  return box && decide({ verdict: "added", add: { image, box } });
}

function labelEntry(label) {
  const { member, need, role, size } = label;
  const state = need ? chip(NEEDS[need]) : chip(member.review ?? "vouched for", member.review === "removed" ? "plain" : "good");
  return h(`a.card.entry.${member.review === "removed" ? "removed" : ""}`, { href: `#/label/${label.key}` },
    h("img.thumb", { src: cropOf(member), alt: "The label" }),
    h("div", h("pre", label.text ?? member.read), h("div.row", state, role && chip(role, "plain"), size > 1 && h("small", `one of ${size.toLocaleString()}`))));
}

export function specimenView(item, flow) {
  const subject = { id: item.id, version: item.version };
  const entries = item.labels.map(labelEntry);
  const photos = item.images.map((image) => {
    const boxes = boxesOn(item, image.id).map((box) => ({ ...box, onclick: () => entries[item.labels.indexOf(box.label)].focus() }));
    const viewer = image.size && photoViewer(image.id, image.size, boxes);
    boxes.forEach(({ label }, at) => {
      const entry = entries[item.labels.indexOf(label)];
      entry.onfocus = entry.onmouseenter = () => viewer.rects.forEach((rect, place) => rect.classList.toggle("selected", place === at));
    });
    const figure = h("figure", { onpointerdown: () => showImage(item.images.indexOf(image)) }, viewer,
      h("figcaption", h("small", image.path), image.scale.px_per_cm && h("div.faint", scaleInWords(image.scale)), image.error && h("div.banner", `Failed: ${image.error}`), image.vanished && chip("the original has vanished"),
        image.supersedes.map((path) => h("div.faint", `Took the place of ${path}`))));
    return { image, viewer, figure };
  });
  let shown = 0;
  const current = () => entries.indexOf(document.activeElement);
  const showImage = (at) => {
    shown = at % photos.length;
    photos.forEach(({ figure }, place) => figure.classList.toggle("selected", place === shown && photos.length > 1));
    photos[shown].figure.scrollIntoView({ block: "nearest" });
  };

  const change = async (decision) => {
    await decide(decision);
    flow.reopen();
  };
  const set = (term, value) => change({ specimen: subject, fields: { [term]: value } });

  async function move() {
    const { id, error } = photos[shown].image;
    if (error) return notify("A failed image cannot be moved.");
    const alone = item.images.length > 1 && { specimen: "", text: "A specimen of its own", path: "" };
    const to = await pick("Move this image to…", { picture: `thumbnail/${id}`, keep: (hit) => hit.specimen && hit.specimen !== item.id, first: alone });
    if (to) await change({ specimen: subject, move: { image: id, to: to.specimen } });
  }

  async function box() {
    const added = photos[shown].viewer && (await boxLabel(item, photos[shown].image.id));
    if (added) location.hash = `#/label/${added.key}`;
  }

  function remove() {
    const label = item.labels[current()];
    if (!label) return notify("Choose the label with J and K first.");
    change({ verdict: "removed", targets: [{ key: label.key, version: label.version, only: [label.member.id] }] });
  }

  async function request(verdict, title) {
    const note = await askForText(title, "A note, if you like");
    if (note !== undefined) flow.finish(decide({ verdict, note, specimen: subject }));
  }

  function quote(term) {
    const source = item.found.sources[term];
    const text = item.labels.find((label) => label.member.id === source?.label)?.text;
    return source?.from === "label" ? slice(text, source.span) : { code: "its code", file_name: "its file name" }[source?.from];
  }

  const record = h("div.card.stack", h("h2", "Record"), questionList(item.questions, set),
    fieldTable(item.found, { questions: item.questions, confirmed: item.found.confirmed, quote, set }));
  const state = item.questions.length ? chip("held back from exports") : chip("complete", "good");
  return {
    element: h("div",
      h("div.row", h("h1", item.title), state, item.is_exported && chip("exported", "plain"), item.drawer && chip(`drawer ${item.drawer}`, "plain"), h("small", item.id)),
      h("div.specimen",
        h("div.stack", photos.map((photo) => photo.figure)),
        h("div.stack", entries, item.history.length > 0 && h("div.card.stack", h("h2", "Decisions"), item.history.map((made) => h("div", described(made))))),
        record)),
    commands: [
      flow.isQueue && { key: "s", name: "Skip", run: flow.skip },
      { key: "j", name: "Next label", run: () => entries[current() + 1]?.focus() },
      { key: "k", name: "Previous label", hidden: true, run: () => entries[current() - 1]?.focus() },
      { key: "u", name: "Fields", run: () => record.querySelector("textarea, select").focus() },
      { key: "b", name: "Box a missed label", run: box },
      { key: "d", name: "Scale and distances", run: () => photos[shown].viewer && showScale(photos[shown].image) },
      { key: "v", name: "No label", run: remove },
      photos.length > 1 && { key: "n", name: "Next image", run: () => showImage(shown + 1) },
      { key: "m", name: "Move the image", run: move },
      { key: "c", name: "Curator", run: () => request("ask_curator", "Ask a curator") },
      { key: "p", name: "Re-shoot", run: () => request("reshoot", "Ask for a new photo") },
      ...viewerCommands(() => [photos[shown].viewer].filter(Boolean)),
      ...Array.from({ length: MOST_CHOICES }, (_, at) => ({ key: `${at + 1}`, hidden: true, run: () => chosen(item.questions, at) && set(...chosen(item.questions, at)) })),
    ],
  };
}
