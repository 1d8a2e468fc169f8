package server

import (
	"errors"
	"net/http"
	"slices"
	"sync"

	"rein/internal/run"
	"rein/internal/settings/trust"
	"rein/internal/text/diag"
)

func (s *Server) trustRoutes(api *router) {
	reading(api, "GET /api/trust", "List what the project's files ask for", s.listTrust)
	taking(api, "POST /api/trust", "Allow a list that was shown", s.grantTrust)
	taking(api, "POST /api/trust/revoke", "Take back all that the project was allowed", s.revokeTrust)
}

// trustOffer is a list of requests that wait, under the digest with which a person says yes to it.
type trustOffer struct {
	Digest   string          `json:"digest"`
	Requests []trust.Request `json:"requests"`
}

// trustOffers remembers the lists that were sent last. A yes is given to one of these, and no file is read again for it,
// so nothing that changed meanwhile can be allowed unseen.
type trustOffers struct {
	mu   sync.Mutex
	sent []trustOffer
}

// offer returns nil if no request waits.
func (o *trustOffers) offer(requests []trust.Request) *trustOffer {
	const remembered = 100
	if len(requests) == 0 {
		return nil
	}
	offer := trustOffer{trust.Digest(requests), requests}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.sent = append(slices.DeleteFunc(o.sent, func(old trustOffer) bool { return old.Digest == offer.Digest }), offer)
	o.sent = o.sent[max(len(o.sent)-remembered, 0):]
	return &offer
}

func (o *trustOffers) find(digest string) []trust.Request {
	o.mu.Lock()
	defer o.mu.Unlock()
	if i := slices.IndexFunc(o.sent, func(offer trustOffer) bool { return offer.Digest == digest }); i >= 0 {
		return o.sent[i].Requests
	}
	return nil
}

// untrusted is a refusal that comes with what a person could allow.
type untrusted struct {
	error
	offer *trustOffer
}

func (u *untrusted) Unwrap() error { return u.error }

// attach adds its list to a refusal for want of trust.
func (o *trustOffers) attach(err error) error {
	if invalid, ok := errors.AsType[*run.Invalid](err); ok && len(invalid.Untrusted) > 0 {
		return &untrusted{err, o.offer(invalid.Untrusted)}
	}
	return err
}

type trustList struct {
	Waiting    *trustOffer     `json:"waiting"`
	Trusted    []trust.Request `json:"trusted"`
	Everything bool            `json:"everything"` // this server was started with REIN_TRUST=1
	Problems   diag.List       `json:"problems"`
}

func (s *Server) listTrust(*http.Request) (*trustList, error) {
	return s.trustAfter(run.Trust{DryRun: true})
}

func (s *Server) revokeTrust(*http.Request, struct{}) (*trustList, error) {
	return s.trustAfter(run.Trust{Revoke: true})
}

func (s *Server) trustAfter(t run.Trust) (*trustList, error) {
	all, err := s.app.Runs.Trust(t)
	if err != nil {
		return nil, err
	}
	return &trustList{
		Waiting:    s.offers.offer(trust.Waiting(all.Requests)),
		Trusted:    slices.DeleteFunc(all.Requests, func(r trust.Request) bool { return !r.Trusted }),
		Everything: trust.Open("", s.app.Runs.Environ).Everything(), Problems: append(diag.List{}, all.Problems...),
	}, nil
}

type trustBody struct {
	Digest string `json:"digest"`
}

type granted struct {
	Granted int `json:"granted"`
}

func (s *Server) grantTrust(_ *http.Request, body trustBody) (granted, error) {
	requests := s.offers.find(body.Digest)
	if requests == nil {
		return granted{}, refuse(http.StatusConflict,
			"this server has not shown that list, or has restarted since; nothing was trusted, so ask for the list again")
	}
	return granted{len(requests)}, s.app.Runs.Grant(requests)
}
