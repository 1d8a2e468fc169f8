package change

import (
	"context"
	"fmt"
	"io"

	"rein/internal/text/patch"
)

// FilePatch is a changed file with its lines.
type FilePatch struct {
	File
	Generated bool   `json:"generated,omitempty"`
	Mode      string `json:"mode,omitempty"`
	Hunks     string `json:"hunks"`             // as a unified diff has them, without secrets
	Omitted   bool   `json:"omitted,omitempty"` // there was no room for the hunks
}

// Patches gives each file apart. room says how many bytes of hunks the file with an index may have. With whole,
// those hold its unchanged lines too.
func (c *Change) Patches(ctx context.Context, whole bool, room func(index int, f FilePatch) int) ([]FilePatch, error) {
	var flags []string
	if whole {
		flags = []string{"--unified=100000000"} // git has no word for all, and doubles this number in 32 bits.
	}
	all := []FilePatch{}
	for _, span := range c.Spans {
		one := Change{Spans: append(c.Spans[:0:0], span), reader: c.reader}
		files, err := one.Files(ctx)
		if err != nil {
			return nil, err
		}
		parts, err := patch.Split(func(i int, generated bool) int {
			if i >= len(files) {
				return 0
			}
			return room(len(all)+i, FilePatch{File: files[i], Generated: generated})
		}, func(w io.Writer) error { return c.reader.diff(ctx, w, span, flags...) })
		if err != nil {
			return nil, err
		}
		if len(parts) != len(files) {
			return nil, fmt.Errorf("git lists %d changed files, and gives a patch for %d", len(files), len(parts))
		}
		for i, part := range parts {
			all = append(all, FilePatch{files[i], part.Generated, part.Mode, c.reader.secrets.String(part.Hunks), part.Omitted})
		}
	}
	return all, nil
}
