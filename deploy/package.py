#!/usr/bin/env python3
"""Builds this system's release: a folder that runs anywhere without a network, and its archive."""

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
IS_WINDOWS = os.name == "nt"
SUFFIX = ".exe" if IS_WINDOWS else ""
MODELS = "pinscribe-models"
ALSO_SHIPPED = [
    "README.md",
    "CHANGELOG.md",
    "docs",
    "models/README.md",
    "helm",
    "deploy/backup.sh",
    "deploy/compose",
    "deploy/monitoring",
]
# Whoever ran Compose in this checkout has secrets and photos there.
NEVER_SHIPPED = shutil.ignore_patterns(".env", "accounts.csv", "photos")


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, cwd=PROJECT, encoding="utf-8")


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, ignore=NEVER_SHIPPED)
    else:
        shutil.copy(source, target)


def copy_programs(built: Path, release: Path) -> None:
    mains = sorted((PROJECT / "workers/pinscribe/src/bin").glob("*.rs"))
    first, *others = (main.stem + SUFFIX for main in mains)
    for name in ["pinscribe" + SUFFIX, first, *(others if IS_WINDOWS else [])]:
        copy(built / name, release / name)
    # A worker takes its stage from the name that it is started under.
    for name in [] if IS_WINDOWS else others:
        (release / name).symlink_to(first)


def notices() -> str:
    host = output("rustc", "--print", "host-tuple").strip()
    metadata = output(
        "cargo", "metadata", "--locked", "--format-version=1", f"--filter-platform={host}"
    )
    users: dict[str, list[str]] = {}
    for crate in json.loads(metadata)["packages"]:
        if crate["source"]:
            files = sorted(Path(crate["manifest_path"]).parent.iterdir())
            files = [f for f in files if re.match("licen[cs]e|copying|notice", f.name.lower())]
            texts = [f.read_text("utf-8", "replace") for f in files if f.is_file()]
            for text in texts or [f"Licensed under {crate['license']}."]:
                users.setdefault(text, []).append(f"{crate['name']} {crate['version']}")
    parts = [f"== {', '.join(crates)}\n\n{text}" for text, crates in users.items()]
    return "\n\n".join([(PROJECT / "deploy/NOTICE").read_text("utf-8"), *parts])


def lay_out_image(release: Path, root: Path) -> None:
    """The release, this system's libraries that it loads, and the public certificates."""
    shutil.copytree(release, root / "opt/pinscribe", symlinks=True)
    linked = output("ldd", release / "pinscribe", *release.glob(f"{MODELS}/*/*.so"))
    libraries = set(re.findall(r"(/\S+) \(0x", linked))
    for path in map(Path, [*libraries, "/etc/ssl/certs/ca-certificates.crt"]):
        copy(path, root / path.relative_to("/"))
    (root / "etc/passwd").write_text("pinscribe:x:65532:65532::/pinscribe/state:\n")
    for writable in [root / "tmp", root / "pinscribe/state"]:
        writable.mkdir(parents=True)
        writable.chmod(0o1777)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=PROJECT / "target/dist")
    parser.add_argument("--programs", type=Path, help="a folder of programs that are built already")
    parser.add_argument("--models", type=Path, help="a models folder, in place of downloading")
    parser.add_argument("--image", type=Path, help="make the image's files here, and no archive")
    options = parser.parse_args()

    built = options.programs or PROJECT / "target/packaging/release"
    if not options.programs:
        stripped = "--config=profile.release.strip=true"
        output(
            "cargo",
            "build",
            "--release",
            "--locked",
            "--bins",
            stripped,
            "--target-dir",
            built.parent,
        )
    version = output(built.resolve() / "pinscribe", "--version").split()[-1]
    name = f"pinscribe-{version}-{platform.system()}-{platform.machine()}".lower()
    release = options.out.resolve() / name
    shutil.rmtree(release, ignore_errors=True)
    copy_programs(built, release)
    for path in ALSO_SHIPPED:
        copy(PROJECT / path, release / path)
    (release / "NOTICE").write_text(notices(), "utf-8")
    if options.models:
        copy(options.models, release / MODELS)
    output(release / "pinscribe", "fetch", "--models", release / MODELS)

    if options.image:
        lay_out_image(release, options.image)
    else:
        print(
            shutil.make_archive(
                str(release), "zip" if IS_WINDOWS else "gztar", release.parent, name
            )
        )


if __name__ == "__main__":
    main()
