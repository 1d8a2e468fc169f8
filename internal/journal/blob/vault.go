package blob

import (
	"bufio"
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"rein/internal/sys/atomicfile"
	"rein/internal/sys/filelock"
	"rein/internal/text/secret"
)

// Vault keeps the secrets that were taken out of a run's texts, in a folder apart from its record.
// It makes that folder only once it has a secret. Several processes may add to it at once.
type Vault struct {
	Dir string
	// Salt is set for a run on many machines, which share no vault. It makes all of them give a secret
	// the same id, so that each can tell whether its own variable has that value.
	Salt string

	mu      sync.Mutex
	key     []byte            // that makes the ids of a run on one machine
	places  map[string]place  // of each secret in the file, by id
	indexed int64             // how much of the file places covers
	slowIDs map[string]string // by text
}

type place struct{ at, size int64 }

// entry is one line of the file. Its texts are bytes, since JSON would mangle those that are not UTF-8.
type entry struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Text     []byte `json:"text"`
	Variable []byte `json:"variable,omitempty"`
}

func (e entry) secret() secret.Secret {
	return secret.Secret{Name: e.Name, Text: string(e.Text), Variable: string(e.Variable)}
}

func (v *Vault) path() string { return filepath.Join(v.Dir, "values") }

const (
	idLength = 16
	// A text shorter than unguessable may be a person's password. Where the salt is in the record,
	// guessRounds makes each guess at it slow.
	unguessable = 32
	guessRounds = 600_000
)

// idOf names a secret in the record. The caller holds mu.
func (v *Vault) idOf(text string) (string, error) {
	if v.Salt != "" && len(text) < unguessable {
		if v.slowIDs[text] == "" {
			id, err := pbkdf2.Key(sha256.New, text, []byte(v.Salt), guessRounds, idLength)
			if err != nil {
				return "", err
			}
			if v.slowIDs == nil {
				v.slowIDs = map[string]string{}
			}
			v.slowIDs[text] = hex.EncodeToString(id)
		}
		return v.slowIDs[text], nil
	}
	if err := v.loadKey(); err != nil {
		return "", err
	}
	mac := hmac.New(sha256.New, v.key)
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil)[:idLength]), nil
}

func (v *Vault) loadKey() (err error) {
	if v.Salt != "" {
		v.key = []byte(v.Salt)
	}
	if v.key != nil {
		return nil
	}
	return v.locked(func() error {
		path := filepath.Join(v.Dir, "key")
		key, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			key = []byte(rand.Text())
			err = atomicfile.Replace(path, atomicfile.Options{Private: true}, atomicfile.Bytes(key))
		}
		if err == nil {
			v.key = key
		}
		return err
	})
}

func (v *Vault) locked(change func() error) error {
	if err := os.MkdirAll(v.Dir, 0o700); err != nil {
		return err
	}
	unlock, err := filelock.Folder(context.Background(), v.Dir)
	if err != nil {
		return err
	}
	defer unlock()
	return change()
}

// put adds a secret, unless it is there. It is durable only after sync.
func (v *Vault) put(s secret.Secret) (id string, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if id, err = v.idOf(s.Text); err != nil || v.places[id].size > 0 {
		return id, err
	}
	line, _ := json.Marshal(entry{id, s.Name, []byte(s.Text), []byte(s.Variable)}) // plain data
	return id, v.locked(func() error {
		file, err := os.OpenFile(v.path(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return err
		}
		// The first line ending closes a line that a killed process left unfinished.
		_, err = fmt.Fprintf(file, "\n%s\n", line)
		return errors.Join(err, file.Close(), v.index(nil))
	})
}

func (v *Vault) sync() error {
	file, err := os.OpenFile(v.path(), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	parent := filepath.Dir(v.Dir)
	return errors.Join(file.Sync(), file.Close(), atomicfile.SyncDir(v.Dir), atomicfile.SyncDir(parent), atomicfile.SyncDir(filepath.Dir(parent)))
}

// index notes where the lines that are new to this process stand. The caller holds mu.
func (v *Vault) index(each func(entry)) error {
	file, err := os.Open(v.path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(v.indexed, io.SeekStart); err != nil {
		return err
	}
	if v.places == nil {
		v.places = map[string]place{}
	}
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if e := (entry{}); bytes.HasPrefix(line, []byte("{")) && json.Unmarshal(line, &e) == nil {
			if v.places[e.ID] = (place{v.indexed, int64(len(line))}); each != nil {
				each(e)
			}
		}
		v.indexed += int64(len(line))
	}
}

// Teach has a redactor hide all that the run has hidden so far, though a variable may have changed since.
func (v *Vault) Teach(r *secret.Redactor) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.indexed = 0
	if err := v.index(func(e entry) { r.Learn(e.secret()) }); err != nil {
		return fmt.Errorf("reading the run's secrets: %w", err)
	}
	return nil
}

// get finds a secret in the file, or else, on a fleet, among the spellings of this machine's own variable.
func (v *Vault) get(id, name string, own *secret.Redactor) (s secret.Secret, found bool, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.places[id].size == 0 {
		if err := v.index(nil); err != nil {
			return s, false, err
		}
	}
	if at := v.places[id]; at.size > 0 {
		e, err := v.read(at)
		return e.secret(), err == nil && e.ID == id, err
	}
	if v.Salt == "" {
		return s, false, nil
	}
	for _, s := range own.Spellings(name) {
		if its, err := v.idOf(s.Text); err != nil || its == id {
			return s, err == nil, err
		}
	}
	return s, false, nil
}

func (v *Vault) read(at place) (e entry, err error) {
	file, err := os.Open(v.path())
	if err != nil {
		return e, err
	}
	defer file.Close()
	line := make([]byte, at.size)
	if _, err := file.ReadAt(line, at.at); err != nil {
		return e, err
	}
	return e, json.Unmarshal(line, &e)
}
