//go:build live

package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"rein/internal/provider/modeltest"
	"rein/internal/sys/environ"
	"rein/internal/testkit"
)

// llama is llama.cpp's server, with the model that `make live` installs.
type llama struct {
	dir, address, log string
	process           *exec.Cmd
}

const (
	liveModel  = "smollm2"
	liveWindow = 8192
)

func startLlama(t *testing.T) *llama {
	t.Helper()
	s := &llama{dir: os.Getenv("REIN_LIVE_DIR"), address: freeAddress(t), log: filepath.Join(t.TempDir(), "log")}
	if s.dir == "" {
		t.Fatal("REIN_LIVE_DIR is not set; run `make live`")
	}
	t.Cleanup(s.kill)
	s.start(t)
	return s
}

// start has the server answer one request at a time, on one thread, and always in the same words.
func (s *llama) start(t *testing.T) {
	t.Helper()
	log, err := os.OpenFile(s.log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	host, port, _ := net.SplitHostPort(s.address)
	s.process = exec.Command("nice", filepath.Join(s.dir, "llama/bin/llama-server"),
		"--model", filepath.Join(s.dir, "model.gguf"), "--alias", liveModel, "--host", host, "--port", port, "--offline", "--no-webui",
		"--threads", "1", "--threads-batch", "1", "--parallel", "1", "--ctx-size", strconv.Itoa(liveWindow), "--temp", "0",
		"--reverse-prompt", "4.") // The model would never end a list.
	s.process.Env, s.process.Stdout, s.process.Stderr = []string{"HOME=" + filepath.Dir(s.log)}, log, log
	if err := s.process.Start(); err != nil {
		t.Fatal(err)
	}
	until(t, "llama-server has loaded its model", func() bool { return s.get("/health").Get("status").Str == "ok" })
}

func (s *llama) kill() {
	if s.process != nil && s.process.Process != nil {
		_ = s.process.Process.Kill() // it may have ended
		_ = s.process.Wait()
	}
}

// get is empty while the server is away.
func (s *llama) get(path string) gjson.Result {
	response, err := http.Get("http://" + s.address + path)
	if err != nil {
		return gjson.Result{}
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return gjson.ParseBytes(body)
}

func (s *llama) busy() bool { return s.get("/slots").Get("0.is_processing").Bool() }

// await returns once the server is at work on a request, and has got as far as reached says.
func (s *llama) await(t *testing.T, what string, reached func(slot gjson.Result) bool) {
	t.Helper()
	for giveUp := time.Now().Add(5 * time.Minute); time.Now().Before(giveUp); time.Sleep(5 * time.Millisecond) {
		slot := s.get("/slots").Get("0")
		if slot.Get("is_processing").Bool() && reached(slot) {
			return
		}
	}
	t.Fatalf("gave up waiting until %s", what)
}

// pause holds the server still, wherever it is in an answer.
func (s *llama) pause(t *testing.T, meanwhile func()) {
	t.Helper()
	if err := s.process.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	defer s.process.Process.Signal(syscall.SIGCONT) //nolint:errcheck // it has just taken a signal
	meanwhile()
}

type tokens struct{ in, out int64 }

func (a tokens) minus(b tokens) tokens { return tokens{a.in - b.in, a.out - b.out} }

// counted is what the server has read and written for the requests that it finished. It comes from the log, and so owes
// nothing to the replies that rein reads.
func (s *llama) counted(t *testing.T) (sum tokens) {
	t.Helper()
	var log string
	until(t, "the server has logged its last request", func() bool {
		log = testkit.Read(t, s.log)
		return !s.busy() && strings.LastIndex(log, "stop processing") >= strings.LastIndex(log, "total time")
	})
	for request := range strings.SplitSeq(log, "prompt eval time") {
		written, held := captures(`(?m)^\s+eval time.*/ +(\d+) tokens`, request), captures(`stop processing: n_tokens = (\d+)`, request)
		if len(written) > 0 && len(held) > 0 {
			out, _ := strconv.ParseInt(written[0], 10, 64)
			all, _ := strconv.ParseInt(held[0], 10, 64)
			sum.in, sum.out = sum.in+all+1-out, sum.out+out // The last token is written, and never held.
		}
	}
	return sum
}

// briefCodex takes thousands of tokens off each of codex's prompts, which one thread would need minutes to read.
var briefCodex = []string{
	"instructions=Answer.", "include_permissions_instructions=false", "include_environment_context=false", "skills.include_instructions=false",
}

// project has the flow f, whose provider reaches only this server. The model costs a dollar for a million tokens.
func (s *llama) project(t *testing.T, provider, flow string) *project {
	t.Helper()
	options := ""
	if provider == "codex" {
		options = ", command: [codex, -c, " + strings.Join(briefCodex, ", -c, ") + "]"
	}
	p := newProject(t, map[string]string{
		"f/flow.yaml": flow,
		"rein.yaml":   fmt.Sprintf("provider: {provider: %s, model: %s, max_tokens: 200%s}", provider, liveModel, options),
		"prices.yaml": "models: {" + liveModel + ": {input: 1, output: 1, cache_read: 1, cache_write_5m: 1, cache_write_1h: 1}}",
	})
	refuser := modeltest.New(t) // It is only the proxy, which ends any request for another host.
	env := refuser.Env(t)
	if provider == "codex" {
		env = refuser.CodexEnv(t)
	}
	return p.with(environ.Without(env, "ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"),
		"ANTHROPIC_BASE_URL=http://"+s.address, "OPENAI_BASE_URL=http://"+s.address+"/v1")
}
