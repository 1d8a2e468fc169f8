package claude_test

import (
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/claude"
	"rein/internal/provider/modeltest"
	"rein/internal/provider/providertest"
	"rein/internal/testkit"
)

// The tests in this file put a script in claude's place, to replay its captured
// output and to misbehave as it cannot be made to.

func standIn(t *testing.T, version, script string) *providertest.Rig {
	dir := testkit.Folder(t, map[string]string{"claude": `[ "$1" != --version ] || { echo '` + version + `'; exit; }` + "\n" + script})
	return providertest.NewRig(t, claude.New, flow.Provider{Command: []string{"sh", dir + "/claude"}}, nil, []string{"PATH=/usr/bin:/bin", "HOME=" + t.TempDir()})
}

const (
	current = "2.1.328 (Claude Code)"
	success = `echo '{"type":"result","subtype":"success","result":"done","usage":{"input_tokens":7,"output_tokens":3}}'`
)

func TestCapturedStreams(t *testing.T) {
	t.Parallel()
	calls := func(n, output int64) meter.Usage {
		return meter.Usage{Input: 1000 * n, CacheWrite: 200 * n, CacheRead: 3000 * n, Output: output}
	}
	for name, c := range map[string]struct {
		usage  meter.Usage
		usd    string
		fault  provider.Fault
		answer string
		denied int
	}{
		"scoped-write":     {usage: calls(4, 200), usd: "0.0132", denied: 2},
		"partial-messages": {usage: calls(2, 100), usd: "0.0066"},
		"json-schema":      {usage: calls(2, 100), usd: "0.0066", answer: `{"verdict":"pass"}`},
		"resumed":          {usage: calls(1, 50), usd: "0.0033", answer: "two"},
		"budget-exceeded":  {usage: calls(2, 100), usd: "0.0066", fault: provider.Fatal},
		"sigint":           {usage: calls(2, 51), usd: "0.00611", fault: provider.Transient},
		"401-retries":      {usd: "0", fault: provider.Fatal},
		"context-overflow": {usd: "0", fault: provider.Fatal},
	} {
		providertest.Replay(t, claude.New, "claude-"+name, "", func(t *testing.T, rig *providertest.Rig) {
			got := rig.Ask(provider.Request{})
			var fault provider.Fault
			if failure, ok := errors.AsType[*provider.Error](got.Err); ok {
				fault = failure.Fault
			}
			if spent := rig.Account.Spent(); spent.Usage != c.usage || spent.USD.Decimal() != c.usd || got.Cost == nil || *got.Cost != spent.USD {
				t.Errorf("charged %+v, and claude says %v", spent, got.Cost)
			}
			if fault != c.fault || len(got.Denied) != c.denied || (got.Answer == "") != (c.fault != "") || c.answer != "" && got.Answer != c.answer {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestAVersionIsCheckedOnceAndBeforeTheStep(t *testing.T) {
	t.Parallel()
	for version, says := range map[string]string{"2.1.99 (Claude Code)": "2.1.295 or later", "hello": "gave no version"} {
		rig := standIn(t, version, "touch ran")
		rig.Fail(provider.Request{}, provider.Fatal, says, "npm install")
		providertest.CheckFiles(t, rig.Dir, map[string]bool{"ran": false})
	}
	log := testkit.Folder(t, nil) + "/asked"
	rig := standIn(t, current+`'; printf x >> '`+log, success)
	rig.Succeed(provider.Request{})
	rig.Succeed(provider.Request{})
	if asked := testkit.Read(t, log); asked != "x" {
		t.Errorf("the version was asked %d times", len(asked))
	}
}

func TestAHangAfterTheResultIsASuccess(t *testing.T) {
	t.Parallel()
	rig := standIn(t, current, "cat >/dev/null; echo not JSON; "+success+"; exec sleep 600")
	if got := rig.Succeed(provider.Request{}); got.Answer != "done" || rig.Account.Spent().Usage != (meter.Usage{Input: 7, Output: 3}) {
		t.Errorf("got %q for %+v", got.Answer, rig.Account.Spent())
	}
}

func TestAFiveMegabytePromptArrivesOnStdin(t *testing.T) {
	t.Parallel()
	prompt := strings.Repeat("x", 5<<20)
	rig := standIn(t, current, "cat > got; "+success)
	if rig.Succeed(provider.Request{Prompt: prompt}); !strings.Contains(testkit.Read(t, rig.Dir, "got"), prompt) {
		t.Error("the prompt was cut")
	}
}

func TestNoResultIsAFailure(t *testing.T) {
	t.Parallel()
	standIn(t, current, "exit 0").Fail(provider.Request{}, provider.Transient, "code 0 and no result")
	standIn(t, current, `echo "error: unknown option" >&2; exit 1`).Fail(provider.Request{}, provider.Fatal, "unknown option")
}

func TestAnAnswerThatPassedNoGatewayIsAFailure(t *testing.T) {
	t.Parallel()
	rig := standIn(t, current, success)
	rig.Env = rig.Env.With("ANTHROPIC_API_KEY", "dummy").With("ANTHROPIC_BASE_URL", modeltest.New(t).URL)
	rig.Fail(provider.Request{}, provider.Fatal, "without going through rein's gateway")
	if spent := rig.Account.Spent().Usage; spent != (meter.Usage{Input: 7, Output: 3}) {
		t.Errorf("charged %+v", spent)
	}
}

func TestALimitNoticeIsNeverTheAnswer(t *testing.T) {
	t.Parallel()
	rig := standIn(t, current, `echo '{"type":"result","subtype":"success","result":"Claude AI usage limit reached|1800000000"}'`)
	if at := rig.Fail(provider.Request{}, provider.UsageLimit).ResetsAt; !at.Equal(time.Unix(1800000000, 0)) {
		t.Errorf("resets at %v", at)
	}
	standIn(t, current, `echo '{"type":"result","subtype":"success","result":"I added a usage limit."}'`).Succeed(provider.Request{})
}

func TestTotalsUnderAnotherNameAreNotChargedAgain(t *testing.T) {
	t.Parallel()
	rig := standIn(t, current, `
echo '{"type":"assistant","message":{"id":"1","model":"claude-sonnet-5-5","usage":{"input_tokens":100,"output_tokens":1}}}'
echo '{"type":"result","result":"ok","modelUsage":{"alias":{"inputTokens":100,"outputTokens":1}}}'`)
	if rig.Succeed(provider.Request{}); rig.Account.Spent().Usage != (meter.Usage{Input: 100, Output: 1}) {
		t.Errorf("charged %+v", rig.Account.Spent())
	}
}

type counter struct{ bytes int }

func (c *counter) Write(p []byte) (int, error) {
	c.bytes += len(p)
	return len(p), nil
}

// It is not parallel, because it measures the heap.
func TestHugeOutputTakesBoundedMemory(t *testing.T) {
	rig := standIn(t, current, `
letters() { head -c "$1" /dev/zero | tr '\0' x; }
letters 100000000 >&2; letters 30000000; echo
printf '{"type":"result","result":"'; letters 70000000; echo '"}'`)
	var before, after runtime.MemStats
	var answer counter
	runtime.GC()
	runtime.ReadMemStats(&before)
	rig.Succeed(provider.Request{Answer: &answer})
	runtime.ReadMemStats(&after)
	if grown := int64(after.HeapSys) - int64(before.HeapSys); answer.bytes != 70_000_000 || grown > 60<<20 {
		t.Errorf("the answer has %d bytes, and the heap grew by %d MiB", answer.bytes, grown>>20)
	}
}
