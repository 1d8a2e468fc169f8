package claude

import (
	"fmt"
	"net/http"
	"time"

	"rein/internal/provider"
)

// longestOwnWait is the longest that claude is left to wait by itself, while other steps know nothing of it.
const longestOwnWait = 2 * time.Second

// retryLine is claude's notice that a request has failed, and that it will send it again.
type retryLine struct {
	Attempt int
	Delay   float64 `json:"retry_delay_ms"`
	Status  int     `json:"error_status"` // zero if there was no response
	Error   string
}

// onRetry lets claude send a request once more by itself, which adds nothing to the conversation.
// Any longer wait is rein's, since rein shares it between the steps.
func (s *stream) onRetry(line retryLine) {
	if !s.call.Begun && (line.Status == 0 || provider.GaveUpWaiting(line.Status)) {
		s.Watch.Lost()
	}
	s.endCall()
	s.asked = false
	failure := provider.Outagef("claude's request got no answer; check the network")
	if line.Status != 0 {
		failure = provider.Classify(line.Status, fmt.Sprintf("claude's request was answered %d (%s)", line.Status, line.Error))
	}
	failure.RetryAfter = time.Duration(line.Delay * float64(time.Millisecond))
	// The notice lacks the vendor's words, which tell a limit that will last from one that will pass.
	// claude gives those when it has used up its retries.
	limited := line.Status == http.StatusTooManyRequests
	if failure.Outage && (failure.RetryAfter > longestOwnWait || line.Attempt > 1 && !limited) {
		s.Process.Stop(failure)
	}
}
