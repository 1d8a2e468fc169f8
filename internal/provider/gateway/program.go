package gateway

import (
	"io"
	"maps"
	"net/http"
	"sync"
	"time"
)

// usualKeepAlive is less than the minute for which gemini waits for a response's header.
const usualKeepAlive = 40 * time.Second

// program is the response to an agent program.
type program struct {
	w http.ResponseWriter

	mu     sync.Mutex
	timer  *time.Timer
	begun  bool // a header that says 200 has been sent
	hushed bool
}

// keepAlive stops the program from giving up on a reply that is slow, or that waits for funds or for an outage.
func (p *program) keepAlive(every time.Duration, contentType, sign string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(every, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.hushed {
			return
		}
		if !p.begun {
			p.begun = true
			p.w.Header().Set("Content-Type", contentType)
		}
		_, _ = io.WriteString(p.w, sign)
		_ = http.NewResponseController(p.w).Flush()
		p.timer.Reset(every)
	})
}

// hush ends the signs of life, and reports whether any was sent.
func (p *program) hush() (begun bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.hushed = true; p.timer != nil {
		p.timer.Stop()
	}
	return p.begun
}

// send passes on a vendor's response.
func (p *program) send(response *http.Response, body []byte) error {
	switch {
	case !p.hush():
		maps.Copy(p.w.Header(), passedOn(response.Header))
		p.w.WriteHeader(response.StatusCode)
	case response.StatusCode/100 != 2: // The program must see this status, and has already been sent another.
		return ErrAskAgain
	}
	_, _ = p.w.Write(body) // If the program has gone, there is nobody to tell.
	return nil
}
