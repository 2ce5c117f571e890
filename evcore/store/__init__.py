"""Everything on disk: runs, registrations, remembered replies and the ledger."""
