"""Teach the label finder and the line reader a museum's own material."""

import argparse
from pathlib import Path

import label_finder
import line_reader
from recipe import run

BUILT_IN = Path(__file__).parents[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to each recipe.")
    parser.add_argument("material", help="the folder of fonts and words")
    parser.add_argument(
        "own", type=Path, help="Pascal VOC files, and what `pinscribe examples` wrote"
    )
    parser.add_argument("--models", type=Path, required=True, help="the models folder to write to")
    parser.add_argument("--minutes", default="20", help="for each model")
    options, others = parser.parse_known_args()
    kinds = {file.suffix.lower() for file in options.own.rglob("*")}
    recipes = {".xml": label_finder.RECIPE, ".json": line_reader.RECIPE}
    if not kinds & recipes.keys():
        parser.error(f"{options.own} has neither boxes nor lines")
    options.models.mkdir(parents=True, exist_ok=True)
    for recipe in (recipe for kind, recipe in recipes.items() if kind in kinds):
        settings = {
            "own": options.own,
            "minutes": options.minutes,
            "rate": 0.1,
            "start": BUILT_IN / f"{recipe.name}.onnx",
            "checkpoint": options.models / f"{recipe.name}.pt",
            "out": options.models / f"{recipe.name}.onnx",
        }
        arguments = [f"--{name}={value}" for name, value in settings.items()]
        run(recipe, [options.material, *arguments, *others])


if __name__ == "__main__":
    main()
