package sandbox

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"rein/internal/sys/environ"
)

var (
	gitCredential = pattern(`(?im)^[^#;\n]*(https?://[^/\s@]+@|extraheader|password=)`)
	gitHelper     = pattern(`(?im)^[^#;\n]*\bhelper\s*=`)
	// gitPlace matches a setting that names a file: an include, the store helper's, or the cache helper's socket.
	gitPlace = pattern(`(?im)(^\s*path\s*=|--file[ =]|--socket[ =])\s*["']?([^\s"']+)`)
)

// gitFile is what one file of git's settings says of credentials.
type gitFile struct {
	credential, helper bool
	places             [][]string // the matches of gitPlace
}

var gitFiles = remembered[gitFile]{find: func(text []byte) gitFile {
	return gitFile{gitCredential().Match(text), gitHelper().Match(text), gitPlace().FindAllStringSubmatch(string(text), -1)}
}}

// gitPlaces is where git's settings, outside any repository, keep credentials.
type gitPlaces struct {
	settings []string // that hold one themselves
	stores   []string
	sockets  []string
	helper   bool // they name a credential helper
}

func (p places) git() (found gitPlaces) {
	home := p.first("", "HOME")
	found.sockets = []string{in(home, ".git-credential-cache"), in(p.first(in(home, ".cache"), "XDG_CACHE_HOME"), "git/credential")}
	found.helper = runtime.GOOS == "darwin" // Its git comes with the keychain's, wherever it is installed.
	files := []string{
		p.first(in(home, ".gitconfig"), "GIT_CONFIG_GLOBAL"), in(p.first(in(home, ".config"), "XDG_CONFIG_HOME"), "git/config"),
		p.first("/etc/gitconfig", "GIT_CONFIG_SYSTEM"),
	}
	for i := 0; i < len(files); i++ {
		file := gitFiles.in(files[i])
		found.helper = found.helper || file.helper
		if file.credential {
			found.settings = append(found.settings, files[i])
		}
		for _, m := range file.places {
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
	for _, list := range []*[]string{&found.settings, &found.stores, &found.sockets} {
		*list = slices.DeleteFunc(*list, relative)
	}
	return found
}

// GitVariables keep a confined command's git from the credential helpers of the user whose environment is env, and
// from settings that are hidden, at which it would stop.
func GitVariables(env []string) (variables []string) {
	git := places{env: env}.git()
	if git.helper {
		others := environ.Get(env, "GIT_CONFIG_PARAMETERS")
		variables = append(variables, "GIT_CONFIG_PARAMETERS="+strings.TrimSpace(others+" 'credential.helper='"))
	}
	if len(git.settings) > 0 {
		variables = append(variables, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	}
	return variables
}
