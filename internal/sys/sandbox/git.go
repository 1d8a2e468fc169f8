package sandbox

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rein/internal/sys/environ"
)

const (
	gitCredential = `(?im)^[^#;\n]*(https?://[^/\s@]+@|extraheader|password=)`
	// gitPlace matches a setting that names a file: an include, the store helper's, or the cache helper's socket.
	gitPlace = `(?im)(^\s*path\s*=|--file[ =]|--socket[ =])\s*["']?([^\s"']+)`
)

// gitPlaces is where the user's own settings of git keep credentials.
type gitPlaces struct {
	settings []string // that hold one themselves
	stores   []string
	sockets  []string
}

func (p places) git() (found gitPlaces) {
	home := p.first("", "HOME")
	found.sockets = []string{in(home, ".git-credential-cache"), in(p.first(in(home, ".cache"), "XDG_CACHE_HOME"), "git/credential")}
	files := []string{p.first(in(home, ".gitconfig"), "GIT_CONFIG_GLOBAL"), in(p.first(in(home, ".config"), "XDG_CONFIG_HOME"), "git/config")}
	for i := 0; i < len(files); i++ {
		text, _ := os.ReadFile(files[i]) // What rein cannot read, no command of its can.
		if len(text) == 0 {
			continue
		}
		if regexp.MustCompile(gitCredential).Match(text) {
			found.settings = append(found.settings, files[i])
		}
		for _, m := range regexp.MustCompile(gitPlace).FindAllStringSubmatch(string(text), -1) {
			place := strings.NewReplacer("~", home, "$HOME", home).Replace(m[2])
			if !filepath.IsAbs(place) {
				place = filepath.Join(filepath.Dir(files[i]), place)
			}
			switch {
			case strings.HasPrefix(m[1], "--file"):
				found.stores = append(found.stores, place)
			case strings.HasPrefix(m[1], "--socket"):
				found.sockets = append(found.sockets, place)
			case !slices.Contains(files, place):
				files = append(files, place)
			}
		}
	}
	relative := func(path string) bool { return !filepath.IsAbs(path) } // as all are when there is no home
	return gitPlaces{slices.DeleteFunc(found.settings, relative), slices.DeleteFunc(found.stores, relative), slices.DeleteFunc(found.sockets, relative)}
}

// GitVariables keep a confined command's git from the credential helpers of the user whose environment is env, and
// from settings that are hidden, at which it would stop.
func GitVariables(env []string) []string {
	variables := []string{"GIT_CONFIG_PARAMETERS=" + strings.TrimSpace(environ.Get(env, "GIT_CONFIG_PARAMETERS")+" 'credential.helper='")}
	if len(places{env: env}.git().settings) > 0 {
		variables = append(variables, "GIT_CONFIG_GLOBAL="+os.DevNull)
	}
	return variables
}
