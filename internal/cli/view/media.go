package view

import (
	"cmp"
	"strings"

	"rein/internal/app/doctor"
	"rein/internal/run"
)

// Media lists the media drivers.
func (p *Printer) Media(list *doctor.MediaDrivers) {
	var rows [][]styled
	for _, d := range list.Drivers {
		rows = append(rows, []styled{
			bold(d.Slug), unstyled(d.Type + when(d.Default, " (default)")), unstyled(cmp.Or(d.Model, d.Name)), unstyled(mediaPrice(d)), mediaState(d),
		})
	}
	p.table("", []string{"DRIVER", "MAKES", "MODEL", "A CALL", "STATE"}, rows)
	p.Line("")
	p.fields("skills", list.SkillFolders)
	p.fields("note", list.Warnings)
	for _, problem := range list.Problems {
		p.field("settings", "%s", problem.Error())
	}
}

func mediaState(d run.MediaDriver) styled {
	switch {
	case d.Available:
		return green(joined("ready", when(d.KeyOrigin != "", "key from "+d.KeyOrigin)))
	case len(d.Missing) > 0:
		return yellow("missing " + strings.Join(d.Missing, ", "))
	default:
		return red("its url is not a web address")
	}
}

func mediaPrice(d run.MediaDriver) string {
	return when(d.Unpriced, "no price, counted at ") + d.USD.String()
}

func describeDriver(d run.MediaDriver) string {
	if d.IsFake() {
		return "fake: nobody is called, and each file is a placeholder"
	}
	return joined(d.Slug, d.Model, d.Script, when(d.KeyOrigin != "", "key from "+d.KeyOrigin), mediaPrice(d)+" a call")
}
