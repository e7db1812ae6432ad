"""Time the review app on the folder `results`, as the page sees it."""

import random
import statistics
import time
from pathlib import Path

from browser import reviewing, sign_in

DECISIONS = 300
SEARCHES = 300
# Far quicker than anyone can read a label.
PAUSE_SECONDS = 0.25

# From the key to the first frame after the next task's pictures are decoded.
WATCH = """() => {
  const main = document.querySelector("main");
  addEventListener("keydown", (key) => {
    const before = main.dataset.task;
    window.shown = new Promise((done) => {
      const watcher = new MutationObserver(async () => {
        if (main.dataset.task === before) return;
        watcher.disconnect();
        await Promise.all([...main.querySelectorAll(".pair img")].map((image) => image.decode()));
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - key.timeStamp)));
      });
      watcher.observe(main, { attributes: true });
    });
  }, { capture: true });
}"""
ASK = """async ([path, body]) => {
  const started = performance.now();
  const headers = { "content-type": "application/json", "x-pinscribe": "1" };
  const answer = await fetch(path, body && { method: "POST", headers, body: JSON.stringify(body) });
  if (!answer.ok) throw new Error(path);
  return [await answer.json(), performance.now() - started];
}"""


def report(name: str, times: list[float]) -> None:
    median, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    print(f"{name}: median {median:.0f} ms, 95% {slow:.0f} ms, slowest {max(times):.0f} ms")


def main() -> None:
    random.seed(1)
    started = time.monotonic()
    with reviewing("results") as (server, browser):
        print(f"ready after {time.monotonic() - started:.0f} s")
        page = sign_in(server, browser, "Load test")
        page.wait_for_selector(".pair img")
        overview, _ = page.evaluate(ASK, ["api/overview", None])
        print(f"labels: {overview['labels']}, open tasks: {overview['open_tasks']}")
        print(f"first: {page.inner_text('main h1')}")
        page.evaluate(WATCH)
        shown, saved, texts = [], [], []
        for _ in range(DECISIONS):
            time.sleep(PAUSE_SECONDS)
            texts.append(page.input_value(".editor textarea"))
            pressed = time.monotonic()
            page.keyboard.press("Enter")
            shown.append(page.evaluate("window.shown"))
            page.wait_for_function(
                "() => document.querySelector('#status').textContent === 'Saved'"
            )
            saved.append(1000 * (time.monotonic() - pressed))
        report("next cluster on screen", shown)
        report("saved", saved)
        batches = [batch["name"] for batch in overview["batches"]]
        asks = [{"tab": "other", "batch": batch} for batch in random.choices(batches, k=100)]
        report("a batch's first task", [page.evaluate(ASK, ["api/next", a])[1] for a in asks])

        audits = [page.evaluate(ASK, ["api/next", {"is_audit": True}])[0] for _ in range(100)]
        texts += [audit["item"]["text"] for audit in audits] * 3
        phrases = [random.choice(texts).split() for _ in range(SEARCHES)]
        queries = ["+".join(random.sample(p, min(len(p), random.randint(1, 3)))) for p in phrases]
        paths = [f"api/search?words={query.replace('#', '').replace('&', '')}" for query in queries]
        report("search", [page.evaluate(ASK, [path, None])[1] for path in paths])
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        print("peak memory:", status.split("VmHWM:")[1].split("\n")[0].strip())


if __name__ == "__main__":
    main()
