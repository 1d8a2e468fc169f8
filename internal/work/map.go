package work

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"rein/internal/sys/paths"
	"rein/internal/text/textfile"
	"rein/internal/work/codemap"
	"rein/internal/work/contract"
)

// Indexed is the answer of IndexMap.
type Indexed struct {
	Indexed      bool                 `json:"indexed"`
	Schema       string               `json:"schema_version"`
	Output       string               `json:"output_path"`
	Files        int                  `json:"files_indexed"`
	Commit       contract.Optional    `json:"git_commit"`
	Repositories []codemap.Repository `json:"repositories"`
	Symbols      bool                 `json:"symbols"`
	Limitations  []string             `json:"limitations"`
}

// IndexMap writes the map, to map.json unless output is given. It fills in the options' Root, Cache and Env.
func (p *Project) IndexMap(ctx context.Context, options codemap.Options, output string) (*Indexed, error) {
	output, err := p.writable(cmp.Or(output, mapFile))
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(strings.ToLower(output), itemsDir+"/") {
		return nil, Refuse("PROTECTED_PATH", "%s is among a work item's records; give another --output", output)
	}
	if !strings.HasSuffix(strings.ToLower(output), ".json") {
		return nil, Refuse("INVALID_VALUE", "the map is JSON, and would replace %s; give an --output that ends in .json", output)
	}
	if output != mapFile && paths.Exists(p.path(output)) { // a broken map.json may always be replaced
		if _, err := p.readMap(output); err != nil {
			return nil, Refuse("PROTECTED_PATH", "%s exists and is not a map, so it is not replaced; give another --output", output)
		}
	}
	for i, scope := range options.Scopes {
		if options.Scopes[i], err = p.local(scope); err != nil {
			return nil, err
		} else if !paths.Exists(p.path(scope)) {
			return nil, Refuse("PATH_NOT_FOUND", "the scope %s does not exist", scope)
		}
	}
	m, err := p.index(ctx, options)
	if err != nil {
		return nil, err
	}
	text, err := m.Encode()
	if err != nil {
		return nil, err
	}
	indexed := &Indexed{true, m.Schema, p.path(output), len(m.Files), m.Commit, m.Repositories, options.Symbols, m.Limitations}
	return indexed, writeFailed(textfile.Replace(p.path(output), text))
}

func (p *Project) index(ctx context.Context, options codemap.Options) (*codemap.Map, error) {
	options.Root, options.Cache, options.Env = p.Dir, filepath.Join(p.private, "map.cache"), p.Env
	return codemap.Index(ctx, options)
}

// refreshMap brings map.json up to date, with the scope and detail that it has. It returns the whole project's map.
func (p *Project) refreshMap(ctx context.Context) (*codemap.Map, error) {
	whole, err := p.index(ctx, codemap.Options{Symbols: true})
	if err != nil {
		return nil, err
	}
	name, err := p.writable(mapFile)
	if err != nil {
		return nil, err
	}
	old, _ := p.readMap(name) // a missing or broken map is made anew
	stored := whole
	if options := codemap.OptionsOf(old); options.Hash || options.IncludeHidden || len(options.Scopes) > 0 {
		if stored, err = p.index(ctx, options); err != nil {
			return nil, err
		}
	}
	text, err := stored.Encode()
	if err != nil {
		return nil, err
	}
	return whole, writeFailed(textfile.Replace(p.path(name), text))
}

// readMap has no limit on size, since a map grows with its project.
func (p *Project) readMap(name string) (text string, err error) {
	if _, err := p.local(name); err != nil {
		return "", err
	}
	data, err := os.ReadFile(p.path(name))
	if err != nil {
		return "", Refuse("REPO_MAP_NOT_FOUND", "%s; `rein work map index` makes it", explain(name, err))
	}
	file, err := textfile.Decode(name, data)
	if err == nil {
		err = codemap.Check(file.Text)
	}
	if err != nil {
		return "", Refuse("REPO_MAP_PARSE_ERROR", "%s; `rein work map index` makes it anew", explain(name, err))
	}
	return file.Text, nil
}

// Found is the answer of SearchMap.
type Found struct {
	Query   string          `json:"query"`
	Most    int             `json:"max_results"`
	Total   int             `json:"total_matches"`
	SizeKB  *int            `json:"repo_map_size_kb"` // always null
	Matches []codemap.Match `json:"matches"`
	Warning string          `json:"warning,omitempty"`
}

// SearchMap searches map.json, or the map at file.
func (p *Project) SearchMap(query string, most int, file string) (*Found, error) {
	if query = strings.TrimSpace(query); query == "" {
		return nil, Refuse("QUERY_REQUIRED", "--query is required")
	}
	if most < 1 {
		return nil, Refuse("INVALID_VALUE", "--max-results must be at least 1")
	}
	text, err := p.readMap(cmp.Or(file, mapFile))
	if err != nil {
		return nil, err
	}
	matches := codemap.Search(text, query, most)
	found := &Found{Query: query, Most: most, Total: len(matches), Matches: matches}
	if len(matches) == 0 && codemap.IsEmpty(text) {
		found.Warning = "the map lists no file, so nothing was searched; `rein work map index` fills it"
	}
	return found, nil
}
