package acp

import (
	"cmp"
	"strconv"

	sdk "github.com/coder/acp-go-sdk"

	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/agent"
	"rein/internal/provider/wire"
)

const (
	// toolTokens is a guess at what a tool call takes beyond what the program shows of it.
	toolTokens = 200
	// hiddenTokens is a guess at a reply's reasoning, which is billed and need not be shown.
	hiddenTokens = 1024
)

// bill follows the model calls of one turn. The protocol does not report them, so a call is taken to end where a tool
// begins, and to cost its whole conversation with no help from a cache. That much is kept funded until the turn ends,
// when the program may say what it really used. Behind a gateway this only catches a program that goes round it.
type bill struct {
	l     *agent.Invocation
	model string

	calls   []meter.Usage // an estimate of each that has ended
	context int64         // the tokens of the conversation, before the reply that is being written
	written int64         // the bytes of that reply
	used    int64         // the program's count of both, if it has given one for this call
	due     bool          // a call has begun
	counts  bool          // the program gives that count after each call

	earlierCost, sessionCost meter.Money // the program's figures for the session, before this turn and now
	costIsNew                bool        // the figure has come since the last call ended
}

func newBill(l *agent.Invocation, model string, promptBytes int, earlierCost meter.Money) *bill {
	earlier := cmp.Or(l.From, &agent.Conversation{}).Prompt
	return &bill{
		l: l, model: model, due: true, earlierCost: earlierCost, sessionCost: earlierCost,
		context: max(earlier, ownTokens) + meter.EstimateTokens(int64(promptBytes)),
	}
}

func (b *bill) wrote(bytes int64) { b.written += bytes }

func (b *bill) reported(usage sdk.SessionUsageUpdate) {
	if usage.Used > 0 && (b.due || b.counts) {
		b.used, b.due = usage.Used, true
	} else if usage.Used > 0 { // The call was counted when its first tool began.
		b.context = max(b.context, usage.Used)
	}
	if usage.Cost == nil || usage.Cost.Currency != "USD" {
		return
	}
	if usd, err := meter.ParseMoney(strconv.FormatFloat(usage.Cost.Amount, 'f', 9, 64)); err == nil {
		if usd < b.earlierCost { // It has begun to count afresh.
			b.earlierCost = 0
		}
		b.sessionCost, b.costIsNew = usd, true
	}
}

func (b *bill) toolBegan() {
	if !b.due {
		return
	}
	var billed meter.Money
	if b.costIsNew {
		billed = b.cost()
	}
	b.counts = b.used > 0
	if call := b.endCall(toolTokens); b.l.Watch != nil {
		b.l.Watch.Owe(b.model, b.generous(call, 0), billed)
	}
}

func (b *bill) toolEnded(resultBytes, inputBytes int64, last bool) {
	b.context += meter.EstimateTokens(resultBytes)
	b.written += inputBytes
	b.due = b.due || last && !b.counts
}

func (b *bill) cost() meter.Money { return b.sessionCost - b.earlierCost }

// endCall estimates the call that has just ended, whose reply had this many tokens more than the program has shown.
func (b *bill) endCall(unseen int64) meter.Usage {
	call := meter.Usage{Input: b.context, Output: max(meter.EstimateTokens(b.written)+unseen, 1)}
	if b.used > 0 {
		call.Input = max(b.used-call.Output, 1)
	}
	b.calls, b.context = append(b.calls, call), call.Input+call.Output
	b.written, b.used, b.due, b.costIsNew = 0, 0, false, false
	b.l.Answered()
	if b.l.Reached.Prompt = b.context; b.l.Watch == nil {
		b.l.Charge(wire.Tally{Model: b.model, Usage: call}, true)
	}
	return call
}

// generous is what a call is charged without the program's count. It errs high, since nothing else holds the cap.
func (b *bill) generous(call meter.Usage, cached int64) meter.Usage {
	usage := b.l.Request.Meter.Dearest(b.model, call.Input-cached, false)
	usage.CacheRead, usage.Output = cached, call.Output+hiddenTokens
	return usage
}

// end charges the turn. refused says that the program reported an error, and inTool that it was not waiting for its model.
func (b *bill) end(result *sdk.PromptResponse, refused, inTool bool) {
	lost := b.written > 0 && b.due || !refused && !inTool
	if result != nil || b.used > 0 {
		b.endCall(0)
		lost = false
	}
	if b.cost() > 0 {
		b.l.AddCost(b.cost())
	}
	watch := b.l.Watch
	if watch == nil {
		return
	}
	calls, counted := b.settled(usageOf(cmp.Or(result, &sdk.PromptResponse{}).Usage))
	for _, call := range calls {
		watch.Pay(b.model, call, !counted)
	}
	if watch.Billed(b.cost()); lost {
		watch.Lost()
	}
	if counted && len(calls) == 1 || b.counts {
		b.l.Reply.Hold = provider.Watched
	}
}

// settled is what each call is charged, and whether that adds up to the program's own count.
func (b *bill) settled(total meter.Usage) (calls []meter.Usage, counted bool) {
	n, prompts := int64(len(b.calls)), int64(0)
	for _, call := range b.calls {
		prompts += call.Input
	}
	// Some programs count only their last call. A count of them all is well above the size of that one.
	if total.Prompt() > 0 && (n == 1 || total.Prompt() > (prompts+b.calls[n-1].Input)/2) {
		for ; n > 0; n-- { // In one lump it would be priced as a very long prompt.
			share := meter.Usage{Input: total.Input / n, CacheRead: total.CacheRead / n, CacheWrite: total.CacheWrite / n, Output: total.Output / n}
			calls, total = append(calls, share), agent.Less(total, share)
		}
		return calls, true
	}
	for i, call := range b.calls {
		var cached int64
		// A cache is assumed only if the program shows that there is one, or gives the figure to make up the difference.
		if i > 0 && (total.CacheRead > 0 || b.cost() > 0) {
			cached = min(b.calls[i-1].Input, call.Input)
		}
		calls = append(calls, b.generous(call, cached))
	}
	return calls, false
}

// usageOf goes by the total, since programs differ on whether the input includes what was cached.
func usageOf(u *sdk.Usage) meter.Usage {
	if u == nil {
		return meter.Usage{}
	}
	count := func(n *int64) int64 { return max(*cmp.Or(n, new(int64)), 0) }
	usage := meter.Usage{
		Input: count(&u.InputTokens), CacheRead: count(u.CachedReadTokens), CacheWrite: count(u.CachedWriteTokens),
		Output: count(&u.OutputTokens) + count(u.ThoughtTokens),
	}
	if cached := usage.CacheRead + usage.CacheWrite; u.TotalTokens > 0 && u.TotalTokens < usage.Prompt()+u.OutputTokens && cached <= usage.Input {
		usage.Input -= cached
	}
	return usage
}
