package media

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"rein/internal/flow"
	"rein/internal/settings"
	"rein/internal/text/diag"
)

// Registry finds drivers by slug. A registered driver beats a skill of the same
// name. It is safe for concurrent use.
type Registry struct {
	// Rehearsal gives every step the placeholder driver.
	Rehearsal bool

	env        *environment
	registered []*native
}

// otherNames are the slugs that workflows also use for the registered drivers.
var otherNames = map[string]string{"nano-banana-image": "nano-banana-pro", "openai-dalle": "openai-image-gen"}

// pollInterval is the most often that Runway may be asked, and suits the others.
const pollInterval = 5 * time.Second

// NewRegistry reads openclaw.json and Kling's credentials file, and calls nobody.
func NewRegistry(s *settings.Settings) *Registry {
	r := &Registry{env: readEnvironment(s)}
	for _, v := range []vendor{
		geminiImage(), openAIImage(), runway(), kling(r.env), luma(r.env), openAISpeech(r.env), geminiSpeech(r.env),
	} {
		r.registered = append(r.registered, newNative(v, r.env))
	}
	return r
}

// Secrets lists, as NAME=value, all that was read besides the settings and could be secret.
func (r *Registry) Secrets() []string { return r.env.secrets() }

// Warnings says which files could not be read.
func (r *Registry) Warnings() []string { return r.env.warnings }

// Problems warns of each driver that the settings name and that does not exist. It is no
// error, since a user's settings may name a skill that only one project has.
func (r *Registry) Problems() (problems diag.List) {
	names := slices.Collect(maps.Values(r.env.settings.Media.Defaults))
	for name, driver := range r.env.settings.Media.Drivers {
		names = append(names, flow.Word{Text: name, Pos: driver.Pos})
	}
	for _, name := range names {
		if name.Text != "" && name.Text != Fake && len(r.named(name.Text)) == 0 {
			problems.Add(diag.Warnf(name.Pos, "unknown_provider", "there is no media driver named %q", name.Text).
				WithHint("%s", diag.Choose(name.Text, r.slugs(""))))
		}
	}
	return problems.Sorted()
}

// List returns the registered drivers, and then each skill once for each type that it makes.
func (r *Registry) List() (drivers []Driver) {
	for _, driver := range r.registered {
		drivers = append(drivers, driver)
	}
	for _, slug := range r.env.skillNames() {
		if r.native(slug) == nil {
			drivers = append(drivers, r.env.skill(slug)...)
		}
	}
	return drivers
}

// For returns the driver of a step, and the model that it is to use. A driver
// that is unknown or makes another type is a diag.Problem.
func (r *Registry) For(m *flow.Media) (driver Driver, model string, err error) {
	slug := cmp.Or(m.Driver.Text, r.Default(m.Type))
	if r.Rehearsal || slug == Fake {
		return placeholder{m.Type}, Fake, nil
	}
	named := r.named(slug)
	if len(named) == 0 {
		return nil, "", diag.Errorf(m.Driver.Pos, "unknown_provider", "there is no media driver named %q", slug).
			WithHint("%s; `rein media` lists the drivers, and where skills are looked for", diag.Choose(slug, r.slugs(m.Type)))
	}
	for _, driver := range named {
		if info := driver.Info(); info.Type == m.Type {
			return driver, cmp.Or(m.Model, info.Model), nil
		}
	}
	return nil, "", diag.Errorf(m.Driver.Pos, "unsupported", "%s makes no %s", slug, m.Type).
		WithHint("use one of: %s", strings.Join(r.slugs(m.Type), ", "))
}

// Default is the driver of a step that names none: the one in the settings, else
// the first registered one that has its key.
func (r *Registry) Default(mediaType string) string {
	var ready, first string
	for _, driver := range r.registered {
		if info := driver.Info(); info.Type == mediaType {
			if first = cmp.Or(first, info.Slug); len(info.Missing) == 0 {
				ready = cmp.Or(ready, info.Slug)
			}
		}
	}
	return cmp.Or(r.env.settings.Media.Defaults[mediaType].Text, ready, first)
}

// spellings lists the slugs that a name may stand for, the likeliest first.
func spellings(name string) []string {
	bare := strings.TrimPrefix(name, "skill-")
	return []string{name, bare, otherNames[bare]}
}

func (r *Registry) named(slug string) []Driver {
	for _, name := range spellings(slug) {
		if driver := r.native(name); driver != nil {
			return []Driver{driver}
		}
		if drivers := r.env.skill(name); len(drivers) > 0 {
			return drivers
		}
	}
	return nil
}

func (r *Registry) native(slug string) *native {
	if i := slices.IndexFunc(r.registered, func(n *native) bool { return strings.EqualFold(n.slug, slug) }); i >= 0 {
		return r.registered[i]
	}
	return nil
}

// slugs lists the drivers of a type, or of any if it is empty.
func (r *Registry) slugs(mediaType string) (slugs []string) {
	for _, driver := range r.List() {
		if info := driver.Info(); mediaType == "" || info.Type == mediaType {
			slugs = append(slugs, info.Slug)
		}
	}
	return slugs
}

// SkillFolders lists where skills are looked for, in order.
func (r *Registry) SkillFolders() []string { return r.env.skillFolders() }

// Check says why a step's driver cannot do as it asks. A key that is missing is
// no fault of the flow's, and is left to Ready.
func (r *Registry) Check(m *flow.Media) error {
	driver, _, err := r.For(m)
	if _, isNative := driver.(*native); !isNative {
		return err
	}
	slug := driver.Info().Slug
	switch _, err := parseShape(m.Size); {
	case m.Type == Audio && m.Size != "":
		return diag.Warnf(m.Driver.Pos, "no_effect", "%s takes no size", slug).WithHint("remove it")
	case err != nil:
		return diag.Errorf(m.Driver.Pos, "unsupported", "%s cannot read the size %q", slug, m.Size).WithHint(sizeHint)
	case m.Type != Video && m.Duration > 0:
		return diag.Warnf(m.Driver.Pos, "no_effect", "%s takes no duration", slug).WithHint("remove it")
	}
	return nil
}

// Ready says what keeps a driver from being called, and the remedy.
func Ready(driver Driver) error {
	if n, isNative := driver.(*native); isNative {
		return n.ready()
	}
	if info := driver.Info(); len(info.Missing) > 0 {
		return fmt.Errorf("media driver %s needs %s to run %s; install it, or put it on PATH", info.Slug, info.Missing[0], info.Script)
	}
	return nil
}
