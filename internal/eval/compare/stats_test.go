package compare

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"rein/internal/eval"
	"rein/internal/journal"
	"rein/internal/meter"
)

func repeated(n int, t tally) []tally { return slices.Repeat([]tally{t}, n) }

func TestIntervalsAreWilsonsOnWhatTheSampleIsWorth(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		cases     []tally
		low, high float64
	}{
		// The first two are from Newcombe's examples of the score method.
		"81 of 263":               {append(repeated(81, tally{1, 1}), repeated(182, tally{0, 1})...), 0.2553, 0.3662},
		"0 of 20":                 {repeated(20, tally{0, 1}), 0, 0.1611},
		"repeats that all agree":  {append(repeated(81, tally{5, 5}), repeated(182, tally{0, 5})...), 0.2553, 0.3662},
		"20 cases never passed":   {repeated(20, tally{0, 9}), 0, 0.1611},
		"2 cases, 100 times each": {repeated(2, tally{50, 100}), 0.1658, 0.8342},
		"nothing":                 {nil, 0, 1},
	} {
		if low, high := interval(c.cases); math.Abs(low-c.low) > 1e-4 || math.Abs(high-c.high) > 1e-4 {
			t.Errorf("%s: %.4f to %.4f, not %v to %v", name, low, high, c.low, c.high)
		}
	}
	if low, high := interval(repeated(20, tally{5, 10})); low < 0.4 || high > 0.6 {
		t.Errorf("repeats that vary as much as cases do should narrow it, and it is %v to %v", low, high)
	}
}

// sample tries k cases five times each. Each case has one of the rates.
func sample(random *rand.Rand, k int, rates []float64) []tally {
	cases := repeated(k, tally{0, 5})
	for i := range cases {
		rate := rates[random.IntN(len(rates))]
		for range cases[i].trials {
			if random.Float64() < rate {
				cases[i].passes++
			}
		}
	}
	return cases
}

func TestIntervalsHoldTheTrueRateThoughCasesDiffer(t *testing.T) {
	t.Parallel()
	const samples = 2000
	random := rand.New(rand.NewPCG(1, 2))
	for _, rates := range [][]float64{{0.5}, {0, 1}, {0.1, 0.9, 0.95}, {0.2, 0.4, 0.6}} {
		truth := 0.0
		for _, rate := range rates {
			truth += rate / float64(len(rates))
		}
		for _, k := range []int{4, 12} {
			held := 0
			for range samples {
				if low, high := interval(sample(random, k, rates)); low <= truth && truth <= high {
					held++
				}
			}
			// With four cases that are each all or nothing, Wilson's own interval holds a half 7 times in 8.
			if least := map[int]float64{4: 0.85, 12: 0.93}[k]; float64(held)/samples < least {
				t.Errorf("%d cases with rates %v: it held in %d of %d samples", k, rates, held, samples)
			}
		}
	}
}

func TestThePairedTestCountsEveryWayToFlipTheSigns(t *testing.T) {
	t.Parallel()
	for _, differences := range [][]int{nil, {0, 0}, {1, 1, 1, 1, 1, 1}, {3, -1, 0, 2, 2}, {-2, -2, 1}, {1, -1}} {
		total, asLarge := 0, 0
		for _, d := range differences {
			total += d
		}
		for signs := range 1 << len(differences) {
			sum := 0
			for i, d := range differences {
				sum += d * (signs>>i&1*2 - 1)
			}
			if abs(sum) >= abs(total) {
				asLarge++
			}
		}
		if got, want := pairedTest(differences), float64(asLarge)/float64(int(1)<<len(differences)); got != want {
			t.Errorf("%v: p is %v, not %v", differences, got, want)
		}
	}
	if got := holm([]float64{0.5, 0.125, 0.015625}); !slices.Equal(got, []float64{0.5, 0.25, 0.046875}) {
		t.Errorf("adjusted: %v", got)
	}
}

// reportOf takes a word for each case and round, with a letter for each of two contenders: pass, fail, unfinished or none.
func reportOf(rounds int, heats string) *Report {
	words := strings.Fields(heats)
	c := &stored{Plan: Plan{Rounds: rounds, Contenders: []Contender{{Entry: Entry{Name: "a|b"}}, {Entry: Entry{Name: "c"}}}}}
	for i := range len(words) / rounds {
		c.Cases = append(c.Cases, Case{Name: string(rune('A' + i)), Title: "Fixes #1 <b>"})
	}
	c.Trials = c.trials()
	for i, letter := range strings.Join(words, "") {
		if c.Trials[i].Verdict = map[rune]eval.Verdict{'p': eval.Passed, 'f': eval.Failed, 'u': eval.Unfinished}[letter]; letter != '-' {
			c.Trials[i].Cost = journal.Cost{USD: meter.Dollar, Unpriced: i%2 == 1}
		}
	}
	return c.report(false)
}

func TestOnlyWhatEveryContenderFinishedIsCounted(t *testing.T) {
	t.Parallel()
	r := reportOf(2, "pf ff pu  pf p- --")
	for _, want := range []string{
		`| a\|b | 2 of 3 | 67% | 16% to 95% | \$3.00 | \$1.50 |`, `| c | 0 of 3 | 0% | 0% to 66% | \$3.00\* | no pass |`,
		`Spent \$9.00\*`, "leaves out 6 of 12 trials: 1 unfinished; 3 not begun; 2 finished", `A Fixes #&#8203;1 \<b\>`,
	} {
		if !strings.Contains(r.Markdown(), want) {
			t.Errorf("the report lacks %s:\n%s", want, r.Markdown())
		}
	}
}

func TestCasesTellContendersApartAndRepeatsDoNot(t *testing.T) {
	t.Parallel()
	for rounds, want := range map[int]string{
		1: "c passes more often than a|b (p = 0.031).",
		3: "This sample cannot tell c from a|b. With 2 contenders that takes at least 6 cases.",
	} {
		if got := reportOf(rounds, "fp fp fp fp fp fp").Notes[0]; got != want {
			t.Errorf("in %d rounds: %s", rounds, got)
		}
	}
}

func TestAResultSaysThatNothingWasHidden(t *testing.T) {
	t.Parallel()
	r := reportOf(1, "pf")
	if r.Exposed = true; !strings.Contains(strings.Join(r.notes(1), " "), "no sandbox") {
		t.Errorf("the notes are %q", r.notes(1))
	}
}

func TestContendersAreNamedByWhatSetsThemApart(t *testing.T) {
	t.Parallel()
	for want, q := range map[string]Request{
		"f":                          {Flows: []string{"f"}},
		"low, high":                  {Flows: []string{"f"}, Providers: []string{"claude"}, Models: []string{"low", "high"}},
		"f codex, g codex, f x, g x": {Flows: []string{"f", "g"}, Providers: []string{"codex"}, Replies: []string{"x.yaml"}},
		"f low r=high, own":          {Flows: []string{"f"}, Whole: []Entry{{Model: "low", ModelFor: []string{"r=high"}}, {Flow: "g", Name: "own"}}},
		"two contenders are called":  {Flows: []string{"f"}, Whole: []Entry{{Name: "a"}, {Name: "a", Model: "low"}}},
		"f low is entered twice":     {Flows: []string{"f"}, Models: []string{"low", "low"}},
		"FLOW is missing":            {Models: []string{"low"}},
	} {
		entries, err := q.entries()
		var names []string
		for _, e := range entries {
			names = append(names, e.Name)
		}
		if got := strings.Join(names, ", "); err == nil && got != want || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}
