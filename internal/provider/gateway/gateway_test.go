package gateway_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"rein/internal/meter"
	"rein/internal/meter/metertest"
	"rein/internal/provider"
	"rein/internal/provider/gateway"
	"rein/internal/provider/modeltest"
)

const (
	messages  = "/v1/messages"
	responses = "/responses"
	chat      = "/chat/completions"
	gemini    = "/v1beta/models/gemini-3.5-flash:streamGenerateContent?alt=sse" // its price is the same on any day
	cent      = meter.Dollar / 100
)

var paths = []string{messages, responses, chat, gemini}

// request is a streamed request with a turn for each text, and more members if given.
func request(path, more string, texts ...string) string {
	form, turn := `{"model":"gpt-6.1-sol","stream":true,"messages":[%s]%s}`, `{"role":"user","content":%q}`
	switch path {
	case messages:
		form = `{"model":"claude-sonnet-5-5","max_tokens":128000,"stream":true,"messages":[%s]%s}`
	case responses:
		form = `{"model":"gpt-6.1-sol","stream":true,"input":[%s]%s}`
	case gemini:
		form, turn = `{"contents":[%s]%s}`, `{"role":"user","parts":[{"text":%q}]}`
	}
	var turns []string
	for _, text := range texts {
		if !strings.HasPrefix(text, "{") {
			text = fmt.Sprintf(turn, text)
		}
		turns = append(turns, text)
	}
	return fmt.Sprintf(form, strings.Join(turns, ","), strings.TrimSuffix(","+more, ","))
}

type rig struct {
	*gateway.Gateway

	t       testing.TB
	server  *modeltest.Server
	account *metertest.Account
}

func open(t testing.TB, server *modeltest.Server, account *metertest.Account, changes ...func(*gateway.Config)) *rig {
	address, _ := url.Parse(server.URL)
	config := gateway.Config{
		Vendor:  gateway.Vendor{URL: address, Header: "X-Api-Key", Key: modeltest.Key, Client: provider.Config{}.Client()},
		Request: &provider.Request{Meter: account.Meter()},
		Stop:    func(error) {}, Serving: func() func() { return func() {} },
	}
	for _, change := range changes {
		change(&config)
	}
	g, err := gateway.Open(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = g.Close() })
	return &rig{g, t, server, account}
}

func start(t testing.TB, limit meter.Money, replies ...modeltest.Reply) *rig {
	account := metertest.New(t)
	account.Cap.USD = limit
	return open(t, modeltest.New(t, replies...), account)
}

func (r *rig) send(ctx context.Context, path, body string, header ...string) (*http.Response, error) {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, r.URL+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+r.Token)
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	return http.DefaultClient.Do(request)
}

// post gives the status 0 for a reply that was broken off.
func (r *rig) post(path, body string, header ...string) (status int, reply string) {
	response, err := r.send(r.t.Context(), path, body, header...)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, string(data)
	}
	return response.StatusCode, string(data)
}

func eachFormat(t *testing.T, test func(t *testing.T, path string)) {
	t.Parallel()
	for _, path := range paths {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			test(t, path)
		})
	}
}

func TestAReplyIsPassedOnAndChargedAsBilled(t *testing.T) {
	eachFormat(t, func(t *testing.T, path string) {
		usage := &meter.Usage{Input: 100, CacheRead: 300, CacheWrite: 20, Output: 50}
		r := start(t, 0, modeltest.Reply{Text: "aabb", Usage: usage}, modeltest.Reply{Text: "aabb", Usage: usage, Whole: true})
		for range 2 {
			if status, reply := r.post(path, request(path, "", "hi")); status != 200 || !strings.Contains(reply, "bb") {
				t.Errorf("got %d %s", status, reply)
			}
		}
		err, spent, bill := r.Close(), r.account.Spent(), r.server.Bill()
		if err != nil || spent.USD != bill.USD || spent.Usage != bill.Usage || spent.Estimated || bill.Calls != 2 {
			t.Errorf("%v: charged %+v, billed %+v", err, spent, bill)
		}
		if got := r.server.Requests()[0]; got.Key() != modeltest.Key || got.MaxTokens == 0 || strings.Contains(fmt.Sprint(got.Header), r.Token) {
			t.Errorf("the vendor got %+v", got)
		}
	})
}

// The vendor bills as dearly as it may: a token for every byte of text, none of
// them read from the cache, and nearly all the output that is allowed.
func TestTheDearestVendorStaysUnderTheCap(t *testing.T) {
	eachFormat(t, func(t *testing.T, path string) {
		for _, limit := range []meter.Money{cent, 7 * cent, 50 * cent, 300 * cent} {
			server := modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
				return modeltest.Reply{Text: "on", Usage: &meter.Usage{CacheWrite: int64(len(r.Prompt())) + 500, Output: min(r.MaxTokens-1, 3000)}}
			})
			account := metertest.New(t)
			account.Cap.USD = limit
			loop := func() {
				r := open(t, server, account)
				for turns, status := []string{}, 200; status == 200; {
					turns = append(turns, fmt.Sprint(len(turns), strings.Repeat("x", 300)))
					status, _ = r.post(path, request(path, "", turns...))
				}
				if err := r.Close(); !errors.Is(err, meter.ErrOverBudget) {
					t.Errorf("it ended with %v", err)
				}
			}
			var steps sync.WaitGroup
			for range 6 {
				steps.Go(loop)
			}
			steps.Wait()
			loop() // this account refuses where the engine would have had a step wait
			if bill := server.Bill().USD; bill > limit || bill != account.Spent().USD || bill < limit-2*cent {
				t.Errorf("under a cap of %v the bill is %v, and %v was charged", limit, bill, account.Spent().USD)
			}
		}
	})
}

// reserved returns the prompt that each request reserved for.
func reserved(t *testing.T, path string, bodies ...string) (prompts []meter.Amount) {
	r := start(t, 0, modeltest.Reply{Text: "ok", Usage: &meter.Usage{Input: 10_000, Output: 700}})
	for _, body := range bodies {
		if status, reply := r.post(path, body); status != 200 {
			t.Fatalf("got %d %s", status, reply)
		}
		floor := r.account.Meter().Price(r.Model(), meter.Usage{Output: meter.OutputFloor})
		prompts = append(prompts, r.account.Needed().Minus(floor.Amount()))
	}
	return prompts
}

func TestWhatIsReservedForAPrompt(t *testing.T) {
	t.Parallel()
	long, data := strings.Repeat("word ", 8000), strings.Repeat("A", 400_000)
	part := func(block string) string { return `{"role":"user","content":[` + block + `]}` }
	for name, c := range map[string]struct {
		path        string
		turns       []string // after a request with the long text alone, counted as 10,000 tokens
		least, most int64
	}{
		"one more turn":         {messages, []string{long, "more"}, 10_004, 10_300},
		"a moved cache mark":    {messages, []string{part(`{"type":"text","text":"x","cache_control":{}}`), long}, 10_001, 10_300},
		"the same text twice":   {chat, []string{long, long}, 50_000, 50_300},
		"another conversation":  {responses, []string{long + long}, 80_000, 82_000},
		"hidden reasoning":      {responses, []string{long, `{"type":"reasoning","encrypted_content":"x"}`}, 10_700, 11_000},
		"an image":              {messages, []string{long, part(`{"type":"image","source":{"type":"base64","data":"` + data + `"}}`)}, 60_000, 61_000},
		"an image's address":    {chat, []string{long, part(`{"type":"image_url","image_url":{"url":"x"}}`)}, 60_000, 61_000},
		"a document":            {messages, []string{long, part(`{"type":"document","source":{"type":"base64","data":"AA"}}`)}, 1_100_000, 1_200_000},
		"a stored item":         {responses, []string{long, `{"type":"item_reference","id":"x"}`}, 1_100_000, 1_200_000},
		"a film":                {gemini, []string{long, `{"parts":[{"fileData":{"fileUri":"x"}}]}`}, 1_100_000, 1_200_000},
		"input that looks like": {messages, []string{long, part(`{"type":"tool_use","input":{"type":"image","x":"` + data + `"}}`)}, 410_000, 411_000},
	} {
		got := reserved(t, c.path, request(c.path, "", long), request(c.path, "", c.turns...))
		if first, next := got[0].Tokens, got[1].Tokens; first < 40_000 || first > 42_000 || next < c.least || next > c.most {
			t.Errorf("%s: reserved %d and then %d tokens", name, first, next)
		}
	}
	hour := reserved(t, messages, request(messages, `"cache_control":{"type":"ephemeral","ttl":"1h"}`, long))[0]
	if hour.USD != meter.Money(hour.Tokens)*4*meter.Dollar/1e6 {
		t.Errorf("an hour's cache reserved %+v", hour)
	}
}

func TestWhatCannotBeBoundedIsNotSent(t *testing.T) {
	t.Parallel()
	for path, cases := range map[string]map[string]string{
		messages: {
			`"tools":[{"type":"web_search_20250305"}]`: "web_search", `"speed":"fast"`: "speed", `"inference_geo":"us"`: "inference_geo",
			`"fallbacks":"default"`: "fallbacks", `"context_management":{"edits":[{"type":"compact_1"}]}`: "compact_1", `"broken`: "not JSON",
		},
		responses: {
			`"previous_response_id":"r"`: "previous_response_id", `"background":true`: "background", `"reasoning":{"mode":"pro"}`: "pro",
			`"input":[{"type":"additional_tools","tools":[{"type":"namespace","tools":[{"type":"web_search"}]}]}]`: "web_search",
		},
		chat: {`"n":1,"n":3`: "n 3", `"web_search_options":{}`: "web_search_options", `"prediction":{}`: "prediction"},
		gemini: {
			`"cachedContent":"c"`: "cachedContent", `"tools":[{"googleSearch":{}}]`: "googleSearch",
			`"generationConfig":{"candidateCount":2}`: "candidateCount", `"generation_config":{}`: "generation_config",
		},
	} {
		for more, says := range cases {
			r := start(t, 0, modeltest.Say("ok"))
			r.post(path, request(path, more, "hi"))
			r.post(path, request(path, "", "and then a harmless one"))
			if failure, ok := errors.AsType[*provider.Error](r.Close()); !ok || !strings.Contains(failure.Message, says) || len(r.server.Requests()) > 0 {
				t.Errorf("%s: got %v after %d requests", more, failure, len(r.server.Requests()))
			}
		}
	}
}

func TestOnlyTheStepsModelCallsAreServed(t *testing.T) {
	t.Parallel()
	r, body := start(t, 0, modeltest.Say("ok")), request(messages, "", "hi")
	for _, c := range []struct {
		path   string
		header []string
		want   int
	}{
		{messages, []string{"Authorization", ""}, 401},
		{messages, []string{"Authorization", "Bearer " + start(t, 0).Token}, 401},
		{"/v1/messages/batches", nil, 404},
		{"/responses/compact", nil, 404},
		{"/v1beta/models/a/../b:generateContent", nil, 404},
		{messages, []string{"Content-Encoding", "zstd"}, 402},
	} {
		if status, _ := r.post(c.path, body, c.header...); status != c.want || len(r.server.Requests()) > 0 {
			t.Errorf("%+v: got %d", c, status)
		}
	}
}

func TestRequestsAreHeldToTheLimitAndTheListPrice(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{messages, `"thinking":{"type":"enabled","budget_tokens":31999}`, `"budget_tokens":1`},
		{gemini, `"generationConfig":{"thinkingConfig":{"thinkingBudget":8192}}`, `"thinkingBudget":1571}`},
		{responses, `"service_tier":"priority"`, `"service_tier":"default"`},
		{chat, `"max_tokens":9000,"max_completion_tokens":9000`, `"include_usage":true`},
	} {
		r := start(t, 3*cent, modeltest.Say("ok"))
		status, reply := r.post(c[0], request(c[0], c[1], "hi"))
		if sent := r.server.Requests()[0]; status != 200 || sent.MaxTokens > 8000 || !strings.Contains(sent.Body, c[2]) || strings.Contains(sent.Body, "9000") {
			t.Errorf("sent %s and got %d %s", sent.Body, status, reply)
		}
	}
}

func TestAReplyCutByALoweredLimitDoesNotEnd(t *testing.T) {
	eachFormat(t, func(t *testing.T, path string) {
		for _, whole := range []bool{false, true} {
			r := start(t, 3*cent, modeltest.Reply{Text: strings.Repeat("long ", 100), Usage: &meter.Usage{Input: 10, Output: 50_000}, Whole: whole})
			status, _ := r.post(path, request(path, "", "hi"))
			cut := errors.Is(r.Close(), meter.ErrOverBudget)
			if bill := r.server.Bill().USD; status == 200 || !cut || bill > 3*cent || bill != r.account.Spent().USD {
				t.Errorf("got %d and %v, with a bill of %v", status, r.Close(), bill)
			}
		}
	})
}

func TestAReplyWithNoCountIsChargedNoLessThanItsBill(t *testing.T) {
	eachFormat(t, func(t *testing.T, path string) {
		for _, reply := range []modeltest.Reply{{Cut: true}, {Error: "Overloaded"}, {NoUsage: true}, {Stall: true}} {
			reply.Text, reply.Usage = "half", &meter.Usage{Input: 100, Output: 9000}
			r := open(t, modeltest.New(t, reply), metertest.New(t), func(c *gateway.Config) { c.Request.Idle = time.Second })
			if status, _ := r.post(path, request(path, "", "hi")); (status == 200) != reply.NoUsage {
				t.Errorf("%+v: the program got the status %d", reply, status)
			}
			_ = r.Close()
			if spent, bill := r.account.Spent(), r.server.Bill(); !spent.Estimated || spent.USD < bill.USD || bill.USD == 0 {
				t.Errorf("%+v: charged %+v, billed %+v", reply, spent, bill)
			}
		}
	})
}

func TestTheVendorsRefusals(t *testing.T) {
	t.Parallel()
	elsewhere := modeltest.New(t, modeltest.Say("ok"))
	for status, want := range map[int]provider.Fault{400: "", 307: provider.Fatal, 401: provider.Fatal, 429: provider.Transient} {
		r := start(t, 0, modeltest.Reply{
			Status: status, Error: "not with " + modeltest.Key, Header: map[string]string{"Location": elsewhere.URL + messages, "Retry-After": "7"},
		})
		_, reply := r.post(messages, request(messages, "", "hi"))
		failure, stopped := errors.AsType[*provider.Error](r.Close())
		if stopped != (want != "") || stopped && (failure.Fault != want || failure.RetryAfter != 7*time.Second) {
			t.Errorf("%d: got %+v", status, failure)
		}
		if strings.Contains(reply, modeltest.Key) || r.account.Spent().USD != 0 || len(elsewhere.Requests()) > 0 {
			t.Errorf("%d: the program got %s, for %v", status, reply, r.account.Spent().USD)
		}
	}
}

func TestARequestThatWaitsForFundsEndsWithTheStep(t *testing.T) {
	t.Parallel()
	r, waiting := start(t, 0, modeltest.Say("ok")), make(chan struct{})
	r.account.Wait = func(ctx context.Context, _ int) error {
		close(waiting)
		<-ctx.Done()
		return ctx.Err()
	}
	var program sync.WaitGroup
	program.Go(func() { r.post(messages, request(messages, "", "hi")) })
	<-waiting
	if r.Close() != nil || len(r.server.Requests()) > 0 {
		t.Errorf("closed with %v", r.Close())
	}
	program.Wait()
}

// BenchmarkFirstByte reports how much later the first byte of a reply comes than without the gateway.
func BenchmarkFirstByte(b *testing.B) {
	for _, kilobytes := range []int{50, 500} {
		b.Run(fmt.Sprint(kilobytes, "kB"), func(b *testing.B) {
			var turns []string
			for i := range kilobytes {
				turns = append(turns, fmt.Sprint(i, strings.Repeat("a line of code\n", 60)))
			}
			r, body := start(b, 0, modeltest.Say("ok")), request(messages, "", turns...)
			direct := &rig{Gateway: &gateway.Gateway{URL: r.server.URL}}
			firstByte := func(r *rig) time.Duration {
				began := time.Now()
				response, err := r.send(b.Context(), messages, body)
				if err != nil || response.StatusCode != http.StatusOK {
					b.Fatal(response, err)
				}
				defer response.Body.Close()
				took := time.Since(began)
				_, _ = io.Copy(io.Discard, response.Body)
				return took
			}
			var added []time.Duration
			for b.Loop() {
				added = append(added, firstByte(r)-firstByte(direct))
			}
			slices.Sort(added)
			b.ReportMetric(added[len(added)/2].Seconds()*1000, "median-added-ms")
		})
	}
}
