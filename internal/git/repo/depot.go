package repo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rein/internal/git"

	"rein/internal/sys/paths"
)

// Depot is a git repository through which machines that share no disk pass trees
// and files. What it carries is cached among this machine's snapshots. It is safe
// for concurrent use.
//
// It keeps each state under refs/rein/commits, and each file under refs/rein/files.
type Depot struct {
	URL string

	state string
	store store
}

// State is a work folder's files, as a commit in a Depot.
type State struct {
	Commit string `json:"commit"`
	Tree   string `json:"tree"`
}

// OpenDepot starts no process. address is anything that git can push to.
func OpenDepot(address, stateDir string) (*Depot, error) {
	if u, err := url.Parse(address); err == nil && strings.HasPrefix(u.Scheme, "http") && u.User != nil {
		return nil, errors.New("the store's URL holds a user or a token, which would be recorded; leave them out, and let git's credential helper supply them")
	}
	if address == "" || strings.HasPrefix(address, "-") {
		return nil, fmt.Errorf("%q is not the URL or path of a git repository", address)
	}
	state := paths.Resolve(stateDir)
	d := &Depot{URL: address, state: state, store: store(filepath.Join(state, "trees", "store"))}
	return d, d.store.create()
}

// online is git with the user's own credentials, and leave to reach other repositories.
func (d *Depot) online() git.Runner {
	env := []string{"GIT_DIR=" + string(d.store), "GIT_ALLOW_PROTOCOL=file:ssh:https:http:git"}
	for _, variable := range os.Environ() {
		if strings.HasPrefix(variable, "GIT_SSH") || strings.HasPrefix(variable, "GIT_SSL") || strings.HasPrefix(variable, "GIT_ASKPASS=") {
			env = append(env, variable)
		}
	}
	// No ref holds a snapshot, so a collection of garbage would take them all.
	return git.Runner{Dir: string(d.store), Env: env, Config: []git.Setting{{Key: "gc.auto", Value: "0"}, {Key: "maintenance.auto", Value: "false"}, {Key: "push.gpgSign", Value: "false"}}}
}

// Reach makes sure that the depot is there.
func (d *Depot) Reach(ctx context.Context) error {
	if err := d.online().Run(ctx, "ls-remote", d.URL, "HEAD"); err != nil {
		return fmt.Errorf("the store %s cannot be reached; `git init --bare` makes one: %w", d.URL, err)
	}
	return nil
}

// Here, each depot's refs are kept apart, since they say what that depot has.
func (d *Depot) ours() string               { return "refs/depots/" + shortHash(d.URL) + "/" }
func (d *Depot) commitRef(id string) string { return d.ours() + "commits/" + id }
func (d *Depot) fileRef(hash string) string { return d.ours() + "files/" + hash }
func (d *Depot) theirs(ref string) string   { return "refs/rein/" + strings.TrimPrefix(ref, d.ours()) }

// exchange tries a push or a fetch again, since two at once can contend for a ref.
func (d *Depot) exchange(ctx context.Context, args ...string) (err error) {
	for attempt := range 4 {
		if err = d.online().Run(ctx, args...); err == nil || ctx.Err() != nil {
			return err
		}
		time.Sleep(50 * time.Millisecond << (2 * attempt))
	}
	return fmt.Errorf("using the store %s: %w", d.URL, err)
}

// has reports whether a ref has been fetched or pushed, so that both sides have it.
func (d *Depot) has(ref string) bool { return paths.Exists(filepath.Join(string(d.store), ref)) }

// mostRefs keeps one command within the limit of an argument list.
const mostRefs = 500

func (d *Depot) fetch(ctx context.Context, refs ...string) error {
	for some := range slices.Chunk(slices.DeleteFunc(refs, d.has), mostRefs) {
		args := []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", d.URL}
		for _, ref := range some {
			args = append(args, "+"+d.theirs(ref)+":"+ref)
		}
		if err := d.exchange(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// FetchFiles fetches many files at once, so that ReadFile need not.
func (d *Depot) FetchFiles(ctx context.Context, hashes []string) error {
	refs := make([]string, len(hashes))
	for i, hash := range hashes {
		refs[i] = d.fileRef(hash)
	}
	return d.fetch(ctx, refs...)
}

// Parcel is what one push sends.
type Parcel struct {
	States []State           // made or fetched here
	Files  map[string]string // hash to the path of a file with that content
	Branch string            // if set, it is moved to the last of States
}

// Push sends a parcel, and returns when the depot has it.
func (d *Depot) Push(ctx context.Context, p Parcel) error {
	refs := map[string]string{}
	for _, state := range p.States {
		refs[d.commitRef(state.Commit)] = state.Commit
	}
	for hash, path := range p.Files {
		if d.has(d.fileRef(hash)) {
			continue
		}
		commit, err := d.wrap(path)
		if err != nil {
			return err
		}
		refs[d.fileRef(hash)] = commit
	}
	maps.DeleteFunc(refs, func(ref, _ string) bool { return d.has(ref) })
	var specs []string
	for ref, commit := range refs {
		specs = append(specs, "+"+commit+":"+d.theirs(ref))
	}
	if p.Branch != "" {
		specs = append(specs, "+"+p.States[len(p.States)-1].Commit+":refs/heads/"+p.Branch)
	}
	for some := range slices.Chunk(specs, mostRefs) {
		if err := d.exchange(ctx, append([]string{"push", "--quiet", d.URL}, some...)...); err != nil {
			return err
		}
	}
	for ref, commit := range refs {
		if err := writeAtomically(filepath.Join(string(d.store), ref), []byte(commit+"\n")); err != nil {
			return err
		}
	}
	return nil
}

// wrap puts a file in a commit, the only kind of thing that every git server takes.
func (d *Depot) wrap(path string) (string, error) {
	file, err := d.store.putFile(filepath.Split(path))
	if err != nil {
		return "", err
	}
	file.Name = "content"
	tree, err := d.store.putTree([]entry{file}, 0)
	if err != nil {
		return "", err
	}
	state, err := d.commit(tree.String(), "A stored file\n", time.Unix(0, 0))
	return state.Commit, err
}

// ReadFile writes the file that was pushed with this hash.
func (d *Depot) ReadFile(ctx context.Context, hash string, w io.Writer) error {
	if err := d.fetch(ctx, d.fileRef(hash)); err != nil {
		return err
	}
	return d.store.git().Stream(ctx, w, "cat-file", "blob", d.fileRef(hash)+":content")
}

// Fetch makes a state's tree, and those of the states before it, readable here.
func (d *Depot) Fetch(ctx context.Context, state State) error {
	return d.fetch(ctx, d.commitRef(state.Commit))
}

// Follow returns the state that has tree and comes after parents. It is not yet pushed.
func (d *Depot) Follow(tree, message string, parents ...State) (State, error) {
	if tree == parents[0].Tree {
		return parents[0], nil
	}
	var commits []string
	for _, parent := range parents {
		commits = append(commits, parent.Commit)
	}
	return d.commit(tree, message, time.Now(), slices.Compact(commits)...)
}

func (d *Depot) commit(tree, message string, at time.Time, parents ...string) (State, error) {
	text := "tree " + tree + "\n"
	for _, parent := range parents {
		if parent != "" {
			text += "parent " + parent + "\n"
		}
	}
	text += fmt.Sprintf("author rein <rein@localhost> %d +0000\ncommitter rein <rein@localhost> %[1]d +0000\n\n%s", at.Unix(), message)
	id, err := d.store.put("commit", strings.NewReader(text), int64(len(text)))
	return State{Commit: id.String(), Tree: tree}, err
}
