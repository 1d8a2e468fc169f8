// Package fleet lets machines that share no disk work on one run. It transfers the run's texts and files through a
// remote git store, and runs each job in a checkout on the worker.
package fleet

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"rein/internal/git/remote"
	"rein/internal/journal/blob"
	"rein/internal/text/jsonnode"
)

// Stores opens the store of each run. It is a temporal.Files, and safe for concurrent use.
type Stores struct {
	Home string
	// Own is this machine's address for the store. If it is empty, the address that the run was started with is used.
	Own      string
	Patience time.Duration // as in remote.Store

	ofRun sync.Map // run id to the store that it was started with
}

// noRun stands for the run of a payload that names none, as those of the first release do not.
const noRun = "-"

// Open returns a run's store.
func (s *Stores) Open(runID, address string) (*remote.Store, error) {
	if address == "" {
		known, _ := s.ofRun.Load(runID)
		address, _ = known.(string)
	} else if runID != "" {
		s.ofRun.Store(runID, address)
	}
	if address = cmp.Or(s.Own, address); address == "" {
		return nil, errors.New("no store is named; give --store, or set REIN_STORE, to a git repository that every machine can reach")
	}
	store, err := remote.Open(address, s.Home, cmp.Or(runID, noRun))
	if err == nil {
		store.Patience = s.Patience
	}
	return store, err
}

// Put sends content to a run's store.
func (s *Stores) Put(ctx context.Context, runID string, content []byte) (store, hash string, err error) {
	shared, err := s.Open(runID, "")
	if err != nil {
		return "", "", err
	}
	hash = fmt.Sprintf("%x", sha256.Sum256(content))
	return shared.URL, hash, shared.Push(ctx, remote.Upload{Contents: map[string][]byte{hash: content}})
}

// Get returns what Put sent.
func (s *Stores) Get(ctx context.Context, runID, store, hash string) ([]byte, error) {
	shared, err := s.Open(runID, store)
	if err != nil {
		return nil, err
	}
	var content bytes.Buffer
	err = shared.ReadFile(ctx, hash, &content)
	return content.Bytes(), err
}

// textsIn returns the hashes of the stored texts that value refers to. value is a launch, a result or a list of events.
func textsIn(value any) (hashes []string) {
	data, _ := json.Marshal(value) // these types always marshal
	// An protocol.Ref may also be inside a step's detail, which the engine holds as raw JSON.
	root, _ := jsonnode.Parse("", string(data))
	root.Walk(func(n *jsonnode.Node) {
		for _, hash := range []*jsonnode.Node{n.Get("hash"), n.Get("cuts")} {
			if hash.Is(jsonnode.String) && len(hash.Text) == 2*sha256.Size {
				hashes = append(hashes, hash.Text)
			}
		}
	})
	return slices.Compact(slices.Sorted(slices.Values(hashes)))
}

// Texts returns the files of the stored texts that value refers to, by hash, for a remote.Upload.
func Texts(blobs *blob.Store, value any) map[string]string {
	files := map[string]string{}
	for _, hash := range textsIn(value) {
		files[hash] = filepath.Join(blobs.Dir, hash)
	}
	return files
}

// FetchTexts downloads the stored texts that value refers to and that blobs does not have yet.
func FetchTexts(ctx context.Context, shared *remote.Store, blobs *blob.Store, value any) error {
	missing := slices.DeleteFunc(textsIn(value), func(hash string) bool {
		_, err := os.Stat(filepath.Join(blobs.Dir, hash))
		return err == nil
	})
	if err := shared.FetchFiles(ctx, missing); err != nil {
		return err
	}
	for _, hash := range missing {
		if err := fetchText(ctx, shared, blobs, hash); err != nil {
			return err
		}
	}
	return nil
}

func fetchText(ctx context.Context, shared *remote.Store, blobs *blob.Store, hash string) error {
	w := blobs.NewWriter()
	defer w.Discard()
	if err := shared.ReadFile(ctx, hash, w); err != nil {
		return err
	}
	ref, err := w.CommitFile()
	if err == nil && ref.Hash != hash {
		err = fmt.Errorf("the store's file %s is damaged", hash)
	}
	return err
}
