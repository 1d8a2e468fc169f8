package media

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"rein/internal/provider"
	"rein/internal/text/secret"
)

// The most that is read of a reply.
const (
	largestError = 64 << 10
	largestJSON  = 128 << 20 // it may hold an image
	largestFile  = 4 << 30
)

const unknownOutcome = "it may have taken the work on, so that is counted and not sent again; a resume sends it again"

// send makes one call of the vendor's API, with the key.
func (n *native) send(ctx context.Context, method, path string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, n.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if request.Header, err = n.header(); err != nil {
		return nil, err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	return n.client().Do(request)
}

// header has the key, and then the user's own headers.
func (n *native) header() (http.Header, error) {
	header := http.Header{}
	err := n.account.sign(header)
	maps.Copy(header, n.headers)
	return header, err
}

// place sends the call that costs money. If its outcome is unknown it is billed,
// and its error is not one to retry.
func (n *native) place(ctx context.Context, o order) (io.ReadCloser, error) {
	path, fields, err := n.create(o)
	if err != nil {
		return nil, err
	}
	body, _ := json.Marshal(fields) // texts and numbers
	var sent atomic.Bool
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }})
	response, err := n.send(traced, http.MethodPost, path, body)
	switch {
	case err != nil && !sent.Load():
		return nil, n.unreachable(err)
	case err != nil:
		return nil, cmp.Or[error](o.Billed(Bill{}), errorf("%s did not answer (%s); %s", n.slug, n.cause(err), unknownOutcome))
	case response.StatusCode/100 == 2:
		return response.Body, nil
	}
	defer response.Body.Close()
	refusal := n.refused(response)
	if provider.GaveUpWaiting(response.StatusCode) {
		return nil, cmp.Or[error](o.Billed(Bill{}), errorf("%s; %s", refusal.Message, unknownOutcome))
	}
	return nil, refusal
}

func (n *native) poll(ctx context.Context, id string) (progress, error) {
	ctx, cancel := context.WithTimeout(ctx, submitLimit)
	defer cancel()
	response, err := n.send(ctx, http.MethodGet, n.tasks.path(id), nil)
	if err != nil {
		return progress{}, n.unreachable(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		refusal := n.refused(response)
		refusal.TaskOver = response.StatusCode == http.StatusNotFound
		return progress{}, refusal
	}
	reply, err := n.readJSON(response.Body)
	if err != nil {
		return progress{}, err
	}
	if n.refusal != nil {
		if refused, hopeless := n.refusal(reply); refused {
			return progress{}, errorf("%s refused: %s", n.slug, n.said(reply.Raw)).retried(!hopeless)
		}
	}
	return n.tasks.read(reply), nil
}

func (n *native) readJSON(body io.Reader) (gjson.Result, error) {
	data, err := io.ReadAll(io.LimitReader(body, largestJSON))
	if err != nil {
		return gjson.Result{}, errorf("%s's answer was cut off: %s", n.slug, n.cause(err)).retried(true)
	}
	if !json.Valid(data) {
		return gjson.Result{}, errorf("%s's answer is not JSON, so check its url: %s", n.slug, n.excerpt(string(data))).retried(true)
	}
	return gjson.ParseBytes(data), nil
}

// refused classes a response that is not a success.
func (n *native) refused(response *http.Response) *Error {
	data, _ := io.ReadAll(io.LimitReader(response.Body, largestError)) // the status is enough to go on
	class := provider.ClassifyResponse(response, string(data))
	e := errorf("%s answered %d", n.slug, response.StatusCode).retried(class.Fault == provider.Transient)
	if said := n.said(string(data)); said != "" {
		e.Message += ": " + said
	}
	if n.refusal != nil {
		_, hopeless := n.refusal(gjson.ParseBytes(data))
		e.Retry = e.Retry && !hopeless
	}
	switch code := response.StatusCode; {
	case e.Retry:
		e.RetryAfter = class.RetryAfter
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		e.Message += "; check " + strings.Join(n.account.requires, " and ") + ", from " + n.account.origin
	case code/100 == 3:
		e.Message += "; a key follows no redirect, so set the driver's url to the final address"
	}
	return e
}

// said finds the words in an error's body, of whichever vendor.
func (n *native) said(body string) string {
	for _, path := range []string{"error.message", "error", "message", "detail"} {
		if found := gjson.Get(body, path); found.Type == gjson.String && !gjson.Get(body, "issues").Exists() {
			return n.excerpt(found.Str)
		}
	}
	return n.excerpt(body)
}

func (n *native) excerpt(text string) string {
	return provider.Excerpt(secret.WithoutTokens(text), n.account.secrets...)
}

func (n *native) cause(err error) string { return n.excerpt(provider.WithoutAddress(err).Error()) }

func (n *native) unreachable(err error) *Error {
	failure := provider.Unreachable(n.slug, err, n.account.secrets...)
	return errorf("%s", failure.Message).retried(failure.Fault == provider.Transient)
}

// download fetches a result with no key, wherever it is.
func (n *native) download(ctx context.Context, r *Request, address string) (string, error) {
	failed := func(cause string) *Error { return errorf("downloading %s's file: %s", n.slug, cause).retried(true) }
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || provider.WebAddress(address) == nil {
		return "", failed("it is not at a web address").retried(false)
	}
	client := n.client()
	client.CheckRedirect = nil
	response, err := client.Do(request)
	if err != nil {
		failure := provider.Unreachable(request.URL.Host, err, n.account.secrets...)
		return "", failed(failure.Message).retried(failure.Fault == provider.Transient)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", failed("its host answered " + n.excerpt(response.Status))
	}
	file, err := n.keep(r, "", response.Body)
	if err != nil {
		return "", failed(n.cause(err))
	}
	return file, nil
}

// keep saves what a vendor gave as a file of the given format, or else of the one that it looks like.
func (n *native) keep(r *Request, format string, content io.Reader) (string, error) {
	buffered := bufio.NewReader(http.MaxBytesReader(nil, io.NopCloser(content), largestFile))
	head, err := buffered.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	family, looksLike, _ := strings.Cut(http.DetectContentType(head), "/")
	if family == "text" { // as an empty file is, and a proxy's error page
		return "", errorf("%s gave no %s, but %q", n.slug, n.mediaType, n.excerpt(string(head)))
	}
	if family != n.mediaType {
		looksLike = usualFormat[n.mediaType]
	}
	return r.save(cmp.Or(format, looksLike), buffered)
}

var usualFormat = map[string]string{Image: "png", Video: "mp4", Audio: "mp3"}
