package work

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/text/textfile"
)

// seal is the digests of some files, by path.
type seal map[string]string

func (s seal) differences(other seal) (names []string) {
	for _, name := range slices.Concat(slices.Collect(maps.Keys(s)), slices.Collect(maps.Keys(other))) {
		if s[name] != other[name] {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// fingerprint is "" for a file that is not there.
func fingerprint(full string) string {
	info, err := os.Stat(full)
	if err != nil {
		return ""
	}
	if !info.Mode().IsRegular() {
		return info.Mode().String()
	}
	data, _ := os.ReadFile(full) // an unreadable file counts as empty
	return textfile.Digest(data)
}

// sealRecords returns the digests of every file in .flow except the map, which anyone may refresh.
func (p *Project) sealRecords() seal {
	s := seal{}
	_ = fs.WalkDir(os.DirFS(p.Dir), flowDir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && name != mapFile && !isLeftover(entry.Name()) {
			s[name] = fingerprint(p.path(name))
		}
		return nil // an unlistable folder counts as deleted
	})
	return s
}

func (p *Project) sealFile() string { return filepath.Join(p.private, "seal.json") }

// sealed runs code that agents may have written and that no step's fence covers, and fails if it changes the records in
// .flow. The digests are saved first and survive a failure or a kill, so a retry cannot make a tampered record look
// original.
func (p *Project) sealed(run func()) error {
	if err := p.checkSeal(); err != nil {
		return err
	}
	if err := saveJSON(p.sealFile(), p.sealRecords()); err != nil {
		return err
	}
	run()
	return p.checkSeal()
}

// checkSeal lifts the seal, if the records are as it has them.
func (p *Project) checkSeal() error {
	if sealed, err := p.compareSeal(); err != nil || !sealed {
		return err
	}
	return os.Remove(p.sealFile())
}

func (p *Project) compareSeal() (sealed bool, err error) {
	var before seal
	if err := loadJSON(p.sealFile(), &before); err != nil || before == nil {
		return false, err
	}
	if names := before.differences(p.sealRecords()); len(names) > 0 {
		return true, fmt.Errorf("these changed while a Verify command or a git hook ran, and only rein may change them: %s. They must be put back as they were",
			strings.Join(names, ", "))
	}
	return true, nil
}
