# Runs every tests/*_test.sh. Start it from the top of the project: sh tests/run.sh
. ./calc.sh

failures=0

# expect WANT COMMAND...
expect() {
  want=$1
  shift
  got=$("$@")
  if [ "$got" = "$want" ]; then
    echo "ok    $*"
  else
    echo "FAIL  $*: got $got, want $want"
    failures=$((failures + 1))
  fi
}

for file in tests/*_test.sh; do . "./$file"; done
if [ "$failures" -gt 0 ]; then
  echo "The suite is red: $failures failed."
  exit 1
fi
echo "The suite is green."
