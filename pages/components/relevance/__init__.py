"""Widgets of the ledger of excluded posts."""
