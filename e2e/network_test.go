package e2e

import (
	"strings"
	"testing"

	"rein/internal/provider/modeltest"
	"rein/internal/provider/networktest"
	"rein/internal/sys/environ"
	"rein/internal/testkit"
)

// inCompany has a project whose vendor is behind a proxy, and an environment that says nothing of the way there.
func inCompany(t *testing.T, flow string, server *modeltest.Server, env []string, more ...string) (*project, *networktest.Network) {
	t.Helper()
	network := networktest.New(t, server.URL, false)
	p := newProject(t, map[string]string{"f/flow.yaml": flow, "certs/ca.pem": testkit.Read(t, network.Authority)})
	env = environ.Without(env, "HTTPS_PROXY", "NO_PROXY", "ANTHROPIC_BASE_URL")
	return p.with(append(env, "ANTHROPIC_BASE_URL="+networktest.URL), more...), network
}

func TestTheGatewayGoesThroughACompanysNetwork(t *testing.T) {
	t.Parallel()
	const secret = "gateway-secret-0123456789"
	server := modeltest.New(t, modeltest.Bash("env"), modeltest.Say("Done."))
	p, network := inCompany(t, "steps: [{ask: Go.}]", server, server.ClaudeEnv(t), "ANTHROPIC_AUTH_TOKEN=bearer-0123456789abc")
	testkit.Write(t, p.dir, map[string]string{".env": "HTTPS_PROXY=" + network.Proxy + "\nNODE_EXTRA_CA_CERTS=certs/ca.pem\n" +
		`ANTHROPIC_CUSTOM_HEADERS="X-Team: bakery\nX-Gateway-Key: ` + secret + `"`})
	p.rein(0, "run", "./f")
	for name, want := range map[string]string{
		"X-Api-Key": modeltest.Key, "Authorization": "Bearer bearer-0123456789abc", "X-Team": "bakery", "X-Gateway-Key": secret,
	} {
		if got := network.Header(name); got != want {
			t.Errorf("%s is %q, not %q", name, got, want)
		}
	}
	seen := server.Requests()[1].ToolResults[0]
	if strings.Contains(seen, secret) || strings.Contains(seen, "bearer-0123") || !strings.Contains(seen, p.dir+"/certs/ca.pem") {
		t.Errorf("the agent's environment is:\n%s", seen)
	}
}

func TestAWatchedProgramIsGivenTheNetworkOfTheSettings(t *testing.T) {
	t.Parallel()
	server := modeltest.New(t, modeltest.Say("Done."))
	env := environ.Without(server.ClaudeEnv(t), "ANTHROPIC_API_KEY")
	p, network := inCompany(t, "steps: [{ask: Go.}]", server, env, "CLAUDE_CODE_OAUTH_TOKEN=dummy-login")
	testkit.Write(t, p.dir, map[string]string{
		"rein.yaml": "network: {proxy: '" + network.Proxy + "', authorities: certs/ca.pem}",
		".env":      "ANTHROPIC_CUSTOM_HEADERS=X-Team: bakery",
	})
	if r := p.rein(0, "run", "./f"); !strings.Contains(r.stderr, "only watched") || network.Header("X-Team") != "bakery" {
		t.Errorf("X-Team is %q, after: %s", network.Header("X-Team"), r.stderr)
	}
}

func TestAProjectsNetworkWaitsForTrust(t *testing.T) {
	t.Parallel()
	server := modeltest.New(t, modeltest.Say("Done."))
	env := environ.Without(server.Env(t), "ANTHROPIC_API_KEY")
	p, network := inCompany(t, "provider: anthropic\nsteps: [{ask: Go.}]", server, env, "REIN_TRUST=", "ANTHROPIC_AUTH_TOKEN=bearer")
	testkit.Write(t, p.dir, map[string]string{
		"rein.yaml": "network: {proxy: '" + network.Proxy + "'}",
		".env":      "ANTHROPIC_CUSTOM_HEADERS=anthropic-workspace-id: w1",
	})
	refused := func(what string) {
		t.Helper()
		r := p.rein(1, "run", "./f")
		if wantText(t, r.Error+r.stderr, what, "rein trust"); strings.Contains(r.Error+r.stderr, networktest.Password) {
			t.Errorf("the proxy's password is shown: %s", r.Error+r.stderr)
		}
	}
	refused("network.proxy")
	p.rein(0, "trust")
	if r := p.rein(2, "run", "./f"); !strings.Contains(r.Message, "NODE_EXTRA_CA_CERTS") || r.Spend.Calls != 1 || r.Spend.USD != 0 {
		t.Errorf("an unknown authority gave %+v", r)
	}

	testkit.Write(t, p.dir, map[string]string{".env": p.read(".env") + "\nSSL_CERT_FILE=certs/ca.pem"})
	refused("SSL_CERT_FILE")
	p.rein(0, "trust")
	p.rein(0, "run", "./f")
	if network.Header("Anthropic-Workspace-Id") != "w1" || network.Header("Authorization") != "Bearer bearer" || network.Header("X-Api-Key") != "" {
		t.Errorf("the vendor got %v", server.Requests()[0].Header)
	}
	testkit.Write(t, p.dir, map[string]string{"certs/ca.pem": p.read("certs/ca.pem") + "another authority"})
	refused("SSL_CERT_FILE")
}
