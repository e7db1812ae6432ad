// One key for each command. While a text is being typed, the key takes a modifier.

import { $, fill, h } from "./dom.js";

// A Mac types accents with Option.
const IS_MAC = navigator.platform.startsWith("Mac");
const MODIFIER = IS_MAC ? "Ctrl" : "Alt";
const NEVER_MODIFIED = ["Enter", "Escape"];

/** Each is `{key, name, run, hidden}`. An open dialog's come in place of the view's. */
const layers = { everywhere: [], view: [], dialog: null };

export function keyName(key) {
  const modifier = NEVER_MODIFIED.includes(key) ? "" : h("span.modifier", `${MODIFIER} `);
  return h("kbd", modifier, key.length === 1 ? key.toUpperCase() : key);
}

/** `quietly` leaves the bar of keys as it is, which would otherwise flicker between views. */
export function setCommands(layer, commands, { quietly = layer === "dialog" } = {}) {
  layers[layer] = commands?.filter(Boolean) ?? null;
  if (quietly) return;
  const button = ({ key, name, run }) =>
    h("button.quiet", { onclick: () => run(), onmousedown: (event) => event.preventDefault(), tabindex: -1 }, keyName(key), ` ${name}`);
  fill($("footer"), allCommands().filter((command) => !command.hidden).map(button));
}

export const allCommands = () => [...layers.view, ...layers.everywhere];

addEventListener("keydown", (event) => {
  const isModified = IS_MAC ? event.ctrlKey && !event.altKey : event.altKey && !event.ctrlKey;
  const isBrowsers = event.metaKey || ((event.ctrlKey || event.altKey) && !isModified);
  if (event.defaultPrevented || event.isComposing || isBrowsers) return;
  const digit = isModified && event.code.match(/^Digit(\d)$/)?.[1];
  const key = digit || (event.key.length === 1 ? event.key.toLowerCase() : event.key);
  const isTyping = event.target.matches("textarea, input, select");
  if (key === "Escape" && isTyping && !layers.dialog) return event.target.blur();
  if (key === "Enter" && (event.shiftKey || event.target.matches("a, button"))) return;
  if (isTyping && !isModified && !NEVER_MODIFIED.includes(key)) return;
  const command = (layers.dialog ?? allCommands()).find((command) => command.key === key);
  if (!command) return;
  event.preventDefault();
  // A key that is held down must not accept label after label.
  if (!event.repeat || command.repeats) command.run(event);
});
