"""`gates adopt`: plan, render, write."""
