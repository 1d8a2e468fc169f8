package provider

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
	"time"

	"rein/internal/provider/wire"
	"rein/internal/text/plain"
)

func pattern(expression string) func() *regexp.Regexp {
	return plain.Pattern("(?i)" + expression)
}

var (
	limitWords = pattern(`usage[ _]limit|(hit|reached) your (\w+ )?(session |weekly |usage |spend )?limit|` +
		`(session|weekly|\d+-hour) limit reached|out of extra usage|exhausted your (daily quota|capacity)|PerDay`)
	// passingWords are those of a rate limit that reads like a usage limit.
	passingWords = pattern(`not your usage limit|your rate limit|quota will reset after (\dm)?\d+s`)
	// Google names a wait of seconds even when the day's quota is used up.
	dailyWords  = pattern(`PerDay`)
	creditWords = pattern(`insufficient[_ ](quota|credits|balance)|credit balance is too low|credit_balance_exhausted|` +
		`_spend_limit_exceeded|billing_(error|not_active)`)
	keyWords       = pattern(`API key (not valid|expired)|API_KEY_INVALID|invalid_api_key|authentication_error`)
	authorityWords = pattern(`self[- ]signed certificate|unable to (verify|get local issuer)|UnknownIssuer`)
	rateWords      = pattern(`rate[ _-]?limit|too many requests|RESOURCE_EXHAUSTED`)
	outageWords    = pattern(`overloaded|high demand|at capacity|service unavailable|bad gateway|gateway time-?out|` +
		`stream disconnected|socket (hang up|connection was closed)|fetch failed|error sending request|(unable to|cannot) connect|` +
		`connection (error|reset|refused|closed|dropped|(to the API )?was lost)|request timed out|` +
		`\bE(CONNRESET|CONNREFUSED|TIMEDOUT|NOTFOUND|AI_AGAIN|NETUNREACH|HOSTUNREACH)\b`)
	// A request that is larger than the whole rate limit can never be sent, however long it waits.
	oversizeWords = pattern(`request too large`)
	// A server with a small window refuses a short prompt too, because it counts the output limit.
	windowWords = pattern(`maximum context length.*(in the completion|output tokens)|'?max_(completion_)?tokens'? is too large`)
	// finalKinds are the errors in a stream that the request itself has caused.
	finalKinds = pattern(`^(invalid_|image_|unsupported_|empty_image|failed_to_download|context_length|exceed_context|` +
		`not_found|permission_|request_too_large|\w+_policy)`)
)

// unnamedRateWait is the wait after a rate limit that names none. Vendors count their limits by the minute.
const unnamedRateWait = time.Minute

// Classify makes an error of a vendor's refusal, from its HTTP status (zero
// when there is none) and its words. What is not known to be hopeless is Transient.
func Classify(status int, message string) *Error { return classify(status, message, 0) }

// ClassifyResponse is Classify with the wait that the response asks for.
func ClassifyResponse(response *http.Response, message string) *Error {
	return classify(response.StatusCode, message, retryAfter(response.Header))
}

// IsModelReply reports whether a response has the form of a model's, and not that of a web page at a wrong address.
func IsModelReply(response *http.Response) bool {
	return strings.Contains(response.Header.Get("Content-Type"), "event-stream")
}

// ClassifyEvent makes an error of a failure that a vendor reported in the middle of a reply.
func ClassifyEvent(failure *wire.Failure, message string) *Error {
	switch {
	case failure.Discarded:
		return &Error{Fault: Transient, Resumable: true, Message: message}
	case keyWords().MatchString(failure.Kind):
		return Classify(http.StatusUnauthorized, message)
	case finalKinds().MatchString(failure.Kind):
		return Classify(http.StatusBadRequest, message)
	default:
		return Classify(cmp.Or(failure.Status, http.StatusInternalServerError), message)
	}
}

func classify(status int, message string, wait time.Duration) *Error {
	e := &Error{Fault: Transient, Message: message, RetryAfter: max(wait, waitIn(message))}
	says := func(words func() *regexp.Regexp) bool { return words().MatchString(message) }
	refused := status >= 300 && status < 500 || status == http.StatusNotImplemented
	switch {
	case says(creditWords), status == http.StatusPaymentRequired:
		e.Fault, e.Account, e.Message = Fatal, true, message+"; add credit to the account, or raise its spending limit"
	case says(limitWords) && !says(passingWords):
		e.Fault, e.ResetsAt = UsageLimit, resetTime(message, time.Now())
		if e.ResetsAt.IsZero() && e.RetryAfter > 0 && !says(dailyWords) {
			e.ResetsAt = time.Now().Add(e.RetryAfter)
		}
	case status == http.StatusUnauthorized, status == http.StatusForbidden, refused && says(keyWords):
		e.Fault, e.Account = Fatal, true
	case status == 0 && says(authorityWords):
		e.Fault, e.Account = Fatal, true
		e.Message += "; if your network has an authority of its own, name its PEM file in NODE_EXTRA_CA_CERTS"
	case says(oversizeWords):
		e.Fault = Fatal
	case says(windowWords):
		e.Fault, e.Message = Fatal, message+"; lower the provider's `max_tokens`"
	case status == http.StatusTooManyRequests, !refused && (says(rateWords) || says(passingWords)):
		e.Outage, e.RetryAfter = true, cmp.Or(e.RetryAfter, unnamedRateWait)
	case status == http.StatusRequestTimeout, status == http.StatusConflict:
		e.Outage = true
	case refused:
		e.Fault = Fatal
	default:
		e.Outage = status >= 500 || says(outageWords)
	}
	return e
}
