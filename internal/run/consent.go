package run

import (
	"cmp"
	"slices"

	"rein/internal/provider/agentconfig"
	"rein/internal/settings"
	"rein/internal/settings/trust"
	"rein/internal/sys/environ"
	"rein/internal/sys/paths"
	"rein/internal/text/diag"
)

// Trust asks for what a project's files want to be listed, and allowed.
type Trust struct {
	Flows   []string // names or paths, besides those that have a name here
	Workdir string
	DryRun  bool // only list it
	Revoke  bool // take back every yes that the project has
}

// Trusted is what a project's files ask for, and how it stands now.
type Trusted struct {
	Dir      string          `json:"dir"`
	Trusted  bool            `json:"trusted"` // nothing waits
	Requests []trust.Request `json:"requests"`
	Granted  int             `json:"granted"` // how many this command allowed
	Revoked  bool            `json:"revoked"`
	Problems diag.List       `json:"problems"` // in the settings; what cannot be read is not listed
}

// Trust lists what the project's files ask for, and allows it or takes it back. It runs nothing.
func (svc *Service) Trust(t Trust) (*Trusted, error) {
	if !t.DryRun && svc.RefuseAgents() != nil {
		return nil, trust.ErrAgent
	}
	dir, err := ExistingFolder(svc.Abs(cmp.Or(t.Workdir, svc.StartDir)))
	if err != nil {
		return nil, err
	}
	svc = svc.onRecord()
	if t.Revoke {
		places := []string{svc.StartDir, dir}
		for _, name := range t.Flows {
			at, err := svc.Finder().Locate(name)
			if err != nil {
				return nil, err
			}
			places = append(places, svc.Abs(at.Path))
		}
		if err := svc.consent().Revoke(places...); err != nil {
			return nil, err
		}
	}
	list := &Trusted{Dir: dir, Revoked: t.Revoke}
	if list.Requests, list.Problems, err = svc.requests(t, dir); err != nil {
		return nil, err
	}
	waiting := trust.Waiting(list.Requests)
	if t.DryRun || t.Revoke {
		list.Trusted = len(waiting) == 0
		return list, nil
	}
	for i := range list.Requests {
		list.Requests[i].Trusted = true
	}
	list.Trusted, list.Granted = true, len(waiting)
	return list, svc.Grant(waiting)
}

// onRecord is the service as it is without REIN_TRUST, which would hide what has not been stored.
// It is only for reading files, and has no journal.
func (svc *Service) onRecord() *Service {
	other := &Service{Config: svc.Config, Home: svc.Home}
	other.Environ, other.HostName = environ.Without(svc.Environ, trust.Variable), HostLocal
	other.hosts = []Host{localHost{other}}
	return other
}

func (svc *Service) requests(t Trust, dir string) ([]trust.Request, diag.List, error) {
	here := &Prepared{Options: Options{StartDir: svc.StartDir, Workdir: dir, NoProject: svc.NoProject}}
	here.Settings, here.Problems = svc.SettingsOf(here.Options)
	allowed, _ := settings.Load(here.settingsFrom(append(slices.Clip(svc.Environ), trust.Variable+"=1"))) // for the providers that a yes would add
	here.readAgentConfigs(agentconfig.Programs(), svc.RosterOf(allowed, "").Reads(nil))
	requests := here.Settings.Consent.Asked()
	for _, name := range t.Flows {
		s, err := svc.Prepare(svc.Finder(), name, Choices{Workdir: t.Workdir})
		if err != nil {
			return nil, nil, err
		}
		requests = append(requests, s.Settings.Consent.Asked()...)
	}
	for _, at := range svc.Finder().All() {
		if s, err := svc.Prepare(svc.Finder(), at.Path, Choices{Workdir: t.Workdir}); err == nil { // Else it cannot run either.
			requests = append(requests, s.Settings.Consent.Asked()...)
		}
	}
	problems := slices.DeleteFunc(here.Problems, func(p diag.Problem) bool { return p.Kind == trust.Kind })
	return trust.Distinct(requests), diag.NewReport(problems).Problems, nil
}

// RequestsOf lists what a flow's own files ask for, if nobody names it.
func (svc *Service) RequestsOf(path string) []trust.Request {
	s, err := svc.onRecord().Prepare(svc.Finder(), path, Choices{})
	if err != nil {
		return nil // It cannot run either.
	}
	return slices.DeleteFunc(s.Settings.Consent.Asked(), func(r trust.Request) bool {
		return r.File != paths.From(s.StartDir, s.Model.Pos.File)
	})
}

// Grant stores a person's yes to requests that they have been shown, or have written themselves.
func (svc *Service) Grant(requests []trust.Request) error { return svc.consent().Grant(requests) }

func (svc *Service) consent() *trust.Consent { return trust.Open(svc.Home, svc.Environ) }

// ConsentToRunSteps stores a person's naming of a flow that will start later, when they are not there.
func (svc *Service) ConsentToRunSteps(start Start) error {
	start.Named = ""
	s, err := svc.onRecord().Prepare(svc.Finder(), start.Flow, start.Choices)
	if err != nil {
		return err
	}
	return svc.Grant(slices.DeleteFunc(s.Untrusted, func(r trust.Request) bool { return r.What != trust.RunStep }))
}
