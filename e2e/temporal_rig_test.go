//go:build unix

package e2e

import (
	"encoding/base64"
	"encoding/pem"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"rein/internal/testkit"
)

// temporalServer is the real server, on loopback.
type temporalServer struct {
	t       testing.TB
	address string
	dir     string
	process *exec.Cmd
}

func freeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

func startTemporal(t testing.TB) *temporalServer {
	t.Helper()
	s := &temporalServer{t: t, address: freeAddress(t), dir: t.TempDir()}
	s.start()
	t.Cleanup(s.stop)
	return s
}

func (s *temporalServer) command(args ...string) *exec.Cmd {
	command := exec.Command(testkit.Program(s.t, "temporal"), args...)
	command.Env = []string{"HOME=" + s.dir, "TEMPORAL_ADDRESS=" + s.address}
	return command
}

func (s *temporalServer) start() {
	_, port, _ := net.SplitHostPort(s.address)
	s.process = s.command("server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port, "--db-filename", filepath.Join(s.dir, "db"),
		"--dynamic-config-value", "history.transferProcessorMaxPollRPS=10000",
		// A run is deleted only when these have passed since it closed.
		"--dynamic-config-value", `history.transferProcessorUpdateAckInterval="1s"`, "--dynamic-config-value", `history.visibilityProcessorUpdateAckInterval="1s"`)
	if err := s.process.Start(); err != nil {
		s.t.Fatal(err)
	}
	until(s.t, "the server is up", func() bool { return s.command("workflow", "count").Run() == nil })
}

func (s *temporalServer) stop() {
	_ = s.process.Process.Kill() // it may have ended
	_ = s.process.Wait()
}

// payloads is all that a run's history holds, decoded.
func (s *temporalServer) payloads(id string) string {
	history, _ := s.command("workflow", "show", "--workflow-id", id, "--output", "json").Output()
	var all []byte
	for _, match := range regexp.MustCompile(`"data":\s*"([^"]+)"`).FindAllSubmatch(history, -1) {
		all, _ = base64.StdEncoding.AppendDecode(all, match[1])
	}
	return string(all)
}

const temporalKey = "the-key-of-the-fleet"

// guarded puts TLS and an API key in front of the server, and returns the settings that
// lead there. before is called with the name of each call, and may hold it back.
func (s *temporalServer) guarded(t testing.TB, before func(call string)) []string {
	cleartext := &http.Transport{Protocols: new(http.Protocols)}
	cleartext.Protocols.SetUnencryptedHTTP2(true)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.address})
	proxy.Transport, proxy.ErrorLog = cleartext, log.New(io.Discard, "", 0)
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+temporalKey {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		before(filepath.Base(r.URL.Path))
		proxy.ServeHTTP(statusInTrailer{w}, r)
	}))
	front.EnableHTTP2, front.Config.ErrorLog = true, proxy.ErrorLog
	front.StartTLS()
	t.Cleanup(front.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
	return []string{
		"TEMPORAL_ADDRESS=" + front.Listener.Addr().String(), "TEMPORAL_API_KEY=" + temporalKey,
		"TEMPORAL_TLS_SERVER_CA_CERT_DATA=" + string(authority),
	}
}

// statusInTrailer keeps a gRPC error whole. It comes as headers alone, which a proxy sends on as if a body followed.
type statusInTrailer struct{ http.ResponseWriter }

func (w statusInTrailer) WriteHeader(code int) {
	status := http.Header{}
	for _, name := range []string{"Grpc-Status", "Grpc-Message", "Grpc-Status-Details-Bin"} {
		if values := w.Header().Values(name); values != nil {
			status[http.TrailerPrefix+name] = values
		}
	}
	maps.Copy(w.Header(), status)
	w.ResponseWriter.WriteHeader(code)
}

// fleet is a project whose runs go to workers that share no folder with it, or with each other.
type fleet struct {
	*project
	settings []string
	store    string
}

func (s *temporalServer) fleet(t testing.TB, files map[string]string) *fleet {
	t.Helper()
	f, store := &fleet{project: newProject(t, files).inGit()}, t.TempDir()
	f.store = store
	f.git("init", "-q", "--bare", store)
	f.settings = []string{"TEMPORAL_ADDRESS=" + s.address, "TEMPORAL_TASK_QUEUE=" + t.Name(), "REIN_STORE=" + store, "REIN_ENGINE=temporal"}
	f.env = append(append(f.env, f.settings...), "REIN_HEARTBEAT_TIMEOUT=6s")
	return f
}

// machine is another machine of the fleet, with nothing on it.
func (f *fleet) machine(env ...string) *project {
	p := newProject(f.t, nil)
	p.env = append(append(p.env, env...), f.settings...)
	return p
}

func (f *fleet) worker(env []string, args ...string) *process {
	return f.workerOn(f.machine(env...), args...)
}

func (f *fleet) workerOn(machine *project, args ...string) *process {
	w := machine.start(append([]string{"worker"}, args...)...)
	f.t.Cleanup(func() {
		_ = w.Process.Kill() // it may have ended
		if _ = w.Wait(); f.t.Failed() {
			said := w.stderr.String()
			f.t.Log(said[max(len(said)-3000, 0):])
		}
	})
	return w
}

// hosted is a project on either host, with the machine that does its steps.
type hosted struct {
	*project
	doer   *project // the project itself, or the machine of its worker
	fleet  *fleet   // nil on the local host
	server *temporalServer
	worker *process
}

// onBothHosts holds the local host and a fleet to one test.
func (s *temporalServer) onBothHosts(t *testing.T, name string, files map[string]string, test func(*testing.T, *hosted)) {
	t.Run(name+"/local", func(t *testing.T) {
		t.Parallel()
		p := newProject(t, files).inGit()
		test(t, &hosted{project: p, doer: p})
	})
	t.Run(name+"/temporal", func(t *testing.T) {
		t.Parallel()
		f := s.fleet(t, files)
		test(t, &hosted{project: f.project, doer: f.machine(), fleet: f, server: s})
	})
}

// equip gives more variables to the machine that does the steps. On a fleet it then starts a new worker there.
func (h *hosted) equip(env ...string) {
	if h.doer.env = append(h.doer.env, env...); h.fleet == nil {
		return
	}
	if h.worker != nil {
		h.worker.kill()
	}
	h.worker = h.fleet.workerOn(h.doer)
}
