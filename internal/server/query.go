package server

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"rein/internal/text/diag"
)

// repeatableKey is the one key that a query may give more than once.
const repeatableKey = "status"

func checkQuery(raw string, keys []string) error {
	query, err := url.ParseQuery(raw)
	if err != nil {
		return fmt.Errorf("reading the query: %w", err)
	}
	for _, key := range slices.Sorted(maps.Keys(query)) {
		switch {
		case len(keys) == 0:
			return fmt.Errorf("this route takes no query, and was given %q", key)
		case !slices.Contains(keys, key):
			return fmt.Errorf("this route's query has no key %q; %s", key, diag.Choose(key, keys))
		case len(query[key]) > 1 && key != repeatableKey:
			return fmt.Errorf("the query gives %s more than once", key)
		}
	}
	return nil
}

// repeated reads a key of the query that may repeat. As elsewhere, an empty value is none.
func repeated(r *http.Request, name string) []string {
	return slices.DeleteFunc(r.URL.Query()[name], func(value string) bool { return value == "" })
}

// flag reads a key of the query that is true when it stands alone.
func flag(r *http.Request, name string) (bool, error) {
	query := r.URL.Query()
	if query.Get(name) == "" {
		return query.Has(name), nil
	}
	on, err := strconv.ParseBool(query.Get(name))
	if err != nil {
		return false, fmt.Errorf("%s is %q, and must be true or false", name, query.Get(name))
	}
	return on, nil
}

// number reads a count from the query.
func number(r *http.Request, name string, fallback int) (int, error) {
	text := cmp.Or(r.URL.Query().Get(name), strconv.Itoa(fallback))
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return 0, fmt.Errorf("%s is %q, and must be a whole number", name, text)
	}
	return n, nil
}

// longestPage bounds the lists that paging cuts.
const longestPage = 1000

func paging(r *http.Request, defaultLimit int) (offset, limit int, err error) {
	offset, offsetErr := number(r, "offset", 0)
	limit, limitErr := number(r, "limit", defaultLimit)
	return offset, min(limit, longestPage), cmp.Or(offsetErr, limitErr)
}

func part[T any](list []T, offset, limit int) []T {
	rest := list[min(offset, len(list)):]
	return rest[:min(limit, len(rest))]
}
