name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      matrix:
        python: ["3.11", "3.14"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: make .venv/ready
      - run: .venv/bin/python -c 'from gitmem.index import model; model.download(model.DEFAULT_MODEL)'
      - run: make lint test

  macos:
    runs-on: macos-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: make .venv/ready
      # The other tests count processes in /proc, or need Linux's own tools.
      - run: .venv/bin/pytest --quiet --numprocesses auto tests/{platforms,cli,git,history,mcp,memory,recall,store,sync}
      - run: make test-package

  windows:
    runs-on: windows-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: python -m venv venv
      - run: venv\Scripts\python -m pip install ".[semantic]" pytest
      - run: venv\Scripts\python -P -m pytest --quiet --noconftest -o pythonpath= tests/platforms/test_windows.py
