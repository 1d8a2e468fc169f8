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
	brokeOff := s.call.Content
	switch {
	case s.call.Begun:
		s.endCall()
	case line.Status == 0:
		s.unanswered++
	case provider.GaveUpWaiting(line.Status):
		s.Watch.Lost()
	}
	s.asked = false
	failure := provider.Outagef("claude's request got no whole answer; check the network")
	if line.Status != 0 {
		failure = provider.Classify(line.Status, fmt.Sprintf("claude's request was answered %d (%s)", line.Status, line.Error))
	}
	failure.RetryAfter = time.Duration(line.Delay * float64(time.Millisecond))
	// The notice lacks the words that tell a limit which will last from one which will pass, and a request that was sent
	// from one that could not be. claude gives those when it has used up its retries.
	needsWords := line.Status == http.StatusTooManyRequests || line.Status == 0
	// Only a new start gives it a more cautious output limit.
	if failure.Outage && (brokeOff || failure.RetryAfter > longestOwnWait || line.Attempt > 1 && !needsWords) {
		s.Process.Stop(failure)
	}
}

func (s *stream) chargeUnanswered() {
	for ; s.unanswered > 0; s.unanswered-- {
		s.Watch.Lost()
	}
}
