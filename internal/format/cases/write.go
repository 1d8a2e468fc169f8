package cases

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"rein/internal/flow"
	"rein/internal/meter"
)

// Marshal writes a case as a file. Its texts must be UTF-8.
func Marshal(c *Case) []byte {
	var paragraphs []string
	for _, part := range []table{
		{
			{"description", nonEmpty(c.Description)},
			{"task", optional(c.Task)},
			{"inputs", byName(c.Inputs, text)},
			{"env", byName(c.Env, text)},
			{"max_cost", dollars(c.MaxCost)},
			{"worktree", wordIf(c.Worktree, "true")},
			{"network", wordIf(c.Network, "true")},
			{"live", wordIf(c.ReplayOnly, "false")},
		},
		{
			{"from", nonEmpty(c.From)},
			{"history", some(c.History, commitOf)},
			{"files", byName(c.Files.Writes, text)},
			{"edits", editsOf(c.Edits).orNil()},
		},
		{{"replies", inOrder(c.Expect.Steps, byName(c.Replies, oneOrMore(replyOf)))}},
		{{"decisions", byName(c.Decisions, oneOrMore(decisionOf))}},
		{{"commands", byName(c.Commands, oneOrMore(exitOf))}},
		{{"expect", expectOf(c.Expect)}},
	} {
		if part.orNil() != nil {
			paragraphs = append(paragraphs, strings.TrimPrefix(part.yaml(""), "\n"))
		}
	}
	return []byte(strings.Join(paragraphs, "\n"))
}

// inOrder sorts a table by when its keys first come among some steps, so that it reads as the run went.
func inOrder(steps []string, byStep value) value {
	rows, _ := byStep.(table)
	rank := map[string]int{}
	for i, step := range slices.Backward(steps) {
		path, _, _ := strings.Cut(step, ": ")
		rank[path] = i
	}
	slices.SortStableFunc(rows, func(a, b row) int { return rank[a.key] - rank[b.key] })
	return byStep
}

func commitOf(c Commit) value {
	return table{{"message", text(c.Message)}, {"tag", nonEmpty(c.Tag)}, {"files", byName(c.Files.Writes, text)}}
}

func editsOf(e flow.Edits) table {
	return table{
		{"deletes", some(e.Deletes, text)},
		{"writes", byName(e.Writes, text)},
		{"binary", byName(e.Binary, base64Of)},
		{"patch", nonEmpty(e.Patch)},
		{"executable", some(e.Executable, text)},
	}
}

func base64Of(data []byte) value {
	const width = 100
	var lines strings.Builder
	for line := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString(data)), width) {
		lines.WriteString(string(line) + "\n")
	}
	return text(lines.String())
}

func replyOf(r flow.Reply) value {
	rest := append(editsOf(r.Edits), table{
		{"error", nonEmpty(r.Error)},
		{"model", nonEmpty(r.Model)},
		{"usage", usageOf(r.Usage)},
		{"delay", wordIf(r.Delay > 0, r.Delay.String())},
		{"prompt", nonEmpty(r.Prompt)},
	}...)
	if rest.orNil() == nil {
		return text(r.Say)
	}
	if r.Blank {
		return append(table{{"say", text("")}}, rest...)
	}
	return append(table{{"say", nonEmpty(r.Say)}}, rest...)
}

func usageOf(u *meter.Usage) value {
	if u == nil {
		return nil
	}
	parts := []string{"input: " + strconv.FormatInt(u.Input, 10), "output: " + strconv.FormatInt(u.Output, 10)}
	if u.CacheRead > 0 {
		parts = append(parts, "cache_read: "+strconv.FormatInt(u.CacheRead, 10))
	}
	if u.CacheWrite > 0 {
		parts = append(parts, "cache_write: "+strconv.FormatInt(u.CacheWrite, 10))
	}
	return word("{" + strings.Join(parts, ", ") + "}")
}

func decisionOf(d Decision) value {
	if d.Note+d.Choice == "" {
		return word(d.Verb)
	}
	return table{{"choice", nonEmpty(d.Choice)}, {string(d.Verb), nonEmpty(d.Note)}}
}

func exitOf(e flow.Exit) value {
	if e.Code == 0 && e.Stderr == "" {
		return text(e.Stdout)
	}
	return table{{"exit", word(strconv.Itoa(e.Code))}, {"stdout", nonEmpty(e.Stdout)}, {"stderr", nonEmpty(e.Stderr)}}
}

func expectOf(e Expect) value {
	var calls, cost value
	if e.Calls != nil {
		calls = word(strconv.FormatInt(*e.Calls, 10))
	}
	if e.Cost != nil {
		cost = word(e.Cost.Decimal())
	}
	return table{
		{"status", text(e.Status)},
		{"cause", nonEmpty(e.Cause)},
		{"message", optional(e.Message)},
		{"steps", listOf(e.Steps, stepOf)},
		{"skipped", listOf(e.Skipped, text)},
		{"result", optional(e.Result)},
		{"text", byName(e.Text, text)},
		{"fields", byName(e.Fields, func(fields map[string]string) value { return byName(fields, fieldOf) })},
		{"changed", listOf(e.Changed, text)},
		{"files", byName(e.Files, text)},
		{"absent", listOf(e.Absent, text)},
		{"calls", calls},
		{"cost", cost},
	}
}

func stepOf(entry string) value {
	if path, how, found := strings.Cut(entry, ": "); found {
		return table{{path, fieldOf(how)}}
	}
	return text(entry)
}

func fieldOf(field string) value {
	if field == "true" || field == "false" {
		return word(field)
	}
	return text(field)
}
