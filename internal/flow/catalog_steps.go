package flow

func commonSection() Section {
	return Section{"step", "The keys that any step takes.", []Key{
		key("id", TypeText, "By default the prompt file's name without `.md`, else the role, else the kind and position, as in `run-3`."),
		key("needs", TypeStepID, "The steps that it waits for, each as `ID`, `ID.failed` or `ID.OUTCOME`. By default, the step above; `[]` starts at once.").list(),
		key("after", TypeStepID, "Like `needs`, but those steps' text is not its input.").list(),
		key("needs_all", TypeBool, "Start only if every edge of `needs` is taken, not just one.").or("false"),
		key("if", TypeExpression, "When this is false the step, or the item, is skipped and passes its input on."),
		key("each", TypeExpression, "A list. The step runs once for each `item`."),
		key("fanout", TypeBool, "Run once for each line of the input that holds a `|`, or else for each paragraph that starts with `TASK:`.").or("false"),
		key("workers", TypeInteger, "The most items that run at once. By default, the flow's."),
		key("keep_going", TypeBool, "Let the other items finish when one fails.").or("false"),
		key("worktree", TypeBool, "Give the step, or each item, a git worktree that is merged back when it succeeds.").or("false"),
		key("timeout", TypeDuration, "The limit on one attempt, less time asleep or waiting for an outage. By default an agent may be silent for 10 minutes, a command runs for 30, and a person has no limit."),
		key("retries", TypeInteger, "Attempts in all, the first included, so 0 is the same as 1. By default 3 for an agent or media step, otherwise 1."),
		key("gates", TypeGate, "Programs that judge the step's text and files.").list(),
		key("on_redo", TypeTemplate, "The id or role of the step that a redo verdict, a failed gate or command, or a rejection sends the work back to."),
		key("pause", TypeText, "Park the run after this step, until the person named here resumes it."),
	}}
}

func kindSections() []Section {
	return []Section{
		agentSection(),
		{string(KindRun), "Runs a command, with the step's input on stdin. Its text is stdout.", []Key{
			key("run", TypeCommand, "A shell string, or an argument list that no shell reads.").kind(),
			key("tool", TypeText, "In place of `run`: a command that `tools` names in the settings.").kind(),
			key("stdin", TypeTemplate, "What the command reads in place of the step's input."),
			key("shell", TypeText, "The shell that reads a shell string. By default, sh."),
			key("dir", TypeTemplate, "The folder to run in, inside the work folder."),
			key("keep_running", TypeBool, "Keep what it starts in the background, such as a server, until the run ends.").or("false"),
			block("output", "field", "The fields of the JSON object that it prints.").named(),
			key("env", TypeTemplate, "Environment variables.").named(),
		}},
		{string(KindSuite), "Runs the project's tests, as the start that later `tests` gates compare with. " +
			"Its fields are `command`, `config` (the files that decide which tests run) and `broken` (the tests that fail).", []Key{
			key("suite", TypeTemplate, "The command that runs the tests. If empty, `test` in the settings, or else what rein finds.").kind(),
			key("env", TypeTemplate, "Environment variables, which hold for the gates' runs of the suite too.").named(),
		}},
		{string(KindCondition), "Chooses a branch. Its outcomes are `true` and `false`.", []Key{
			key("condition", TypeExpression, "What to decide.").kind(),
		}},
		{string(KindApprove), "Waits for a person. A rejection fails it, or with `on_redo` sends the note back.", []Key{
			key("approve", TypeTemplate, "The question.").kind(),
			key("choices", TypeText, "The answers on offer. Each is an outcome.").list(),
			key("show", TypeTemplate, "What the person is shown. By default, the step's input."),
			key("hide_diff", TypeBool, "Leave out the run's changes, for a question that is not about them.").or("false"),
		}},
		{string(KindJoin), "Waits for several steps. Its text is theirs, each under its id.", []Key{
			key("join", TypeStepID, "The steps, which are its `needs`.").list().kind(),
			key("first", TypeBool, "Take the first to succeed.").or("false"),
		}},
		{string(KindFlow), "Runs another flow, inside this run's cap.", []Key{
			key("flow", TypeText, "Its name or path.").kind(),
			key("with", TypeTemplate, "Its inputs; `task` is its task.").named(),
		}},
		{string(KindMedia), "Makes an image, a video or a sound. Its text is the file's absolute path, and its fields are `file_path` and `prompt`.", []Key{
			choice("media", "What to make.", "image", "video", "audio").kind(),
			key("ask", TypeTemplate, "What it should show or say. By default, the step's input."),
			key("provider", TypeText, "The media driver. By default, the one in the settings, else the first that has its key."),
			key("model", TypeText, "The driver's model."),
			key("size", TypeText, "Pixels such as 1024x1024, a ratio such as 16:9, or lines such as 720p."),
			key("duration", TypeDuration, "The length of a video or a sound."),
			key("path", TypeTemplate, "Where to put the file, inside the work folder. By default, in `media/` in the run's folder."),
		}},
		{string(KindWrite), "Writes a file inside the work folder. Its field `file_path` is the path, with its templates filled in.", []Key{
			key("write", TypeTemplate, "The file's path.").kind(),
			key("content", TypeTemplate, "By default, the step's input."),
			key("append", TypeBool, "Add to the end of the file.").or("false"),
		}},
		{string(KindEmit), "Raises an event.", []Key{
			key("emit", TypeTemplate, "The event's name.").kind(),
			key("data", TypeTemplate, "What the event carries."),
		}},
		{string(KindWait), "Waits for an event, from a step or from `rein signal`.", []Key{key("wait", TypeTemplate, "The event's name.").kind()}},
		{string(KindLog), "Notes a message in the record.", []Key{key("log", TypeTemplate, "The message.").kind()}},
		{string(KindSleep), "Waits for a time, across restarts.", []Key{key("sleep", TypeDuration, "How long.").kind()}},
		{string(KindStop), "Cancels another step.", []Key{key("stop", TypeStepID, "The step.").kind()}},
		{string(KindFail), "Ends the run with the flow's own \"no\", and exit code 5.", []Key{key("fail", TypeTemplate, "The message.").kind()}},
	}
}

func agentSection() Section {
	tools := make([]string, len(AllTools))
	for i, tool := range AllTools {
		tools[i] = string(tool)
	}
	return Section{string(KindAgent), "Asks an agent. Its text is the answer.", append([]Key{
		key("role", TypeText, "Any name. It chooses the prompt file `ROLE.md` and the role library's text.").kind(),
		key("ask", TypeTemplate, "An inline prompt, which follows the prompt file.").kind(),
		key("prompt", TypeText, "The prompt file, in the flow's folder. By default, `ROLE.md`.").kind(),
		block("provider", "provider", "Replaces the flow's provider whole."),
		key("model", TypeText, "A tier (`low`, `mid`, `high`) or a model's id."),
		key("effort", TypeText, "How hard the model thinks, in its provider's words."),
		key("temperature", TypeNumber, "For a provider that takes one."),
		choice("tools", "What the agent may do. By default, everything; `[]` is nothing.", tools...).list(),
		key("mcp", TypeText, "The MCP servers of the settings that it may use.").list(),
		block("output", "field", "The fields of the JSON object that it must answer with.").named(),
		key("writes", TypeTemplate, "Globs of the files that it may change; or just `none`, `tests` or `product` (all but tests).").list(),
		key("protect", TypeTemplate, "Globs of the files that it may not change.").list(),
		key("allow", TypeTemplate, "Folders that it may use besides the work folder.").list(),
		key("env", TypeTemplate, "Environment variables.").named(),
		block("seed", "seed", "The messages that its conversation starts with.").list(),
		key("in_place", TypeBool, "Work in the work folder itself, and not in a private copy of it.").or("false"),
		key("continues", TypeStepID, "An upstream agent step whose conversation it carries on."),
		key("reports", TypeStepID, "Upstream ids or roles whose texts replace its input.").list(),
		key("must_produce", TypeText, "A text that the answer must hold."),
		key("repair", TypeInteger, "How often a failed gate's output goes back to the same agent. A reply that misses its fields gets one anyway.").or("0"),
		key("max_cost", TypeDollars, "The cap on this step's spend, over all its attempts and rounds. With `each` it is each item's."),
		block("preflight", "preflight", "What to do about work that names a risky file."),
	}, ignored("writes_tests", "lens", "verbosity", "continue", "brief")...)}
}

func gateSections() []Section {
	timeout := key("timeout", TypeDuration, "The limit on the command. By default, 30 minutes.")
	return []Section{
		{LengthGate, "Counts the lines that are not blank.", []Key{
			key("max_lines", TypeInteger, "The most; 0 is no limit."),
			key("min_lines", TypeInteger, "The fewest."),
		}},
		{RegexGate, "Searches the text, in multi-line mode and by case.", []Key{
			key("pattern", TypeText, "A regular expression in Python's syntax.").required(),
			key("present", TypeBool, "Whether it must be found, or must not.").or("true"),
		}},
		{CommandGate, "Runs a program on the step's files, and judges by its exit code.", []Key{
			key("command", TypeCommand, "`{file}` is a file that holds the step's text.").required(),
			key("expect", TypeInteger, "The exit code that passes.").or("0"),
			timeout,
			block("cold", "cold", "A cheaper command, for work that names no risky file."),
		}},
		{TestsGate, "Runs the project's tests on a clean copy, and compares each test's result with the start.", []Key{
			choice("claim", "What must hold: nothing broke; a new test fails; it fails or cannot be built; such tests now pass.",
				"breaks-nothing", "shows-bug", "shows-gap", "fixes").or("breaks-nothing"),
			key("timeout", TypeDuration, "The limit on one run of a suite. By default, 30 minutes."),
		}},
		{RedTestGate, "Holds a step to a failing test, or to that test passing.", []Key{
			key("red", TypeBool, "Whether the test must fail.").or("true"),
			key("marker", TypeText, "The text must hold this when red, and must not when green.").or("FAILS:"),
			key("command", TypeCommand, "Runs the test. `{test}` is the rest of the text's first line that starts with `TEST:`."),
			key("expect", TypeInteger, "The exit code of a test that fails.").or("1"),
			timeout,
		}},
		{RedFirstGate, "A test added in the run fails on the starting commit, and passes now.", []Key{
			key("command", TypeCommand, "Runs a test. `{test}` is the test, and `{results}` a file for its report.").required(),
			key("expect", TypeInteger, "The exit code of a test that fails.").or("1"),
			choice("results", "The format of the report in `{results}`.", "junit"),
			timeout,
		}},
		{VerdictGate, "No line starts with FAIL or a word of doubt, such as UNVERIFIED or SKIPPED.", []Key{
			key("passes", TypeInteger, "The fewest lines that must start with PASS.").or("1"),
		}},
		{CoverageGate, "Line coverage reaches the number under `coverage` in project.yml.", []Key{
			key("report", TypeText, "A Cobertura report.").or("coverage.xml"),
			choice("floor", "Which of the numbers to reach.", "overall", "critical").or("overall"),
			key("paths", TypeText, "Globs of the files that count; `critical` needs them.").list(),
		}},
		{RejectGate, "The text matches no pattern under `standards.immediate_reject` in project.yml.", []Key{}},
		{QuoteGate, "Every double-quoted span of three or more words occurs in the source.", []Key{
			key("source", TypeText, "A file or a folder.").required(),
		}},
	}
}
