package app

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rein/internal/meter"
	"rein/internal/step/media"
	"rein/internal/text/diag"
)

// MediaDriver is a driver with one model, and what a call of it counts against the cap.
type MediaDriver struct {
	media.Info
	Available bool        `json:"available"`
	Default   bool        `json:"default"` // for its type
	USD       meter.Money `json:"usd"`
	Unpriced  bool        `json:"unpriced"` // USD is a stand-in: the price table does not list it
}

// MediaDrivers is every driver that a step can name.
type MediaDrivers struct {
	Drivers      []MediaDriver `json:"drivers"`
	SkillFolders []string      `json:"skill_folders"`
	Warnings     []string      `json:"warnings"`
	Problems     diag.List     `json:"problems"` // in the settings
}

// Media lists the media drivers. It calls none of them.
func (a *App) Media() (*MediaDrivers, error) {
	config, problems := a.settings()
	prices, err := config.Prices()
	if err != nil {
		return nil, err
	}
	registry := media.NewRegistry(config)
	list := &MediaDrivers{
		SkillFolders: append([]string{}, registry.SkillFolders()...), Warnings: append([]string{}, registry.Warnings()...),
		Problems: diag.NewReport(append(problems, registry.Problems()...)).Problems,
	}
	for _, driver := range registry.List() {
		list.Drivers = append(list.Drivers, describeDriver(registry, driver, "", prices))
	}
	return list, nil
}

func describeDriver(registry *media.Registry, driver media.Driver, model string, prices *meter.Prices) MediaDriver {
	d := MediaDriver{Info: driver.Info(), Available: media.Ready(driver) == nil}
	d.Model, d.Default = cmp.Or(model, d.Model), registry.Default(d.Type) == d.Slug
	if !d.IsFake() {
		charge := prices.Media(cmp.Or(d.Model, d.Slug))
		d.USD, d.Unpriced = charge.USD, charge.Unpriced
	}
	return d
}

// IsFake reports whether the driver only writes placeholders.
func (d MediaDriver) IsFake() bool { return d.Slug == media.Fake }

// readyMedia makes sure that every media driver of the flow can be called, and puts them in the notice.
func (s *Session) readyMedia() error {
	registry, n := s.setup.media, &s.Notice
	for _, f := range s.setup.flow.WithSubflows() {
		for _, step := range f.Steps {
			if step.Media == nil {
				continue
			}
			driver, model, err := registry.For(step.Media)
			if err != nil {
				return err
			}
			if err := media.Ready(driver); err != nil && s.setup.Fleet == nil {
				return withWarnings(err, registry.Warnings())
			}
			d := describeDriver(registry, driver, model, s.runner.Prices)
			if !slices.ContainsFunc(n.Media, func(o MediaDriver) bool { return o.Slug == d.Slug && o.Model == d.Model }) {
				n.Media = append(n.Media, d)
			}
		}
	}
	if s.makesRealMedia() {
		n.Remarks = append(n.Remarks, registry.Warnings()...)
	}
	return nil
}

// withWarnings adds what could not be read, which may be where the key is.
func withWarnings(err error, warnings []string) error {
	for _, warning := range warnings {
		err = fmt.Errorf("%w\n%s", err, warning)
	}
	return err
}

func (s *Session) makesRealMedia() bool {
	return slices.ContainsFunc(s.Notice.Media, func(d MediaDriver) bool { return !d.IsFake() })
}

// mediaRegistry rehearses only if the run itself was told to be fake, under
// whatever name: a fake provider in a flow or the settings is for its agents.
func (s *setup) mediaRegistry() *media.Registry {
	registry, name := media.NewRegistry(s.settings), strings.ToLower(strings.TrimSpace(s.Provider))
	registry.Rehearsal = s.rehearses() || strings.EqualFold(cmp.Or(s.settings.Providers[name].Name, name), "fake")
	return registry
}
