"""Where the program starts. A hook's call and the bare command go short ways, which spare them loading click."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from types import ModuleType


def main() -> None:
    sys.meta_path.insert(0, _OwnModules())
    if sys.argv[1:2] == ["hook"]:
        gc.disable()  # A hook makes little garbage, and is over soon.
        _import_pathlib_without_urllib()
        _import_only_the_c_datetime()
        from receipt_tui.cli.hook_call import answer_host, plain_options

        if options := plain_options(sys.argv[2:]):
            exit_code = answer_host(options)
            sys.stdout.flush()
            sys.stderr.flush()
            # All that it wrote is on disk, and taking the interpreter apart would add a tenth to its time.
            os._exit(exit_code)
    if not sys.argv[1:] and os.isatty(0) and os.isatty(1) and "_RECEIPT_TUI_COMPLETE" not in os.environ:
        _open_console()
    else:
        from receipt_tui.cli.main import main as run_command

        run_command()


class _OwnModules:
    """Finds our modules by name. Python would first ask each other finder, and list each of our folders."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if path and name.startswith("receipt_tui."):
            stem = f"{path[0]}/{name.rpartition('.')[2]}"
            for file in filter(os.path.isfile, (f"{stem}.py", f"{stem}/__init__.py")):
                return spec_from_file_location(name, file)
        return None


def _import_pathlib_without_urllib() -> None:
    """Before Python 3.13, pathlib loads the URL parser for `as_uri` alone. That can wait until it is called."""

    def quote_from_bytes(path: bytes) -> str:
        from urllib.parse import quote_from_bytes

        return quote_from_bytes(path)

    if sys.version_info < (3, 13) and "urllib.parse" not in sys.modules:
        stand_in = sys.modules["urllib.parse"] = ModuleType("urllib.parse")
        vars(stand_in)["quote_from_bytes"] = quote_from_bytes
        import pathlib  # noqa: F401

        del sys.modules["urllib.parse"]


def _import_only_the_c_datetime() -> None:
    """Before Python 3.12, datetime defines every class in Python and then replaces it with the one from C."""
    if sys.version_info < (3, 12):
        sys.modules.setdefault("datetime", import_module("_datetime"))


def _open_console() -> None:
    from receipt_tui.console import garbage

    garbage.pause()
    from receipt_tui.cli.faults import bugs_logged, errors_explained
    from receipt_tui.console.launch import open_console
    from receipt_tui.storage.store import Store

    with bugs_logged(), errors_explained():
        try:
            open_console(Store())
        except KeyboardInterrupt:
            sys.exit(1)


if __name__ == "__main__":
    main()
