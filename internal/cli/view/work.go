package view

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"rein/internal/work/workrun"

	"github.com/tidwall/gjson"

	"rein/internal/engine"
	"rein/internal/work/contract"
)

// Work prints the answer of a `rein work` command.
func (p *Printer) Work(answer any) error {
	if items, ok := answer.(*workrun.Overview); ok {
		p.workItems(items)
		return nil
	}
	text, err := json.Marshal(answer)
	p.outline("", gjson.ParseBytes(text))
	return err
}

// outline prints an object a key to a line, leaving out what is empty.
func (p *Printer) outline(indent string, object gjson.Result) {
	for key, value := range object.ForEach {
		label := dim(strings.TrimSpace(strings.ReplaceAll(key.Str, "_", " ")) + ":")
		switch {
		case value.String() == "" || value.Raw == "[]" || value.Raw == "{}":
		case value.IsArray():
			p.Line("%s%s", unstyled(indent), label)
			p.list(indent+"  ", value.Array())
		case value.IsObject():
			p.Line("%s%s", unstyled(indent), label)
			p.outline(indent+"  ", value)
		case strings.Contains(value.Str, "\n"):
			p.Line("%s%s", unstyled(indent), label)
			p.block(indent+"  ", value.Str, unstyled)
		case value.Type == gjson.True:
			p.Line("%s%s %s", unstyled(indent), label, green("yes"))
		case value.Type == gjson.False:
			p.Line("%s%s %s", unstyled(indent), label, red("no"))
		default:
			p.Line("%s%s %s", unstyled(indent), label, value.String())
		}
	}
}

func (p *Printer) list(indent string, entries []gjson.Result) {
	for i, entry := range entries {
		if !entry.IsObject() {
			p.block(indent, entry.String(), unstyled)
			continue
		}
		if i > 0 {
			p.Line("")
		}
		p.outline(indent, entry)
	}
}

func (p *Printer) workItems(all *workrun.Overview) {
	if len(all.Items) == 0 {
		p.Line("There are no work items here. `rein work start \"GOAL\"` makes one.")
	}
	for _, item := range all.Items {
		p.Line("%s  %s  %s", bold(item.ID), workStatus(item.Status), item.Goal)
		if item.Status != contract.Complete || len(item.Problems) > 0 {
			p.workItem(item)
		}
	}
	for _, problem := range all.Problems {
		p.Line("%s %s", red("problem:"), problem)
	}
}

func (p *Printer) workItem(item workrun.Item) {
	var rows [][]styled
	for _, t := range item.Tasks {
		rows = append(rows, []styled{unstyled(t.ID), workStatus(string(t.Status)), unstyled(cmp.Or(t.Title, strings.Join(t.Files, ", ")))})
	}
	p.table("  ", nil, rows)
	if review := item.Review; review != nil {
		p.field("review", "%s, with %d gaps", review.Recommendation, review.Gaps)
		if review.Recommendation != contract.Accepted {
			p.fieldText("", cmp.Or(review.Overruled, review.Debugger))
		}
	}
	for _, offer := range item.Pending {
		p.fieldText("proposal", strings.TrimSpace(offer.Action+": "+offer.Fact+"\n"+offer.Refusal))
		p.block(strings.Repeat(" ", fieldMargin), offer.Diff, unstyled)
	}
	p.fields("problem", item.Problems)
	p.fields("warning", item.Warnings)
	next := "rein work start --work-item " + item.ID
	if run := item.Run; run != nil {
		p.field("run", "%s is %s", run.ID, strings.TrimSuffix(fmt.Sprintf("%s: %s", run.Status, run.Cause), ": "))
		if !slices.Contains([]engine.RunStatus{engine.RunOK, engine.RunCancelled}, run.Status) {
			next = "rein show " + run.ID
		}
	}
	if item.Status != contract.Complete {
		p.field("next", "%s", next)
	}
}

func workStatus(status string) styled {
	switch status {
	case contract.Done, contract.Complete:
		return green(status)
	case contract.Blocked, "":
		return red(cmp.Or(status, "unreadable"))
	default:
		return unstyled(status)
	}
}
