package agent

import "rein/internal/meter"

func sum(byModel map[string]meter.Usage) (total meter.Usage) {
	for _, usage := range byModel {
		total = total.Plus(usage)
	}
	return total
}

// Less is how far each count of u is above that of v. The two kinds of cache
// write offset each other, since not every report tells them apart.
func Less(u, v meter.Usage) meter.Usage {
	written := max(u.CacheWrite+u.CacheWrite1h-v.CacheWrite-v.CacheWrite1h, 0)
	hour := min(max(u.CacheWrite1h-v.CacheWrite1h, 0), written)
	return meter.Usage{
		Input: max(u.Input-v.Input, 0), CacheRead: max(u.CacheRead-v.CacheRead, 0),
		CacheWrite: written - hour, CacheWrite1h: hour,
		Output: max(u.Output-v.Output, 0), WebSearches: max(u.WebSearches-v.WebSearches, 0),
	}
}
