package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"rein/internal/meter"
	"rein/internal/step/media"
)

// MediaDriver is a driver with one model, and what a call of it counts against the cap.
type MediaDriver struct {
	media.Info
	Available bool        `json:"available"`
	Default   bool        `json:"default"` // for its type
	USD       meter.Money `json:"usd"`
	Unpriced  bool        `json:"unpriced"` // USD is a stand-in: the price table does not list it

	Lengths []int `json:"-"` // the seconds of video on offer, in order
	Seconds int   `json:"-"` // the one of those that is ordered
}

// DescribeDriver gives a driver with a model, or with its own if that is empty. The length may be zero.
func DescribeDriver(registry *media.Registry, driver media.Driver, model string, length time.Duration, prices *meter.Prices) MediaDriver {
	d := MediaDriver{Info: driver.Info(), Available: media.Ready(driver) == nil}
	d.Model, d.Default = cmp.Or(model, d.Model), registry.Default(d.Type) == d.Slug
	d.Lengths, d.Seconds = media.Lengths(driver, d.Model), media.Seconds(driver, d.Model, length)
	if !d.IsFake() {
		charge := prices.Media(cmp.Or(d.Model, d.Slug), d.Seconds)
		d.USD, d.Unpriced = charge.USD, charge.Unpriced
	}
	return d
}

// IsFake reports whether the driver only writes placeholders.
func (d MediaDriver) IsFake() bool { return d.Slug == media.Fake }

// readyMedia makes sure that every media driver of the flow can be called, and puts them in the notice.
func (s *Session) readyMedia() error {
	registry, n := s.prepared.Media, &s.Notice
	for _, f := range s.prepared.Model.WithSubflows() {
		for _, step := range f.Steps {
			if step.Media == nil {
				continue
			}
			driver, model, err := registry.For(step.Media)
			if err != nil {
				return err
			}
			if err := media.Ready(driver); err != nil && !s.prepared.host.Remote() {
				return withWarnings(err, registry.Warnings())
			}
			d := DescribeDriver(registry, driver, model, step.Media.Duration, s.runner.Prices)
			if !slices.ContainsFunc(n.Media, func(o MediaDriver) bool { return o.Slug == d.Slug && o.Model == d.Model && o.USD == d.USD }) {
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
func (s *Prepared) mediaRegistry() *media.Registry {
	registry, name := media.NewRegistry(s.Settings), strings.ToLower(strings.TrimSpace(s.Provider))
	registry.Rehearsal = s.rehearses() || strings.EqualFold(cmp.Or(s.Settings.Providers[name].Name, name), "fake")
	return registry
}
