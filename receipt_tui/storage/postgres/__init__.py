"""A fleet's storage: the ledger and the receipts on PostgreSQL, and each home's replica of them."""
