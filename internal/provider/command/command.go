// Package command makes any program the agent: it is given the prompt, and what
// it prints is the answer.
package command

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/agent"
	"rein/internal/sys/proc"
	"rein/internal/sys/sandbox"
)

const tailSize = 4 << 10

type command struct {
	config     provider.Config
	asArgument bool
}

// New returns the provider named command, which sends the prompt on stdin.
func New(config provider.Config) provider.Provider { return &command{config: config} }

// NewCLI returns the provider named cli, which runs `<command> -p <prompt>`.
func NewCLI(config provider.Config) provider.Provider { return &command{config, true} }

func (*command) Capabilities() provider.Capabilities { return provider.Capabilities{Tools: true} }

func (c *command) find() ([]string, error) {
	if len(c.config.Command) == 0 {
		return nil, provider.Errorf(provider.Fatal, "the command provider has no program to run; set its `command` option")
	}
	return agent.Program{Install: "install it"}.Find(c.config)
}

func (c *command) Ready(context.Context) (provider.Status, error) {
	argv, err := c.find()
	if err != nil {
		return provider.Status{Hold: provider.Unmetered}, err
	}
	return provider.Status{Program: argv[0], Hold: provider.Unmetered}, nil
}

func (c *command) Ask(ctx context.Context, request *provider.Request) (provider.Reply, error) {
	reply := provider.Reply{Hold: provider.Unmetered}
	argv, err := c.find()
	if err != nil {
		return reply, err
	}
	err = request.Retry(ctx, filepath.Base(argv[0])+"'s vendor", func(func()) (err error) {
		reply, err = c.try(ctx, request, argv)
		return err
	})
	return reply, err
}

func (c *command) try(ctx context.Context, request *provider.Request, argv []string) (provider.Reply, error) {
	reply := provider.Reply{Hold: provider.Unmetered, Argv: argv, Model: cmp.Or(request.Model, c.config.Model, filepath.Base(argv[0]))}
	stdin := request.Prompt
	if c.asArgument {
		reply.Argv = slices.Concat(argv, []string{"-p", "<prompt>"})
		argv, stdin = slices.Concat(argv, []string{"-p", request.Prompt}), ""
	}
	// Output waits on disk, because what a failed program prints is not an answer.
	output, err := os.CreateTemp("", "rein-answer-")
	if err != nil {
		return reply, provider.Errorf(provider.Fatal, "making room for the answer: %v", err)
	}
	defer os.Remove(output.Name())
	defer output.Close()

	usage := meter.Usage{Input: meter.EstimateTokens(int64(len(request.Prompt))), Output: meter.OutputFloor}
	held, err := request.Meter.Reserve(ctx, reply.Model, usage)
	if err != nil {
		return reply, err
	}
	defer held.Release()
	failure := run(ctx, request, &reply, argv, stdin, &provider.Limited{To: output})
	size, err := output.Seek(0, io.SeekEnd)
	if err != nil {
		return reply, provider.Errorf(provider.Fatal, "reading the answer: %v", err)
	}
	usage.Output = meter.EstimateTokens(size)
	if provider.MayBeBilled(failure) {
		held.Estimate(reply.Model, usage)
	}
	if failure != nil {
		return reply, failure
	}
	return reply, request.Deliver(io.NewSectionReader(output, 0, size))
}

func run(ctx context.Context, request *provider.Request, reply *provider.Reply, argv []string, stdin string, output io.Writer) error {
	private, err := agent.NewPrivate()
	if err != nil {
		return err
	}
	defer os.RemoveAll(private)
	process := agent.NewProcess(ctx, request, argv, request.Env)
	// rein cannot know where a user's own program keeps its state.
	if process.Confine(request, private, agent.Fence{Anywhere: !request.Permissions.Scoped}) {
		reply.EnforcedBy = []string{sandbox.System()}
	}
	process.Command.Stderr = io.MultiWriter(process.Command.Stderr, teller{request})
	printed := proc.NewTail(tailSize)
	code, err := process.Run(strings.NewReader(stdin), io.MultiWriter(output, printed))
	if err != nil || code == 0 {
		return err
	}
	words := cmp.Or(process.Stderr(), process.Excerpt(printed.String()), "it printed nothing")
	failure := provider.Classify(0, fmt.Sprintf("%s exited with code %d: %s", filepath.Base(argv[0]), code, words))
	failure.OwnCommand = true
	if proc.CouldNotStart(code) {
		failure.Fault = provider.Fatal
	}
	return failure
}

type teller struct{ request *provider.Request }

func (t teller) Write(p []byte) (int, error) {
	t.request.Tell(string(p))
	return len(p), nil
}
