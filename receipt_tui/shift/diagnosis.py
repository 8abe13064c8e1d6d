"""What one of `doctor`'s checks answers."""

from typing import Literal

Status = Literal["ok", "warning", "failed"]
Diagnosis = tuple[Status, str]
