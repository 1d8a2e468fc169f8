package agent

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/gateway"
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
	// Launch completes l, and runs it.
	Launch func(ctx context.Context, l *Invocation) error
}

// New returns the provider of an agent program.
func New(config provider.Config, driver Driver) provider.Provider { return &driven{config, driver} }

type driven struct {
	config provider.Config
	driver Driver
}

func (d *driven) Capabilities() provider.Capabilities { return d.driver.Capabilities }

func (d *driven) locate(ctx context.Context) (argv []string, version string, err error) {
	if argv, err = d.driver.Program.Find(d.config); err == nil {
		version, err = d.driver.Program.Version(ctx, d.config, argv)
	}
	return argv, version, err
}

func (d *driven) Ready(ctx context.Context) (provider.Status, error) {
	argv, version, err := d.locate(ctx)
	access, accessErr := d.driver.Access(d.config, "")
	status := provider.Status{Version: version, Billing: access.Kind, KeyOrigin: access.KeyOrigin, Hold: access.hold()}
	if len(argv) > 0 {
		status.Program = argv[0]
	}
	return status, cmp.Or(err, accessErr)
}

func (d *driven) Ask(ctx context.Context, request *provider.Request) (reply provider.Reply, err error) {
	l := Invocation{
		Request: request, Config: d.config, Reply: &reply, Name: d.driver.Program.Name,
		Model: cmp.Or(request.Model, d.config.Model), Prompt: request.Prompt,
	}
	if l.Argv, reply.Version, err = d.locate(ctx); err != nil {
		return reply, err
	}
	if l.Access, err = d.driver.Access(preferring(request.Env, d.config), l.Model); err != nil {
		return reply, err
	}
	reply.Hold, l.Env = l.Access.hold(), l.Access.onNetwork(l.Access.apply(request), d.config, d.driver.Headers)
	if l.Access.Kind == Subscription { // The login may be in a .env.
		l.Env = l.Env.Inherit(d.config, d.driver.Login.Token)
	}
	if l.From, err = parseConversation(l.Name, request.Continue); err != nil {
		return reply, err
	}
	err = d.persist(ctx, l)
	return reply, err
}

// What a program is told when it is started again within one attempt.
const (
	afterPause = "You were paused while the budget was checked, so your last tool call may not have finished. Carry on with the task."
	afterCut   = "Your last reply was cut off by a length limit, which has now been raised. Nobody has seen it: give it again, whole, and carry on with the task."
)

// ErrCollided is joined to the error of a program that could not start because
// another was setting up the state that they share.
var ErrCollided = errors.New("another start of the program was in the way")

const mostCollisions = 4

// persist launches the program again for as long as nothing is wrong but an
// allowance, which the cap may yet grant, or a start that came to nothing.
func (d *driven) persist(ctx context.Context, l Invocation) error {
	floor, collisions := int64(0), 0
	for {
		reached, progressed, err := d.launch(ctx, l, floor)
		cut, wasCut := errors.AsType[*gateway.CutError](err)
		switch {
		case wasCut:
			if floor = cut.Limit * meter.FloorGrowth; progressed && reached != nil {
				l.From, l.Prompt = reached, afterCut
			}
		case errors.Is(err, ErrCollided) && collisions < mostCollisions:
			collisions++
		case errors.Is(err, ErrUnfunded) && reached != nil:
			l.From, l.Prompt = reached, afterPause
		case errors.Is(err, ErrUnknownSession) && l.From.Unfinished:
			l.From, l.Prompt = l.From.Parent, l.Request.Prompt
		case errors.Is(err, ErrUnknownSession):
			return provider.Errorf(provider.Fatal,
				"%s no longer has the conversation %s; run the step that began it again, with `rein resume --from`", l.Name, l.From.Session)
		default:
			return err
		}
	}
}

// launch gives one start of the program its own folder and gateway, and says
// whether that gateway saw a call through.
func (d *driven) launch(ctx context.Context, l Invocation, floor int64) (reached *Conversation, progressed bool, err error) {
	if l.Private, err = NewPrivate(); err != nil {
		return nil, false, err
	}
	defer os.RemoveAll(l.Private)
	l.Argv, l.Config.StateDir = slices.Clip(l.Argv), cmp.Or(l.Config.StateDir, filepath.Join(l.Private, "state"))
	if err := os.MkdirAll(l.Config.StateDir, 0o700); err != nil {
		return nil, false, l.Unprepared(err)
	}
	l.Config.CacheDir, l.Prompt = cmp.Or(l.Config.CacheDir, l.Config.StateDir), l.whereFilesAre()+l.Prompt
	ctx, l.stop = context.WithCancelCause(ctx)
	defer l.stop(nil)
	if vendor := l.Access.Vendor; vendor != nil {
		l.Gateway, err = gateway.Open(gateway.Config{Vendor: *vendor, Meter: l.Request.Meter, MaxOutput: l.Config.MaxTokens, Floor: floor, Stop: l.stop})
		if err != nil {
			return nil, false, l.Unprepared(err)
		}
		defer l.Gateway.Close()
	}
	if err = d.driver.Launch(ctx, &l); l.Reached != nil && !errors.Is(err, ErrUnknownSession) {
		if reached = l.Reached; err == nil {
			reached.Unfinished, reached.Parent = false, nil
		}
		l.Reply.Session, l.Reply.Conversation = reached.Session, reached.encode()
	}
	if l.Gateway == nil {
		return reached, false, err
	}
	if err == nil && l.Gateway.Model() == "" {
		err = provider.Errorf(provider.Fatal,
			"%s answered without a call through rein's gateway, so its cost is unknown; if its settings send it elsewhere, use `billing: subscription`", l.Name)
	}
	l.Reply.Model = cmp.Or(l.Gateway.Model(), l.Reply.Model)
	return reached, l.Gateway.Model() != "", err
}
