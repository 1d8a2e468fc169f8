package temporalhost_test

import (
	"strings"
	"testing"

	"rein/internal/run"
	"rein/internal/run/runtest"
	"rein/internal/run/temporalhost"
)

// service has both hosts, and a flow f that continues a conversation.
func service(t *testing.T, host string) (*run.Service, error) {
	t.Helper()
	p := runtest.New(t, `{provider: claude, steps: [{id: first, ask: One.}, {ask: Two., continues: first}]}`, nil)
	return run.New(run.Config{StartDir: p.StartDir, Environ: append(p.Environ, "REIN_ENGINE="+host)}, temporalhost.New)
}

func TestACheckSaysWhatTheHostCannotDoWithNoServer(t *testing.T) {
	t.Parallel()
	for host, refuses := range map[string]bool{run.HostLocal: false, run.HostTemporal: true} {
		svc, err := service(t, host)
		if err != nil {
			t.Fatal(err)
		}
		defer svc.Close()
		prepared, err := svc.Prepare(svc.Finder(), "f", run.Choices{})
		if err != nil {
			t.Fatal(err)
		}
		err = prepared.Invalid()
		if (err != nil) != refuses || refuses && !strings.Contains(err.Error(), "keeps its conversations on one machine") {
			t.Errorf("on %s the check gave %v", host, err)
		}
		if unmet := svc.Host().Check(run.Needs{Committer: "a work item"}); (len(unmet) > 0) != refuses {
			t.Errorf("on %s a work item gave %v", host, unmet)
		}
	}
}

func TestAnUnknownHostIsRefusedWithTheKnownOnes(t *testing.T) {
	t.Parallel()
	const want = `there is no engine "cloud"; the engines are local and temporal`
	if _, err := service(t, "cloud"); err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}
