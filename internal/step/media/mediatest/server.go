// Package mediatest stands in for the media vendors on loopback. It refuses what
// their documented APIs refuse.
package mediatest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// The only keys that the server takes.
const (
	Key         = "media-key-0123456789"
	KlingAccess = "kling-access-0123456789"
)

// The files that it gives. Each starts as its format does.
const (
	PNG  = "\x89PNG\r\n\x1a\n\x00picture"
	JPEG = "\xff\xd8\xff\x00picture"
	MP4  = "\x00\x00\x00\x10ftypmp42\x00\x00\x00\x00film"
	MP3  = "ID3\x04\x00speech"

	// Samples is sound with no header, and WAV is a file of it.
	Samples = "\x01\x00\x02\x00"
	WAV     = "RIFF\x28\x00\x00\x00WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\xc0\x5d\x00\x00\x80\xbb\x00\x00\x02\x00\x10\x00" +
		"data\x04\x00\x00\x00" + Samples
)

const creditsASecond = 12 // at Runway

// Server is every vendor at once, with a second host for downloads.
type Server struct {
	URL   string
	files string

	mu      sync.Mutex
	orders  []string // the bodies of the calls that were accepted
	polls   int
	pending int // polls that are yet to find the task unfinished
	failing bool
	answers map[string][]http.HandlerFunc
}

// The kinds of call that Answer can replace.
const (
	Create   = "create"
	Poll     = "poll"
	Download = "download"
)

// New starts a server that ends with the test. A key sent to its download host fails the test.
func New(t testing.TB) *Server {
	s := &Server{answers: map[string][]http.HandlerFunc{}}
	files := httptest.NewServer(s.scripted(Download, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, MP4) }, func(r *http.Request) {
		if sent := fmt.Sprint(r.Header, r.URL); strings.Contains(sent, Key) || r.Header.Get("Authorization") != "" {
			t.Errorf("the download host was sent a key: %s", sent)
		}
	}))
	mux := http.NewServeMux()
	for _, e := range endpoints() {
		kind := Poll
		if strings.HasPrefix(e.route, http.MethodPost) {
			kind = Create
		}
		mux.Handle(e.route, s.scripted(kind, s.serve(e), func(*http.Request) {}))
	}
	mux.Handle("GET /v1/realtime", s.scripted(Create, s.realtime, func(*http.Request) {}))
	api := httptest.NewServer(mux)
	t.Cleanup(files.Close)
	t.Cleanup(api.Close)
	s.URL, s.files = api.URL, files.URL
	return s
}

// Env points every driver at the server.
func (s *Server) Env() []string {
	return []string{
		"GOOGLE_GEMINI_BASE_URL=" + s.URL, "OPENAI_BASE_URL=" + s.URL + "/v1", "RUNWAYML_BASE_URL=" + s.URL,
		"LUMAAI_BASE_URL=" + s.URL + "/dream-machine/v1", "LUMA_BASE_URL=" + s.URL + "/v1", "KLING_BASE_URL=" + s.URL,
	}
}

// Keys gives every driver its key.
func Keys() []string {
	return []string{
		"GEMINI_API_KEY=" + Key, "OPENAI_API_KEY=" + Key, "RUNWAYML_API_SECRET=" + Key, "LUMAAI_API_KEY=" + Key,
		"KLING_ACCESS_KEY=" + KlingAccess, "KLING_SECRET_KEY=" + Key,
	}
}

// FileURL is where the result of every task is.
func (s *Server) FileURL() string { return s.files + "/result?signature=signed-for-you" }

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// Answer has the next calls of a kind answered by these, one each.
func (s *Server) Answer(kind string, answers ...http.HandlerFunc) {
	s.locked(func() { s.answers[kind] = append(s.answers[kind], answers...) })
}

// Reply is an answer with a status and a body.
func Reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

// Pending keeps tasks unfinished for the next so many polls.
func (s *Server) Pending(polls int) { s.locked(func() { s.pending = polls }) }

// Failing says whether tasks end in failure.
func (s *Server) Failing(fail bool) { s.locked(func() { s.failing = fail }) }

// Orders lists the bodies of the calls that a vendor would have billed.
func (s *Server) Orders() (orders []string) {
	s.locked(func() { orders = append(orders, s.orders...) })
	return orders
}

// Polls counts the polls that the server itself answered.
func (s *Server) Polls() (n int) {
	s.locked(func() { n = s.polls })
	return n
}

func (s *Server) scripted(kind string, usual http.HandlerFunc, look func(*http.Request)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		look(r)
		answer := usual
		s.locked(func() {
			if queued := s.answers[kind]; len(queued) > 0 {
				answer, s.answers[kind] = queued[0], queued[1:]
			}
		})
		answer(w, r)
	}
}

func (s *Server) serve(e endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		defer s.mu.Unlock()
		status, body := s.answer(e, r, string(data))
		Reply(status, body)(w, r)
	}
}

func (s *Server) answer(e endpoint, r *http.Request, body string) (status int, reply string) {
	refusal := func(why string) string { return fmt.Sprintf(`{"error":{"message":%q}}`, why) }
	if !e.admits(r) {
		return http.StatusUnauthorized, refusal("wrong key " + r.Header.Get("Authorization") + r.Header.Get("X-Goog-Api-Key"))
	}
	if r.Method == http.MethodGet {
		return s.news(e, r.PathValue("id")+r.URL.Query().Get("task_ids"))
	}
	if r.Header.Get("Content-Type") != "application/json" || !gjson.Valid(body) {
		return http.StatusBadRequest, refusal("the body is not JSON")
	}
	if wrong := e.fields.broken(gjson.Parse(body)); wrong != "" {
		return http.StatusBadRequest, refusal("invalid " + wrong)
	}
	s.orders = append(s.orders, body)
	credits := fmt.Sprint(creditsASecond * gjson.Get(body, "duration").Int())
	return http.StatusOK, strings.NewReplacer("$ID", fmt.Sprint("task-", len(s.orders)), "$CREDITS", credits).Replace(e.done)
}

func (s *Server) news(e endpoint, id string) (status int, reply string) {
	var n int
	if _, err := fmt.Sscanf(id, "task-%d", &n); err != nil || n > len(s.orders) {
		return http.StatusNotFound, `{"error":"no such task"}`
	}
	switch s.polls++; {
	case s.pending > 0:
		s.pending--
		return http.StatusOK, e.unfinished
	case s.failing:
		return http.StatusOK, e.failed
	default:
		return http.StatusOK, strings.ReplaceAll(e.done, "$URL", s.FileURL())
	}
}
