package agent

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"rein/internal/provider"
	"rein/internal/sys/paths"
	"rein/internal/sys/proc"
)

// Login is where a program keeps a person's login, or how it is asked about it.
type Login struct {
	Variable, InHome string   // name its folder, as for Env.Folder
	Files            []string // in that folder; any of them holds a login
	// Ask is the arguments with which the program tells of its login, and Read makes sense of what it says. They are
	// for a program that may keep its login in the system's keychain.
	Ask   []string
	Read  func(said string, exitCode int) Account
	Token string // a variable that stands for a subscription's login
	// Remedy says how to log in.
	Remedy func() string
}

// Account is a program's own way of paying.
type Account struct {
	LoggedIn bool
	Billing  string // API for a key that it has stored; empty if rein cannot tell
}

// NoAccount is that of a program that is not logged in.
var NoAccount = Account{Billing: Subscription}

// knownAccount lets steps that start together ask once.
type knownAccount struct {
	sync.Mutex
	account *Account
}

// CheckLogin implements provider.Login.
func (d familiar) CheckLogin(ctx context.Context) error {
	if d.account(ctx).LoggedIn {
		return nil
	}
	return provider.Errorf(provider.Fatal, "%s has no key and is not logged in; %s", d.driver.Program.Name, d.driver.Login.Remedy())
}

func (d *driven) account(ctx context.Context) Account {
	d.known.Lock()
	defer d.known.Unlock()
	if d.known.account != nil {
		return *d.known.account
	}
	account := d.findAccount(ctx)
	if account != NoAccount && ctx.Err() == nil { // Otherwise the user may yet log in, and with a key.
		d.known.account = &account
	}
	return account
}

func (d *driven) findAccount(ctx context.Context) Account {
	login, env := d.driver.Login, d.driver.Program.Quiet
	for _, name := range []string{"PATH", "HOME", "USERPROFILE", "USER", "SYSTEMROOT", "XDG_CONFIG_HOME", login.Variable, login.Token} {
		env = env.Inherit(d.config, name)
	}
	folder := env.Folder(login.Variable, login.InHome)
	switch {
	case env.Get(login.Token) != "":
		return Account{LoggedIn: true, Billing: Subscription}
	case len(login.Ask) == 0:
		return Account{Billing: Subscription, LoggedIn: slices.ContainsFunc(login.Files, func(name string) bool {
			info, err := os.Stat(filepath.Join(folder, name))
			return err == nil && info.Size() > int64(len("{}\n"))
		})}
	case !paths.Exists(folder) && !paths.Exists(folder+".json"):
		return NoAccount // It has never run, and asking would have it make its files.
	}
	argv, err := d.driver.Program.Find(d.config)
	if err != nil {
		return NoAccount
	}
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	stdout, stderr := proc.NewTail(tailSize), proc.NewTail(tailSize)
	code, err := proc.Run(ctx, proc.Command{Argv: slices.Concat(argv, login.Ask), Env: env, Stdout: stdout, Stderr: stderr})
	if err != nil {
		return Account{}
	}
	return login.Read(stdout.String()+stderr.String(), code)
}
