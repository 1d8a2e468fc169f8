package forge

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"rein/internal/provider"
	"rein/internal/sys/awake"
	"rein/internal/sys/proc"
)

const (
	longestReply   = 64 << 20
	longestLog     = 64 << 10
	requestTimeout = 2 * time.Minute
	mostRedirects  = 5
)

// client is the http.RoundTripper under a forge's library. It signs a request, repeats it through bad weather, and
// follows its redirects, so the library sees only a success or one of this package's errors.
type client struct {
	http    *http.Client
	root    *url.URL // of the API, and the only origin that gets the token
	login   *login
	weather weather
}

// needs are what a call asks of the client. They pass through the library in the call's context.
type needs struct {
	// text asks for the end of a reply that is not JSON, and that may be kept on another host.
	text int
	// query has parameters that the library has no option for.
	query url.Values
	// landed is for a request that must not be doubled. It says whether one whose reply was lost took effect.
	landed func() (bool, error)
}

type needsKey struct{}

func (n needs) in(ctx context.Context) context.Context { return context.WithValue(ctx, needsKey{}, n) }

// errLanded ends a request that took effect, though its reply was lost.
var errLanded = errors.New("the request had arrived")

type request struct {
	needs
	method  string
	address *url.URL
	header  http.Header
	body    []byte
}

type reply struct {
	status int
	header http.Header
	body   string
}

func (r reply) json() gjson.Result { return gjson.Parse(r.body) }

// refusal is an answer that waiting will not change.
type refusal struct {
	status int
	said   string
	kind   error
}

func (r *refusal) Error() string { return r.said }
func (r *refusal) Unwrap() error { return r.kind }

func statusOf(err error) int {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.status
	}
	return 0
}

// hidden reports whether what was asked for is missing, or not for this login to see.
func hidden(err error) bool { return errors.Is(err, ErrNotFound) || errors.Is(err, ErrForbidden) }

// forLibrary has no proxy or certificates of its own, since those are in c.http.
func (c *client) forLibrary() *http.Client { return &http.Client{Transport: c} }

func (c *client) RoundTrip(asked *http.Request) (_ *http.Response, err error) {
	q := request{method: asked.Method, address: asked.URL, header: asked.Header}
	q.needs, _ = asked.Context().Value(needsKey{}).(needs)
	if q.query != nil {
		address, query := *asked.URL, asked.URL.Query()
		maps.Copy(query, q.query)
		q.address, address.RawQuery = &address, query.Encode()
	}
	if asked.Body != nil {
		defer asked.Body.Close()
		if q.body, err = io.ReadAll(asked.Body); err != nil {
			return nil, err
		}
	}
	r, err := c.do(asked.Context(), q)
	if err != nil {
		return nil, err
	}
	return &http.Response{
		StatusCode: r.status, Header: r.header, Body: io.NopCloser(strings.NewReader(r.body)), Request: asked,
	}, nil
}

// do makes a request until it is answered.
func (c *client) do(ctx context.Context, q request) (reply, error) {
	wait, renewed, unsure := c.weather.begin(), false, false
	for {
		r, err := c.exchange(ctx, q)
		var pause time.Duration
		limited := false
		switch {
		case ctx.Err() != nil:
			return reply{}, context.Cause(ctx)
		case err != nil:
			failure := provider.Unreachable(c.root.Host, err, c.login.secrets()...)
			if err = errors.New(failure.Message); !failure.Outage {
				return reply{}, err
			}
		case r.status < http.StatusMultipleChoices:
			return r, c.checkForm(q, r)
		case r.status == http.StatusUnauthorized && !renewed && c.login.renew(ctx):
			renewed = true
			continue
		default:
			err = c.refused(q, r)
			pause, limited = rateLimit(r)
			if !limited && !isOutage(r.status) {
				return reply{}, err
			}
		}
		if err := wait.after(ctx, err, pause, limited); err != nil {
			return reply{}, err
		}
		// An attempt whose reply was lost may take effect late, as during the wait that a later one was told to make.
		if unsure = unsure || !limited; unsure && q.landed != nil {
			if landed, err := q.landed(); landed || err != nil {
				return reply{}, cmp.Or(err, errLanded)
			}
		}
	}
}

// checkForm keeps a proxy's page from being read as an empty list, or as a pull request with no checks.
func (c *client) checkForm(q request, r reply) error {
	if q.text > 0 || r.status == http.StatusNoContent || gjson.Valid(r.body) {
		return nil
	}
	return fmt.Errorf("%s did not answer %s with JSON; check the forge's address, and any proxy", c.root.Host, c.place(q))
}

func (c *client) place(q request) string {
	return q.method + " " + strings.TrimPrefix(q.address.EscapedPath(), c.root.Path)
}

func (c *client) refused(q request, r reply) error {
	var words []string
	for _, path := range []string{"message", "error", "error_description", "errors"} {
		if said := r.json().Get(path).String(); said != "" && gjson.Valid(r.body) {
			words = append(words, said)
		}
	}
	said := provider.Excerpt(cmp.Or(strings.Join(words, ": "), http.StatusText(r.status)), c.login.secrets()...)
	e := &refusal{status: r.status, said: fmt.Sprintf("%s answered %s with %d: %s", c.root.Host, c.place(q), r.status,
		said)}
	remedy := ""
	switch _, limited := rateLimit(r); {
	case limited:
	case r.status == http.StatusUnauthorized:
		e.kind, remedy = ErrLogin, "; "+c.login.source()+" may have expired, so "+c.login.remedy
	case r.status == http.StatusForbidden:
		e.kind, remedy = ErrForbidden, "; check the rights and the scopes of "+c.login.source()
	case r.status == http.StatusNotFound, r.status == http.StatusGone:
		e.kind, remedy = ErrNotFound, "; it does not exist, or "+c.login.source()+" may not see it"
	case r.status < http.StatusBadRequest:
		e.said += "; rein takes a token to no other address, so correct the remote or " + urlVariable
	}
	if e.kind != nil {
		e.said = e.kind.Error() + ": " + e.said + remedy
	}
	return e
}

// exchange makes one attempt. It follows a redirect on the forge itself, as for a repository that was renamed.
// Only a text is followed elsewhere, and without the token.
func (c *client) exchange(ctx context.Context, q request) (reply, error) {
	ctx, timer, cancel := awake.WithTimeout(ctx, requestTimeout, errors.New("it was silent for "+requestTimeout.String()))
	defer cancel()
	for hops, address := 0, q.address; ; hops++ {
		response, err := c.start(ctx, q, address)
		if err != nil {
			return reply{}, err
		}
		tail := proc.NewTail(longestReply)
		if q.text > 0 && response.StatusCode < http.StatusMultipleChoices {
			tail = proc.NewTail(q.text)
		}
		_, err = io.Copy(tail, timer.Listening(response.Body))
		response.Body.Close()
		next, nowhere := response.Location()
		if err != nil || nowhere != nil || hops == mostRedirects || !c.follows(q, response.StatusCode, next) {
			return q.heard(reply{response.StatusCode, response.Header, tail.String()}), err
		}
		address = next
	}
}

// heard gives a failure of GraphQL the status that it would have elsewhere. It comes with that of a success.
func (q request) heard(r reply) reply {
	if r.status != http.StatusOK || q.method != http.MethodPost || !strings.HasSuffix(q.address.Path, "/graphql") {
		return r
	}
	switch failure := r.json().Get("errors.0"); {
	case strings.HasPrefix(failure.Get("type").String(), "RATE_LIMIT"):
		r.status = http.StatusTooManyRequests
	case failure.Exists():
		r.status = http.StatusForbidden
	}
	return r
}

func (c *client) follows(q request, status int, next *url.URL) bool {
	keepsMethod := status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
	if status/100 != 3 || q.method != http.MethodGet && !keepsMethod {
		return false
	}
	alike := next.Scheme == c.root.Scheme && isLoopback(next.Hostname()) == isLoopback(c.root.Hostname())
	return origin(next) == origin(c.root) || q.text > 0 && alike
}

func (c *client) start(ctx context.Context, q request, address *url.URL) (*http.Response, error) {
	r, err := http.NewRequestWithContext(ctx, q.method, address.String(), bytes.NewReader(q.body))
	if err != nil {
		return nil, err
	}
	maps.Copy(r.Header, q.header)
	r.Header.Set("User-Agent", "rein")
	if origin(r.URL) == origin(c.root) {
		c.login.sign(r)
	}
	return c.http.Do(r)
}
