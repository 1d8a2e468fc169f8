package view

import (
	"rein/internal/run/undo"
	"rein/internal/sys/proc"
)

// Undone shows what an undo did, or would do. It names the folder, since "last" may be a run of another project.
func (p *Printer) Undone(u *undo.Undone) {
	const mostListed = 40
	list := func(names []string) {
		for _, name := range names[:min(len(names), mostListed)] {
			p.Line("  %s", name)
		}
		if len(names) > mostListed {
			p.Line("  and %s, which --json lists", count(len(names)-mostListed, "more file"))
		}
	}
	switch {
	case len(u.Files) == 0 && u.Whole():
		p.Line("The work folder, %s, has no change of %s.", u.Workdir, u.Run)
	case u.DryRun:
		p.Line("Would take the changes of %s out of %s in %s.", u.Run, count(len(u.Files), "file"), u.Workdir)
	default:
		p.Line("Took the changes of %s out of %s in %s.", u.Run, count(len(u.Files), "file"), u.Workdir)
	}
	list(u.Files)
	if len(u.Left) > 0 {
		p.heading("Left as they are, since the same lines have been changed again")
		list(u.Left)
	}
	for _, note := range u.Notes {
		p.Line("%s %s", yellow("note"), note)
	}
	if u.Kept != "" {
		p.Line("To get them all back:  cp -R %s %s", proc.Quote(u.Kept+"/."), proc.Quote(u.Workdir))
	}
}
