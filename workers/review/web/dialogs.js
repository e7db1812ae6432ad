// Questions that come up over a view.

import { h } from "./dom.js";
import { allCommands, keyName, setCommands } from "./keys.js";

/** `build(close)` gives `{content, commands}`. Resolves to what `close` is given, or on Escape to nothing. */
export function dialog(title, build, classes = "") {
  return new Promise((resolve) => {
    const element = h(`dialog.${classes}`, { "aria-label": title, tabindex: -1 });
    const close = (answer) => {
      element.close();
      element.remove();
      setCommands("dialog", null);
      resolve(answer);
    };
    const { content, commands = [] } = build(close);
    element.append(h("div.stack", h("div.row", h("h1", title), h("button.quiet.end", { onclick: () => close(), tabindex: -1 }, keyName("Escape"), " Close")), content));
    element.oncancel = (event) => (event.preventDefault(), close());
    document.body.append(element);
    addEventListener("hashchange", () => element.isConnected && close(), { once: true });
    setCommands("dialog", [...commands, { key: "Escape", run: () => close() }]);
    element.showModal();
    (element.querySelector("input") ?? element).focus();
  });
}

export function askForText(title, hint) {
  return dialog(title, (close) => {
    const input = h("input", { placeholder: hint, "aria-label": hint });
    const run = () => close(input.value);
    return { content: [input, h("button.main", { onclick: run }, "Send")], commands: [{ key: "Enter", run }] };
  });
}

export function choose(title, choices) {
  return dialog(title, (close) => {
    const commands = choices.map((name, at) => ({ key: `${at + 1}`, name, run: () => close(name) }));
    return { content: commands.map(({ key, name, run }) => h("button.suggestion", { onclick: run }, keyName(key), ` ${name}`)), commands };
  });
}

export function showHelp() {
  const lines = allCommands().filter((command) => command.name).map(({ key, name }) => h("p", keyName(key), ` ${name}`));
  const note = "While you type, hold the modifier that the bar below shows, or leave the text with Escape. Shift Enter begins a new line.";
  return dialog("Keys", () => ({ content: [h("div.help", lines), h("p.faint", note)] }), "wide");
}
