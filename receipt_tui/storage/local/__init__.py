"""The ledger and its wake-ups on one machine: SQLite and named pipes."""
