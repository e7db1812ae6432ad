// Labels that say the same, or one label by itself: the pictures, the text and its fields.

import { ask, decide, save, session, undoable } from "./api.js";
import { askForText, choose, dialog } from "./dialogs.js";
import { chip, count, cropOf, debounced, described, differences, fill, h, marked, notify, oneLine, spaced } from "./dom.js";
import { MOST_CHOICES, chosen, fieldTable, firstChoice, keepingFocus, questionList, slice, sourceText } from "./fields.js";
import { keyName } from "./keys.js";
import { panCommands, photoViewer, viewer, viewerCommands } from "./photo.js";
import { pick } from "./search.js";
import { boxLabel } from "./specimen.js";

const SURE = 0.9;
const SIGNS = [["8", "♂"], ["9", "♀"], ["0", "°"]];

function heading(item) {
  const title = item.is_audit ? "Audit: is this right?" : item.size === 1 ? item.members[0].title : `${count(item.size, "label")} on ${count(item.specimens, "specimen")}`;
  const review = item.review && chip(`${item.review}${item.review === "inherited" ? " from" : " by"} ${item.reviewed_by}`, "good");
  return h("div.row", h("h1", title), item.flags.map((flag) => chip(spaced(flag))), review, item.codes.map((code) => chip(`code ${code}`, "plain")));
}

function caption(member, reading) {
  return h("figcaption", reading, h("small", h("a", { href: `#/specimen/${member.specimen}`, tabindex: -1 }, member.title), member.title !== member.file && ` · ${member.file}`));
}

/** The two most distant readings, or one label beside its photo. */
function stage(item) {
  const [first, second] = item.members;
  const figure = (member, reading) => h("figure", viewer(h("img", { src: cropOf(member), alt: "The label" })), caption(member, reading));
  if (second) {
    const isPlain = first.read === item.text && second.read === item.text;
    const reading = (member, other) => !isPlain && h("pre", differences(member.read, member.read === other.read ? item.text : other.read));
    return h("div.pair", figure(first, reading(first, second)), figure(second, reading(second, first)));
  }
  const reading = first.read && first.read !== item.text && h("figcaption", h("pre.source", "Read as ", differences(oneLine(first.read), oneLine(item.text))));
  const photo = photoViewer(first.image, item.photo_size, [{ box: first.box, classes: "open" }]);
  return h("div.pair.single", figure(first), h("figure", photo, reading));
}

/** Puts the reader's doubts behind the text, as far as that has not been changed. The cursor is at the first. */
function withDoubts(editor, item) {
  const [backdrop, read] = [h("pre", { "aria-hidden": "true" }), [...item.text]];
  const isDoubtful = (at) => item.confidences?.[at] < SURE && read[at].trim();
  const draw = () => {
    const now = [...editor.value];
    const sameUpTo = now.findIndex((character, at) => character !== read[at]) >>> 0;
    const sameFrom = now.findLastIndex((character, at) => character !== read[at + read.length - now.length]);
    fill(backdrop, marked(editor.value, (at) => (at < sameUpTo ? isDoubtful(at) : at > sameFrom && isDoubtful(at + read.length - now.length))));
  };
  editor.addEventListener("input", draw);
  draw();
  const first = read.findIndex((_, at) => isDoubtful(at));
  if (first >= 0) editor.selectionStart = editor.selectionEnd = read.slice(0, first + 1).join("").length;
  return h("div.editor", backdrop, editor);
}

/** The members after the first two, fetched as they are scrolled to. */
function otherMembers(item, select) {
  const grid = h("div.members");
  const add = (member) => {
    const figure = h("figure", h("img", { src: cropOf(member), alt: "The label", loading: "lazy" }), caption(member, member.read !== item.text && h("pre", differences(member.read, item.text))));
    figure.onclick = () => select(item.members.indexOf(member));
    grid.append(figure);
  };
  let loading;
  grid.loadMore = () =>
    (loading ??= (async () => {
      const more = item.members.length < item.size ? await ask(`members/${item.key}/${item.members.length}`) : [];
      item.members.push(...more);
      more.forEach(add);
      watcher.disconnect();
      if (more.length) watcher.observe(grid.lastChild);
    })().finally(() => (loading = null)));
  const watcher = new IntersectionObserver(([last]) => last.isIntersecting && grid.loadMore());
  item.members.slice(2).forEach(add);
  if (grid.lastChild) watcher.observe(grid.lastChild);
  return grid;
}

export function clusterView(item, flow) {
  const proposal = item.pending?.is_waiting && item.pending;
  const offered = (more, shown) => [...new Set([item.elsewhere, ...item.opinions.map(({ text }) => text), ...more])].filter((text) => text && text !== shown);
  const enginesOf = (text) => item.opinions.filter((opinion) => opinion.text === text).map(({ engine }) => [" ", chip(engine, "plain")]).flat();
  const draft = { role: "", fields: {}, mergesWith: null, parsed: item.fields, suggestions: offered([], item.text) };
  const startText = proposal?.verdict === "text" ? proposal.text : item.review === "illegible" ? "" : item.text;
  const editor = h("textarea", { value: startText, "aria-label": "What the label says", spellcheck: "false", oninput: debounced(() => parse()) });
  const [banners, suggestions, panel] = [h("div.stack"), h("div"), h("div.card.stack")];
  const [pair, grid] = [stage(item), otherMembers(item, (at) => select(at))];
  const figures = () => [...(item.size > 1 ? pair.children : []), ...grid.children];
  let selected = 0;
  let isSelecting = false;
  const member = () => item.members[selected];
  const target = (only = item.is_audit && [member().id]) => ({ key: item.key, version: item.version, text: editor.value, only: only || [] });

  async function select(at) {
    if (at >= item.members.length) await grid.loadMore();
    selected = Math.max(0, Math.min(at, item.members.length - 1));
    isSelecting = true;
    figures().forEach((figure, place) => figure.classList.toggle("selected", place === selected));
    figures()[selected]?.scrollIntoView({ block: "nearest" });
  }

  let parsing = 0;
  async function parse() {
    const turn = ++parsing;
    const parsed = await ask("draft", { key: item.key, text: editor.value, role: draft.role, fields: draft.fields }).catch((refusal) => {
      if (refusal.status !== 404) throw refusal;
    });
    if (!parsed || turn !== parsing) return;
    draft.parsed = parsed;
    draft.suggestions = offered(parsed.suggestions, editor.value);
    keepingFocus(draw);
  }

  async function set(term, value) {
    const before = draft.fields;
    draft.fields = { ...before, [term]: value };
    await parse().catch((refusal) => {
      draft.fields = before;
      throw refusal;
    });
  }

  function write(text) {
    editor.value = text;
    editor.focus();
    editor.dispatchEvent(new Event("input"));
    draw();
  }

  function draw() {
    const { found, text, questions, said } = draft.parsed;
    const isChoosing = firstChoice(questions);
    fill(panel,
      h("div.row", h("h2", "Fields"), h("button.end", { onclick: chooseRole }, keyName("l"), ` Role: ${found.role}`)),
      questionList(questions, answer),
      fieldTable(found, { questions, confirmed: said, quote: (term) => slice(text, found.spans[term]), set }),
      text && sourceText(text, found.spans));
    fill(suggestions, draft.suggestions.map((text, at) =>
      h("button.suggestion", { onclick: () => write(text), tabindex: -1 }, !isChoosing && keyName(`${at + 1}`), " ", differences(oneLine(text), oneLine(editor.value)), enginesOf(text))));
    fill(banners,
      item.held_by && h("div.banner", `${item.held_by} has this open.`),
      item.pending && h("div.banner", described(item.pending)),
      draft.mergesWith && h("div.banner", `Merging with ${count(draft.mergesWith.size, "label")}: ${oneLine(draft.mergesWith.text)}\nEnter gives all of them the text below.`));
    banners.hidden = !banners.firstChild;
  }

  async function answer(term, value) {
    await set(term, value);
    if (item.need === "field" && !draft.parsed.questions.length) accept();
  }

  function onDigit(at) {
    const choice = chosen(draft.parsed.questions, at);
    if (choice) return answer(...choice);
    if (!firstChoice(draft.parsed.questions) && draft.suggestions[at]) write(draft.suggestions[at]);
  }

  async function chooseRole() {
    draft.role = (await choose("What is this label for?", session.vocabulary.roles)) ?? draft.role;
    await parse();
    if (item.need === "field" && draft.role && !draft.parsed.questions.length) accept();
  }

  function accept() {
    const { role, fields, mergesWith } = draft;
    const isUntouched = editor.value === startText && !role && !mergesWith && !Object.keys(fields).length;
    if (proposal && isUntouched) return judge(true);
    if (item.need === "field" && isUntouched) return notify("The text is settled. Choose or correct the field, or skip it.");
    if (!editor.value.trim() && !item.codes.length) return notify("Type what it says, or mark it illegible or as no label.");
    const targets = [target(), mergesWith && { key: mergesWith.key, version: mergesWith.version, text: editor.value }].filter(Boolean);
    flow.finish(decide({ verdict: "text", targets, role, fields, is_audit: item.is_audit }));
  }

  function judge(approves) {
    if (approves) undoable.push({ decision: proposal.id });
    flow.finish(save("judge", { decisions: [proposal.id], approves }));
  }

  const rule = (verdict, note = "") => flow.finish(decide({ verdict, note, targets: [target()], is_audit: item.is_audit }));

  async function request(verdict, title) {
    const note = await askForText(title, "A note, if you like");
    if (note !== undefined) rule(verdict, note);
  }

  /** Copies that read as the selected one does go with it, if that is not the cluster's text. */
  async function split() {
    if (!isSelecting) return (select(item.members[1].read === item.text ? 0 : 1), notify("Choose the label with J and K, and press X again."));
    await decide({ verdict: "split", targets: [{ ...target([member().id]), alike: member().read !== item.text }] });
    flow.reopen();
  }

  async function merge() {
    const other = await pick("Merge with…", { text: editor.value, picture: cropOf(member()), keep: (hit) => hit.key && hit.key !== item.key });
    if (!other) return;
    draft.mergesWith = other;
    write(other.size > item.size || !other.need ? other.text : editor.value);
  }

  async function showPhoto() {
    const { image, specimen, id } = member();
    const whole = await ask(`specimen/${specimen}`);
    const labels = whole.labels.filter((label) => label.member.image === image);
    const photo = photoViewer(image, whole.images.find((one) => one.id === image).size, labels.map((label) => ({ box: label.member.box, classes: label.member.id === id ? "open.selected" : "" })));
    const wantsBox = await dialog(whole.title, (close) => ({
      content: [photo, h("div.row", h("button", { onclick: () => close(true) }, keyName("b"), " Box a missed label"), h("small", "Scroll or + and − to zoom, R to rotate"))],
      commands: [...viewerCommands(() => [photo]), ...panCommands(photo), { key: "w", run: () => close() }, { key: "b", run: () => close(true) }],
    }), "wide");
    if (wantsBox && (await boxLabel(whole, image))) notify("The new label is in the queue.");
  }

  const insert = (sign) => () => (editor.focus(), document.execCommand("insertText", false, sign));
  const signs = SIGNS.map(([key, sign]) => ({ key, name: `Type ${sign}`, sign, hidden: true, run: insert(sign) }));
  draw();
  if (item.size === 1 || proposal) parse();
  return {
    element: h("div.columns",
      h("div.stack", heading(item), banners, pair, withDoubts(editor, item),
        h("div.row", signs.map(({ key, sign, run }) => h("button", { onclick: run, tabindex: -1 }, `${sign} `, keyName(key))),
          h("small", "Type to correct it. Shift Enter begins a line."),
          h("button.main.end", { onclick: accept, tabindex: -1 }, proposal ? "Approve" : item.size > 1 ? `Accept for all ${item.size.toLocaleString()}` : "Accept")),
        suggestions, item.size > 2 && h("h2", "The other members"), grid),
      panel),
    focus: () => item.need !== "field" && editor.focus({ preventScroll: true }),
    commands: [
      { key: "Enter", name: proposal ? "Approve" : "Accept", run: accept },
      proposal && { key: "n", name: "Reject", run: () => judge(false) },
      { key: "s", name: "Skip", run: flow.skip },
      item.size > 1 && { key: "x", name: "Split off", run: split },
      item.size > 1 && { key: "j", name: "Next member", hidden: true, repeats: true, run: () => select(isSelecting ? selected + 1 : 0) },
      item.size > 1 && { key: "k", name: "Previous member", hidden: true, repeats: true, run: () => select(selected - 1) },
      !item.is_audit && { key: "m", name: "Merge", run: merge },
      { key: "i", name: "Illegible", run: () => rule("illegible") },
      { key: "v", name: "No label", run: () => rule("removed") },
      { key: "c", name: "Curator", run: () => request("ask_curator", "Ask a curator") },
      { key: "p", name: "Re-shoot", run: () => request("reshoot", "Ask for a new photo") },
      { key: "w", name: "Photo", run: showPhoto },
      { key: "o", name: "Open the specimen", hidden: true, run: () => (location.hash = `#/specimen/${member().specimen}`) },
      { key: "l", name: "Choose the role", hidden: true, run: chooseRole },
      { key: "t", name: "Go to the text", hidden: true, run: () => editor.focus() },
      { key: "u", name: "Go to the fields", hidden: true, run: () => panel.querySelector("textarea, select").focus() },
      ...viewerCommands(() => [...pair.querySelectorAll(".viewer")].slice(0, item.size)),
      ...signs,
      ...Array.from({ length: MOST_CHOICES }, (_, at) => ({ key: `${at + 1}`, hidden: true, run: () => onDigit(at) })),
    ],
  };
}
