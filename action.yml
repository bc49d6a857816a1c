name: gates
description: Checks the claims behind a green tick, and annotates what does not hold.
branding:
  icon: check-circle
  color: green

inputs:
  args:
    description: A command of gates and its options, split at white space, such as `run` or `cite --since origin/main`.
    default: check
  source:
    description: What pip installs, such as the URL of a wheel. By default it compiles this revision of gates.
    default: ""
  working-directory:
    description: A folder of the checkout to check.
    default: .

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@ece7cb06caefa5fff74198d8649806c4678c61a1 # v6.3.0
      # It has no Python for some containers. The next step then takes the container's own.
      continue-on-error: true
      with:
        python-version: "3.13"
        # The job's later steps keep their own Python.
        update-environment: false

    - id: install
      name: Install gates
      shell: bash
      env:
        GATES_PYTHON: ${{ steps.python.outputs.python-path }}
        GATES_SOURCE: ${{ inputs.source }}
      # Without -I, a pip.py or venv.py in the checkout would be run.
      run: |
        is_usable() { "$1" -I -c 'import sys, pip, venv; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; }
        python=$GATES_PYTHON
        if ! is_usable "$python"; then
          # A container has the tool cache at another path, where that Python does not find its libpython.
          libraries="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}${python%/*/*}/lib"
          if LD_LIBRARY_PATH=$libraries is_usable "$python"; then
            export LD_LIBRARY_PATH=$libraries
            echo "libraries=$libraries" >>"$GITHUB_OUTPUT"
          # It may also need a newer C library than the container has.
          elif is_usable python3; then
            python=python3
          else
            echo "::error::The Python of setup-python does not start in this job." \
              "Install python3, 3.11 or later and with pip, before the step that uses gates."
            exit 2
          fi
        fi
        venv="$RUNNER_TEMP/gates-venv"
        "$python" -I -m venv --clear --without-pip "$venv"
        "$python" -I -m pip --python "$venv" install --quiet -- "${GATES_SOURCE:-$GITHUB_ACTION_PATH}"
        if [ "$RUNNER_OS" = Windows ]; then scripts=Scripts; else scripts=bin; fi
        echo "program=$venv/$scripts/gates" >>"$GITHUB_OUTPUT"

    - name: Run gates
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GATES_PROGRAM: ${{ steps.install.outputs.program }}
        GATES_LIBRARIES: ${{ steps.install.outputs.libraries }}
        GATES_ARGS: ${{ inputs.args }}
      run: |
        if [ -n "$GATES_LIBRARIES" ]; then export LD_LIBRARY_PATH=$GATES_LIBRARIES; fi
        # A step of `gates run` may call gates. It goes last, so that steps keep the job's own Python.
        PATH="$PATH:${GATES_PROGRAM%/*}"
        read -r -a args <<<"${GATES_ARGS//[$'\r\n']/ }"
        args=("${args[@]:-check}")
        # What follows `--` belongs to another program.
        own=()
        for word in "${args[@]}"; do
          [ "$word" != -- ] || break
          own+=("$word")
        done
        # Only a report of findings has the format `github`.
        format=(--format github)
        case ${own[0]} in
          run) [[ "${own[*]}" == *" --check-workflow"* ]] || format=() ;;
          adopt | baseline | exec | explain | make | receipt | schema | selftest | server | status) format=() ;;
        esac
        [[ "${own[*]}" != *" --format"* ]] || format=()
        "$GATES_PROGRAM" "${own[@]}" "${format[@]}" "${args[@]:${#own[@]}}"
