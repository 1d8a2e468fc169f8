package builder

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"rein/internal/format"
	"rein/internal/text/textfile"
)

// Version names the present content of the files that an editor shows of a flow. It checks nothing, so an editor can
// ask for it often.
func (svc *Service) Version(at format.Location) string {
	e := editorOf(at)
	if e == nil {
		return versionOf(nil, svc.soleText(at))
	}
	edit, texts := e.open()
	return versionOf(edit.Digests, texts)
}

// StillAt refuses a flow that is no longer as it was at a version, so that a run is of the flow that a person saw.
func (svc *Service) StillAt(at format.Location, version string) error {
	if svc.Version(at) != version {
		return fmt.Errorf("not starting %s: %w; look at it again first", at.Name, textfile.ErrChanged)
	}
	return nil
}

func (svc *Service) soleText(at format.Location) []FileText {
	return []FileText{{filepath.Base(at.Path), svc.Runs.Finder().Source(at.Path)}}
}

// versionOf takes the texts too, since a file that cannot be edited has no digest.
func versionOf(digests map[string]string, texts []FileText) string {
	data, _ := json.Marshal([]any{digests, texts}) // strings always can be
	return textfile.Digest(data)[:32]
}
