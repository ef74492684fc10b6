"""Gathers the licences of the other people's code that a package holds."""

import json
import re
import shutil
import sys
from pathlib import Path

from conda_environment import PREFIX, ROOT, Environment, Package

PERMISSIVE = {
    *("Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "BSD-3-Clause-Attribution", "BSL-1.0", "ISC"),
    *("MIT", "OLDAP-2.8", "PostgreSQL", "Zlib", "bzip2-1.0.6", "curl", "0BSD"),
    *("LicenseRef-Public-Domain", "blessing"),
}
# These leave a program that links them free to have its own licence. Each stays a file of its own,
# which a user can replace.
GCC_RUNTIME = "GPL-3.0-only WITH GCC-exception-3.1"
LINKABLE = {"LGPL-2.1-only", "LGPL-2.1-or-later", GCC_RUNTIME}
PREFACE = """\
Headgate holds code or data from the projects below. Each has its licence in the folder of its name.
A library in lib/ is conda-forge's build of the version given, without its debugging symbols and its
installation's path. You may replace it. For each one under the GPL or LGPL, recipe/ has the address
of its source, and conda-forge's patches and build scripts.

"""


def require_allowed(name: str, licence: str) -> None:
    if (PERMISSIVE | LINKABLE).isdisjoint(licence.split(" OR ")):
        sys.exit(
            f"headgate: {name} has the licence {licence!r}. If that allows shipping it with an "
            "Apache-2.0 program, list it in scripts/licences.py."
        )


def compiled_in(environment: Environment) -> set[Package]:
    """The packages whose headers the program may have been compiled with."""
    listed = (ROOT / "environment.yml").read_text().partition("dependencies:")[2]
    names = set(re.findall(r"^ *- ([\w.-]+)", listed, re.MULTILINE)) - {"nodejs"}
    packages = map(environment.named, names)
    return {it for it in packages if any(file.startswith("include/") for file in it.files)}


def copy_conda_licences(environment: Environment, package: Package, folder: Path) -> None:
    info = environment.info(package)
    if package.licence == GCC_RUNTIME:
        # It ships the exception alone, and the linker ships the licence.
        shutil.copy(PREFIX / "share/licenses/gcc-libs/RUNTIME.LIBRARY.EXCEPTION", folder)
        shutil.copy(
            environment.info(environment.starting_with("ld_")) / "licenses/COPYING3", folder
        )
    elif package.licence == "blessing":
        (folder / "LICENSE").write_text("Its authors have put it in the public domain.\n")
    else:
        shutil.copytree(info / "licenses", folder, dirs_exist_ok=True)
    if package.licence in LINKABLE:
        shutil.copytree(info / "recipe", folder / "recipe")


def write_licences(environment: Environment, bundled: set[Package], target: Path) -> None:
    """For the packages in `bundled`, and for all that the program itself holds."""
    lines: list[str] = []

    def add(name: str, version: str, licence: str) -> Path:
        require_allowed(name, licence)
        lines.append(f"{name} {version}: {licence}")
        (target / name).mkdir(parents=True)
        return target / name

    for package in bundled | compiled_in(environment):
        folder = add(package.name, package.version, package.licence)
        copy_conda_licences(environment, package, folder)

    console = ROOT / "console"
    for path, locked in json.loads((console / "package-lock.json").read_text())["packages"].items():
        if path and not locked.get("dev"):
            folder = add(path.rpartition("node_modules/")[2], locked["version"], locked["license"])
            shutil.copy(next((console / path).glob("LICEN[CS]E*")), folder)
    (target / "README").write_text(PREFACE + "".join(f"{line}\n" for line in sorted(lines)))
