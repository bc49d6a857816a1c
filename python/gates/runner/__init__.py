"""`gates run`: steps, their progress and their verdict."""
