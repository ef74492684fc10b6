"""Make one of Headgate's packages, and print its path."""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from conda_environment import PREFIX, ROOT, Environment, libraries_named_by, with_their_needs
from licences import write_licences

VERSION = (ROOT / "VERSION").read_text().strip()
SUMMARY = "Holds rows to a JSON Schema contract, and commits them to tables exactly once"
# What the program reads from beside its libraries.
DATA = {"tzdata": "share/zoneinfo", "ca-certificates": "ssl/cacert.pem"}
# The program replaces some of DuckDB's own functions, which any release may change.
PINNED_EXACTLY = {"libduckdb"}


def run(*command: str | Path, **variables: str) -> None:
    """Shows its output only if it fails."""
    done = subprocess.run(
        command, env=os.environ | variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    if done.returncode != 0:
        output = done.stdout.decode(errors="replace")
        sys.exit(f"{output}headgate: {Path(command[0]).name} failed")


def forget_prefix(binary: Path) -> None:
    """Points the paths that conda wrote into a binary at a folder that only root could make.

    Libraries read settings and plug-ins from those paths. On another machine, anybody might own
    them. As with conda, each string keeps its place and is padded with NULs.
    """
    prefix, nowhere = bytes(PREFIX), b"/nowhere"
    content = bytearray(binary.read_bytes())
    end = 0
    while (start := content.find(prefix, end)) >= 0:
        end = content.index(b"\0", start)
        content[start:end] = content[start:end].replace(prefix, nowhere).ljust(end - start, b"\0")
    if end:
        binary.write_bytes(content)


def install(program: Path, folder: Path) -> list[Path]:
    """Installs what is Headgate's own, and returns the libraries that it asks for."""
    options = ["--install", str(ROOT / "build/release"), "--prefix", str(folder)]
    run(PREFIX / "bin/cmake", *options, HEADGATE_BINARY=str(program), DESTDIR="")
    binaries = [folder / "bin/headgate", *folder.glob("lib/*.so")]
    for binary in binaries:
        forget_prefix(binary)
    return sorted({library for binary in binaries for library in libraries_named_by(binary)})


def for_everybody(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.mode = 0o755 if entry.mode & 0o100 else 0o644
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = "root"
    return entry


def make_archive(program: Path, scratch: Path) -> Path:
    folder = scratch / f"headgate-{VERSION}-linux-{platform.machine()}"
    libraries = with_their_needs(install(program, folder))
    strip = next(PREFIX.glob("bin/*-conda-linux-gnu-strip"))
    for library in libraries:
        copy = folder / "lib" / library.name
        run(strip, "--strip-unneeded", "-o", copy, library)
        forget_prefix(copy)
    for path in DATA.values():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (PREFIX / path).is_dir() else shutil.copy)(PREFIX / path, folder / path)

    environment = Environment(scratch)
    bundled = {*map(environment.owner_of, libraries), *map(environment.named, DATA)}
    write_licences(environment, bundled, folder / "share/headgate/licences")
    archive = scratch / f"{folder.name}.tar.gz"
    with tarfile.open(archive, "w:gz", compresslevel=6) as tar:
        tar.add(folder, folder.name, filter=for_everybody)
    return archive


def run_requirements(environment: Environment, libraries: list[Path]) -> list[str]:
    """Each package says which of its versions suit a program that was built against it."""
    requirements = {*DATA, *environment.run_exports(environment.sysroot())}
    for package in map(environment.owner_of, libraries):
        if package.name in PINNED_EXACTLY:
            requirements.add(f"{package.name} =={package.version}")
        else:
            no_older = f"{package.name} >={package.version}"
            requirements.update(environment.run_exports(package) or [no_older])
    return sorted(requirements)


def make_conda_package(program: Path, scratch: Path) -> Path:
    """Returns a channel, since conda installs a package's dependencies only from one."""
    folder, built, channel = scratch / "installed", scratch / "built", scratch / "conda"
    libraries = install(program, folder)
    environment = Environment(scratch)
    write_licences(environment, set(), folder / "share/headgate/licences")
    recipe = {
        "package": {"name": "headgate", "version": VERSION},
        "source": {"path": str(folder), "use_gitignore": False},
        "build": {
            "script": 'cp -R bin lib share "$PREFIX"',
            "dynamic_linking": {"binary_relocation": False},
        },
        "requirements": {"run": run_requirements(environment, libraries)},
        "about": {
            "summary": SUMMARY,
            "license": "Apache-2.0",
            "license_file": "share/headgate/LICENSE",
        },
    }
    (scratch / "recipe.yaml").write_text(json.dumps(recipe))
    # The recipe holds paths of this machine.
    options = ["--no-include-recipe", "--channel=conda-forge", f"--output-dir={built}"]
    run("rattler-build", "build", f"--recipe={scratch}/recipe.yaml", *options)
    for file in (*built.glob("*/*.conda"), *built.glob("*/repodata.json")):
        (channel / file.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, channel / file.relative_to(built))
    return channel


def make_wheel(scratch: Path) -> Path:
    options = ["--wheel", "--no-isolation", f"--outdir={scratch}"]
    run(sys.executable, "-I", "-m", "build", *options, ROOT / "sdk/python")
    return next(scratch.glob("*.whl"))


def main() -> None:
    parser = argparse.ArgumentParser("scripts/package", description=__doc__, allow_abbrev=False)
    parser.add_argument("kind", choices=["archive", "conda", "wheel"])
    parser.add_argument(
        "--program",
        type=Path,
        default=ROOT / "build/release/headgate",
        metavar="FILE",
        help="a program that this checkout has already built; by default it builds one",
    )
    parser.add_argument(
        "--output",
        type=Path,
        default=ROOT / "build/dist",
        metavar="FOLDER",
        help="default: build/dist",
    )
    options = parser.parse_args()
    program, output = options.program.resolve(), options.output.resolve()
    if options.kind != "wheel" and not program.is_file():
        parser.error(f"there is no program {program}")

    os.umask(0o022)
    with TemporaryDirectory(prefix="headgate-package-") as scratch:
        if options.kind == "wheel":
            made = make_wheel(Path(scratch))
        else:
            make = make_archive if options.kind == "archive" else make_conda_package
            made = make(program, Path(scratch))
        output.mkdir(parents=True, exist_ok=True)
        if made.is_dir():
            shutil.copytree(made, output / made.name, dirs_exist_ok=True)
        else:
            shutil.copy(made, output)
    print(output / made.name)


if __name__ == "__main__":
    main()
