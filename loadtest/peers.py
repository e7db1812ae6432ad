"""Set pinscribe beside other OCR programs on the same images, and print a table.

Needs `pip install edlib faster-paddle rapidocr onnxruntime`, and `tesseract` on the PATH.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import edlib

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp"}
TYPEFACE_VARIANTS = {"'": "’‘´′", '"': "“”″", "-": "–—−", "°": "º"}
PLAIN_FORMS = {ord(one): plain for plain, others in TYPEFACE_VARIANTS.items() for one in others}

# The seconds that count, and each image's text.
Outcome = tuple[float, list[str]]


def json_lines(path: Path) -> Iterator[Any]:
    return (json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip())


def timed(read: Callable[[], list[str]]) -> Outcome:
    start = time.perf_counter()
    texts = read()
    return time.perf_counter() - start, texts


def pinscribe(command: list[str], images: list[Path]) -> Outcome:
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        subprocess.run([*command, "--out", out], check=True, stdout=subprocess.DEVNULL)
        seconds, texts = time.perf_counter() - start, defaultdict[str, str](str)
        for label in json_lines(Path(out, "labels.jsonl")):
            texts[Path(label["image"]).name] += label["text"] or ""
    return seconds, [texts[image.name] for image in images]


def paddle(size: str, images: list[Path]) -> Outcome:
    import faster_paddle

    batch = faster_paddle.OcrEngine(model_size=size).ocr_batch
    return timed(lambda: [page["text"] for page in batch([one.read_bytes() for one in images])])


def rapid(images: list[Path]) -> Outcome:
    import rapidocr

    engine: Any = rapidocr.RapidOCR(params={"Global.log_level": "error"})
    return timed(lambda: ["".join(engine(image).txts or []) for image in images])


def tesseract(images: list[Path]) -> Outcome:
    one_thread = {**os.environ, "OMP_THREAD_LIMIT": "1"}
    output = partial(subprocess.check_output, env=one_thread, stderr=subprocess.DEVNULL, text=True)
    commands = [["tesseract", image, "stdout", "--psm", "6"] for image in images]
    with ThreadPool() as pool:
        return timed(lambda: pool.map(output, commands))


def comparable(text: str) -> str:
    return "".join(unicodedata.normalize("NFC", text).translate(PLAIN_FORMS).split())


def line_errors(truth: Path, texts: dict[str, str], printed: bool) -> str:
    edits = characters = 0
    for photo in json_lines(truth):
        page = comparable(texts[photo["image"]])
        for label in photo["labels"]:
            if label.get("text") and (label.get("script", "printed") == "printed") == printed:
                for line in filter(None, map(comparable, label["text"].splitlines())):
                    edits += edlib.align(line, page, mode="HW")["editDistance"]
                    characters += len(line)
    return f"{100 * edits / characters:.2f}" if characters else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to pinscribe.")
    parser.add_argument("images", type=Path, help="a folder")
    parser.add_argument("truth", type=Path, help="a truth.jsonl as `pinscribe sample` writes it")
    parser.add_argument("--rounds", type=int, default=3, help="the rate is their median")
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the programs' names")
    parser.add_argument("--pinscribe", default="target/release/pinscribe")
    options, others = parser.parse_known_args()
    run = [options.pinscribe, "run", str(options.images), *others]
    programs: dict[str, Callable[[list[Path]], Outcome]] = {
        "pinscribe run": partial(pinscribe, run),
        "With --no-second-reader": partial(pinscribe, [*run, "--no-second-reader"]),
        "With --thorough": partial(pinscribe, [*run, "--thorough"]),
        "faster-paddle tiny": partial(paddle, "tiny"),
        "faster-paddle small": partial(paddle, "small"),
        "RapidOCR": rapid,
        "Tesseract": tesseract,
    }
    images = sorted(one for one in options.images.iterdir() if one.suffix.lower() in IMAGE_SUFFIXES)
    chosen = [name for name in programs if any(part in name for part in options.only)]
    # They take turns, since a machine's speed drifts.
    rounds = [[programs[name](images) for name in chosen] for _ in range(options.rounds)]
    print("| | Images a second | Line errors, printed | With handwriting |")
    print("| --- | --- | --- | --- |")
    for name, outcomes in zip(chosen, zip(*rounds, strict=True), strict=True):
        rate = len(images) / statistics.median(seconds for seconds, _ in outcomes)
        texts = {image.name: text for image, text in zip(images, outcomes[0][1], strict=True)}
        errors = (line_errors(options.truth, texts, printed) for printed in (True, False))
        print(f"| {name} | {rate:.1f} | {' | '.join(errors)} |")


if __name__ == "__main__":
    main()
