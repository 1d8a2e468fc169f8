package media

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"rein/internal/provider"
	"rein/internal/sys/proc"
	"rein/internal/text/secret"
)

// script is the generic driver: one script of a skill's folder.
type script struct {
	env                     *environment
	slug, mediaType, folder string
	path                    string
}

func (e *environment) skillFolders() []string {
	folders := slices.Clone(e.settings.Media.Skills)
	if e.home != "" {
		for _, under := range []string{"skills", "workspace/skills", "workspace"} {
			folders = append(folders, filepath.Join(e.home, ".openclaw", under))
		}
	}
	return folders
}

// skillNames lists all that may be a skill, sorted.
func (e *environment) skillNames() (names []string) {
	for _, folder := range e.skillFolders() {
		entries, _ := os.ReadDir(folder) // most of these folders do not exist
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// skill returns a driver for each type that the first folder of that name has a script for.
func (e *environment) skill(slug string) (drivers []Driver) {
	if slug == "" || strings.HasPrefix(slug, ".") || strings.ContainsAny(slug, `/\`) {
		return nil
	}
	for _, parent := range e.skillFolders() {
		folder := filepath.Join(parent, slug)
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			continue
		}
		for _, mediaType := range types {
			if path := scriptIn(folder, mediaType); path != "" {
				drivers = append(drivers, &script{env: e, slug: slug, mediaType: mediaType, folder: folder, path: path})
			}
		}
		break
	}
	return drivers
}

func scriptIn(folder, mediaType string) string {
	own := "generate_" + mediaType
	for _, dir := range []string{folder, filepath.Join(folder, "scripts")} {
		for _, name := range []string{own + ".py", own + ".sh", own + ".mjs", "generate.py", "generate.sh"} {
			if path := filepath.Join(dir, name); isFile(path) {
				return path
			}
		}
	}
	return ""
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (s *script) runner() string {
	switch python := filepath.Join(s.folder, ".venv", "bin", "python"); {
	case filepath.Ext(s.path) == ".sh":
		return "bash"
	case filepath.Ext(s.path) == ".mjs":
		return "node"
	case isFile(python):
		return python
	default:
		return "python3"
	}
}

func (s *script) Info() Info {
	info := Info{
		Slug: s.slug, Name: "skill", Type: s.mediaType, Model: s.env.options(s.slug).Model, Script: s.path,
		Requires: []string{}, Missing: []string{},
	}
	runner := s.runner()
	holdsRunner := func(dir string) bool {
		return isFile(filepath.Join(dir, runner)) || isFile(filepath.Join(dir, runner+".exe"))
	}
	if !filepath.IsAbs(runner) && !slices.ContainsFunc(filepath.SplitList(s.env.get("PATH")), holdsRunner) {
		info.Missing = []string{runner}
	}
	return info
}

// vendorKeys are rein's own keys for media, which a skill gets from a .env as a built-in driver does.
var vendorKeys = strings.Fields("OPENAI_API_KEY GEMINI_API_KEY GOOGLE_API_KEY LUMAAI_API_KEY RUNWAYML_API_SECRET KLING_* KLINGAI_*")

// outputKept is how much of each of a script's streams is read.
const outputKept = 1 << 20

// Invoke counts any script that ran as billed, and never retries one: what it paid for is not known.
func (s *script) Invoke(ctx context.Context, r *Request) (string, error) {
	if err := s.env.settings.Consent.Intact("media.skills", ""); err != nil {
		return "", errorf("%v", err)
	}
	env := slices.Concat(s.env.settings.Passed(vendorKeys), r.Env, s.env.added(), s.variables(r))
	stdout, stderr := proc.NewTail(outputKept), proc.NewTail(outputKept)
	code, err := proc.Run(ctx, proc.Command{
		Argv: []string{s.runner(), s.path}, Dir: r.Dir, Env: env, Mark: r.Mark,
		Stdin: strings.NewReader(r.Prompt), Stdout: stdout, Stderr: stderr,
	})
	if _, neverRan := errors.AsType[*proc.StartError](err); neverRan {
		return "", err
	}
	if err := cmp.Or(r.Billed(Bill{}), err); err != nil {
		return "", err
	}
	// An excerpt is cut anywhere, so secrets must be gone before it is.
	said := provider.Excerpt(secret.NewRedactor(env).String(stdout.String() + "\n" + stderr.String()))
	file := reportedFile(stdout.String(), r.Dir)
	switch {
	case code != 0:
		return "", errorf("%s", strings.TrimSpace(fmt.Sprintf("%s exited with %d\n%s", s.path, code, said)))
	case file == "":
		return "", errorf("%s", strings.TrimSpace(fmt.Sprintf("%s named no file; have it print MEDIA:PATH\n%s", s.path, said)))
	case filepath.IsAbs(file):
		return file, nil
	default:
		return filepath.Join(r.Dir, file), nil
	}
}

func (s *script) variables(r *Request) []string {
	values := map[string]string{
		"HOME": s.env.home, "MEDIA_OUTPUT_DIR": r.Dir, "MEDIA_TYPE": s.mediaType,
		"MEDIA_MODEL": r.Model, "MEDIA_SIZE": r.Size, "MEDIA_BASE_URL": s.env.options(s.slug).URL,
	}
	if r.Duration > 0 {
		values["MEDIA_DURATION"] = strconv.Itoa(seconds(r.Duration))
	}
	if strings.Contains(r.Size, ":") {
		values["MEDIA_ASPECT_RATIO"] = r.Size
	}
	return slices.DeleteFunc(assignments(values, strings.TrimSpace), func(entry string) bool { return strings.Index(entry, "=") == len(entry)-1 })
}

// reportedFile is what follows the first MEDIA:, or else the last line that looks like a path.
func reportedFile(stdout, dir string) (file string) {
	if _, rest, found := strings.Cut(stdout, "MEDIA:"); found {
		line, _, _ := strings.Cut(rest, "\n")
		return strings.TrimSpace(line)
	}
	for line := range strings.Lines(stdout) {
		if strings.Contains(line, "/") && (strings.Contains(line, ".") || strings.Contains(line, dir)) {
			file = strings.TrimSpace(line)
		}
	}
	return file
}
