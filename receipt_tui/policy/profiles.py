"""How much the policy lets through by itself."""

from typing import Literal

Profile = Literal["strict", "routine"]
PROFILES: tuple[Profile, ...] = ("strict", "routine")
"""`strict` lets reads and edits in the project through. `routine` adds local, reversible work."""
