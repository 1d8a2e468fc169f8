package command_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"rein/internal/flow"
	"rein/internal/meter/metertest"
	"rein/internal/provider"
	"rein/internal/provider/command"
	"rein/internal/provider/modelapi"
	"rein/internal/provider/modeltest"
	"rein/internal/provider/providertest"
)

// TestMain lets the test binary be a user's program, which passes its input to a model.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "relay" {
		os.Exit(m.Run())
	}
	prompt, err := io.ReadAll(os.Stdin)
	if err == nil {
		model := modelapi.NewAnthropic(provider.Config{Lookup: func(name string) (string, string) { return os.Getenv(name), "" }})
		_, err = model.Ask(context.Background(), &provider.Request{Prompt: string(prompt), Answer: os.Stdout, Meter: new(metertest.Account).Meter()})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	providertest.Run(t, func(t *testing.T, replies ...modeltest.Reply) *providertest.Rig {
		self, err := os.Executable()
		if err != nil {
			t.Fatal(err)
		}
		server := modeltest.New(t, replies...)
		env := append(server.Env(t), "GOCOVERDIR="+t.TempDir())
		return providertest.NewRig(t, command.New, flow.Provider{Command: []string{self, "relay"}}, server, env)
	})
}

func shell(t *testing.T, build func(provider.Config) provider.Provider, script string) *providertest.Rig {
	return providertest.NewRig(t, build, flow.Provider{Command: []string{"sh", "-c", script, "sh"}}, nil, []string{"PATH=/usr/bin:/bin"})
}

func TestCLIPassesThePromptAsAnArgument(t *testing.T) {
	t.Parallel()
	rig := shell(t, command.NewCLI, `cat; printf '%s|' "$@"`)
	got := rig.Succeed(provider.Request{Prompt: "a $(b) 'c'", Idle: time.Minute})
	if got.Answer != "-p|a $(b) 'c'|" || got.Argv[len(got.Argv)-1] != "<prompt>" {
		t.Errorf("got %+v", got)
	}
	rig.Fail(provider.Request{Prompt: strings.Repeat("x", 5<<20)}, provider.Fatal, "stdin")
}

func TestAFiveMegabytePromptArrivesOnStdin(t *testing.T) {
	t.Parallel()
	got := shell(t, command.New, "wc -c").Succeed(provider.Request{Prompt: strings.Repeat("x", 5_000_000)})
	if strings.TrimSpace(got.Answer) != "5000000" {
		t.Errorf("the program got %s bytes", got.Answer)
	}
}

func TestFailures(t *testing.T) {
	t.Parallel()
	shell(t, command.New, "echo 'usage limit reached'; exit 1").Fail(provider.Request{}, provider.UsageLimit)
	shell(t, command.New, "echo half; echo broke >&2; exit 3").Fail(provider.Request{}, provider.Transient, "code 3: broke")
	shell(t, command.New, "no-such-program").Fail(provider.Request{}, provider.Fatal, "no-such-program")
	providertest.NewRig(t, command.New, flow.Provider{Command: []string{"./gone"}}, nil, nil).Fail(provider.Request{}, provider.Fatal, "./gone")
}

func TestACallThatFailsIsChargedUnlessItWasRefused(t *testing.T) {
	t.Parallel()
	for script, billed := range map[string]bool{
		"echo half of an answer; exit 3": true, "echo 'rate limit' >&2; exit 1": false, "no-such-program": false,
	} {
		rig := shell(t, command.New, script)
		if failed := rig.Ask(provider.Request{}).Err != nil; !failed || (rig.Account.Spent().Usage.Output > 0) != billed ||
			rig.Account.Spent().Estimated != billed {
			t.Errorf("%s was charged %+v", script, rig.Account.Spent())
		}
	}
}
