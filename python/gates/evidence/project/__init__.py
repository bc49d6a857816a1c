"""What a project says about building itself: workflows, shell scripts, Make and Just recipes. Nothing is run."""
