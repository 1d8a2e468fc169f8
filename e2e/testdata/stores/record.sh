#!/bin/sh
# Usage: sh record.sh REIN FOLDER
#
# Has rein stop runs in every way, and keeps in FOLDER all that it stored, the projects with their
# repositories and worktrees, and what `show --json` said of each run. It needs GNU tar, and /tmp/project to be free.
set -eu
root=/tmp/project
mkdir "$root" "$root/bin" "$root/home"
trap 'rm -rf "$root"' EXIT
cp "$1" "$root/bin/rein"
out=$(mkdir -p "$2" && cd "$2" && pwd)
printf '[user]\nname = Test\nemail = test@example.com\n' >"$root/home/.gitconfig"
alone="env -i PATH=$root/bin:/usr/bin:/bin HOME=$root/home REIN_HOME=$root/state REIN_TRUST=1 TZ=UTC"

# project NAME makes a repository, and takes the script for its run from stdin.
project() {
  mkdir -p "$root/$1/tests" && cd "$root/$1"
  cat >"$root/$1.yaml"
  echo 'greet() { echo hello; }' >greet.sh
  echo '[ "$(greet)" = hello ]' >tests/hello_test.sh
  cat >tests/run.sh <<'.'
. ./greet.sh
n=0 code=0
for t in tests/*_test.sh; do
  n=$((n + 1))
  if . "./$t"; then echo "ok $n - $t"; else echo "not ok $n - $t" && code=1; fi
done
echo "1..$n"
exit $code
.
  $alone sh -c 'git init -q --template= -b work && git add . && git commit -qm Begin'
  replies="--replies $root/$1.yaml"
}

keep() { $alone rein show last --json >"$out/${PWD##*/}.json"; }

# ends CODE ARGUMENTS runs rein to its end.
ends() {
  want=$1 code=0 && shift
  $alone rein "$@" $replies </dev/null || code=$?
  [ $code = "$want" ]
  keep
}

# stopped SIGNAL STEP ARGUMENTS ends rein while it waits for that step's slow answer, which is quick from then on.
stopped() {
  signal=$1 step=$2 && shift 2
  : >"$root/progress"
  $alone rein "$@" $replies </dev/null 2>>"$root/progress" &
  until grep -qF "$step: started" "$root/progress"; do
    kill -0 $! || { cat "$root/progress" && exit 1; }
    sleep 0.2
  done
  sleep 3
  kill -"$signal" $!
  wait $! || true
  sed -i 's/, delay: 5m//' "$PWD.yaml"
  keep
}

suite='test=sh tests/run.sh'
task='greet takes a word'
usage='usage: {input: 100000, output: 1000}'
test="{say: Written., $usage, writes: {tests/bye_test.sh: '[ \"\$(greet bye)\" = bye ]'}}"
fix="say: Fixed., $usage, writes: {greet.sh: 'greet() { echo \"\${1:-hello}\"; }'}"
jobs="jobs=printf 'one\ntwo\n'"
approved='say: {approved: true, findings: none}'

project finished <<.
tester: $test
patcher: {$fix}
.
ends 0 run fix-with-test --worktree --task "$task" --input "$suite"

project over-budget <<.
tester: $test
patcher: {$fix}
.
ends 4 run fix-with-test --task "$task" --input "$suite" --max-cost 0.35

project ctrl-c <<.
tester: $test
patcher: {$fix, delay: 5m}
.
stopped INT patcher run fix-with-test --task "$task" --input "$suite"

project killed <<.
tester: $test
patcher: {$fix, delay: 5m}
.
stopped KILL patcher run fix-with-test --worktree --task "$task" --input "$suite"

project sent-back <<.
tester: $test
coder: {$fix}
reviewer: [&redo "VERDICT: redo\nSay more.", *redo, *redo, "VERDICT: ok"]
.
ends 3 run build-feature --task "$task" --input "$suite"

project night <<.
"work[0]/work": {say: Made one., writes: {one.txt: "1"}}
"work[1]/work": {say: Broke it., writes: {tests/bad_test.sh: "false"}}
review: {$approved}
.
ends 0 run night-shift --input "$jobs" --input "$suite"

project night-killed <<.
"work[0]/work": {say: Made one., writes: {one.txt: "1"}}
"work[1]/work": {say: Made two., writes: {two.txt: "2"}}
"work[0]/review": {$approved}
"work[1]/review": {$approved, delay: 5m}
.
stopped KILL 'work[1]/review' run night-shift --input "$jobs" --input "$suite"

project review <<.
finder: {say: "greet.sh:1 says the wrong word", $usage}
checker: {say: {review: "- greet.sh:1 says the wrong word", worst: high}, delay: 5m}
.
echo 'greet() { echo goodbye; }' >greet.sh
stopped INT checker run code-review --input fail_on=high

project approval <<.
worker: {$fix}
.
mkdir "$root/ask"
cat >"$root/ask/flow.yaml" <<.
steps:
  - {id: worker, ask: Let greet take a word., writes: product}
  - approve: Keep it?
  - run: . ./greet.sh; greet approved
.
ends 3 run "$root/ask"

project work-item <<.
planner:
  say: Planned.
  writes:
    .flow/work-items/work-item-001/plan.md: Do task-01.
    .flow/work-items/work-item-001/tasks/task-01.md: |
      ---
      status: todo
      ---
      ## Context
      greet always says hello.
      ## Implementation Steps
      1. Print the argument.
      ## Files
      - greet.sh
      ## Verify
      sh -c '. ./greet.sh; [ "\$(greet bye)" = bye ]'
      ## Done Condition
      The check passes.

      **Depends on:** none
executor: {$fix, delay: 5m}
reviewer: |
  ## Reviewer Report — work-item-001
  Critic: pass
  Verifier: 0 gaps
  Debugger: none
  Lifecycle: synchronized
  Memory: skipped
  Recommendation: accepted
  Route: none
.
stopped INT executor work start "$task"

# Private copies are made again if they are missing.
rm -rf "$root/progress" "$root/state/workspaces"
tar -C "$root" --exclude=./bin --sort=name --owner=0 --group=0 --numeric-owner -cf - . | gzip -9n >"$out/runs.tar.gz"
