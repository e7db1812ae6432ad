// Talks to the server, and says "Saved" only when it has.

import { $ } from "./dom.js";

export const randomId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
const pause = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

export const session = { tab: randomId(), person: null, vocabulary: null, batch: "" };

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** With a body it is a POST. */
export async function ask(path, body) {
  const post = { method: "POST", body: JSON.stringify(body), headers: { "content-type": "application/json", "x-pinscribe": "1" } };
  const response = await fetch(`api/${path}`, body && post).catch(() => {
    throw new Refusal(503, "The server does not answer.");
  });
  const answer = await response.json().catch(() => ({ error: `The server said ${response.status}.` }));
  if (!response.ok || answer.error) throw new Refusal(response.status, answer.error);
  if ("open_tasks" in answer) {
    session.openTasks = answer.open_tasks;
    $("#open").textContent = answer.open_tasks.toLocaleString();
  }
  return answer;
}

function setStatus(text, state = "") {
  Object.assign($("#status"), { textContent: text, className: state });
}

let saving = Promise.resolve();
let unsaved = 0;

/** Sends in order, and again until the server answers. Sending twice does no harm. */
export function save(path, body) {
  const send = async () => {
    for (;;) {
      try {
        return await ask(path, body);
      } catch (refusal) {
        if (refusal.status < 500) throw refusal;
        setStatus(`Not saved yet. ${refusal.message}`, "failing");
        await pause(1000);
      }
    }
  };
  unsaved++;
  setStatus("Saving…", "busy");
  const sent = saving.then(send);
  saving = sent.then(
    () => --unsaved || setStatus("Saved"),
    () => (unsaved--, setStatus("Not saved", "failing")),
  );
  return sent;
}

export const allSaved = () => saving;

/** What this tab can undo, the latest last: `{decision}`, `{skipped}` or `{undo}`. */
export const undoable = [];

export function decide(decision) {
  const entry = { decision: randomId() };
  undoable.push(entry);
  return save("decide", { id: entry.decision, verdict: "none", ...decision }).catch((refusal) => {
    undoable.splice(undoable.indexOf(entry) >>> 0, 1);
    throw refusal;
  });
}

addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
