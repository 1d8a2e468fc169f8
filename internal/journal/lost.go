package journal

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"rein/internal/sys/paths"
)

// StepsFile is in a run's folder only while the run is in the journal: it is made after
// the first event is stored, and removed before the events are.
const StepsFile = "steps.jsonl"

// Lost returns the runs that have folders and that the journal lacks, as when a state folder
// was copied in part. It looks at no more than most folders, or at all if most is zero.
func (s *Store) Lost(most int) ([]string, error) {
	dir, err := os.Open(s.Dir(""))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(most)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	unknown, err := s.unknown(names)
	if err != nil {
		return nil, err
	}
	// They are asked about again, since a run may have begun meanwhile.
	return s.unknown(slices.DeleteFunc(unknown, func(id string) bool { return !s.wasRecorded(id) }))
}

func (s *Store) wasRecorded(id string) bool {
	return filepath.IsLocal(id) && paths.Exists(filepath.Join(s.Dir(id), StepsFile))
}

func (s *Store) unknown(ids []string) ([]string, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	list, _ := json.Marshal(ids) // a list of strings
	return collect(s, func(rows *sql.Rows) (id string, err error) {
		err = rows.Scan(&id)
		return id, err
	}, "SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM runs WHERE runs.id = value) ORDER BY 1", string(list))
}

// WhyLost tells a person what to do about a run that Lost has named.
func (s *Store) WhyLost() string {
	return fmt.Sprintf("%s is older than the folders in %s, or was copied without its -wal file; "+
		"put back the journal that belongs with them, or delete those folders", s.path(), s.Dir(""))
}
