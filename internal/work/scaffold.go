package work

import (
	"os"
	"strings"

	"rein/internal/sys/paths"
	"rein/internal/text/textfile"
	"rein/internal/work/codemap"
	"rein/internal/work/memory"
)

const (
	blockStart = "<!-- flow:generated:start -->"
	blockEnd   = "<!-- flow:generated:end -->"
	block      = blockStart + `
## Work items

Work is planned and recorded in ` + "`.flow/`" + `. Read ` + "`.flow/memory.md`" + ` for what is known to be true of this project.
Only rein and people change that file, ` + "`.flow/state.md`" + ` or a task's status.
` + blockEnd + "\n"
)

// Scaffolded is the answer of Scaffold.
type Scaffolded struct {
	Initialized bool     `json:"initialized"`
	Created     []string `json:"created"`
	Reason      string   `json:"reason,omitempty"`
}

// Scaffold creates the missing parts of a .flow folder, and adds a section about it to AGENTS.md.
func (p *Project) Scaffold(force bool) (*Scaffolded, error) {
	if len(p.itemIDs()) > 0 && !force {
		return &Scaffolded{Created: []string{}, Reason: "there are work items already; --force makes what is missing, and overwrites nothing"}, nil
	}
	if _, err := p.local("AGENTS.md"); err != nil {
		return nil, err
	}
	agents, err := textfile.ReadOrNew(p.path("AGENTS.md"))
	if err != nil {
		return nil, writeFailed(err)
	}
	created, err := p.scaffold()
	if err == nil && !strings.Contains(agents.Text, blockStart) {
		text := agents.Text
		if text != "" {
			text = strings.TrimSuffix(text, "\n") + "\n\n"
		}
		created, err = append(created, "AGENTS.md"), writeFailed(agents.Save(text+block))
	}
	return &Scaffolded{Initialized: true, Created: created}, err
}

func (p *Project) scaffold() ([]string, error) {
	if _, err := p.local(itemsDir); err != nil {
		return nil, err
	}
	created := []string{}
	if !paths.IsFolder(p.path(itemsDir)) {
		created = append(created, itemsDir)
	}
	if err := os.MkdirAll(p.path(itemsDir), 0o755); err != nil {
		return nil, writeFailed(err)
	}
	ready := "---\nactive_work_item: null\nstatus: ready\nupdated_at: " + now() + "\ngit_commit: null\n---\n# State\n"
	err := p.locked(func() error {
		for _, file := range [][2]string{{stateFile, ready}, {memoryFile, memory.Empty}, {mapFile, codemap.Empty}} {
			if made, err := p.createIfMissing(file[0], file[1]); err != nil {
				return err
			} else if made {
				created = append(created, file[0])
			}
		}
		return nil
	})
	return created, err
}

func (p *Project) createIfMissing(name, text string) (created bool, err error) {
	if paths.Exists(p.path(name)) {
		return false, nil
	}
	return true, writeFailed(textfile.Replace(p.path(name), []byte(text)))
}
