package media

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"rein/internal/meter"
	"rein/internal/provider"
)

// vendor is all that sets one HTTP API apart from the others.
type vendor struct {
	slug, name, mediaType string
	model, url            string // the defaults
	urlVariable           string // as the vendor's own SDK reads it
	headersVariable       string // likewise

	login  func(*environment) login
	create func(order) (path string, body object, err error)
	// refusal reads an error that the HTTP status does not tell. It may be nil.
	refusal func(reply gjson.Result) (refused, hopeless bool)

	// lengths lists the seconds that a model of video makes. It gives none for one that is not known.
	lengths func(model string) []int
	// formats lists those that a model gives, or that can be made of them. If it is nil, there is only the usual one.
	formats func(model string) []string

	// A vendor either answers with the file, or with a task.
	receive func(ctx context.Context, n *native, o order, reply io.Reader) (file string, err error)
	tasks   *tasks

	// realtime reports whether a model answers over OpenAI's Realtime API instead. It may be nil.
	realtime func(model string) bool
}

type object = map[string]any

// tasks is how a vendor that works on its own is asked for news.
type tasks struct {
	id   string // where in the reply to create it is
	path func(id string) string
	read func(reply gjson.Result) progress
	cost func(reply gjson.Result) meter.Money // of the reply to create. It may be nil.
}

// progress is zero while a task is unfinished.
type progress struct {
	done, failed bool
	url, reason  string
}

// login is how a driver proves who it is.
type login struct {
	requires, missing []string // variables
	origin            string
	secrets           []string
	sign              func(http.Header) error
}

// keyLogin sends the first of the variables that is set, after prefix in a header.
func keyLogin(header, prefix string, variables ...string) func(*environment) login {
	return func(env *environment) login {
		key, origin := env.lookup(variables...)
		l := login{requires: variables[:1], origin: origin, secrets: []string{key}, sign: func(h http.Header) error {
			h.Set(header, prefix+key)
			return nil
		}}
		if key == "" {
			l.missing = l.requires
		}
		return l
	}
}

func bearerLogin(variable string) func(*environment) login {
	return keyLogin("Authorization", "Bearer ", variable)
}

// native is the driver of a vendor's HTTP API.
type native struct {
	vendor
	account    login
	client     func() *http.Client
	headers    http.Header // the user's own
	badHeaders error
	interval   time.Duration // between polls
}

func newNative(v vendor, env *environment) *native {
	options := env.options(v.slug)
	v.model = cmp.Or(options.Model, v.model)
	v.url = strings.TrimRight(cmp.Or(options.URL, env.get(v.urlVariable), v.url), "/")
	n := &native{vendor: v, account: v.login(env), client: env.settings.Client, interval: pollInterval}
	config := provider.Config{Lookup: func(name string) (string, string) { return env.lookup(name) }}
	n.headers, n.badHeaders = config.Headers(variablePrefix(v.slug)+"_HEADERS", v.headersVariable)
	n.account.secrets = append(n.account.secrets, provider.HeaderSecrets(n.headers)...)
	return n
}

func (n *native) Info() Info {
	info := Info{
		Slug: n.slug, Name: n.name, Type: n.mediaType, Model: n.model, Tasks: n.tasks != nil,
		Requires: n.account.requires, Missing: append([]string{}, n.account.missing...), KeyOrigin: n.account.origin,
	}
	if base, err := url.Parse(n.url); err == nil {
		base.User = nil
		info.URL = base.String()
	}
	return info
}

func (n *native) ready() error {
	if missing := n.account.missing; len(missing) > 0 {
		return fmt.Errorf("media driver %s has no key: set %s in the environment, .env or %s; or rehearse with --provider fake",
			n.slug, strings.Join(missing, " and "), openclawFile)
	}
	if provider.WebAddress(n.url) == nil {
		return fmt.Errorf("the url of media driver %s is not a web address; start it with https://", n.slug)
	}
	return n.badHeaders
}

func (n *native) Invoke(ctx context.Context, r *Request) (string, error) {
	if err := n.ready(); err != nil {
		return "", err
	}
	if r.Task != "" {
		return n.await(ctx, r, r.Task)
	}
	o, err := order{Request: r}, n.checkFormat(r)
	if err != nil {
		return "", err
	}
	if o.shape, err = parseShape(r.Size); err != nil && n.mediaType != Audio {
		return "", err
	}
	if n.lengths != nil {
		o.seconds = o.nearestSeconds(n.lengths(o.Model))
	}
	if n.realtime != nil && n.realtime(o.Model) {
		return n.speakInRealtime(ctx, o)
	}
	if n.tasks == nil {
		return n.makeAtOnce(ctx, o)
	}
	id, err := n.submit(ctx, o)
	if err != nil {
		return "", err
	}
	return n.await(ctx, r, id)
}

func (n *native) makeAtOnce(ctx context.Context, o order) (string, error) {
	reply, err := n.place(ctx, o)
	if err != nil {
		return "", err
	}
	defer reply.Close()
	if err := o.Billed(Bill{}); err != nil {
		return "", err
	}
	file, err := n.receive(ctx, n, o, reply)
	if failed, ok := errors.AsType[*Error](err); ok {
		failed.Retry = false // it has been paid for, and there is no task to go back to
	}
	return file, err
}

// submitLimit is how long a vendor has to answer with a task's id.
const submitLimit = time.Minute

func (n *native) submit(ctx context.Context, o order) (id string, err error) {
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	// To hang up now would lose the id of work that is paid for.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), submitLimit)
	defer cancel()
	body, err := n.place(ctx, o)
	if err != nil {
		return "", err
	}
	defer body.Close()
	reply, err := n.readJSON(body)
	if err == nil && n.refusal != nil {
		if refused, _ := n.refusal(reply); refused {
			return "", errorf("%s refused: %s", n.slug, n.said(reply.Raw))
		}
	}
	id = reply.Get(n.tasks.id).String()
	bill := Bill{Task: id}
	if n.tasks.cost != nil {
		bill.USD = n.tasks.cost(reply)
	}
	if err := o.Billed(bill); err != nil {
		return "", err
	}
	if id == "" {
		return "", errorf("%s answered with no task id; %s", n.slug, unknownOutcome)
	}
	return id, nil
}

// patience is how many polls in a row may fail before the attempt does.
const patience = 4

// await polls a task until it ends, and fetches its file.
func (n *native) await(ctx context.Context, r *Request, id string) (string, error) {
	for failures := 0; ; {
		wait := n.interval
		news, err := n.poll(ctx, id)
		switch failed, _ := errors.AsType[*Error](err); {
		case ctx.Err() != nil:
			return "", context.Cause(ctx)
		case failed != nil && failed.Retry && failures+1 < patience:
			failures, wait = failures+1, max(wait, failed.RetryAfter)
		case err != nil:
			return "", err
		case news.failed || news.done && news.url == "":
			reason := n.excerpt(cmp.Or(strings.TrimSpace(news.reason), "it gave no file and no reason"))
			return "", &Error{Message: fmt.Sprintf("%s's task %s failed: %s", n.slug, id, reason), TaskOver: true}
		case news.done:
			return n.download(ctx, r, news.url)
		default:
			failures = 0
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
	}
}
