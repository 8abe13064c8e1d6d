"""Everything that is stored: the ledger, the inbox, settings and keys."""
