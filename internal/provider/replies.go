package provider

import "rein/internal/provider/wire"

// leastCautiousOutput is the lowest that an output limit goes for fear of a broken reply.
const leastCautiousOutput = 4096

// replies is what a run has seen of its models' replies.
type replies struct {
	longest int64 // in output tokens, of those that were whole
	whole   bool
	broken  bool
}

func (r *Request) replies(change func(*replies)) replies {
	if r.Patience == nil {
		return replies{}
	}
	all := r.Patience.Vendors
	all.mu.Lock()
	defer all.mu.Unlock()
	if change != nil {
		change(&all.seen)
	}
	return all.seen
}

// Saw notes how a reply ended.
func (r *Request) Saw(reply wire.Tally) {
	r.replies(func(seen *replies) {
		if reply.Stop != "" || reply.Counted {
			seen.whole, seen.longest = true, max(seen.longest, reply.Usage.Output)
		} else if reply.Content {
			seen.broken = true
		}
	})
}

// Cautious lowers an output limit once a reply of the run has broken off. Such a reply is charged its whole limit,
// so a bad connection would soon use up the cap. A reply that needs more is asked for again.
func (r *Request) Cautious(limit int64) int64 {
	if seen := r.replies(nil); seen.broken {
		return min(limit, max(2*seen.longest, leastCautiousOutput))
	}
	return limit
}

// NotAReply is the failure of a request that was answered with something else, such as a web page. Once the run has
// had replies the address cannot be wrong, so it is a proxy's notice of an outage.
func (r *Request) NotAReply(who string) *Error {
	failure := Errorf(Transient, "%s sent something other than a model's reply; check the provider's `url`", who)
	failure.Outage, failure.Resumable = r.replies(nil).whole, true
	return failure
}
