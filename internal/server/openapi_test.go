package server_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"rein/internal/testkit"
)

var documentFile = filepath.Join(testkit.Root(), "docs", "openapi.json")

func TestTheStoredDocumentIsTheOneThatIsServed(t *testing.T) {
	t.Parallel()
	text, err := json.MarshalIndent(newRig(t, nil).get("/api/openapi.json").value, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	testkit.Golden(t, documentFile, string(text)+"\n")
}

// promised is a handler for each route of the document, which holds the schemas of its answers by status.
type promised struct {
	http.Handler
	ok, failed *jsonschema.Resolved
}

var promisedRoutes = sync.OnceValues(func() (*http.ServeMux, error) {
	type response struct {
		Content map[string]struct{ Schema *jsonschema.Schema }
	}
	var document struct {
		Paths      map[string]map[string]struct{ Responses map[string]response }
		Components struct{ Schemas map[string]*jsonschema.Schema }
	}
	text, err := os.ReadFile(documentFile)
	err = errors.Join(err, json.Unmarshal([]byte(strings.ReplaceAll(string(text), "#/components/schemas/", "#/$defs/")), &document))
	resolve := func(r response) *jsonschema.Resolved {
		schema := cmp.Or(r.Content["application/json"].Schema, &jsonschema.Schema{})
		schema.Defs = document.Components.Schemas
		resolved, resolveErr := schema.Resolve(nil)
		err = errors.Join(err, resolveErr)
		return resolved
	}
	mux := http.NewServeMux()
	for path, operations := range document.Paths {
		for method, o := range operations {
			mux.Handle(strings.ToUpper(method)+" "+path, promised{ok: resolve(o.Responses["200"]), failed: resolve(o.Responses["default"])})
		}
	}
	return mux, err
})

// wantAsPromised holds an answer to the document. Every test's answers come through here.
func wantAsPromised(t testing.TB, req *http.Request, status int, value any) {
	t.Helper()
	if os.Getenv("UPDATE") != "" { // The document is being rewritten.
		return
	}
	mux, err := promisedRoutes()
	if err != nil {
		t.Fatal(err)
	}
	handler, _ := mux.Handler(req)
	route, known := handler.(promised)
	switch {
	case known && status == http.StatusOK:
		err = route.ok.Validate(value)
	case known:
		err = route.failed.Validate(value)
	case status == http.StatusOK:
		err = errors.New("it has no such route")
	}
	if err != nil {
		t.Errorf("%s %s is not as the document says: %v", req.Method, req.URL.Path, err)
	}
}
