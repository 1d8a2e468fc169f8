// Package modeltest is a model server for tests. It listens on loopback, speaks
// the vendors' wire formats, plays scripted replies and keeps its own bill. It
// shares no code with the packages that read those formats.
package modeltest

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"rein/internal/meter"
)

// Server is a running model server.
type Server struct {
	URL string // with no path
	// Count is its answer to a request for a count of tokens. While it is zero, the server cannot count.
	Count atomic.Int64

	choose  func(Request) Reply
	closing chan struct{}

	mu       sync.Mutex
	requests []Request
	bill     Bill
}

// Bill is what the server has charged, at the built-in prices.
type Bill struct {
	Calls int
	Usage meter.Usage
	USD   meter.Money
}

// format is one wire format.
type format struct {
	name   string
	path   string // what its path contains
	parse  func(r *Request) error
	events func(a *answer) (opening, closing []object) // the reply is cut or stalled between them
	whole  func(a *answer) object
	last   string // the data that ends a stream, if any
}

var formats = []format{
	{name: "anthropic", path: "/messages", parse: parseRequest, events: anthropicEvents, whole: anthropicWhole},
	{name: "chat", path: "/chat/completions", parse: parseRequest, events: chatEvents, whole: chatWhole, last: "[DONE]"},
	{name: "responses", path: "/responses", parse: parseRequest, events: responsesEvents, whole: responsesWhole},
	{name: "gemini", path: "enerateContent", parse: parseGemini, events: geminiEvents, whole: geminiWhole},
}

var countingPaths = []string{"/count_tokens", "/input_tokens", ":countTokens"}

// New starts a server that gives the replies in order, and then the last one again.
func New(t testing.TB, replies ...Reply) *Server {
	return Choose(t, func(r Request) Reply {
		if len(replies) == 0 {
			return Reply{Status: http.StatusBadRequest, Error: "no reply is scripted"}
		}
		return replies[min(r.Index, len(replies)-1)]
	})
}

// Choose starts a server that asks choose for each reply. Calls of choose may
// overlap, and may block.
func Choose(t testing.TB, choose func(Request) Reply) *Server {
	s := &Server{choose: choose, closing: make(chan struct{})}
	listener := httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = listener.URL
	t.Cleanup(func() {
		close(s.closing)
		listener.CloseClientConnections()
		listener.Close()
	})
	return s
}

// Requests returns the model requests so far, in order of arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Bill returns what has been charged so far. A reply is charged in full as it starts.
func (s *Server) Bill() Bill {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bill
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	at := slices.IndexFunc(formats, func(f format) bool { return strings.Contains(r.URL.Path, f.path) })
	counts := slices.ContainsFunc(countingPaths, func(end string) bool { return strings.HasSuffix(r.URL.Path, end) })
	if tokens := s.Count.Load(); counts && tokens > 0 {
		_, _ = io.WriteString(w, encode(object{"input_tokens": tokens, "totalTokens": tokens}))
		return
	}
	if at < 0 || r.Method != http.MethodPost || counts {
		refuse(w, Reply{Status: http.StatusNotFound, Error: "there is nothing at " + r.URL.Path})
		return
	}
	f := formats[at]
	request, err := s.receive(f, r)
	if err != nil {
		refuse(w, Reply{Status: http.StatusBadRequest, Error: err.Error()})
		return
	}
	reply := s.choose(request)
	for name, value := range reply.Header {
		w.Header().Set(name, value)
	}
	switch {
	case reply.Drop:
		panic(http.ErrAbortHandler)
	case reply.Silent:
		s.stall(r)
	case reply.Status != 0:
		refuse(w, reply)
	case reply.Rubbish != "":
		_, _ = io.WriteString(w, reply.Rubbish)
	default:
		s.answer(w, r, f, newAnswer(request, reply), request.Stream && !reply.Whole)
	}
}

func (s *Server) receive(f format, r *http.Request) (Request, error) {
	body, err := io.ReadAll(r.Body)
	request := Request{Format: f.name, Path: r.URL.Path, Header: r.Header, Body: string(body)}
	if err == nil {
		err = f.parse(&request)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	request.Index = len(s.requests)
	s.requests = append(s.requests, request)
	return request, err
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request, f format, a *answer, stream bool) {
	s.charge(a)
	if !stream {
		if a.Stall {
			s.stall(r)
		}
		if a.Cut || a.Stall || a.Error != "" {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, encode(f.whole(a)))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	opening, closing := f.events(a)
	if a.Early {
		opening = opening[:1]
	}
	send(w, opening...)
	switch {
	case a.Stall:
		s.stall(r)
	case a.Cut:
		panic(http.ErrAbortHandler)
	case a.Error != "":
		send(w, failure(a.Reply))
	default:
		send(w, closing...)
		if f.last != "" {
			fmt.Fprintf(w, "data: %s\n\n", f.last)
		}
	}
}

func (s *Server) charge(a *answer) {
	usd := meter.BuiltinPrices().Price(a.Model, a.usage, time.Now()).USD
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bill = Bill{s.bill.Calls + 1, s.bill.Usage.Plus(a.usage), s.bill.USD + usd}
}

func (s *Server) stall(r *http.Request) {
	select {
	case <-r.Context().Done():
	case <-s.closing:
	}
}

func send(w http.ResponseWriter, events ...object) {
	for _, event := range events {
		if name, named := event["type"]; named {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
	_ = http.NewResponseController(w).Flush()
}

func refuse(w http.ResponseWriter, reply Reply) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(reply.Status)
	_, _ = io.WriteString(w, encode(failure(reply)))
}

var errorTypes = map[int]string{
	400: "invalid_request_error", 401: "authentication_error", 403: "permission_error",
	404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error",
}

func failure(reply Reply) object {
	return object{"type": "error", "error": object{
		"code":    cmp.Or(reply.Status, http.StatusInternalServerError),
		"type":    cmp.Or(reply.ErrorType, errorTypes[reply.Status], "api_error"),
		"message": cmp.Or(reply.Error, http.StatusText(reply.Status), "Overloaded"),
	}}
}
