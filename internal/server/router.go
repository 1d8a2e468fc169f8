package server

import (
	"fmt"
	"net/http"
	"reflect"
)

// router holds the API's routes, and what the OpenAPI document says of them.
type router struct {
	mux     *http.ServeMux
	routes  []route
	explain func(error) error // adds what a client needs to get past a refusal
}

// route is one method and path of the API.
type route struct {
	pattern, summary string
	query            []string     // the keys that its query may have
	body, answer     reflect.Type // nil if it has no JSON there
}

// add registers a route. A query key that the route does not list is rejected, since ignoring a misspelt filter would
// give a wrong answer that looks right.
func (api *router) add(r route, handler http.HandlerFunc) {
	api.routes = append(api.routes, r)
	api.mux.HandleFunc(r.pattern, func(w http.ResponseWriter, request *http.Request) {
		if err := checkQuery(request.URL.RawQuery, r.query); err != nil {
			fail(w, err)
			return
		}
		handler(w, request)
	})
}

// endpoint gives the answer to a request, which is sent as JSON.
type endpoint[Answer any] func(*http.Request) (Answer, error)

func (e endpoint[Answer]) on(api *router) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		answer, err := e(r)
		if err != nil {
			fail(w, api.explain(err))
			return
		}
		respond(w, http.StatusOK, answer)
	}
}

// reading adds a route that takes no body.
func reading[Answer any](api *router, pattern, summary string, handle endpoint[Answer], query ...string) {
	api.add(route{pattern: pattern, summary: summary, query: query, answer: reflect.TypeFor[Answer]()}, handle.on(api))
}

// taking adds a route that takes a JSON body.
func taking[Body, Answer any](api *router, pattern, summary string, handle func(*http.Request, Body) (Answer, error)) {
	var withBody endpoint[Answer] = func(r *http.Request) (none Answer, err error) {
		var body Body
		if err := readBody(r, &body); err != nil {
			return none, fmt.Errorf("reading the request's JSON: %w", err)
		}
		return handle(r, body)
	}
	api.add(route{pattern: pattern, summary: summary, body: reflect.TypeFor[Body](), answer: reflect.TypeFor[Answer]()}, withBody.on(api))
}
