"""Everything on disk: the inbox, the ledger, the index, keys and settings."""
