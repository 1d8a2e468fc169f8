package agent

import (
	"cmp"
	"context"
	"sync"

	"rein/internal/provider"
)

// Driver is what sets one agent program apart from the others.
type Driver struct {
	Program      Program
	Capabilities provider.Capabilities
	// Access says how calls of the model, which may be empty, are paid for.
	Access func(config provider.Config, model string) (Access, error)
	// Headers is the variable from which the program reads the user's own headers, if it has one.
	Headers string
	// Login says how to tell whether a person has logged in to the program.
	Login Login
	// Tiers, if it is set, gives the tiers of a program whose models depend on how it is paid for.
	Tiers func(config provider.Config) map[string]string
	// Model is the id that the program is to be given for l.Model, which may be empty or an alias.
	Model func(l *Invocation) string
	// Launch completes l, and runs it.
	Launch func(ctx context.Context, l *Invocation) error
	// Open completes l so that it shows l.From to a person, and calls Interact.
	Open func(ctx context.Context, l *Invocation) error
	// Probe completes l, and calls Try. It takes the place of Open and Login for a program that rein knows only by its command.
	Probe func(ctx context.Context, l *Invocation) error
}

// New returns the provider of an agent program.
func New(config provider.Config, driver Driver) provider.Provider {
	can := sync.OnceValue(func() provider.Capabilities {
		can := driver.Capabilities
		if driver.Tiers != nil {
			can.Tiers = driver.Tiers(config)
		}
		return can
	})
	d := &driven{config: config, driver: driver, can: can}
	if driver.Probe != nil {
		return probed{d}
	}
	return familiar{d}
}

// familiar is the provider of a program whose login and whose terminal rein knows.
type familiar struct{ *driven }

type driven struct {
	config provider.Config
	driver Driver
	can    func() provider.Capabilities
	known  knownAccount
}

func (d *driven) Capabilities() provider.Capabilities { return d.can() }

func (d *driven) locate(ctx context.Context) (argv []string, version string, err error) {
	if argv, err = d.driver.Program.Find(d.config); err == nil && d.driver.Program.Oldest != "" {
		version, err = d.driver.Program.Version(ctx, d.config, argv)
	}
	return argv, version, err
}

func (d *driven) Ready(ctx context.Context) (provider.Status, error) {
	argv, version, err := d.locate(ctx)
	access, accessErr := d.driver.Access(d.config, "")
	status := provider.Status{Version: version, Billing: d.billing(ctx, access), KeyOrigin: access.KeyOrigin, Hold: access.hold()}
	if access.Kind == Subscription && status.Billing == API {
		status.KeyOrigin = d.driver.Program.Name + "'s own login"
	}
	if len(argv) > 0 {
		status.Program = argv[0]
	}
	return status, cmp.Or(err, accessErr)
}

func (d *driven) Ask(ctx context.Context, request *provider.Request) (reply provider.Reply, err error) {
	l, err := d.invocation(ctx, request, &reply)
	if err == nil {
		err = d.agree(ctx, l)
	}
	if err == nil {
		err = d.persist(ctx, l)
	}
	return reply, err
}

// invocation finds the program, its model and its means of payment.
func (d *driven) invocation(ctx context.Context, request *provider.Request, reply *provider.Reply) (l *Invocation, err error) {
	l = &Invocation{
		Request: request, Config: d.config, Reply: reply, Name: d.driver.Program.Name,
		Model: cmp.Or(request.Model, d.config.Model), Prompt: request.Prompt, Settings: preferring(request.Env, d.config),
	}
	if l.Argv, reply.Version, err = d.locate(ctx); err != nil {
		return nil, err
	}
	if l.Access, err = d.driver.Access(l.Settings, l.Model); err != nil {
		return nil, err
	}
	reply.Hold, l.Env = l.Access.hold(), l.Access.onNetwork(l.Access.apply(request), d.config, d.driver.Headers)
	if l.Access.Kind == Subscription { // It gets its own login, which may be in a .env, and no other program's.
		l.Env = l.Env.Inherit(d.config, d.driver.Login.Token)
	}
	l.From, err = parseConversation(l.Name, request.Continue)
	l.Model = d.driver.Model(l) // The program is not left to choose, since its next version would choose another.
	return l, err
}
