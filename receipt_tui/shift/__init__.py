"""The chores around a shift: audit, archive, report, notifications and checkups."""
