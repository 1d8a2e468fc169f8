package team

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"rein/internal/team/change"
	"rein/internal/team/recipe"
	"rein/internal/text/textfile"
)

const (
	registryVariable = "REIN_RECIPE_REGISTRY"
	downloadTime     = time.Minute
	maxDownload      = 2 << 20
)

// Installed is a recipe from a registry.
type Installed struct {
	change.Result
	ID     string `json:"id"`
	Path   string `json:"path"`
	Source string `json:"sourceUrl"`
	Slug   string `json:"slug"`
	Wrote  string `json:"wrote"`   // the same as Path
	Entry  string `json:"metaUrl"` // the registry's, which named Source
}

// Install downloads a recipe from a registry, validates it, and saves it in the workspace.
func (w *Workspace) Install(ctx context.Context, slug, registry string, overwrite bool) (*Installed, error) {
	if err := recipe.CheckID("a recipe's name", slug); err != nil {
		return nil, err
	}
	entry, source, err := locate(ctx, cmp.Or(registry, w.Getenv(registryVariable)), slug)
	if err != nil {
		return nil, err
	}
	r, err := downloadRecipe(ctx, source)
	if err != nil {
		return nil, err
	}
	result := &Installed{
		ID: r.ID, Slug: slug, Path: w.recipePath(slug), Wrote: w.recipePath(slug), Source: source.Redacted(), Entry: entry.Redacted(),
	}
	result.Result, err = w.Change(ctx, "install "+slug, func(set *change.Set) error {
		shelf, err := w.Recipes()
		if other := shelf.Get(r.ID); other != nil && other.Path != result.Path && (!other.Builtin || r.ID != slug) {
			return fmt.Errorf("the download has the id %q, which is that of %s; it was not installed", r.ID, other.Path)
		}
		if existed := set.Exists(result.Path); set.Write(result.Path, []byte(r.Text)) && existed && !overwrite {
			return fmt.Errorf("%s already exists, and differs; add --overwrite to replace it", result.Path)
		}
		return err
	})
	return result, err
}

// locate asks a registry where a recipe's file is.
func locate(ctx context.Context, registry, slug string) (address, source *url.URL, err error) {
	if registry == "" {
		return nil, nil, errors.New("no registry is named; add --registry-base URL, or set " + registryVariable)
	}
	base, err := url.Parse(registry)
	if err != nil {
		return nil, nil, fmt.Errorf("the registry's address: %w", err)
	}
	address = base.JoinPath("api/marketplace/recipes", slug)
	data, err := download(ctx, address)
	if err != nil {
		return nil, nil, err
	}
	var answer struct {
		OK     bool
		Recipe struct{ SourceURL string }
	}
	if json.Unmarshal(data, &answer) != nil || !answer.OK || answer.Recipe.SourceURL == "" {
		return nil, nil, fmt.Errorf("%s does not say where the recipe %q is; check its name and the registry's address", address.Redacted(), slug)
	}
	source, err = address.Parse(answer.Recipe.SourceURL)
	return address, source, err
}

func downloadRecipe(ctx context.Context, source *url.URL) (*recipe.Recipe, error) {
	data, err := download(ctx, source)
	if err != nil {
		return nil, err
	}
	file, err := textfile.Decode(source.Redacted(), data)
	if err != nil {
		return nil, err
	}
	r := recipe.Parse(file.Path, file.Text)
	if r.Problems.HasErrors() {
		return nil, recipe.Broken{Recipe: r}
	}
	return r, nil
}

func download(ctx context.Context, address *url.URL) ([]byte, error) {
	if address.Scheme != "http" && address.Scheme != "https" {
		return nil, fmt.Errorf("%q is not a web address; it must start with https:// or http://", address.Redacted())
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Timeout: downloadTime}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s; check the recipe's name and the registry's address", address.Redacted(), response.Status)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, maxDownload+1))
	if len(data) > maxDownload {
		return nil, fmt.Errorf("%s is larger than a recipe may be, which is 2 MiB", address.Redacted())
	}
	return data, err
}
