package compare

import (
	"cmp"
	"math"
	"slices"
)

// Intervals hold the true rate 95 times in 100, and a difference that chance would give more than 5 times in 100 is no difference.
const (
	z            = 1.959964
	significance = 0.05
)

// tally is one contender's counted trials of one case.
type tally struct{ passes, trials int }

// interval is Wilson's, on the number of independent trials that the sample is worth.
func interval(cases []tally) (low, high float64) {
	p, n := effective(cases)
	if n == 0 {
		return 0, 1
	}
	centre, spread := p+z*z/(2*n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))
	return max((centre-spread)/(1+z*z/n), 0), min((centre+spread)/(1+z*z/n), 1)
}

// effective gives the pass rate, and the effective sample size as Korn and Graubard work it out for clusters. Repeats of
// a case tend to agree, so the size lies between the number of cases and the number of trials, by how much they do.
func effective(cases []tally) (rate, size float64) {
	var passes, trials, squares float64
	for _, c := range cases {
		passes, trials = passes+float64(c.passes), trials+float64(c.trials)
	}
	if trials == 0 {
		return 0, 0
	}
	rate, k := passes/trials, float64(len(cases))
	if rate == 0 || rate == 1 || k == 1 {
		return rate, k
	}
	for _, c := range cases {
		off := float64(c.passes) - rate*float64(c.trials)
		squares += off * off
	}
	variance, doubt := squares*k/(k-1)/(trials*trials), z/student(k-1)
	return rate, max(min(rate*(1-rate)/variance, trials)*doubt*doubt, k)
}

// student is the quantile of Student's t that answers to z. The Cornish-Fisher expansion falls short for the fewest degrees of freedom.
func student(freedom float64) float64 {
	if exact := []float64{12.70620, 4.30265, 3.18245, 2.77645}; int(freedom) <= len(exact) {
		return exact[int(freedom)-1]
	}
	const z3, z5, z7 = z * z * z, z * z * z * z * z, z * z * z * z * z * z * z
	return z + (z3+z)/(4*freedom) + (5*z5+16*z3+3*z)/(96*freedom*freedom) + (3*z7+19*z5+17*z3-15*z)/(384*freedom*freedom*freedom)
}

// pairedTest is an exact, two-sided permutation test on each case's difference in passes. It gives the chance of so large a
// total if each difference were as likely to have had the other sign.
func pairedTest(differences []int) (p float64) {
	total, most := 0, 0
	for _, d := range differences {
		total, most = total+d, most+abs(d)
	}
	chances := make([]float64, most+1) // that the positive differences add up to each index
	chances[0] = 1
	for _, d := range differences {
		for sum := most; sum >= 0 && d != 0; sum-- {
			if chances[sum] /= 2; sum >= abs(d) {
				chances[sum] += chances[sum-abs(d)] / 2
			}
		}
	}
	for sum, chance := range chances {
		if abs(2*sum-most) >= abs(total) {
			p += chance
		}
	}
	return min(p, 1)
}

func abs(n int) int { return max(n, -n) }

// holm adjusts p-values for there being several, of which some would be small by chance.
func holm(values []float64) []float64 {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	adjusted, floor := make([]float64, len(values)), 0.0
	for rank, i := range order {
		floor = max(floor, min(values[i]*float64(len(values)-rank), 1))
		adjusted[i] = floor
	}
	return adjusted
}

// fewestCases is how many cases it takes to tell two contenders apart, among so many pairs, if one wins them all.
func fewestCases(pairs int) int { return int(math.Log2(2*float64(pairs)/significance)) + 1 }
