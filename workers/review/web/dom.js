// Builds elements. Every string becomes a text node, so no label is ever taken for markup.

const SVG = ["svg", "rect", "image", "path"];
const LONGEST_DIFF = 4_000_000;

/** `tag` may have classes, as in "div.card". Properties that begin with "on" are listeners. */
export function h(tag, ...content) {
  const [name, ...classes] = tag.split(".");
  const element = SVG.includes(name)
    ? document.createElementNS("http://www.w3.org/2000/svg", name)
    : document.createElement(name);
  element.classList.add(...classes.filter(Boolean));
  const properties = content[0]?.constructor === Object ? content.shift() : {};
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("on") || key === "value") element[key] = value;
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, content);
}

export function fill(element, ...content) {
  element.replaceChildren(...content.flat(Infinity).filter((part) => part || part === 0));
  return element;
}

export const $ = (selector) => document.querySelector(selector);
export const count = (number, noun, nouns = `${noun}s`) => `${number.toLocaleString()} ${number === 1 ? noun : nouns}`;
export const oneLine = (text) => text.replaceAll("\n", " / ");
export const spaced = (name) => name.replaceAll("_", " ");
export const chip = (text, tone = "") => h(`span.chip.${tone}`, text);
export const cropOf = (member) => `crop/${member.image}/${member.id}`;

let fading;
export function notify(message) {
  Object.assign($("#notice"), { textContent: message, hidden: false });
  clearTimeout(fading);
  fading = setTimeout(() => ($("#notice").hidden = true), 6000);
}

/** Wraps the runs of characters that pass the test in `tag`. */
export function marked(text, isMarked, tag = "mark") {
  const runs = [];
  [...text].forEach((character, at) => {
    const state = Boolean(isMarked(at));
    if (runs.at(-1)?.state === state) runs.at(-1).text += character;
    else runs.push({ state, text: character });
  });
  return runs.map((run) => (run.state ? h(tag, run.text) : run.text));
}

/** `text` with what `other` lacks marked, and a thin mark where only `other` has something. */
export function differences(text, other) {
  const [a, b] = [[...text], [...other]];
  if (text === other || a.length * b.length > LONGEST_DIFF) return [text];
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const parts = [];
  let [i, j, own, theirs] = [0, 0, "", ""];
  const flush = () => {
    if (own || theirs.trim()) parts.push(own ? h("mark", own) : h("mark.missing"));
    own = theirs = "";
  };
  while (i < a.length || j < b.length) {
    if (a[i] === b[j]) {
      flush();
      parts.push(a[i++]);
      j++;
    } else if (j === b.length || (i < a.length && common[i + 1][j] >= common[i][j + 1])) own += a[i++];
    else theirs += b[j++];
  }
  flush();
  return parts;
}

export function debounced(work, milliseconds = 120) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, milliseconds);
  };
}

const VERDICTS = {
  text: "confirmed", illegible: "found illegible", removed: "removed", split: "split off",
  ask_curator: "asked a curator about", reshoot: "asked for a re-shoot of", added: "boxed",
  moved: "moved an image of", none: "corrected",
};

/** A decision as a sentence. */
export function described(made) {
  const values = Object.entries(made.fields).map(([term, value]) => `${term}: ${value}`);
  const details = [made.text && oneLine(made.text), made.role && `role: ${made.role}`, ...values, made.note];
  const object = made.labels ? count(made.labels, "label") : "a specimen";
  return [
    h("b", made.person), ` ${VERDICTS[made.verdict]} ${object} `,
    made.is_waiting && chip("waits for a curator"),
    h("small", ` ${new Date(made.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}`),
    h("div.faint", details.filter(Boolean).join(" · ")),
  ];
}
