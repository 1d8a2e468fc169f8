package forgetest

import (
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"rein/internal/forge"
	"rein/internal/sys/environ"
	"rein/internal/sys/proc"
	"rein/internal/testkit"
)

// LogIn has the real gh or glab log a user in to a scripted server. It returns an environment that has that program
// and its stored login, and no token.
func (s *Server) LogIn(user User) (env []string) {
	s.t.Helper()
	env = Environ(s.t, "GH_TELEMETRY=false", "GH_NO_UPDATE_NOTIFIER=1", "GLAB_SEND_TELEMETRY=false",
		"GLAB_CHECK_UPDATE=false")
	check(s.t, os.Symlink(s.program(), filepath.Join(environ.Get(env, "PATH"), filepath.Base(s.program()))))
	if s.Kind == forge.GitLab {
		s.Run(env, user.Token, "auth", "login", "--hostname", s.host(), "--api-host", s.host(), "--api-protocol", "http",
			"--git-protocol", "http", "--stdin")
		return env
	}
	// gh speaks plain http only through a socket.
	_, socket := socketFolder(s.t)
	listener, err := net.Listen("unix", socket)
	check(s.t, err)
	server := httptest.NewUnstartedServer(s.front)
	server.Listener.Close()
	server.Listener = listener
	server.Start()
	s.t.Cleanup(server.Close)
	s.Run(env, "", "config", "set", "http_unix_socket", socket)
	s.Run(env, user.Token, "auth", "login", "--with-token", "--insecure-storage")
	return env
}

// loginHost is the name under which the program stores a login.
func (s *Server) loginHost() string { return either(s.Kind == forge.GitHub, "127.0.0.1", s.host()) }

func (s *Server) program() string {
	return testkit.ForgeProgram(s.t, either(s.Kind == forge.GitHub, "gh", "glab"))
}

// Run runs gh or glab against this server, in an environment from LogIn, and returns its output.
func (s *Server) Run(env []string, input string, args ...string) string {
	s.t.Helper()
	var out, said strings.Builder
	code, err := proc.Run(s.t.Context(), proc.Command{
		Argv: append([]string{s.program()}, args...), Dir: environ.Get(env, "HOME"),
		Env:   append([]string{"GH_HOST=" + s.loginHost(), "GITLAB_HOST=" + s.host()}, env...),
		Stdin: strings.NewReader(input), Stdout: &out, Stderr: &said,
	})
	if err != nil || code != 0 {
		s.t.Fatalf("%s %v ended with %d, %v: %s", s.program(), args, code, err, &said)
	}
	return out.String()
}
