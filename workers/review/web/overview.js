// How far the work has come, who did it, and the exports.

import { ask, save, session } from "./api.js";
import { choose } from "./dialogs.js";
import { count, described, h, notify } from "./dom.js";

const NEEDS = { text: "Texts to read", number: "Series to check", field: "Open fields", record: "Records to settle", curator: "For a curator", reshoot: "For a re-shoot" };
const FORMATS = { xlsx: "Excel workbook", csv: "CSV", specify: "Specify", symbiota: "Symbiota", dwca: "Darwin Core Archive", mapping: "Image mapping" };

const percent = (share, places = 0) => `${(100 * share).toFixed(places)}%`;
/** Nothing short of all is 100%. */
const share = (part, whole) => `${Math.floor((100 * part) / Math.max(whole, 1))}%`;
const section = (title, ...content) => h("section.card", h("h2", title), content);
const table = (headings, rows) =>
  h("div.scrolling", h("table", headings && h("thead", h("tr", headings.map((heading) => h("th", heading)))), h("tbody", rows.map((row) => h("tr", row.map((cell) => h("td", cell)))))));

export const shortBatch = (name) => name.split(/[\\/]/).slice(-2).join("/");

function exportsSection(view, refresh) {
  const format = h("select", { "aria-label": "Format" }, Object.entries(FORMATS).map(([value, name]) => h("option", { value }, name)));
  const changes = h("input", { type: "checkbox" });
  const button = h("button.main", "Export");
  button.onclick = async () => {
    Object.assign(button, { disabled: true, textContent: "Exporting…" });
    const made = await ask("export", { format: format.value, changes: changes.checked }).finally(refresh);
    notify(`${count(made.written, "specimen")} written, ${made.withdrawn} withdrawn. ${made.held_back} still need review.`);
    h("a", { href: `download/${made.name}`, download: made.name }).click();
  };
  return section("Exports",
    h("div.row", format, h("label", changes, " Only what is new, changed or withdrawn"), button),
    table(null, view.downloads.map((name) => [h("a", { href: `download/${name}`, download: name }, name)])));
}

function auditSection({ checked, wrong, interval }) {
  const outcome = checked
    ? [h("b", `${percent(wrong / checked, 1)} wrong`), `: ${wrong} of ${checked} drawn at random from what pinscribe vouched for. With 95% confidence the rate is ${percent(interval[0], 1)} to ${percent(interval[1], 1)}. `]
    : "Nothing that pinscribe vouched for has been checked yet. ";
  return section("Audit", h("p", outcome, h("a", { href: "#/audit" }, "Check some")));
}

export function overviewView(view, refresh, narrow) {
  const { name: own, is_curator: isCurator } = session.person;
  const sum = (key) => view.batches.reduce((sum, batch) => sum + batch[key], 0);
  const total = (figure, name) => h("div.card", h("b", figure.toLocaleString()), name);
  const judge = (body) => save("judge", body).then(refresh);
  async function revert(person) {
    const yes = `Revert ${count(person.decisions, "decision")}`;
    if ((await choose(`Take back all of ${person.name}'s work?`, [yes, "Keep it"])) === yes) judge({ person: person.name });
  }
  const batchRow = (batch) => [
    h("a", { href: "#/queue", title: batch.name, onclick: () => narrow(batch.name) }, shortBatch(batch.name)),
    batch.specimens.toLocaleString(),
    [h("progress", { max: batch.specimens, value: batch.complete }), ` ${share(batch.complete, batch.specimens)}`],
    batch.open_labels.toLocaleString(),
  ];
  const personRow = (person) => [person.name, person.decisions.toLocaleString(), person.labels.toLocaleString(), isCurator && h("button", { onclick: () => revert(person), "aria-label": `Revert ${person.name}` }, "Revert")];
  const recentRow = (made) => [described(made), (isCurator || made.person === own) && h("button", { onclick: () => judge({ decisions: [made.id] }) }, "Undo")];
  const element = h("div.overview",
    h("div.totals",
      total(sum("specimens"), "specimens"), total(share(sum("complete"), sum("specimens")), "complete"), total(view.labels, "labels"),
      total(view.open_tasks, "decisions still needed"), total(view.failed, "photos failed or vanished")),
    h("div.stack",
      section("Batches", table(["Batch", "Specimens", "Complete", "Open labels"], view.batches.map(batchRow))),
      Object.keys(view.needs).length > 0 && section("Still needed", table(null, Object.entries(view.needs).map(([need, tasks]) => [NEEDS[need], tasks.toLocaleString()]))),
      view.reshoots.length > 0 && section("To re-shoot", table(null, view.reshoots.map((one) => [h("a", { href: `#/specimen/${one.specimen}` }, one.title), one.path]))),
      view.failed > 0 && section("Failures", table(null, view.failures.map((failure) => [failure.path, failure.error])))),
    h("div.stack",
      isCurator && exportsSection(view, refresh),
      auditSection(view.audit),
      view.people.length > 0 && [
        section("People", table(["Name", "Decisions", "Labels", ""], view.people.map(personRow))),
        section("Latest decisions", table(null, view.recent.map(recentRow))),
      ]));
  return { element, commands: [] };
}
