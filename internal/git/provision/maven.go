package provision

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/sys/environ"
	"rein/internal/sys/paths"
)

const mavenRepositoryOption = "-Dmaven.repo.local="

// withMavenRepository gives Maven a local repository that links to the user's for all but the project's own artifacts.
// In a shared one, a module could be tested against a sibling's old jar, and `mvn install` would replace the user's.
func (r *repointer) withMavenRepository(env []string, checkoutDir string) []string {
	if !paths.Exists(filepath.Join(checkoutDir, "pom.xml")) {
		return env
	}
	shared, own := mavenRepository(env), filepath.Join(environmentsOf(r.To), "maven")
	if !paths.IsFolder(shared) {
		return env
	}
	making.Lock()
	defer making.Unlock()
	if !paths.Exists(own) {
		artifacts := map[string]bool{}
		addArtifacts(artifacts, filepath.Join(checkoutDir, "pom.xml"))
		_ = linkExcept(shared, own, ".", artifacts, parentsOf(slices.Collect(maps.Keys(artifacts)))) // Maven downloads whatever is missing.
	}
	options := slices.DeleteFunc(strings.Fields(environ.Get(env, "MAVEN_OPTS")), func(option string) bool {
		return strings.HasPrefix(option, mavenRepositoryOption)
	})
	if strings.Contains(own, " ") { // MAVEN_OPTS has no quoting. Java's own variable has, but every program announces it.
		env = set(env, "JAVA_TOOL_OPTIONS", environ.Get(env, "JAVA_TOOL_OPTIONS")+` "`+mavenRepositoryOption+own+`"`)
	} else {
		options = append(options, mavenRepositoryOption+own)
	}
	return set(env, "MAVEN_OPTS", strings.Join(options, " "))
}

// mavenRepository returns the user's local repository.
func mavenRepository(env []string) string {
	for _, option := range slices.Backward(strings.Fields(environ.Get(env, "MAVEN_OPTS"))) {
		if dir, found := strings.CutPrefix(option, mavenRepositoryOption); found {
			return dir
		}
	}
	var settings struct {
		Repository string `xml:"localRepository"`
	}
	home := environ.Get(env, "HOME")
	readXML(filepath.Join(home, ".m2", "settings.xml"), &settings)
	return strings.ReplaceAll(cmp.Or(strings.TrimSpace(settings.Repository), "${user.home}/.m2/repository"), "${user.home}", home)
}

// addArtifacts notes the folders in a repository to which a pom.xml and its modules install.
func addArtifacts(artifacts map[string]bool, file string) {
	var pom struct {
		Group       string   `xml:"groupId"`
		ParentGroup string   `xml:"parent>groupId"`
		Artifact    string   `xml:"artifactId"`
		Modules     []string `xml:"modules>module"`
		OfProfiles  []string `xml:"profiles>profile>modules>module"`
	}
	readXML(file, &pom)
	folder := path.Join(strings.ReplaceAll(strings.TrimSpace(cmp.Or(pom.Group, pom.ParentGroup)), ".", "/"), strings.TrimSpace(pom.Artifact))
	if artifacts[folder] {
		return
	}
	artifacts[folder] = true
	for _, module := range append(pom.Modules, pom.OfProfiles...) {
		inner := filepath.Join(filepath.Dir(file), strings.TrimSpace(module))
		if paths.IsFolder(inner) {
			inner = filepath.Join(inner, "pom.xml")
		}
		addArtifacts(artifacts, inner)
	}
}

// readXML takes the names that a file has, which are ASCII whatever its encoding. Maven itself reports a file that is faulty.
func readXML(file string, into any) {
	decoder := xml.NewDecoder(bytes.NewReader(bytes.ToValidUTF8(ReadSmall(file), nil)))
	decoder.Strict, decoder.CharsetReader = false, func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	_ = decoder.Decode(into)
}

// linkExcept fills the folder name of to with links to what from has there, but for the folders that are left out.
// Their parents are real folders.
func linkExcept(from, to, name string, leftOut, parents map[string]bool) error {
	err := os.MkdirAll(filepath.Join(to, name), 0o700)
	for _, entry := range paths.Entries(from, name) {
		switch inner := path.Join(name, filepath.Base(entry)); {
		case leftOut[inner]:
		case parents[inner]:
			err = errors.Join(err, linkExcept(from, to, inner, leftOut, parents))
		default:
			err = errors.Join(err, os.Symlink(paths.Resolve(entry), filepath.Join(to, inner)))
		}
	}
	return err
}
