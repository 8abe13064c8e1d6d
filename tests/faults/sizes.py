"""`scripts/faults` runs these tests at full size."""

import os


def size(quick, full):
    return full if os.environ.get("FULL_FAULTS") == "1" else quick
