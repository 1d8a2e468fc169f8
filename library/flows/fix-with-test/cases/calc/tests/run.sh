# Runs every tests/*_test.sh, and reports in TAP. Start it from the top of the project: sh tests/run.sh
. ./calc.sh

tests=0
failures=0

# expect WANT COMMAND...
expect() {
  want=$1
  shift
  got=$("$@")
  tests=$((tests + 1))
  if [ "$got" = "$want" ]; then
    echo "ok $tests - $*"
  else
    echo "not ok $tests - $*"
    echo "# got $got, want $want"
    failures=$((failures + 1))
  fi
}

for file in tests/*_test.sh; do . "./$file"; done
echo "1..$tests"
[ "$failures" = 0 ]
