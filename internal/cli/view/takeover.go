package view

import (
	"rein/internal/run/takeover"
)

// TakingOver says what a person is about to be given.
func (p *Printer) TakingOver(t takeover.Result) {
	p.Line("Opening %s's conversation of %s %s", t.Provider, bold(t.Step), dim("in run "+t.ID))
	p.field("folder", "%s", t.Workdir)
	p.field("", "The agent may remember the paths of a private copy; the files are here now.")
	p.field("sandbox", "not rein's: the program's own permissions and questions apply")
	p.field("cap", "%s", yellow("what you spend here does not count under it"))
	p.fields("note", t.Warnings)
}

// HandedBack says what came of a takeover.
func (p *Printer) HandedBack(t takeover.Result) {
	p.Line("\nLeft %s, with %s changed.", bold(t.Step), count(len(t.Changed), "file"))
	if t.USD > 0 {
		p.field("spent", "%s, outside the run's cap", t.USD)
	} else {
		p.field("spent", "%s", "unknown, and outside the run's cap")
	}
	p.fields("warning", t.Warnings)
	if t.ToJudge {
		p.Line("`rein resume %s` judges what you did.", t.ID)
	}
}
