import { start } from "./flows";
import type { Rein } from "./rein";

/** A suite in which each file in tests is one test, which passes if it prints nothing. */
const suite = `echo TAP version 13; n=0
for test in tests/*.sh; do
  n=$((n+1)); name=$(basename $test .sh); said=$(sh $test)
  if [ -z "$said" ]; then echo "ok $n - $name"; else printf 'not ok %s - %s\\n  ---\\n  message: %s\\n  ...\\n' $n $name "$said"; code=1; fi
done
echo 1..$n; exit $code`;

export const cart = (sum: string) => `"""The shopping cart."""


def total(items):
    # Prices are in cents.
    return ${sum}


def is_empty(items):
    return len(items) == 0
`;

export const jobs = [
  "Count each item's quantity in the total",
  "Перевести страницу корзины",
  "Round discounts to cents",
];

const wrote = (say: string, writes: Record<string, string>) => ({
  say,
  writes,
  usage: { input: 180_000, output: 6000 },
});

/** Runs a night of three jobs, of which the last breaks a test, and returns the run's id. */
export function runNight(rein: Rein): Promise<string> {
  writeNight(rein);
  rein.commit();
  return start(rein, "night", "--task", "Clear the checkout backlog", "--replies", "../replies.yaml");
}

function writeNight(rein: Rein) {
  rein.write({
    "rein.yaml": "test: sh suite.sh",
    "suite.sh": suite,
    "cart.py": cart("sum(item.price for item in items)"),
    "tests/total_counts_quantity.sh": "grep -q quantity cart.py || echo 'expected 600, got <b>200</b>'",
    "tests/discount_is_exact.sh": "test ! -e discount.py || echo 'expected 1999, got 2000'",
    "tests/tax_by_region.sh": "echo no rates",
    "flows/night/flow.yaml": `worktree: true
steps:
  - {id: work, each: ${JSON.stringify(JSON.stringify(jobs))}, flow: job, worktree: true, keep_going: true, workers: 1}
  - {id: proof, run: "true", gates: [tests]}
result: "Two jobs are on the branch, for: {{ task }}"`,
    "flows/job/flow.yaml": "steps: [{id: do, ask: Do it., tools: [write], gates: [tests]}, {id: say, log: Done.}]",
    "../replies.yaml": JSON.stringify({
      "work[0]/do": [
        wrote("Multiplied by the quantity.", { "cart.py": cart("sum(item.price * item.quantity for item in items)") }),
        wrote("Named it.", { "cart.py": cart("sum(line.price * line.quantity for line in items)") }),
      ],
      "work[1]/do": [
        wrote("Перевёл.", { "тексты/корзина.json": '{"title": "<img src=x>"}\n', "uv.lock": "version = 1\n" }),
      ],
      "work[2]/do": [wrote("Rounded.", { "discount.py": "RATE = 0.1\n" })],
    }),
  });
}
