"""Receipts: a signed statement of what passed on which commit."""
