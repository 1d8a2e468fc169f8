package agent

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"rein/internal/sys/proc"
)

// Login is where a program keeps a person's login, or how it is asked about it.
type Login struct {
	Variable, InHome string   // name its folder, as for Env.Folder
	Files            []string // in that folder; any of them holds a login
	// Ask is the arguments with which the program exits 0 if it is logged in. It is for a
	// program that may keep its login in the system's keychain.
	Ask   []string
	Token string // a variable that stands for a login
}

// LoggedIn implements provider.Login.
func (d *driven) LoggedIn(ctx context.Context) bool {
	login, env := d.driver.Login, d.driver.Program.Quiet
	for _, name := range []string{"PATH", "HOME", "USER", "SYSTEMROOT", login.Variable, login.Token} {
		env = env.Inherit(d.config, name)
	}
	if len(login.Ask) == 0 {
		return slices.ContainsFunc(login.Files, func(name string) bool {
			info, err := os.Stat(filepath.Join(env.Folder(login.Variable, login.InHome), name))
			return err == nil && info.Size() > int64(len("{}\n"))
		})
	}
	argv, err := d.driver.Program.Find(d.config)
	if err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	code, err := proc.Run(ctx, proc.Command{Argv: slices.Concat(argv, login.Ask), Env: env})
	return err == nil && code == 0
}
