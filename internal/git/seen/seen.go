// Package seen remembers a folder's last snapshot, with the stamps by which the next need not read a file again.
package seen

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"os"
	"slices"
	"time"

	"rein/internal/git/objects"
	"rein/internal/git/provision"
	"rein/internal/sys/atomicfile"
)

// Settled reports whether any write after now would change the stamp. File times
// are coarse: a few milliseconds, or two seconds where they have no fraction.
func Settled(s provision.Stamp, now time.Time) bool {
	tick := 50 * time.Millisecond
	if s.Changed%int64(time.Second) == 0 {
		tick = 3 * time.Second
	}
	return s.Changed != 0 && s.Changed < now.Add(-tick).UnixNano()
}

// File is a file of the last snapshot. Its stamp is zero if it had not settled.
type File struct {
	objects.Entry
	Stamp provision.Stamp
}

// Snapshot is a folder's last snapshot. On disk it is a checksum, the tree, and for each
// file its name, a zero byte and a row.
type Snapshot struct {
	Tree  objects.ID
	Files []File
}

// Entries lists the files, in order.
func (s Snapshot) Entries() []objects.Entry {
	entries := make([]objects.Entry, len(s.Files))
	for i, file := range s.Files {
		entries[i] = file.Entry
	}
	return entries
}

// Without returns the files that another snapshot lacks, or has with other content.
func (s Snapshot) Without(other Snapshot) []objects.Entry {
	has := objects.ByName(other.Entries())
	return slices.DeleteFunc(s.Entries(), func(e objects.Entry) bool { return has[e.Name] == e })
}

type row struct {
	Mode  uint32
	ID    objects.ID
	Stamp provision.Stamp
}

// Load gives an empty snapshot for a file that is missing or damaged.
func Load(path string) Snapshot {
	var s Snapshot
	data, _ := os.ReadFile(path)
	if len(data) < crc32.Size+len(s.Tree) || binary.BigEndian.Uint32(data) != crc32.ChecksumIEEE(data[crc32.Size:]) {
		return s
	}
	data = data[crc32.Size:]
	data = data[copy(s.Tree[:], data):]
	for len(data) > 0 {
		name, rest, _ := bytes.Cut(data, []byte{0})
		var r row
		n, err := binary.Decode(rest, binary.BigEndian, &r)
		if err != nil {
			return Snapshot{}
		}
		s.Files = append(s.Files, File{objects.Entry{Name: string(name), Mode: r.Mode, ID: r.ID}, r.Stamp})
		data = rest[n:]
	}
	return s
}

// Save does not sync, since a file that is lost only costs time.
func (s Snapshot) Save(path string) (err error) {
	data := append(make([]byte, crc32.Size), s.Tree[:]...)
	for _, file := range s.Files {
		data = append(append(data, file.Name...), 0)
		if data, err = binary.Append(data, binary.BigEndian, row{file.Mode, file.ID, file.Stamp}); err != nil {
			return err
		}
	}
	binary.BigEndian.PutUint32(data, crc32.ChecksumIEEE(data[crc32.Size:]))
	return atomicfile.Replace(path, atomicfile.Rebuildable, atomicfile.Bytes(data))
}

// Prune makes a folder whose last snapshot is going read its files again. The names of
// those that stay are kept, since a file remains in snapshots after it has come to be ignored.
func Prune(path string, keep map[string]bool) error {
	last := Load(path)
	if keep[last.Tree.String()] {
		return nil
	}
	var names Snapshot
	for _, file := range last.Files {
		if keep[file.ID.String()] || file.Mode == 0 && len(keep) > 0 {
			names.Files = append(names.Files, File{Entry: objects.Entry{Name: file.Name}})
		}
	}
	if len(names.Files) == 0 {
		return os.Remove(path)
	}
	return names.Save(path)
}
