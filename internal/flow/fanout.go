package flow

import "strings"

// Tasks gives the items of a fanout step: each line of a plan that holds a "|". A plan with none may have blocks, as
// agentweft's later planners write. One starts with "TASK:" and ends at a blank line, unless its "FILES:" come after that.
func Tasks(plan string) (tasks []string) {
	var blocks []string
	inBlock := false
	for line := range strings.Lines(plan) {
		if line = strings.TrimSpace(line); strings.Contains(line, "|") {
			tasks = append(tasks, line)
		}
		switch last := len(blocks) - 1; {
		case strings.HasPrefix(line, "TASK:"):
			blocks, inBlock = append(blocks, line), true
		case line == "":
			inBlock = false
		case inBlock || line == "FILES:" && last >= 0:
			blocks[last], inBlock = blocks[last]+"\n"+line, true
		}
	}
	if len(tasks) == 0 {
		return blocks
	}
	return tasks
}
