"""The install, build, lint and test commands that a repository's metadata declares. Nothing is run."""
