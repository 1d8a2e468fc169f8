package app

import (
	"path/filepath"

	"rein/internal/settings"
	"rein/internal/step/roster"
	"rein/internal/text/diag"
)

// settings reads what holds outside any flow.
func (a *App) settings() (*settings.Settings, diag.List) {
	return a.settingsOf(launch{StartDir: a.StartDir, NoProject: a.NoProject})
}

func (a *App) settingsOf(l launch) (*settings.Settings, diag.List) {
	from := settings.Options{Environ: a.Environ, StartDir: l.StartDir, Workdir: l.Workdir, NoProject: l.NoProject}
	if l.AgentsFolder {
		from.Workdir = ""
	}
	return settings.Load(from)
}

func (a *App) rosterOf(config *settings.Settings, providerName string) *roster.Roster {
	return a.roster(roster.Options{Settings: config, Provider: providerName, StartDir: a.StartDir})
}

func (a *App) roster(options roster.Options) *roster.Roster {
	options.StateDir = filepath.Join(a.Home, "providers")
	return roster.New(options)
}

// ProviderNames lists the built-in providers and those of the settings.
func (a *App) ProviderNames() []string {
	config, _ := a.settings()
	return a.rosterOf(config, "").Names()
}
