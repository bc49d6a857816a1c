name: gates
description: Checks the claims behind a green tick, and annotates what does not hold.
branding:
  icon: check-circle
  color: green

inputs:
  args:
    description: A gate and its options, split at white space, such as `cite --since origin/main`.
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
      uses: actions/setup-python@v6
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
        venv="$RUNNER_TEMP/gates-venv"
        "$GATES_PYTHON" -I -m venv --clear --without-pip "$venv"
        "$GATES_PYTHON" -I -m pip --python "$venv" install --quiet -- "${GATES_SOURCE:-$GITHUB_ACTION_PATH}"
        if [ "$RUNNER_OS" = Windows ]; then scripts=Scripts; else scripts=bin; fi
        echo "program=$venv/$scripts/gates" >>"$GITHUB_OUTPUT"

    - name: Run gates
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GATES_PROGRAM: ${{ steps.install.outputs.program }}
        GATES_ARGS: ${{ inputs.args }}
      run: |
        read -r -a args <<<"${GATES_ARGS//[$'\r\n']/ }"
        "$GATES_PROGRAM" "${args[@]:-check}" --format github
