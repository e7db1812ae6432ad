// A label's or a specimen's terms, beside the text that they came from.

import { session } from "./api.js";
import { h, marked, oneLine } from "./dom.js";
import { keyName } from "./keys.js";

export const MOST_CHOICES = 7;
const NO_VALUE = "-";
const DERIVED = /^(verbatim.*|year|month|day|countryCode|genus|.*Epithet|basisOfRecord|occurrenceRemarks|eventID)$/;
const NAMES = {
  catalogNumber: "Catalogue no.", otherCatalogNumbers: "Other numbers", scientificName: "Name",
  scientificNameAuthorship: "Author", identifiedBy: "Determiner", dateIdentified: "Determined",
  identificationQualifier: "Qualifier", previousIdentifications: "Earlier names", eventDate: "Date",
  recordedBy: "Collector", samplingProtocol: "Method", associatedTaxa: "Host", stateProvince: "State",
  minimumElevationInMeters: "Elevation from, m", maximumElevationInMeters: "Elevation to, m",
  decimalLatitude: "Latitude", decimalLongitude: "Longitude", occurrenceID: "occurrenceID",
  coordinateUncertaintyInMeters: "Uncertainty, m",
};

const nameOf = (term) => NAMES[term] ?? term[0].toUpperCase() + term.slice(1).replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
const plain = (text) => text.replace(/[^\p{L}\p{N}]/gu, "");
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

/** The question that the digit keys answer. */
export const firstChoice = (questions) => questions.find((question) => question.term && question.choices?.length);

export function questionList(questions, set) {
  const choice = (question) => (value, at) =>
    h("button", { onclick: () => set(question.term, value || NO_VALUE) }, question === firstChoice(questions) && keyName(`${at + 1}`), ` ${value || "no value"}`);
  return questions.map((question) =>
    h("div.question",
      question.term && h("b", `${nameOf(question.term)}: `),
      question.term ? question.reason : capitalised(question.reason),
      question.choices?.length
        ? h("div.row", question.choices.slice(0, MOST_CHOICES).map(choice(question)))
        : question.cause !== "unreviewed_label" && h("div.faint", question.details.join(", "))));
}

/** Gives the value that a digit key stands for, if any. */
export function chosen(questions, at) {
  const question = firstChoice(questions);
  return at < question?.choices.length ? [question.term, question.choices[at] || NO_VALUE] : null;
}

/** `quote(term)` is the text that a value came from, and `set(term, value)` corrects it. */
export function fieldTable(found, { questions, confirmed, quote, set }) {
  const terms = session.vocabulary.terms.filter((term) => !DERIVED.test(term));
  const isShown = (term) => term in found.fields || questions.some((question) => question.term === term);
  const row = (term) => {
    let value = `${found.fields[term] ?? ""}`;
    const tone = found.assumed.includes(term) ? "assumed" : confirmed.includes(term) ? "confirmed" : "";
    const commit = () => input.value !== value && set(term, (value = input.value).trim() || NO_VALUE);
    const input = h(`textarea.${tone}`, {
      id: `field-${term}`, value, rows: 1, title: tone, spellcheck: "false", onchange: commit,
      onkeydown: (event) => event.key === "Enter" && input.value !== value && (event.preventDefault(), commit()),
    });
    const source = quote(term) && oneLine(quote(term));
    const origin = source && plain(source) !== plain(value) && `${tone === "assumed" ? "assumed " : ""}from ${source}`;
    return [h("label", { for: input.id, title: term }, nameOf(term)), input, origin && h("small", { title: origin }, origin)];
  };
  const add = h("select", {
    "aria-label": "Add a field",
    onkeydown: (event) => event.key === "Enter" && (event.preventDefault(), addRow()),
    onclick: () => addRow(),
  }, h("option", { value: "" }, "Add a field…"), terms.filter((term) => !isShown(term)).map((term) => h("option", { value: term }, nameOf(term))));
  const addRow = () => {
    if (!add.value) return;
    const [label, input] = row(add.value);
    add.selectedOptions[0].remove();
    add.value = "";
    table.append(label, input);
    input.focus();
  };
  const table = h("div.fields", terms.filter(isShown).map(row));
  return [table, add];
}

export const slice = (text, span) => span && [...text].slice(...span).join("");

/** The text, with all that gave a value underlined. */
export function sourceText(text, spans) {
  const used = Object.entries(spans).filter(([term]) => !DERIVED.test(term)).map(([, span]) => span);
  return h("pre.source", marked(text, (at) => used.some(([start, end]) => start <= at && at < end), "u"));
}

/** Draws anew, and leaves the cursor in the field that it was in. */
export function keepingFocus(draw) {
  const id = document.activeElement?.id;
  draw();
  if (id?.startsWith("field-")) document.getElementById(id)?.focus();
}
