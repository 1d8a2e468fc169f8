package repo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"rein/internal/git"
	"rein/internal/git/objects"
	"rein/internal/sys/paths"
	"rein/internal/text/textfile"
)

// Remote is a git repository through which machines that share no disk exchange trees and files. Its objects are cached
// in this machine's snapshot store. It is safe for concurrent use.
//
// It keeps each state under refs/rein/commits, and each file under refs/rein/files.
type Remote struct {
	URL string

	state string
	store objects.Store
}

// State is a work folder's files, as a commit in a Remote.
type State struct {
	Commit string `json:"commit"`
	Tree   string `json:"tree"`
}

// OpenRemote returns the Remote at address, which is anything that git can push to. It does not contact it.
func OpenRemote(address, stateDir string) (*Remote, error) {
	if u, err := url.Parse(address); err == nil && strings.HasPrefix(u.Scheme, "http") && u.User != nil {
		return nil, errors.New("the store's URL holds a user or a token, which would be recorded; leave them out, and let git's credential helper supply them")
	}
	if address == "" || strings.HasPrefix(address, "-") {
		return nil, fmt.Errorf("%q is not the URL or path of a git repository", address)
	}
	state := paths.Resolve(stateDir)
	r := &Remote{URL: address, state: state, store: objects.In(state)}
	return r, r.store.Create()
}

// online returns a git runner that has the user's credentials, and is allowed to reach other repositories.
func (r *Remote) online() git.Runner {
	env := []string{"GIT_DIR=" + r.store.Path(), "GIT_ALLOW_PROTOCOL=file:ssh:https:http:git"}
	for _, variable := range os.Environ() {
		if strings.HasPrefix(variable, "GIT_SSH") || strings.HasPrefix(variable, "GIT_SSL") || strings.HasPrefix(variable, "GIT_ASKPASS=") {
			env = append(env, variable)
		}
	}
	// Automatic garbage collection is off, because no ref points to the snapshots and it would delete them.
	return git.Runner{Dir: r.store.Path(), Env: env, Config: []git.Setting{{Key: "gc.auto", Value: "0"}, {Key: "maintenance.auto", Value: "false"}, {Key: "push.gpgSign", Value: "false"}}}
}

// Reach makes sure that the remote is there.
func (r *Remote) Reach(ctx context.Context) error {
	if err := r.online().Run(ctx, "ls-remote", r.URL, "HEAD"); err != nil {
		return fmt.Errorf("the store %s cannot be reached; `git init --bare` makes one: %w", r.URL, err)
	}
	return nil
}

// ours returns the prefix of the local refs for this remote. Each remote has its own, since the refs record what that
// remote has.
func (r *Remote) ours() string               { return "refs/depots/" + textfile.Digest([]byte(r.URL))[:24] + "/" }
func (r *Remote) commitRef(id string) string { return r.ours() + "commits/" + id }
func (r *Remote) fileRef(hash string) string { return r.ours() + "files/" + hash }
func (r *Remote) theirs(ref string) string   { return "refs/rein/" + strings.TrimPrefix(ref, r.ours()) }

// exchange runs a push or a fetch with retries, since concurrent ones can contend for a ref.
func (r *Remote) exchange(ctx context.Context, args ...string) (err error) {
	for attempt := range 4 {
		if err = r.online().Run(ctx, args...); err == nil || ctx.Err() != nil {
			return err
		}
		time.Sleep(50 * time.Millisecond << (2 * attempt))
	}
	return fmt.Errorf("using the store %s: %w", r.URL, err)
}

// has reports whether a ref has been fetched or pushed, so that both sides have it.
func (r *Remote) has(ref string) bool { return paths.Exists(r.store.Path(ref)) }

// mostRefs keeps one command within the limit of an argument list.
const mostRefs = 500

func (r *Remote) fetch(ctx context.Context, refs ...string) error {
	for some := range slices.Chunk(slices.DeleteFunc(refs, r.has), mostRefs) {
		args := []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", r.URL}
		for _, ref := range some {
			args = append(args, "+"+r.theirs(ref)+":"+ref)
		}
		if err := r.exchange(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// FetchFiles fetches many files at once, so that ReadFile need not.
func (r *Remote) FetchFiles(ctx context.Context, hashes []string) error {
	refs := make([]string, len(hashes))
	for i, hash := range hashes {
		refs[i] = r.fileRef(hash)
	}
	return r.fetch(ctx, refs...)
}

// Upload is what one push sends.
type Upload struct {
	States []State           // made or fetched here
	Files  map[string]string // hash to the path of a file with that content
	Branch string            // if set, it is moved to the last of States
}

// Push sends an upload, and returns when the remote has it.
func (r *Remote) Push(ctx context.Context, p Upload) error {
	refs := map[string]string{}
	for _, state := range p.States {
		refs[r.commitRef(state.Commit)] = state.Commit
	}
	for hash, path := range p.Files {
		if r.has(r.fileRef(hash)) {
			continue
		}
		commit, err := r.wrapFile(path)
		if err != nil {
			return err
		}
		refs[r.fileRef(hash)] = commit
	}
	maps.DeleteFunc(refs, func(ref, _ string) bool { return r.has(ref) })
	var specs []string
	for ref, commit := range refs {
		specs = append(specs, "+"+commit+":"+r.theirs(ref))
	}
	if p.Branch != "" {
		specs = append(specs, "+"+p.States[len(p.States)-1].Commit+":refs/heads/"+p.Branch)
	}
	for some := range slices.Chunk(specs, mostRefs) {
		if err := r.exchange(ctx, append([]string{"push", "--quiet", r.URL}, some...)...); err != nil {
			return err
		}
	}
	for ref, commit := range refs {
		if err := r.store.WriteFile(ref, commit+"\n"); err != nil {
			return err
		}
	}
	return nil
}

func (r *Remote) wrapFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	return r.wrap(file, info.Size())
}

// wrap stores content in a commit, because commits are the only objects that every git server accepts a ref to.
func (r *Remote) wrap(content io.ReaderAt, size int64) (string, error) {
	file, err := r.store.Put("blob", content, size)
	if err != nil {
		return "", err
	}
	listing := "100644 content\x00" + string(file[:])
	tree, err := r.store.Put("tree", strings.NewReader(listing), int64(len(listing)))
	if err != nil {
		return "", err
	}
	state, err := r.commit(tree.String(), "A stored file\n", time.Unix(0, 0))
	return state.Commit, err
}

// ReadFile writes the file that was pushed with this hash.
func (r *Remote) ReadFile(ctx context.Context, hash string, w io.Writer) error {
	if err := r.fetch(ctx, r.fileRef(hash)); err != nil {
		return err
	}
	return r.store.Git().Stream(ctx, w, "cat-file", "blob", r.fileRef(hash)+":content")
}

// Fetch makes a state's tree, and those of the states before it, readable here.
func (r *Remote) Fetch(ctx context.Context, state State) error {
	return r.fetch(ctx, r.commitRef(state.Commit))
}

// Follow commits tree on top of parents, and returns the new state without pushing it. If tree is unchanged from the
// first parent, it returns that parent.
func (r *Remote) Follow(tree, message string, parents ...State) (State, error) {
	if tree == parents[0].Tree {
		return parents[0], nil
	}
	var commits []string
	for _, parent := range parents {
		commits = append(commits, parent.Commit)
	}
	return r.commit(tree, message, time.Now(), slices.Compact(commits)...)
}

func (r *Remote) commit(tree, message string, at time.Time, parents ...string) (State, error) {
	text := "tree " + tree + "\n"
	for _, parent := range parents {
		if parent != "" {
			text += "parent " + parent + "\n"
		}
	}
	text += fmt.Sprintf("author rein <rein@localhost> %d +0000\ncommitter rein <rein@localhost> %[1]d +0000\n\n%s", at.Unix(), message)
	id, err := r.store.Put("commit", strings.NewReader(text), int64(len(text)))
	return State{Commit: id.String(), Tree: tree}, err
}
