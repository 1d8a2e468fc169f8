package work

import (
	"strings"
	"testing"

	"rein/internal/testkit"
	"rein/internal/work/codemap"
)

func TestAnEmptyMapSaysSoAndARefreshKeepsItsScope(t *testing.T) {
	t.Parallel()
	p := project(t, map[string]string{mapFile: codemap.Empty, "src/a.go": "package a", "other/b.go": "package b"})
	if found, err := p.SearchMap("go", 9, ""); err != nil || !strings.Contains(found.Warning, "map index") {
		t.Errorf("the empty map gave %+v, %v", found, err)
	}
	if _, err := p.IndexMap(t.Context(), codemap.Options{Scopes: []string{"src"}, Hash: true}, ""); err != nil {
		t.Fatal(err)
	}
	testkit.Write(t, p.Dir, map[string]string{"src/c.go": "package a"})
	if whole, err := p.refreshMap(t.Context()); err != nil || len(whole.Files) != 3 {
		t.Fatalf("the whole map is %+v, %v", whole, err)
	}
	found, err := p.SearchMap("go", 9, "")
	if err != nil || found.Total != 2 || found.Warning != "" || !strings.Contains(testkit.Read(t, p.Dir, mapFile), "sha256") {
		t.Errorf("the stored map gave %+v, %v", found, err)
	}
}
