"""What build/env holds: which libraries a program needs, and which package each came from."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PREFIX = ROOT / "build/env"


def libraries_named_by(program: Path) -> list[Path]:
    """Both those that it links and those that it opens later, as it names either in a string."""
    names = set(re.findall(rb"(lib[\w+.-]+\.so[\w.]*)\0", program.read_bytes()))
    paths = (PREFIX / "lib" / name.decode() for name in sorted(names))
    return [path for path in paths if path.exists()]


def with_their_needs(libraries: list[Path]) -> list[Path]:
    """By the names that the loader asks for. The system's own are left out."""
    listing = subprocess.check_output(["ldd", *libraries], text=True)
    if missing := re.search(r"(\S+) => not found", listing):
        sys.exit(f"headgate: {missing[1]} is missing from {PREFIX}")
    names = re.findall(rf"(\S+) => {re.escape(str(PREFIX))}/", listing)
    return sorted({*libraries, *(PREFIX / "lib" / name for name in names)})


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    licence: str
    url: str
    unpacked: Path
    files: frozenset[str]


class Environment:
    """The installed packages. What has left the installer's cache is fetched into `scratch`."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._packages: dict[str, Package] = {}
        for path in PREFIX.glob("conda-meta/*.json"):
            record = json.loads(path.read_text())
            self._packages[record["name"]] = Package(
                name=record["name"],
                version=record["version"],
                licence=record.get("license", ""),
                url=record["url"],
                unpacked=Path(record.get("extracted_package_dir") or scratch / path.stem),
                files=frozenset(record["files"]),
            )

    def named(self, name: str) -> Package:
        return self._packages[name]

    def starting_with(self, text: str) -> Package:
        """For a package whose name ends in the platform's."""
        return next(self._packages[name] for name in self._packages if name.startswith(text))

    def sysroot(self) -> Package:
        """The glibc that the program was built against."""
        return self.starting_with("sysroot_")

    def owner_of(self, file: Path) -> Package:
        path = str(file.resolve().relative_to(PREFIX.resolve()))
        return next(package for package in self._packages.values() if path in package.files)

    def info(self, package: Package) -> Path:
        """The folder with its licences and its recipe, which no installer puts into a prefix."""
        folder = package.unpacked
        if not os.access(folder / "info/index.json", os.R_OK):
            folder = self._scratch / "fetched" / package.name
        if not folder.is_dir():
            extract = ["rattler-build", "package", "extract", "--quiet", f"--dest={folder}"]
            subprocess.run([*extract, package.url], stdout=subprocess.DEVNULL, check=True)
        return folder / "info"

    def run_exports(self, package: Package) -> list[str]:
        path = self.info(package) / "run_exports.json"
        exports = json.loads(path.read_text()) if path.is_file() else {}
        specs = (*exports.get("weak", []), *exports.get("strong", []))
        # rattler-build does not read `name =*=build`.
        return [spec.replace(" =*=", " * ") for spec in specs]
