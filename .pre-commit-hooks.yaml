# pre-commit compiles gates for these hooks, which takes minutes. docs/recipes.md shows how to use a wheel instead.
#
# A citation breaks when its target changes or goes, and hooks are never told of deleted files.
# So these take no file names: gates reads the index itself.
- id: gates-cite
  name: gates cite
  description: Check the path:line citations that the staged files affect.
  entry: gates cite --staged
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, manual]

- id: gates-cite-fix
  name: gates cite --fix
  description: Repair the path:line citations that the staged files affect.
  entry: gates cite --staged --fix
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-commit, manual]

- id: gates-cite-message
  name: gates cite --message
  description: Check the citations in the commit message.
  entry: gates cite --staged --message
  language: python
  stages: [commit-msg]

- id: gates-trailers
  name: gates trailers
  description: Check the commit message for forbidden and required lines.
  entry: gates trailers --message
  language: python
  stages: [commit-msg]
