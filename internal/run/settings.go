package run

import (
	"rein/internal/settings"
	"rein/internal/step/roster"
	"rein/internal/text/diag"
)

// Settings reads what holds outside any flow.
func (svc *Service) Settings() (*settings.Settings, diag.List) {
	return svc.SettingsOf(Options{StartDir: svc.StartDir, NoProject: svc.NoProject})
}

// SettingsOf reads the settings that a run with these options has.
func (svc *Service) SettingsOf(o Options) (*settings.Settings, diag.List) {
	return settings.Load(o.settingsFrom(svc.Environ))
}

func (o Options) settingsFrom(environ []string) settings.Options {
	from := settings.Options{Environ: environ, StartDir: o.StartDir, Workdir: o.project(), NoProject: o.NoProject}
	if o.AgentsFolder {
		from.Workdir = ""
	}
	return from
}

// RosterOf says who answers under some settings, with a provider chosen for the whole run or none.
func (svc *Service) RosterOf(config *settings.Settings, providerName string) *roster.Roster {
	return svc.roster(roster.Options{Settings: config, Provider: providerName, StartDir: svc.StartDir})
}

func (svc *Service) roster(options roster.Options) *roster.Roster {
	options.CacheDir, options.Asked = ProvidersDir(svc.Home, OfCaches), svc.Stage.Asked
	return roster.New(options)
}

// ProviderNames lists the built-in providers and those of the settings.
func (svc *Service) ProviderNames() []string {
	config, _ := svc.Settings()
	return svc.RosterOf(config, "").Names()
}
