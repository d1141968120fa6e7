name: labelguard
description: Check dataset labels, annotate the bad files, and write a job summary.
inputs:
  path:
    description: The dataset. Defaults to the config's root.
    required: false
  config:
    description: A config file or a preset. Defaults to the nearest labelguard.yaml.
    required: false
  args:
    description: Further arguments for `labelguard scan`, quoted as in a shell but never expanded.
    required: false
  extras:
    description: Extras to install, with commas between them.
    required: false
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install labelguard
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRAS: ${{ inputs.extras }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/labelguard"
        bin=$RUNNER_TEMP/labelguard/bin
        [ -d "$bin" ] || bin=$RUNNER_TEMP/labelguard/Scripts
        "$bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH${EXTRAS:+[$EXTRAS]}"
    - name: Scan
      shell: bash
      # Inputs go through the environment, so that no text in them can become a command.
      env:
        DATASET: ${{ inputs.path }}
        CONFIG: ${{ inputs.config }}
        ARGS: ${{ inputs.args }}
      run: |
        bin=$RUNNER_TEMP/labelguard/bin
        [ -d "$bin" ] || bin=$RUNNER_TEMP/labelguard/Scripts
        summary=$RUNNER_TEMP/labelguard-summary.md
        rm -f "$summary"
        "$bin/python" -I -c 'import os, shlex, sys
        from labelguard._cli import main
        sys.argv[1:] += shlex.split(os.environ["ARGS"])
        main()' scan ${DATASET:+"$DATASET"} ${CONFIG:+--config "$CONFIG"} \
          --format github --report "markdown=$summary" && status=0 || status=$?
        [ ! -f "$summary" ] || cat "$summary" >> "$GITHUB_STEP_SUMMARY"
        exit "$status"
