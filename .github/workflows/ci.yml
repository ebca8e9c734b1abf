name: CI
on: [push, pull_request]

jobs:
  checks:
    runs-on: ubuntu-latest  # has conda, Chrome and its driver
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - run: bash .ci/run
