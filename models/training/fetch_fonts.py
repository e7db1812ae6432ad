"""Download the typefaces in fonts.toml into DIR/{print,typewriter,hand}. Needs apt-get and npm."""

import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from fontTools.ttLib import TTFont

# Symbol fonts put other shapes at the letters' code points, and hairlines vanish at label sizes.
UNUSABLE = re.compile(
    r"D050|Symbol|Z003|chorus|Initials|Math|Thin|Light|Hair|_K|_I\.|Smallcaps|AllSC|SC\b|Eye",
    re.IGNORECASE,
)
MONOSPACED = re.compile(r"Mono|cursor|_M\.", re.IGNORECASE)
WEIGHTS = re.compile(r"-latin-(400|700)-normal\.woff$|-latin-400-italic\.woff$")


def from_debian(name: str, style: str, out: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["apt-get", "-qq", "download", f"fonts-{name}"], cwd=scratch, check=True)
        subprocess.run(["dpkg", "-x", next(Path(scratch).glob("*.deb")), scratch], check=True)
        for font in Path(scratch).rglob("*.[ot]tf"):
            if font.is_file() and not UNUSABLE.search(font.name):
                folder = "typewriter" if MONOSPACED.search(font.name) else style
                shutil.copy(font, out / folder / font.name)


def from_fontsource(name: str, style: str, out: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        command = ["npm", "pack", "--silent", f"@fontsource/{name}"]
        subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
        with tarfile.open(next(Path(scratch).glob("*.tgz"))) as package:
            for member in package:
                if WEIGHTS.search(member.name):
                    font = TTFont(package.extractfile(member))
                    font.flavor = None
                    font.save(out / style / Path(member.name).with_suffix(".ttf").name)


def main() -> None:
    out = Path(sys.argv[1])
    wanted = tomllib.loads(Path(__file__).with_name("fonts.toml").read_text())
    with ThreadPoolExecutor(4) as pool:
        jobs: dict[str, Future[None]] = {}
        for source, fetch in (("debian", from_debian), ("fontsource", from_fontsource)):
            for style, names in wanted[source].items():
                (out / style).mkdir(parents=True, exist_ok=True)
                jobs |= {name: pool.submit(fetch, name, style, out) for name in names.split()}
    missing = [name for name, job in jobs.items() if job.exception()]
    if missing:
        sys.exit(f"could not download: {', '.join(missing)}")


if __name__ == "__main__":
    main()
