name: Benchmarks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  compare:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    outputs:
      ratios: ${{ steps.ratios.outputs.json }}
    steps:
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@ece7cb06caefa5fff74198d8649806c4678c61a1 # v6.3.0
        with:
          python-version: "3.11"
      - run: rustup update stable
      - name: Fail if this commit is slower, or takes more memory, than the one that it builds on
        env:
          # A pull request is checked out as a merge whose first parent is its base.
          BEFORE: ${{ github.event_name == 'push' && github.event.before || 'HEAD^' }}
        run: |
          git cat-file -e "$BEFORE^{commit}" || BEFORE=HEAD^  # after a forced push
          ./dev compare "$BEFORE" HEAD --ratios ratios.json
      - id: ratios
        if: ${{ !cancelled() && hashFiles('ratios.json') }}
        run: echo "json=$(cat ratios.json)" >> "$GITHUB_OUTPUT"

  # It keeps a regression too. The branch `benchmarks` has the figures and a page that draws them, for GitHub Pages to serve.
  history:
    needs: compare
    if: ${{ !cancelled() && github.event_name == 'push' && needs.compare.outputs.ratios }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Check out the history, or start one
        env:
          RATIOS: ${{ needs.compare.outputs.ratios }}
        run: |
          echo "$RATIOS" > "$RUNNER_TEMP/ratios.json"
          git branch benchmarks origin/benchmarks || git branch benchmarks "$(
            git -c user.name=benchmarks -c user.email=benchmarks@example.invalid \
              commit-tree -m "Start the history of the benchmarks" "$(git mktree < /dev/null)"
          )"
      - uses: benchmark-action/github-action-benchmark@a60cea5bc7b49e15c1f58f411161f99e0df48372 # v1.22.0
        with:
          name: gates cite
          tool: customSmallerIsBetter
          output-file-path: ${{ runner.temp }}/ratios.json
          gh-pages-branch: benchmarks
          benchmark-data-dir-path: .
          skip-fetch-gh-pages: true
          github-token: ${{ github.token }}
          auto-push: true
          summary-always: true
    concurrency: benchmark-history
