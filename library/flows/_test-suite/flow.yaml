description: Find the project's test command, and see that it passes before any work starts
inputs:
  test: {default: "", description: The command that runs the tests. By default it is found.}
promises:
  outputs: JSON with the `command`, and as `config` the files that decide which tests it runs.
steps:
  - id: find
    run: |
      stop() { echo "$1 Give the command with --input test='...'" >&2; exit 1; }
      any() { for file; do [ -e "$file" ] && return; done; return 1; }
      uses() { grep -qs "\"packageManager\" *: *\"$1@" package.json; }
      found() { printf '%s\n' "$1"; exit 0; }

      given={{ inputs.test }}
      case $given in *[![:space:]]*) found "$given" ;; esac
      any go.mod && found "go test ./..."
      any Cargo.toml && found "cargo test"

      if grep -s '"test" *: *"' package.json | grep -qv 'no test specified'; then
        manager=npm
        if any pnpm-lock.yaml || uses pnpm; then manager=pnpm
        elif any yarn.lock || uses yarn; then manager=yarn
        elif any bun.lock bun.lockb || uses bun; then manager=bun
        fi
        found "CI=true $manager run test" # without CI, some runners wait for changes
      fi

      if any pyproject.toml setup.cfg tox.ini pytest.ini requirements*.txt ./*.py tests/*.py test/*.py; then
        if any .venv/bin/python; then python=.venv/bin/python
        elif any venv/bin/python; then python=venv/bin/python
        elif any uv.lock && command -v uv >/dev/null; then python="uv run python"
        elif any poetry.lock && command -v poetry >/dev/null; then python="poetry run python"
        else python=python3
        fi
        $python -c 'import pytest' 2>/dev/null && found "$python -m pytest -q"
        [ "$python" = python3 ] && command -v pytest >/dev/null && found "pytest -q"
        if any pytest.ini conftest.py tests/conftest.py ||
          grep -qsE 'pytest|^def test_' pyproject.toml setup.cfg tox.ini requirements*.txt test_*.py tests/*.py test/*.py; then
          stop "These tests need pytest, which $python does not have."
        fi
        for dir in tests test; do
          [ -d $dir ] && ! any $dir/__init__.py test_*.py && found "$python -m unittest discover -s $dir"
        done
        found "$python -m unittest discover"
      fi

      any package.json && found "node --test"
      stop "No Go, Rust, Node or Python project is in $PWD."

  # A suite that is red already could not show that a new test fails.
  - id: try
    env: {PYTHONDONTWRITEBYTECODE: 1}
    output: {command: text, config: list}
    run: |
      suite={{ find.text }}
      if ! log=$(sh -c "$suite" 2>&1 </dev/null); then
        if ! printf '%s\n' "$log" | grep -qiE '^(error: )?no (tests? (ran|found|files found)|packages to test)'; then
          printf '%s\n' "$log" | tail -n 40 >&2
          printf '\n%s\n' "\`$suite\` fails before anything has been changed." >&2
          echo "Make it pass, or name tests that do with --input test='...'" >&2
          exit 1
        fi
      fi
      quoted=$(printf '%s\n' "$suite" | sed 's/[\\"]/\\&/g' | awk '{ gsub(/\t/, "\\t"); sub(/\r$/, ""); printf "%s%s", gap, $0; gap = "\\n" }')
      printf '{"command": "%s", "config": ["Makefile"' "$quoted"
      printf ', "%s"' GNUmakefile makefile justfile test.sh test.js test.py tests.py run_tests.sh run-tests.sh \
        Cargo.toml .cargo/config.toml .config/nextest.toml package.json .npmrc bunfig.toml \
        pyproject.toml setup.cfg tox.ini pytest.ini .pytest.ini pytest.toml noxfile.py \
        jest.config.js jest.config.cjs jest.config.mjs jest.config.ts jest.config.json \
        vitest.config.js vitest.config.mjs vitest.config.ts vitest.config.mts vite.config.js vite.config.ts \
        .mocharc.js .mocharc.cjs .mocharc.json .mocharc.yml .mocharc.yaml
      echo ']}'
