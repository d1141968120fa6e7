name: test
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.10", "3.13"]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install ".[dev-light]"
      - run: python scripts/check_wheel.py
      - name: All tests
        if: runner.os == 'Linux'
        run: pytest --numprocesses auto
      # Many of the others make what only Linux allows, such as file names that are not UTF-8.
      - name: The tests that hold on every system
        if: runner.os != 'Linux'
        run: pytest --numprocesses auto tests/test_{fast_path,presets,value_rules,windows}.py
