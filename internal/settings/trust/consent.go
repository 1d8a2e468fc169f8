package trust

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/git"
	"rein/internal/sys/atomicfile"
	"rein/internal/sys/environ"
	"rein/internal/sys/paths"
	"rein/internal/text/textfile"
)

// Variable trusts everything for one command, when it is 1 in that command's own environment.
const Variable = "REIN_TRUST"

// ErrAgent is the error of an agent that tries to give or take back consent.
var ErrAgent = errors.New("only a person may trust a project, and this process was started by an agent step or a gate")

// projectFile names the project of a folder of digests.
const projectFile = "project"

// Consent is what the user has allowed, and what one command has asked of it. Each yes is an empty
// file that is named by its request's digest, so commands that give theirs at once need no lock.
type Consent struct {
	dir        string   // in rein's state, which agents cannot reach; empty if there is none
	places     []string // where commands start
	everything bool
	agent      bool
	asked      []Request
}

// Open touches no file. The places are the folders in which the project's commands start.
func Open(home string, env []string, places ...string) *Consent {
	c := &Consent{places: places, agent: environ.Get(env, environ.AgentVariable) != ""}
	c.everything = !c.agent && environ.Get(env, Variable) == "1"
	if home != "" {
		c.dir = filepath.Join(home, "trust")
	}
	return c
}

// Ask completes a request, and says in it whether it is trusted. It is not safe for concurrent use.
func (c *Consent) Ask(r Request) Request {
	r.scripts = findScripts(r, c.places)
	for _, s := range r.scripts {
		r.Scripts = append(r.Scripts, s.name)
	}
	r.digest = r.digestWith(r.scripts)
	r.Trusted = c.everything || c.has(r, r.digest)
	c.asked = append(c.asked, r)
	return r
}

// Everything reports whether Variable allows all that is asked.
func (c *Consent) Everything() bool { return c.everything }

// Asked lists every request so far.
func (c *Consent) Asked() []Request { return Distinct(c.asked) }

// Intact makes sure that no script has changed since it was trusted, as an agent may have done during
// a run. It looks at the requests for the key what and those under it, for a command that starts in dir.
// An empty dir is the project itself.
func (c *Consent) Intact(what, dir string) error {
	if c == nil {
		return nil
	}
	for _, r := range c.asked {
		if r.Trusted && (r.What == what || strings.HasPrefix(r.What, what+".")) {
			if err := c.Unchanged(r, dir); err != nil {
				return err
			}
		}
	}
	return nil
}

// Unchanged is Intact for one request.
func (c *Consent) Unchanged(r Request, dir string) error {
	places := c.places
	if dir != "" {
		places = []string{dir}
	}
	now := findScripts(r, places)
	changed := slices.IndexFunc(now, func(s script) bool { return !slices.Contains(r.scripts, s) })
	if changed < 0 || c.has(r, r.digestWith(now)) {
		return nil
	}
	return fmt.Errorf("%s has changed since %s was trusted, and is not run; read it, and allow it with `rein trust`",
		now[changed].name, r.What)
}

func (c *Consent) has(r Request, digest string) bool {
	return c.dir != "" && paths.Exists(filepath.Join(c.folderOf(projectOf(r.File)), digest))
}

func (c *Consent) folderOf(project string) string {
	return filepath.Join(c.dir, textfile.Digest([]byte(project))[:32])
}

// Grant stores the user's yes to requests that were asked.
func (c *Consent) Grant(requests []Request) error {
	if c.agent {
		return ErrAgent
	}
	for _, r := range requests {
		if c.has(r, r.digest) {
			continue
		}
		project := projectOf(r.File)
		save := func(name, text string) error {
			path := filepath.Join(c.folderOf(project), name)
			return atomicfile.Replace(path, atomicfile.Options{Private: true}, atomicfile.Bytes([]byte(text)))
		}
		if err := cmp.Or(save(projectFile, project), save(r.digest, "")); err != nil {
			return fmt.Errorf("recording what is trusted: %w", err)
		}
	}
	return nil
}

// Revoke takes back all that was allowed to the projects that these files or folders are in.
func (c *Consent) Revoke(places ...string) error {
	if c.agent {
		return ErrAgent
	}
	folders, _ := os.ReadDir(c.dir) // There is none before the first yes.
	for _, folder := range folders {
		dir := filepath.Join(c.dir, folder.Name())
		text, _ := os.ReadFile(filepath.Join(dir, projectFile)) // Without it, the folder has no digest.
		project := string(text)
		if slices.ContainsFunc(places, func(place string) bool {
			// Outside git, each folder with a file that asks is a project of its own.
			return project == projectOf(place) || Repository(project) == "" && paths.Within(paths.Resolve(place), project)
		}) {
			if err := os.RemoveAll(dir); err != nil {
				return fmt.Errorf("withdrawing trust: %w", err)
			}
		}
	}
	return nil
}

// realName follows the links of a file's folder and not its own, so that a link to another
// project's trusted file is not trusted.
func realName(file string) string {
	return filepath.Join(paths.Resolve(filepath.Dir(file)), filepath.Base(file))
}

func projectOf(path string) string {
	if !paths.IsFolder(path) {
		path = filepath.Dir(path)
	}
	dir := paths.Resolve(path)
	return cmp.Or(Repository(dir), dir)
}

// Repository is the top of the git checkout that holds a path. It is empty outside one.
func Repository(path string) string {
	repository, _ := git.Around(path, nil)
	return repository.Root
}
