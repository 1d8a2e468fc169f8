package run

import (
	"slices"

	"rein/internal/journal"
	"rein/internal/journal/blob"
	"rein/internal/run/record"
	"rein/internal/settings"
	"rein/internal/text/secret"
)

func (s *Prepared) secrets() *secret.Redactor {
	return secret.NewRedactor(slices.Concat(s.Settings.Env, s.Settings.Secrets, s.Media.Secrets(), settings.DotenvSecrets(s.settingsFrom(s.Settings.Env))))
}

// texts is the store of the run whose folder is dir, able to take secrets out and to put them back.
func (s *Prepared) texts(id, dir, vault string, onFleet bool) (*blob.Store, error) {
	store := record.Blobs(dir)
	store.Secrets, store.Vault = s.secrets(), &blob.Vault{Dir: vault}
	if onFleet {
		store.Vault.Salt = id
	}
	return store, store.Vault.Teach(store.Secrets)
}

// textsOf is the store of a stored run, with its settings as they are now.
func (svc *Service) textsOf(head journal.Summary) (*blob.Store, error) {
	o, err := OptionsOf(head)
	if err != nil {
		return nil, err
	}
	s := Prepared{Options: o}
	// Settings with a mistake in them still hold all that could be read.
	s.Settings, _ = svc.SettingsOf(o)
	s.Media = s.mediaRegistry()
	return s.texts(head.ID, journal.Dir(svc.Home, head.ID), journal.VaultDir(svc.Home, head.ID), head.Remote)
}

func (s *Session) texts() (*blob.Store, error) { return s.runner.Blobs, nil }
