"""Detection of off-topic posts and spam, and the ledger of excluded posts."""
