package view

import (
	"fmt"
	"strings"

	"rein/internal/schedule"
	"rein/internal/schedule/schedulerun"
)

// Schedule lists timed jobs, and how much of the daily cap is taken.
func (p *Printer) Schedule(list *schedulerun.Schedule) {
	if len(list.Jobs) == 0 {
		p.Line("There are no timed jobs. Give a flow a cron line, or scaffold a recipe that has cronJobs.")
		return
	}
	for _, job := range list.Jobs {
		p.scheduledJob(job)
	}
	p.Line("Today: %s spent and %s held by runs in flight, of a daily cap of %s", list.Spent, list.Held, list.DailyCap)
}

func (p *Printer) scheduledJob(job schedulerun.Job) {
	state := yellow("disabled" + when(job.Orphaned != "", ": "+job.Orphaned))
	if job.Enabled {
		state = green("enabled")
	}
	p.Line("%s  %s", cyan(job.ID), state)
	var lines, next []string
	for _, line := range job.Times {
		lines = append(lines, line.String())
	}
	for _, at := range job.Next {
		next = append(next, at.Format("2006-01-02 15:04 MST"))
	}
	var rows [][]styled
	add := func(name, text string) {
		if text != "" {
			rows = append(rows, []styled{dim(name), unstyled(text)})
		}
	}
	add("runs", joined(job.Flow, job.Turn.Agent, when(job.Launch.Provider != "", "on "+job.Launch.Provider)))
	if job.Enabled && job.Grant.Dir != "" {
		add("tools", strings.Trim(fmt.Sprint(job.Grant.Tools), "[]"))
	}
	add("when", strings.Join(lines, "; "))
	add("next", when(job.Orphaned == "", joined(next...)+job.Error+when(!job.Enabled && len(next) > 0, ", if enabled")))
	if last := job.LastRun; last != nil {
		add("last", joined(moment(last.At), last.Run, last.Status))
	}
	if skip := job.LastSkip; skip != nil {
		add("skipped", moment(skip.At)+", "+string(skip.Skipped)+": "+skip.Detail)
	}
	p.table("  ", nil, rows)
	p.Line("")
}

// Slot says what became of one of a job's times.
func (p *Printer) Slot(slot schedule.Slot) {
	if slot.Skipped != "" {
		p.Line("%s %s: %s: %s", moment(slot.At), cyan(slot.Job), yellow("skipped, "+string(slot.Skipped)), slot.Detail)
		return
	}
	p.Line("%s %s: started %s%s", moment(slot.At), cyan(slot.Job), slot.Run, when(slot.Cap > 0, ", with a cap of "+slot.Cap.String()))
}
