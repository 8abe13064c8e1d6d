"""Tests that need another program skip without it, except in CI, which installs them all."""

import importlib.util
import os
import shutil
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[3] / "shared"


def need(available, what):
    if available:
        return
    if os.environ.get("RECEIPT_TUI_REQUIRE_ALL") == "1":
        pytest.fail(f"needs {what}")
    pytest.skip(f"needs {what}", allow_module_level=True)


def need_program(name):
    need(shutil.which(name), name)


def need_module(name):
    need(importlib.util.find_spec(name), f"the Python package {name}")
