# Run these as `./dev RECIPE`, which sets up .venv first.

set positional-arguments

[private]
default:
    @just --list

# Build the extension, and install gates into .venv
build:
    pip install --quiet --no-build-isolation --no-deps --editable .
    @# The tests start gates thousands of times, and PYTHONDONTWRITEBYTECODE may be set.
    @python -m compileall -q python
    @# The same goes for pytest, which compiles each of its plugins in a way of its own.
    @env -u PYTHONDONTWRITEBYTECODE pytest --help > /dev/null

# Run the Rust and the Python tests; arguments go to `gates run`
test *arguments: build
    gates run tests --keep-going "$@"

# Run some of the Python tests
pytest *arguments: build
    gates exec -- pytest "$@"

# Check formatting, lints, types, the stub and the layers
lint: build
    gates run lint --keep-going

# Run gates on its own repository
check: build
    gates run gates --keep-going

# Show that each pinned test can fail, those in Rust too
prove: build
    gates pins --prove --strict

# Format the code
format:
    ruff check --fix-only
    ruff format
    cargo fmt

# Run the benchmarks; `--benchmark-save=NAME` saves a run, and `--benchmark-compare` compares with the last
bench *arguments: build
    gates exec -- cargo bench --locked --package gates-core --bench hot_paths
    gates exec --timeout 2h -- pytest benches --benchmark-group-by=group --benchmark-columns=median,min,max,rounds "$@"

# Compare the speed and memory of two commits, and fail on a regression
compare *arguments:
    python -m benches.compare "$@"

# Kill runs at random moments, and see that none leaves a pass, a torn file or a process
stress *arguments: build
    gates exec -- python -m benches.kill_runs "$@"

# Pin the Python dependencies anew; needs uv
lock:
    uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate --generate-hashes pyproject.toml --all-extras --group dev --group bench --output-file requirements.lock
