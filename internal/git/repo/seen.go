package repo

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"os"
	"slices"
	"time"

	"rein/internal/git/objects"
	"rein/internal/git/provision"
)

type stamp = provision.Stamp

// settled reports whether any write after now would change the stamp. File times
// are coarse: a few milliseconds, or two seconds where they have no fraction.
func settled(s stamp, now time.Time) bool {
	tick := 50 * time.Millisecond
	if s.Changed%int64(time.Second) == 0 {
		tick = 3 * time.Second
	}
	return s.Changed != 0 && s.Changed < now.Add(-tick).UnixNano()
}

// seenFile is a file of the last snapshot. Its stamp is zero if it had not settled.
type seenFile struct {
	objects.Entry
	stamp stamp
}

// seen is a folder's last snapshot. On disk it is a checksum, the tree, and for each
// file its name, a zero byte and a seenRow.
type seen struct {
	tree  objects.ID
	files []seenFile
}

func (s seen) entries() []objects.Entry {
	entries := make([]objects.Entry, len(s.files))
	for i, file := range s.files {
		entries[i] = file.Entry
	}
	return entries
}

// without returns the files that another snapshot lacks, or has with other content.
func (s seen) without(other seen) []objects.Entry {
	has := objects.ByName(other.entries())
	return slices.DeleteFunc(s.entries(), func(e objects.Entry) bool { return has[e.Name] == e })
}

type seenRow struct {
	Mode  uint32
	ID    objects.ID
	Stamp stamp
}

// loadSeen gives an empty snapshot for a file that is missing or damaged.
func loadSeen(path string) seen {
	var s seen
	data, _ := os.ReadFile(path)
	if len(data) < crc32.Size+len(s.tree) || binary.BigEndian.Uint32(data) != crc32.ChecksumIEEE(data[crc32.Size:]) {
		return s
	}
	data = data[crc32.Size:]
	data = data[copy(s.tree[:], data):]
	for len(data) > 0 {
		name, rest, _ := bytes.Cut(data, []byte{0})
		var row seenRow
		n, err := binary.Decode(rest, binary.BigEndian, &row)
		if err != nil {
			return seen{}
		}
		s.files = append(s.files, seenFile{objects.Entry{Name: string(name), Mode: row.Mode, ID: row.ID}, row.Stamp})
		data = rest[n:]
	}
	return s
}

func (s seen) save(path string) (err error) {
	data := append(make([]byte, crc32.Size), s.tree[:]...)
	for _, file := range s.files {
		data = append(append(data, file.Name...), 0)
		if data, err = binary.Append(data, binary.BigEndian, seenRow{file.Mode, file.ID, file.stamp}); err != nil {
			return err
		}
	}
	binary.BigEndian.PutUint32(data, crc32.ChecksumIEEE(data[crc32.Size:]))
	return writeAtomically(path, data)
}
