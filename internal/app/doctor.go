package app

import (
	"path/filepath"

	"rein/internal/diag"
	"rein/internal/roster"
	"rein/internal/settings"
)

// ProviderNames lists the built-in providers and those of the settings.
func (a *App) ProviderNames() []string {
	_, providers, _ := a.configured()
	return providers.Names()
}

// configured reads the settings that hold outside any flow.
func (a *App) configured() (*settings.Settings, *roster.Roster, diag.List) {
	config, problems := settings.Load(settings.Options{Environ: a.Environ, StartDir: a.StartDir, NoProject: a.NoProject})
	return config, roster.New(roster.Options{Settings: config, StateDir: filepath.Join(a.Home, "providers"), StartDir: a.StartDir}), problems
}
