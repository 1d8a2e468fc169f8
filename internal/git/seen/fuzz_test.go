package seen

import (
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rein/internal/git/objects"
	"rein/internal/testkit"
)

func FuzzListingsAndSnapshots(f *testing.F) {
	entry := func(name string) string {
		return "100644 " + strings.Repeat("ab", len(objects.ID{})) + " 0\t" + name + "\x00  ctime: 1:2\n  mtime: 3:4\n  dev: 7\tino: 8\n  size: 5\tflags: 0\n"
	}
	f.Add("a\n  size: 6\t")
	f.Add(entry("../a"))
	f.Add(strings.Repeat("a", len(objects.ID{})+1) + "\x00" + strings.Repeat("b", binary.Size(row{})))
	dir, written := f.TempDir(), time.Unix(100, 0)
	f.Fuzz(func(t *testing.T, text string) {
		if files := parseListing(text, written); slices.ContainsFunc(files, func(file File) bool { return !filepath.IsLocal(file.Name) }) {
			t.Errorf("one of %v is outside the folder", files)
		}
		if filepath.IsLocal(text) && !strings.Contains(text, "\x00") {
			if files := parseListing(entry(text)+entry("b"), written); len(files) != 2 || files[0].Name != text || files[0].Stamp != files[1].Stamp {
				t.Errorf("as a name it gives %v", files)
			}
		}
		stored := string(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE([]byte(text)))) + text
		defer os.Remove(filepath.Join(dir, "a")) // Writing over a file waits for the disk.
		testkit.Write(t, dir, map[string]string{"a": stored})
		if s := Load(filepath.Join(dir, "a")); len(s.Files) > 0 {
			if err := s.Save(filepath.Join(dir, "a")); err != nil || testkit.Read(t, dir, "a") != stored {
				t.Errorf("%v is not saved as it was read: %v", s, err)
			}
		}
	})
}
