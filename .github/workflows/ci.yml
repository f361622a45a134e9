name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    # .ci/run installs Debian's Chromium, nginx, LibreOffice, Poppler, and R with its survey package.
    # The tests that kill servers need an init.
    container:
      image: python:3.11-bookworm
      options: --init
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
