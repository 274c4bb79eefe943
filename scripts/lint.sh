#!/usr/bin/env bash
# Checks format and lint. clang-tidy reads the compile commands that ./build.sh test leaves.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source scripts/packages.sh

install_packages clang-format clang-tidy libomp-dev python3-venv shellcheck
venv=build/lint-venv
if [[ ! -x $venv/bin/mypy ]]; then
  python3 -m venv "$venv"
  "$venv/bin/pip" install -q --disable-pip-version-check ruff mypy
fi

files() { git ls-files -z --cached --others --exclude-standard "$@"; }

files '*.hpp' '*.cpp' | xargs -0 clang-format --dry-run -Werror
files '*.sh' .ci/run | xargs -0 shellcheck -x
"$venv/bin/ruff" check -q .
"$venv/bin/ruff" format -q --check .
files '*.py' | xargs -0 "$venv/bin/mypy"
# Clang 14 cannot parse CUDA 13, so the CUDA files have the compiler's warnings alone.
files '*.cpp' ':!*cuda*' | xargs -0 -n 1 -P "$(nproc)" clang-tidy -p build/cpu --quiet \
  --extra-arg=-Wno-error 2> >(grep -v ' generated\.$' >&2)
echo "Lint passed"
