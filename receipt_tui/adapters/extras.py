"""The libraries that only some adapters need."""

from importlib.util import find_spec


def require_extra(extra: str, module: str) -> None:
    if find_spec(module) is None:
        raise ModuleNotFoundError(
            f'this adapter needs the {extra} extra: run pip install ".[{extra}]" in the receipt-tui checkout',
            name=module,
        )
