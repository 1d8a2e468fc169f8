package flow

import "strconv"

func flowSection() Section {
	return Section{"flow", "The top level of flow.yaml.", append([]Key{
		key("name", TypeText, "A title for display. The folder's name is the flow's name on the command line."),
		key("description", TypeText, "What the flow is for."),
		block("inputs", "input", "The values that a run is given with `--input NAME=VALUE`.").named(),
		key("steps", TypeStep, "The steps. Each follows the one above unless it has `needs`.").list().required(),
		choice("verify", "`off` leaves out the steps whose role is `verify`.", "judge", "off").or("judge"),
		key("result", TypeTemplate, "What the run prints. By default, the text of the last listed step that ran."),
		key("commit", TypeTemplate, "The message of the commit of the flow's work. By default, the answer of the agent that last changed files."),
		block("promises", "promises", "What the flow says about itself."),
		key("max_cost", TypeDollars, "The cap on the run's spend.").or(DefaultMaxCost.Decimal()),
		key("max_calls", TypeInteger, "The cap on attempts at agent and media steps; 0 is none."),
		key("max_tokens", TypeInteger, "The cap on input and output tokens; 0 is none."),
		key("send_backs", TypeInteger, "How often work may be sent back before the run parks.").or(strconv.Itoa(DefaultSendBacks)),
		key("workers", TypeInteger, "The most steps or items that run at once. By default 3 for a `fanout` step, otherwise 16."),
		key("serial", TypeBool, "Start each step only when those before it have ended, so that one that waits holds every branch.").or("false"),
		key("timeout", TypeDuration, "The `timeout` of each step that sets none, apart from approve, wait, sleep and flow steps."),
		key("deadline", TypeDuration, "The limit on the whole flow, from each start or resume."),
		key("retries", TypeInteger, "The `retries` of each agent and media step that sets none.").or(strconv.Itoa(DefaultAttempts)),
		block("provider", "provider", "Who answers the agent steps."),
		choice("tiers", "The tier of each role whose steps set no `model`.", Tiers...).named(),
		choice("on_limit", "What to do at a vendor's usage limit. By default a scheduled run waits and any other parks.",
			string(ParkOnLimit), string(WaitOnLimit)),
		key("workdir", TypeText, "The work folder, relative to where rein starts. `--workdir` overrides it."),
		key("worktree", TypeBool, "Run in a git worktree of the run's own. A sub-flow works where its caller does.").or("false"),
		key("pass_env", TypeText, "Variables of yours, by name or as `PREFIX_*`, that its agents and gates get besides the usual ones.").list(),
		key("watch", TypeText, "Files and folders that snapshots and diffs include, even if git ignores them.").list(),
		key("incidental", TypeText, "Files and folders that others may change without a gate, review or approval being asked again. "+
			"These still count: a `!PATH`, a file that changed earlier in the run, and one that a step's inputs name.").list(),
		block("context", "context", "An MCP server that ranks the project's files by risk."),
		key("schedule", TypeText, "`daily` or a lower-case weekday. On any other day the flow runs only with `--force`."),
		key("cron", TypeText, "When the scheduler starts the flow, in the five fields of cron.").list(),
		key("timezone", TypeText, "The zone of `cron`, such as Europe/Paris. By default, the machine's."),
		key("journal", TypeBool, "Every run is recorded and can be resumed, so `false` only draws a warning.").or("true"),
	}, ignored("note", "temperature", "investigate", "retro", "lead", "on_stop", "spec_files", "commits", "baseline",
		"reviewers", "small_reviewers", "tests_e2e", "tests_integration", "efforts", "sacrifice", "brief", "police", "network")...)}
}

func blockSections() []Section {
	return append([]Section{
		{"input", "A value that a run is given. A bare text is its default.", []Key{
			key("default", TypeText, "Without one, the input is required."),
			key("description", TypeText, "What to give."),
		}},
		{"promises", "What a flow says about itself.", []Key{
			key("inputs", TypeText, "What it takes, for display."),
			key("outputs", TypeText, "What it gives, for display."),
			block("invariants", "invariant", "Told to every agent, and checked on the result.").list(),
		}},
		{"invariant", "One promise. A bare text is its `text`.", []Key{
			key("text", TypeText, "The promise, in words.").required(),
			key("gate", TypeGate, "The gate that checks it. Without one it is checked by its wording, or listed as unchecked."),
		}},
		{"field", "One part of a step's output. A bare type or list of words is its `type`.", []Key{
			key("type", TypeAny, "`text`, `list` (of texts), `json` (any value), `object`, `number`, `bool`, or a list of the allowed words.").or(string(FieldText)),
			key("optional", TypeBool, "The reply may leave it out. It is then `nil` in an expression and empty in a template.").or("false"),
			key("description", TypeText, "What the model should put there."),
		}},
		{"seed", "A message that a conversation starts with.", []Key{
			choice("role", "Who says it.", "system", "user", "assistant").or("user"),
			key("text", TypeTemplate, "The message."),
			key("file", TypeText, "A file of the flow's folder that holds the message, in place of `text`."),
		}},
		{"context", "An MCP server, on stdio, whose tool gives a path and a score to a line.", []Key{
			key("command", TypeText, "The program and its arguments.").list().required(),
			key("tool", TypeText, "The tool to call.").or("hotspots"),
			key("arguments", TypeAny, "The tool's arguments.").named(),
			key("timeout", TypeDuration, "How long to wait for it.").or("60"),
		}},
		{"preflight", "What to do about work that names a risky file.", []Key{
			choice("mode", "Report it, stop the run, or wait for a person.", "flag", "refuse", "park").or("flag"),
			key("threshold", TypeNumber, "The score from which a file is risky.").or("0.7"),
		}},
		{"cold", "A cheaper command, for work that names files and no risky one.", []Key{
			key("command", TypeCommand, "Run in place of the gate's own.").required(),
			key("threshold", TypeNumber, "The score from which a file is risky.").or("0.7"),
		}},
	}, providerSections()...)
}

func providerSections() []Section {
	return []Section{
		{"provider", "Who answers an agent step. A bare text is its `name`. What it leaves out comes from the settings.", []Key{
			key("name", TypeText, "claude, codex, gemini, opencode, acp, anthropic, openai, command, mcp or fake; also cli and api."),
			key("provider", TypeText, "The same as `name`."),
			key("model", TypeText, "A model's id, which overrides the steps' tiers."),
			key("command", TypeText, "The program, or a list of it and its first arguments.").list(),
			key("url", TypeText, "The address of an HTTP API."),
			key("max_tokens", TypeInteger, "The longest answer of an HTTP API."),
			choice("billing", "How an agent program is paid for. By default, as the program itself would choose.", "api", "subscription", "extra-usage"),
			block("price", "price", "What its models cost, in place of the price table. 0 makes a local model free."),
			choice("vendor", "For acp: whose API the program calls, so that its requests pass the gateway.", "anthropic", "openai", "google"),
			key("env", TypeAny, "For acp: the program's variables, with `{url}`, `{key}` and `{model}` filled in. A map is given as JSON.").named(),
			key("state", TypeText, "For acp: your files and folders that hold the program's login, which it may read and write.").list(),
			key("server", TypeText, "For mcp: a server named in the settings."),
			key("tool", TypeText, "For mcp: its tool."),
			key("replies", TypeAny, "For fake: a reply, or a list of them, for each step. The last one repeats.").named(),
			key("reply", TypeText, "For fake: the answer to every step without `replies`."),
			key("file", TypeText, "For fake: a file that holds that answer."),
			key("default", TypeText, "For fake: the answer when there is no other."),
		}},
		{"price", "US dollars per million tokens. A bare number is the rate of every kind of token.", []Key{
			key("input", TypeDollars, "Read, and not cached.").required(),
			key("output", TypeDollars, "Dollars for a million tokens that the model writes.").required(),
			key("cache_read", TypeDollars, "Read from the cache. By default, as `input`."),
			key("cache_write", TypeDollars, "Written to the cache. By default, a quarter more than `input`."),
		}},
		{"reply", "One answer of the fake provider. A bare text is its `say`.", []Key{
			key("say", TypeAny, "The answer. A map or a list is said as JSON."),
			key("writes", TypeText, "Files to write in the work folder, by path.").named(),
			key("binary", TypeText, "Files to write, by path, in base64.").named(),
			key("patch", TypeText, "Changes to make, as `git diff` writes them."),
			key("deletes", TypeText, "Files to delete.").list(),
			key("executable", TypeText, "Files to make executable.").list(),
			block("usage", "usage", "The tokens to charge."),
			key("model", TypeText, "The model that they are priced as."),
			key("delay", TypeDuration, "How long the answer takes."),
			key("error", TypeText, "Fail with this message or HTTP status."),
			key("prompt", TypeText, "In a case: the prompt that the answer was recorded for."),
		}},
		{"usage", "The tokens of a scripted answer. Each key may also end in `_tokens`.", []Key{
			key("input", TypeInteger, "Read, and not cached."),
			key("output", TypeInteger, "Written."),
			key("cache_read", TypeInteger, "Read from the cache."),
			key("cache_write", TypeInteger, "Written to the cache."),
		}},
	}
}
