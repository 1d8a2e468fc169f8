package gateway_test

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"rein/internal/meter"
	"rein/internal/meter/metertest"
	"rein/internal/provider/gateway"
	"rein/internal/provider/modeltest"
	"rein/internal/provider/providertest"
)

func patient(c *gateway.Config) {
	c.Request.Patience, c.Request.Idle = providertest.Patience(time.Hour), time.Second
}

func TestTheProgramSeesOnlyTheReplyThatWasWhole(t *testing.T) {
	eachFormat(t, func(t *testing.T, path string) {
		limited := modeltest.Reply{Status: 429, Error: "Try again in 5ms"}
		for _, failure := range []modeltest.Reply{limited, {Text: "half", Cut: true}, {Text: "half", Stall: true}} {
			r := open(t, modeltest.New(t, failure, modeltest.Say("aabb")), metertest.New(t), patient)
			status, reply := r.post(path, request(path, "", "hi"))
			sent := r.server.Requests()
			if status != 200 || strings.Contains(reply, `"ha"`) || !strings.Contains(reply, "bb") || r.Close() != nil || sent[1].Prompt() != sent[0].Prompt() {
				t.Errorf("%+v: got %d %s, and %v", failure, status, reply, r.Close())
			}
		}
	})
}

func TestARequestThatEndsBeforeAnyContentIsChargedOnlyItsPrompt(t *testing.T) {
	t.Parallel()
	usage := &meter.Usage{Input: 1000}
	for _, reply := range []modeltest.Reply{{Drop: true}, {Status: 504}, {Early: true, Error: "Overloaded", Usage: usage}, {Early: true, Cut: true, Usage: usage}} {
		r := start(t, 0, reply)
		r.post(messages, request(messages, "", "hi"))
		if spent := r.account.Spent(); r.Close() == nil || !spent.Estimated || spent.USD < r.server.Bill().USD || spent.USD > cent/2 {
			t.Errorf("%+v was charged %+v", reply, spent)
		}
	}
}

func TestAProgramThatWaitsIsKeptAlive(t *testing.T) {
	t.Parallel()
	for _, last := range []modeltest.Reply{modeltest.Say("aabb"), {Status: 400}} {
		heard := make(chan struct{})
		server := modeltest.Choose(t, func(modeltest.Request) modeltest.Reply {
			<-heard
			return last
		})
		r := open(t, server, metertest.New(t), func(c *gateway.Config) { c.KeepAlive = time.Millisecond })
		response, err := r.send(t.Context(), messages, request(messages, "", "hi"))
		if err != nil {
			t.Fatal(err)
		}
		body := bufio.NewReader(response.Body)
		first, _ := body.ReadString('\n')
		close(heard)
		rest, err := io.ReadAll(body)
		response.Body.Close()
		// A refusal cannot follow a header that said 200.
		refused := last.Status != 0
		if first != "event: ping\n" || (err != nil) != refused || strings.Contains(string(rest), "bb") == refused ||
			errors.Is(r.Close(), gateway.ErrAskAgain) != refused {
			t.Errorf("got %q, %q, %v and %v", first, rest, err, r.Close())
		}
	}
}

func TestTheVendorCountsAPromptThatWouldNotFit(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]string{
		{messages, `{"role":"user","content":[{"type":"document","source":{"type":"base64","data":"AA"}}]}`},
		{responses, `{"role":"user","content":[{"type":"input_file","file_data":"AA"}]}`},
		{gemini, `{"parts":[{"inlineData":{"mimeType":"application/pdf","data":"AA"}}]}`},
		{messages, strings.Repeat("word ", 10_000)},
	} {
		r := start(t, 5*cent, modeltest.Say("ok"))
		r.server.Count.Store(2350)
		if status, reply := r.post(c[0], request(c[0], "", c[1])); status != 200 || r.account.Needed().Tokens < 2350 {
			t.Errorf("%.80s: got %d %s", c[1], status, reply)
		}
	}
}

func TestAModelThatThinksGetsRoomForItWhileTheCapHasAny(t *testing.T) {
	t.Parallel()
	for limit, want := range map[meter.Money]int64{meter.Dollar: meter.ThinkingFloor, 3 * cent: meter.OutputFloor} {
		r := start(t, limit, modeltest.Say("ok"))
		r.account.Stingy = true
		r.post(messages, request(messages, `"thinking":{"type":"adaptive"}`, "hi"))
		if got := r.server.Requests()[0].MaxTokens; got != want {
			t.Errorf("under %v the limit is %d, want %d", limit, got, want)
		}
	}
}

func TestAfterABrokenReplyLessIsAtStake(t *testing.T) {
	t.Parallel()
	cut, long := modeltest.Reply{Text: "half", Cut: true}, modeltest.Reply{Text: "ok", Usage: &meter.Usage{Input: 10, Output: 5000}}
	r := open(t, modeltest.New(t, cut, long, long, modeltest.Reply{Rubbish: "<html>Back soon"}, long), metertest.New(t), patient)
	for range 2 {
		if status, reply := r.post(messages, request(messages, `"thinking":{"type":"adaptive"}`, "hi")); status != 200 {
			t.Fatalf("got %d %s", status, reply)
		}
	}
	var limits []int64
	for _, sent := range r.server.Requests() {
		limits = append(limits, sent.MaxTokens)
	}
	if !slices.Equal(limits, []int64{meter.UsualOutput, 4096, 4 * 4096, 10_000, 10_000}) {
		t.Errorf("the output limits were %v", limits)
	}
}
