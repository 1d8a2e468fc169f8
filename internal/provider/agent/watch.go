package agent

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"rein/internal/meter"
	"rein/internal/provider/wire"
)

// These stop a watched program between two calls. It can carry on under a new Watch.
var (
	ErrUnfunded = errors.New("waiting for other steps to settle")
	ErrCut      = errors.New("a reply reached the output limit that rein had set")
)

const (
	// leastGrowth is how many tokens a tool's result is at least expected to add to the conversation.
	leastGrowth = 2000
	// expectedOutput is the least that is set aside for a reply whose length cannot be limited.
	expectedOutput = 4096
	// promptAnswer is how long funds that are free take to be granted.
	promptAnswer = 250 * time.Millisecond
)

// Watch holds a program to its allowance by its own reports. A program does not wait between calls, so by the time that
// one is stopped its next request may have gone out. The Watch therefore keeps two calls funded, and stops the program
// when it cannot. One goroutine at a time may use it. A nil Watch does nothing: the gateway has charged those calls.
type Watch struct {
	// Output is what each reply is funded for, and so the limit to give the program.
	Output int64

	ctx    context.Context
	cancel context.CancelFunc
	meter  *meter.Meter
	funds  *meter.Balance
	stop   func(cause error)

	model   string
	limited bool        // the program keeps to Output
	prompt  int64       // the tokens of the conversation so far
	cached  int64       // how many of them the vendor has cached
	last    meter.Usage // of the latest call
	request *topUp      // for more funds, if one is open
	charged map[string]meter.Usage
	paid    meter.Money
	owed    meter.Amount // the most that the calls which are yet to be charged should cost
	stopped bool         // by the Watch
	answers int          // how many calls were answered whole
	lost    meter.Money  // what the others were charged
}

type topUp struct {
	done chan struct{}
	due  time.Time // an answer that is later than this is waiting for other steps
}

// Expected is what is known of a program's calls before the first.
type Expected struct {
	Model  string
	Prompt int64
	Cached int64 // how much of that the vendor has probably cached
	// The program's output limit may be anything from Least to Most. Both are zero if it has none.
	Least, Most int64
}

// newWatch waits until two calls are funded, which is what limits how many programs run at once. Close must follow.
func newWatch(ctx context.Context, m *meter.Meter, calls Expected, stop func(cause error)) (*Watch, error) {
	w := &Watch{
		meter: m, funds: m.NewBalance(), stop: stop, model: calls.Model, prompt: calls.Prompt, cached: calls.Cached, limited: calls.Most > 0,
		charged: map[string]meter.Usage{},
	}
	least, most := cmp.Or(calls.Least, expectedOutput), cmp.Or(calls.Most, expectedOutput)
	if err := w.funds.TopUp(ctx, w.twoCalls(least), w.twoCalls(most)); err != nil {
		return nil, err
	}
	for w.Output = most; w.Output > least && !w.funds.Covers(w.twoCalls(w.Output)); {
		w.Output = max(w.Output*3/4, least)
	}
	w.ctx, w.cancel = context.WithCancel(ctx)
	return w, nil
}

// twoCalls is the most that the next two calls should cost, on top of what is owed. The first may miss the vendor's cache.
func (w *Watch) twoCalls(output int64) meter.Amount {
	growth, cacheHour := max(output/2, leastGrowth), len(w.charged) == 0 || w.last.CacheWrite1h > 0
	first := w.meter.Dearest(w.model, w.prompt+growth, cacheHour)
	second := w.meter.Dearest(w.model, output+growth, cacheHour)
	if len(w.charged) > 0 && w.last.Prompt() == w.last.Input { // This vendor has no cache.
		second.Input += first.Prompt()
	} else {
		second.CacheRead = first.Prompt()
	}
	first.Output, second.Output = output, output
	return w.meter.Price(w.model, first).Amount().Plus(w.meter.Price(w.model, second).Amount()).Plus(w.owed)
}

// Expect says that a call has begun or soon will, and asks for what is likely to be needed when it has ended.
// It does not wait, since the program does not.
func (w *Watch) Expect() {
	if w == nil {
		return
	}
	likely := w.meter.Price(w.model, w.last).Amount()
	w.ask(w.twoCalls(w.Output).Plus(likely).Plus(likely))
}

func (w *Watch) ask(balance meter.Amount) {
	if w.request != nil || w.funds.Covers(balance) {
		return
	}
	request := &topUp{done: make(chan struct{}), due: time.Now().Add(promptAnswer)}
	w.request = request
	go func() {
		defer close(request.done)
		_ = w.funds.TopUp(w.ctx, balance, balance) // A refusal shows in the balance.
	}()
}

// collect waits for an open request until it is due.
func (w *Watch) collect() {
	if w.request == nil {
		return
	}
	select {
	case <-w.request.done:
	case <-time.After(max(time.Until(w.request.due), time.Millisecond)):
		return
	}
	w.request = nil
}

// Charge pays for a call, and says whether another is to follow.
func (w *Watch) Charge(call wire.Tally, more bool) {
	if w == nil {
		return
	}
	w.model = cmp.Or(call.Model, w.model)
	if !call.Counted && call.Stop == "" && call.Begun {
		w.brokeOff(call)
		return
	}
	w.last = call.Usage
	if !call.Counted {
		w.last = call.Estimate(0)
	}
	w.pay(w.last, !call.Counted)
	w.prompt, w.cached, w.lost = w.last.Prompt()+w.last.Output, w.last.Prompt()-w.last.Input, 0
	w.answers++
	if !w.limited {
		w.Output = max(w.Output, w.last.Output)
	}
	switch {
	case call.Stop == wire.Cut && w.limited:
		w.halt(ErrCut)
	case more:
		w.fundNext()
	}
}

// Owe keeps funds for a call whose usage the program may yet report, after which another is to follow. If the
// program has said what all its calls so far have cost, that is what is owed. Pay must follow.
func (w *Watch) Owe(model string, most meter.Usage, billed meter.Money) {
	w.model, w.last, w.prompt = model, most, most.Prompt()+most.Output
	w.owed = w.owed.Plus(w.meter.Price(model, most).Amount())
	w.owed.USD = cmp.Or(billed, w.owed.USD)
	w.answers++
	w.fundNext()
}

// Pay charges for a call of a program that has ended.
func (w *Watch) Pay(model string, usage meter.Usage, estimated bool) {
	w.model = model
	w.pay(usage, estimated)
}

func (w *Watch) fundNext() {
	need := w.twoCalls(w.Output)
	if w.collect(); !w.funds.Covers(need) {
		w.ask(need)
		w.collect()
	}
	if !w.funds.Covers(need) {
		w.halt(ErrUnfunded)
		return
	}
	w.Expect()
}

func (w *Watch) halt(cause error) {
	w.stopped = true
	w.stop(cause)
}

// brokeOff charges for a reply that did not end, as the gateway would. The program may ask again by itself.
func (w *Watch) brokeOff(call wire.Tally) {
	usage := call.Estimate(0)
	if call.Content && w.limited {
		usage.Output = w.Output
	}
	w.lost += w.pay(usage, true)
	w.fundNext()
}

// Lost charges an estimate for a request that went out and was never heard of again, since the vendor may have billed
// it. If it was the Watch that cut the request off, the vendor may have answered it in full.
func (w *Watch) Lost() {
	if w == nil {
		return
	}
	usage := meter.Usage{CacheRead: w.cached, Input: w.prompt - w.cached + leastGrowth}
	if w.stopped {
		usage.Output = w.Output
	}
	w.lost += w.pay(usage, true)
}

func (w *Watch) pay(usage meter.Usage, estimated bool) meter.Money {
	w.charged[w.model] = w.charged[w.model].Plus(usage)
	charge := w.meter.Price(w.model, usage)
	charge.Estimated = estimated
	w.funds.Pay(charge)
	w.paid += charge.USD
	return charge.USD
}

// Billed charges whatever the program's own figure for this run holds beyond what has been paid.
func (w *Watch) Billed(usd meter.Money) {
	if usd > w.paid {
		w.funds.Pay(meter.Charge{Model: w.model, USD: usd - w.paid, Estimated: true})
		w.paid = usd
	}
}

// Idle reports whether nothing has been charged.
func (w *Watch) Idle() bool { return w != nil && len(w.charged) == 0 }

// Close charges whatever the program's totals for this run, by model, hold beyond
// the calls that were seen, and gives back the rest of the allowance.
func (w *Watch) Close(totals map[string]meter.Usage) {
	if w == nil {
		return
	}
	// The totals may name a model differently from the calls, so their sum is the limit.
	missed := Less(sum(totals), sum(w.charged))
	for _, model := range slices.Sorted(maps.Keys(totals)) {
		left := Less(missed, Less(totals[model], w.charged[model]))
		if share := Less(missed, left); share != (meter.Usage{}) {
			w.funds.Pay(w.meter.Price(model, share))
		}
		missed = left
	}
	if w.cancel(); w.request != nil {
		<-w.request.done
	}
	w.funds.Release()
}
