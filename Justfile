# Run these as `./dev RECIPE`, which sets up .venv first.

set positional-arguments

[private]
default:
    @just --list

# Build the extension, and install gates into .venv
build:
    pip install --quiet --no-build-isolation --no-deps --editable .

# Run the Rust and the Python tests; arguments go to pytest
test *arguments: build
    cargo test --locked --package gates-core
    pytest --numprocesses auto "$@"

# Check formatting, lints, types, the stub and the layers
lint: build
    ruff format --check
    ruff check
    mypy
    python -m mypy.stubtest gates._core
    lint-imports --no-cache
    cargo fmt --check
    cargo clippy --locked --all-targets -- --deny warnings

# Run gates on its own repository
check: build
    gates selftest
    gates check --strict

# Format the code
format:
    ruff check --fix-only
    ruff format
    cargo fmt

# Run the benchmarks; `--benchmark-save=NAME` saves a run, and `--benchmark-compare` compares with the last
bench *arguments: build
    cargo bench --locked --package gates-core --bench hot_paths
    pytest benches --benchmark-group-by=group --benchmark-columns=median,min,max,rounds "$@"

# Pin the Python dependencies anew; needs uv
lock:
    uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate --generate-hashes pyproject.toml --group dev --group bench --output-file requirements.lock
