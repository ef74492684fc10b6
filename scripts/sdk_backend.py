"""Lets pip, given the whole repository, build sdk/python from that folder's own settings."""

import os
from pathlib import Path

from hatchling.build import build_editable, build_wheel, get_requires_for_build_editable

__all__ = ["build_editable", "build_wheel", "get_requires_for_build_editable"]

os.chdir(Path(__file__).resolve().parents[1] / "sdk/python")
