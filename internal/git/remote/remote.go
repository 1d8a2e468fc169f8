// Package remote is the git repository through which the machines of a fleet exchange a run's files.
package remote

import (
	"bytes"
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

// Store is a git repository through which machines that share no disk exchange trees and files. Its objects are cached
// in this machine's snapshot store. It is safe for concurrent use.
//
// Each run has its own refs, in refs/rein/runs/RUN: its states under commits, and its files under files. One run can
// therefore be pruned while another pushes the same content. The first release kept those two folders directly in
// refs/rein, for all runs together, and they are still read.
type Store struct {
	URL      string
	Patience time.Duration // how long a push or a fetch waits for a store that cannot be reached

	run   string
	state string
	cache objects.Store
}

// State is a work folder's files, as a commit in a Store.
type State struct {
	Commit string `json:"commit"`
	Tree   string `json:"tree"`
}

// Open returns a run's part of the Store at address, which is anything that git can push to. It does not contact it.
func Open(address, stateDir, runID string) (*Store, error) {
	if u, err := url.Parse(address); err == nil && strings.HasPrefix(u.Scheme, "http") && u.User != nil {
		return nil, errors.New("the store's URL holds a user or a token, which would be recorded; leave them out, and let git's credential helper supply them")
	}
	if address == "" || strings.HasPrefix(address, "-") {
		return nil, fmt.Errorf("%q is not the URL or path of a git repository", address)
	}
	state := paths.Resolve(stateDir)
	s := &Store{URL: address, run: runID, state: state, cache: objects.In(state)}
	return s, s.cache.Create()
}

// online returns a git runner that has the user's credentials, and is allowed to reach other repositories.
func (s *Store) online() git.Runner {
	env := []string{"GIT_DIR=" + s.cache.Path(), "GIT_ALLOW_PROTOCOL=file:ssh:https:http:git"}
	for _, variable := range os.Environ() {
		if strings.HasPrefix(variable, "GIT_SSH") || strings.HasPrefix(variable, "GIT_SSL") || strings.HasPrefix(variable, "GIT_ASKPASS=") {
			env = append(env, variable)
		}
	}
	// Automatic garbage collection is off, because no ref points to the snapshots and it would delete them.
	return git.Runner{Dir: s.cache.Path(), Env: env, Config: []git.Setting{{Key: "gc.auto", Value: "0"}, {Key: "maintenance.auto", Value: "false"}, {Key: "push.gpgSign", Value: "false"}}}
}

// Reach makes sure that the remote is there.
func (s *Store) Reach(ctx context.Context) error {
	if err := s.online().Run(ctx, "ls-remote", s.URL, "HEAD"); err != nil {
		return fmt.Errorf("the store %s cannot be reached; `git init --bare` makes one: %w", s.URL, err)
	}
	return nil
}

// ours returns the prefix of the local refs for this remote. Each remote has its own, since the refs record what that
// remote has.
func (s *Store) ours() string               { return "refs/depots/" + textfile.Digest([]byte(s.URL))[:24] + "/" }
func (s *Store) ofRun() string              { return s.ours() + "runs/" + s.run + "/" }
func (s *Store) commitRef(id string) string { return s.ofRun() + "commits/" + id }
func (s *Store) fileRef(hash string) string { return s.ofRun() + "files/" + hash }
func (s *Store) theirs(ref string) string   { return "refs/rein/" + strings.TrimPrefix(ref, s.ours()) }

// exchange runs a push or a fetch with retries, since concurrent ones can contend for a ref.
func (s *Store) exchange(ctx context.Context, args ...string) (err error) {
	giveUp := time.Now().Add(s.Patience)
	for attempt := range 4 {
		if err = s.online().Run(ctx, args...); err == nil || ctx.Err() != nil {
			return err
		}
		time.Sleep(50 * time.Millisecond << (2 * attempt))
		for ctx.Err() == nil && time.Now().Before(giveUp) && s.Reach(ctx) != nil {
			time.Sleep(2 * time.Second)
		}
	}
	return fmt.Errorf("using the store %s: %w", s.URL, err)
}

// has reports whether a ref has been fetched or pushed, so that both sides have it.
func (s *Store) has(ref string) bool { return paths.Exists(s.cache.Path(ref)) }

// mostRefs keeps one command within the limit of an argument list.
const mostRefs = 500

func (s *Store) fetch(ctx context.Context, refs ...string) error {
	// Git passes over a pattern that matches nothing, where it would fail for a name.
	if err := s.fetchMissing(ctx, refs, func(ref string) string { return s.theirs(ref) + "*:" + ref + "*" }); err != nil {
		return err
	}
	return s.fetchMissing(ctx, refs, func(ref string) string { return "refs/rein/" + strings.TrimPrefix(ref, s.ofRun()) + ":" + ref })
}

func (s *Store) fetchMissing(ctx context.Context, refs []string, specOf func(ref string) string) error {
	for some := range slices.Chunk(slices.DeleteFunc(slices.Clone(refs), s.has), mostRefs) {
		args := []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", s.URL}
		for _, ref := range some {
			args = append(args, "+"+specOf(ref))
		}
		if err := s.exchange(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// FetchFiles fetches many files at once, so that ReadFile need not.
func (s *Store) FetchFiles(ctx context.Context, hashes []string) error {
	refs := make([]string, len(hashes))
	for i, hash := range hashes {
		refs[i] = s.fileRef(hash)
	}
	return s.fetch(ctx, refs...)
}

// Upload is what one push sends.
type Upload struct {
	States   []State           // made or fetched here
	Files    map[string]string // hash to the path of a file with that content
	Contents map[string][]byte // more files, by hash, that are only in memory
	Branch   string            // if set, it is moved to the last of States
	// Keeper names whoever has the run on record by now. Only a run that has one is ever taken for forgotten.
	Keeper string
}

// Push sends an upload, and returns when the remote has it.
func (s *Store) Push(ctx context.Context, p Upload) error {
	refs := map[string]string{}
	for _, state := range p.States {
		refs[s.commitRef(state.Commit)] = state.Commit
	}
	for hash, path := range p.Files {
		if s.has(s.fileRef(hash)) {
			continue
		}
		commit, err := s.wrapFile(path)
		if err != nil {
			return err
		}
		refs[s.fileRef(hash)] = commit
	}
	for hash, content := range p.Contents {
		commit, err := s.wrap(bytes.NewReader(content), int64(len(content)))
		if err != nil {
			return err
		}
		refs[s.fileRef(hash)] = commit
	}
	maps.DeleteFunc(refs, func(ref, _ string) bool { return s.has(ref) })
	if keeper := s.ofRun() + keeperFolder + p.Keeper; p.Keeper != "" && !s.has(keeper) && (len(refs) > 0 || p.Branch != "") {
		commit, err := s.wrap(strings.NewReader(""), 0)
		if err != nil {
			return err
		}
		refs[keeper] = commit
	}
	var specs []string
	for ref, commit := range refs {
		specs = append(specs, "+"+commit+":"+s.theirs(ref))
	}
	if p.Branch != "" {
		specs = append(specs, "+"+p.States[len(p.States)-1].Commit+":refs/heads/"+p.Branch)
	}
	for some := range slices.Chunk(specs, mostRefs) {
		if err := s.exchange(ctx, append([]string{"push", "--quiet", s.URL}, some...)...); err != nil {
			return err
		}
	}
	for ref, commit := range refs {
		if err := s.cache.WriteFile(ref, commit+"\n"); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) wrapFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	return s.wrap(file, info.Size())
}

// wrap stores content in a commit, because commits are the only objects that every git server accepts a ref to.
func (s *Store) wrap(content io.ReaderAt, size int64) (string, error) {
	file, err := s.cache.Put("blob", content, size)
	if err != nil {
		return "", err
	}
	listing := "100644 content\x00" + string(file[:])
	tree, err := s.cache.Put("tree", strings.NewReader(listing), int64(len(listing)))
	if err != nil {
		return "", err
	}
	state, err := s.commit(tree.String(), "A stored file\n", time.Unix(0, 0))
	return state.Commit, err
}

// ReadFile writes the file that was pushed with this hash.
func (s *Store) ReadFile(ctx context.Context, hash string, w io.Writer) error {
	if err := s.fetch(ctx, s.fileRef(hash)); err != nil {
		return err
	}
	return s.cache.Git().Stream(ctx, w, "cat-file", "blob", s.fileRef(hash)+":content")
}

// Fetch makes a state's tree, and those of the states before it, readable here.
func (s *Store) Fetch(ctx context.Context, state State) error {
	return s.fetch(ctx, s.commitRef(state.Commit))
}

// Follow commits tree on top of parents, and returns the new state without pushing it. If tree is unchanged from the
// first parent, it returns that parent.
func (s *Store) Follow(tree, message string, parents ...State) (State, error) {
	if tree == parents[0].Tree {
		return parents[0], nil
	}
	var commits []string
	for _, parent := range parents {
		commits = append(commits, parent.Commit)
	}
	return s.commit(tree, message, time.Now(), commits...)
}

// Carry returns a state with the same files, through which some commits and trees of this machine's reach the others.
func (s *Store) Carry(state State, commits, trees []string) (State, error) {
	parents := append([]string{state.Commit}, commits...)
	for _, tree := range trees {
		holder, err := s.commit(tree, "Files to compare with\n", time.Unix(0, 0))
		if err != nil {
			return state, err
		}
		parents = append(parents, holder.Commit)
	}
	return s.commit(state.Tree, "Keep the branch that is delivered\n", time.Now(), parents...)
}

func (s *Store) commit(tree, message string, at time.Time, parents ...string) (State, error) {
	text := "tree " + tree + "\n"
	for i, parent := range parents {
		if parent != "" && !slices.Contains(parents[:i], parent) {
			text += "parent " + parent + "\n"
		}
	}
	text += fmt.Sprintf("author rein <rein@localhost> %d +0000\ncommitter rein <rein@localhost> %[1]d +0000\n\n%s", at.Unix(), message)
	id, err := s.cache.Put("commit", strings.NewReader(text), int64(len(text)))
	return State{Commit: id.String(), Tree: tree}, err
}
