name: labelguard
description: Check dataset labels, annotate the bad files, and say in the job summary what a pull request changes.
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
  diff:
    description: >-
      What to do with a pull request's changes: `summary` shows them and fails the job on a new error,
      `strict` also on a new warning, and `none` leaves them out.
    default: summary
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
        # Outside GitHub's own images, this Python does not find its library unless it is told where.
        # A launcher tells it, because a change to the job's environment would reach the user's own steps.
        home=$RUNNER_TEMP/labelguard
        launcher=$RUNNER_TEMP/labelguard-python
        export LD_LIBRARY_PATH=$(dirname "$PYTHON")/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
        "$PYTHON" -m venv "$home"
        bin=$home/bin
        [ -d "$bin" ] || bin=$home/Scripts
        printf 'LD_LIBRARY_PATH=%q exec %q "$@"\n' "$LD_LIBRARY_PATH" "$bin/python" > "$launcher"
        bash "$launcher" -m pip install --quiet "$GITHUB_ACTION_PATH${EXTRAS:+[$EXTRAS]}"
    - id: compare
      name: Compare with the base
      if: github.event.pull_request && inputs.diff != 'none'
      shell: bash
      env:
        DATASET: ${{ inputs.path }}
        CONFIG: ${{ inputs.config }}
        ARGS: ${{ inputs.args }}
        MODE: ${{ inputs.diff }}
        BASE_BRANCH: ${{ github.event.pull_request.base.ref }}
        HEAD_COMMIT: ${{ github.event.pull_request.head.sha }}
      run: |
        summary=$RUNNER_TEMP/labelguard-diff.md
        complaint=$RUNNER_TEMP/labelguard-diff.txt
        rm -f "$summary" "$complaint"
        strict=
        [ "$MODE" != strict ] || strict=--strict

        # The event's own `base.sha` goes stale when the base branch moves on.
        find_base() {
          parents=$(git cat-file commit HEAD | sed -n '/^$/q; s/^parent //p')
          if [ "$(echo "$parents" | sed -n 2p)" = "$HEAD_COMMIT" ]; then
            base=$(echo "$parents" | sed -n 1p)
            git cat-file -e "$base" 2> /dev/null || git fetch --quiet --no-tags --depth 1 origin "$base"
          else
            deepen=
            [ "$(git rev-parse --is-shallow-repository)" = false ] || deepen=--unshallow
            git fetch --quiet --no-tags $deepen origin "refs/heads/$BASE_BRANCH" "$(git rev-parse HEAD)" &&
              base=$(git merge-base FETCH_HEAD HEAD)
          fi
        }
        compare() {
          bash "$RUNNER_TEMP/labelguard-python" -I -m labelguard._cli.action diff --since "$base" \
            ${DATASET:+"$DATASET"} ${CONFIG:+--config "$CONFIG"} $strict --report "markdown=$summary"
        }
        status=2
        if find_base 2> "$complaint"; then
          compare 2> "$complaint" && status=0 || status=$?
          if [ "$status" -eq 2 ] && grep -q "git lfs fetch" "$complaint" && git lfs fetch origin "$base"; then
            compare 2> "$complaint" && status=0 || status=$?
          fi
        fi
        cat "$complaint" >&2
        if [ -f "$summary" ]; then
          cat "$summary"
        else
          printf '## labelguard could not compare with the base\n\n'
          tr '\r' '\n' < "$complaint" | sed 's/^/    /'
        fi >> "$GITHUB_STEP_SUMMARY"
        # A base that cannot be compared, as under DVC, is no fault of the pull request.
        [ "$status" -eq 2 ] && [ -z "$strict" ] || exit "$status"
    - name: Scan
      if: success() || steps.compare.outcome == 'failure'
      shell: bash
      # Inputs go through the environment, so that no text in them can become a command.
      env:
        DATASET: ${{ inputs.path }}
        CONFIG: ${{ inputs.config }}
        ARGS: ${{ inputs.args }}
      run: |
        summary=$RUNNER_TEMP/labelguard-summary.md
        rm -f "$summary"
        bash "$RUNNER_TEMP/labelguard-python" -I -m labelguard._cli.action scan ${DATASET:+"$DATASET"} \
          ${CONFIG:+--config "$CONFIG"} --format github --report "markdown=$summary" && status=0 || status=$?
        [ ! -f "$summary" ] || cat "$summary" >> "$GITHUB_STEP_SUMMARY"
        exit "$status"
