package fake

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/provider"
)

// improvise makes up an answer that the step and its text gates accept.
func improvise(request *provider.Request) string {
	r := request.Rehearsal
	step := cmp.Or(r.Step, &flow.Step{})
	agent := cmp.Or(step.Agent, &flow.Agent{})
	lines := neededLines(step.Gates, agent.MustProduce)
	least, most := lineBounds(step.Gates)
	fields := request.Fields
	if len(fields) == 0 { // beside a verdict, only the prompt asks for them
		fields = step.Output
	}
	switch {
	case len(fields) > 0:
		lines = append(lines, flow.Format(fieldValues(fields)))
	case r.FeedsList:
		for n := 1; n == 1 || n <= 2 && len(lines) < most; n++ {
			lines = append(lines, fmt.Sprintf("task %d | a rehearsed piece of work", n))
		}
	case len(lines) == 0:
		lines = []string{"Nothing to report: this is a rehearsal of " + cmp.Or(r.Path, "the step") + "."}
	}
	for len(lines) < min(least, flow.MaxSteps) {
		lines = append(lines, fmt.Sprintf("Rehearsed line %d.", len(lines)+1))
	}
	if _, inFields := fieldValues(request.Fields)["verdict"]; agent.Verdict && !inFields {
		lines = slices.Insert(lines, 0, "VERDICT: ok\n")
	}
	return strings.Join(lines, "\n")
}

func neededLines(gates []flow.Gate, mustProduce string) (lines []string) {
	for _, gate := range gates {
		switch {
		case gate.Name == flow.VerdictGate:
			for n := range min(max(gate.Passes, 1), flow.MaxSteps) {
				lines = append(lines, fmt.Sprintf("PASS rehearsed check %d", n+1))
			}
		case gate.Name == flow.RedTestGate && gate.Red:
			lines = append(lines, gate.Marker+" a rehearsed test")
		}
	}
	if !strings.Contains(strings.Join(lines, "\n"), mustProduce) {
		lines = append(lines, strings.Split(mustProduce, "\n")...)
	}
	return lines
}

func lineBounds(gates []flow.Gate) (least, most int) {
	most = flow.MaxSteps
	for _, gate := range gates {
		least, most = max(least, gate.MinLines), min(most, cmp.Or(gate.MaxLines, most))
	}
	return least, most
}

func fieldValues(fields []flow.Field) map[string]any {
	values := map[string]any{}
	for _, field := range fields {
		values[field.Name] = fieldValue(field)
	}
	return values
}

func fieldValue(field flow.Field) any {
	switch {
	case field.Type == flow.FieldList, field.Type == flow.FieldJSON:
		return []any{field.Name + "-1", field.Name + "-2"}
	case field.Type == flow.FieldObject:
		return map[string]any{"rehearsed": field.Name}
	case field.Type == flow.FieldNumber:
		return 1.0
	case field.Type == flow.FieldBool:
		return true
	case field.Name == "verdict" && slices.Contains(field.Choices, "ok"):
		return "ok"
	case len(field.Choices) > 0:
		return field.Choices[0]
	default:
		return "rehearsed " + field.Name
	}
}
