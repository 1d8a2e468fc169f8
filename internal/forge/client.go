package forge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"rein/internal/provider"
	"rein/internal/sys/awake"
	"rein/internal/sys/proc"
	"rein/internal/text/plain"
)

const (
	longestReply   = 64 << 20
	longestLog     = 64 << 10
	requestTimeout = 2 * time.Minute
	mostRedirects  = 5
)

// client makes the requests of one forge's API.
type client struct {
	http    *http.Client
	root    *url.URL // of the API, and the only origin that gets the token
	login   *login
	weather weather
	size    string // the parameter that asks for the largest page
}

type request struct {
	method, path string // the path follows the API's root, unless it is a whole address
	body         any
	// text asks for the end of a reply that is not JSON, and that may be kept on another host.
	text int
	// landed is for a request that must not be doubled. It says whether one whose reply was lost took effect.
	landed func() (bool, error)
}

type reply struct {
	status int
	header http.Header
	body   string
}

func (r reply) json() gjson.Result { return gjson.Parse(r.body) }

// object is the body of a request.
type object = map[string]any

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

func (c *client) get(ctx context.Context, path string) (gjson.Result, error) {
	return c.send(ctx, http.MethodGet, path, nil)
}

// send is for a request that does no harm if it is repeated.
func (c *client) send(ctx context.Context, method, path string, body any) (gjson.Result, error) {
	r, err := c.do(ctx, request{method: method, path: path, body: body})
	return r.json(), err
}

// tail returns the last bytes of a text.
func (c *client) tail(ctx context.Context, path string, most int) (string, error) {
	r, err := c.do(ctx, request{method: http.MethodGet, path: path, text: most})
	return r.body, err
}

// do makes a request until it is answered. The reply is empty if the request is found to have landed.
func (c *client) do(ctx context.Context, q request) (reply, error) {
	wait, renewed := c.weather.begin(), false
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
		if q.landed != nil && !limited {
			if landed, err := q.landed(); landed || err != nil {
				return reply{}, err
			}
		}
	}
}

// checkForm keeps a proxy's page from being read as an empty list, or as a pull request with no checks.
func (c *client) checkForm(q request, r reply) error {
	if q.text > 0 || r.status == http.StatusNoContent || gjson.Valid(r.body) {
		return nil
	}
	return fmt.Errorf("%s did not answer %s with JSON; check the forge's address, and any proxy", c.root.Host, q.place())
}

func (q request) place() string {
	path, _, _ := strings.Cut(q.path, "?")
	return q.method + " " + path
}

func (c *client) refused(q request, r reply) error {
	var words []string
	for _, path := range []string{"message", "error", "error_description", "errors"} {
		if said := r.json().Get(path).String(); said != "" && gjson.Valid(r.body) {
			words = append(words, said)
		}
	}
	said := provider.Excerpt(cmp.Or(strings.Join(words, ": "), http.StatusText(r.status)), c.login.secrets()...)
	e := &refusal{status: r.status, said: fmt.Sprintf("%s answered %s with %d: %s", c.root.Host, q.place(), r.status,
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
	address := q.path
	if strings.HasPrefix(address, "/") {
		address = c.root.String() + address
	}
	for hops := 0; ; hops++ {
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
			return reply{response.StatusCode, response.Header, tail.String()}, err
		}
		address = next.String()
	}
}

func (c *client) follows(q request, status int, next *url.URL) bool {
	keepsMethod := status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
	if status/100 != 3 || q.method != http.MethodGet && !keepsMethod {
		return false
	}
	alike := next.Scheme == c.root.Scheme && isLoopback(next.Hostname()) == isLoopback(c.root.Hostname())
	return origin(next) == origin(c.root) || q.text > 0 && alike
}

func (c *client) start(ctx context.Context, q request, address string) (*http.Response, error) {
	var body io.Reader
	if q.body != nil {
		data, err := json.Marshal(q.body)
		if err != nil {
			return nil, err
		}
		body = bytes.NewReader(data)
	}
	r, err := http.NewRequestWithContext(ctx, q.method, address, body)
	if err != nil {
		return nil, err
	}
	r.Header.Set("User-Agent", "rein")
	if q.text == 0 {
		r.Header.Set("Accept", "application/json")
	}
	if body != nil {
		r.Header.Set("Content-Type", "application/json")
	}
	if origin(r.URL) == origin(c.root) {
		c.login.sign(r)
	}
	return c.http.Do(r)
}

// list returns all the items of a list. The field names it, if the reply is an object.
func (c *client) list(ctx context.Context, path, field string) (items []gjson.Result, err error) {
	err = c.each(ctx, path, field, func(item gjson.Result) bool {
		items = append(items, item)
		return true
	})
	return items, err
}

// first returns the first item that fits, and reads no page after it.
func (c *client) first(ctx context.Context, path string, fits func(gjson.Result) bool) (found gjson.Result, err error) {
	err = c.each(ctx, path, "", func(item gjson.Result) bool {
		if fits(item) {
			found = item
		}
		return !found.Exists()
	})
	return found, err
}

var nextLink = plain.Pattern(`<[^>?]*\?([^>]*)>\s*;\s*rel="next"`)

// each visits items while visit returns true. It takes only the query from the link to the next page, since a forge
// behind a proxy may not know its own address.
func (c *client) each(ctx context.Context, path, field string, visit func(gjson.Result) bool) error {
	path, query, _ := strings.Cut(path, "?")
	query = strings.TrimPrefix(query+"&"+c.size, "&")
	for page, seen, next, last := 1, 0, query, ""; ; page++ {
		r, err := c.do(ctx, request{method: http.MethodGet, path: path + "?" + next})
		if err != nil || r.body == last {
			return err
		}
		items := r.json().Get(cmp.Or(field, "@this")).Array()
		for _, item := range items {
			if !visit(item) {
				return nil
			}
		}
		seen, last = seen+len(items), r.body
		total, _ := strconv.Atoi(r.header.Get("X-Total-Count"))
		switch link := nextLink().FindStringSubmatch(strings.Join(r.header.Values("Link"), ",")); {
		case link != nil:
			next = link[1]
		case r.header.Get("X-Next-Page") != "", len(items) > 0 && seen < total:
			next = query + "&page=" + strconv.Itoa(page+1)
		default:
			return nil
		}
	}
}
