name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      # The lessons link to the code, the examples and the workbook, so the archive has all of them.
      - run: git archive --prefix socketlab/ HEAD | tar -x
      - if: runner.os != 'Linux'
        run: |
          rustup update stable
          cargo install --locked --path . --root socketlab --no-track
      # A program needs a glibc as new as the one that it was built with. Debian 11 has 2.31, as Ubuntu 20.04 does.
      - if: runner.os == 'Linux'
        run: |
          docker run --rm --user "$(id -u):$(id -g)" --volume "$PWD:/build" --workdir /build rust:1.100-bullseye \
            cargo install --locked --path . --root socketlab --no-track
          docker run --rm --volume "$PWD/socketlab:/socketlab:ro" ubuntu:20.04 /socketlab/bin/socketlab --version
      - run: socketlab/bin/socketlab tour
      - run: tar -czf "socketlab-$RUNNER_OS-$RUNNER_ARCH.tar.gz" socketlab
      - uses: actions/upload-artifact@v6
        with:
          name: socketlab-${{ matrix.system }}
          path: socketlab-*.tar.gz
