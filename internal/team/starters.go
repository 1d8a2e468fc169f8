package team

var teamFolders = []string{
	"inbox", "outbox", "shared", "notes/goals",
	"work/backlog", "work/in-progress", "work/testing", "work/done", "work/assignments",
	"shared-context/agent-outputs", "shared-context/feedback", "shared-context/kpis", "shared-context/calendar", "shared-context/memory",
}

// teamStarters are the files that every team has. A recipe's own text for one wins.
var teamStarters = []struct{ path, text string }{
	{"TEAM.md", "# {{teamId}}\n\n{{roles}}\nRequests arrive in inbox/, become tickets under work/ (see TICKETS.md), and results leave by outbox/.\n"},
	{"TICKETS.md", ticketsGuide},
	{"HEARTBEAT.md", heartbeatList},
	{"notes/plan.md", "# Plan\n\nWhat the team is doing next, in order. The lead keeps this file.\n"},
	{"notes/status.md", "# Status\n\nAfter a turn that changed something, add a dated line at the end.\n"},
	{"notes/memory-policy.md", memoryPolicy},
	{"notes/GOALS.md", "# Goals\n\nOne line for each goal, with a link to its file in goals/.\n"},
	{"notes/goals/README.md", "# Goals\n\nOne file for each goal: what is wanted, by when, and how anyone can tell that it is met.\n"},
	{"shared-context/priorities.md", "# Priorities\n\nWhat comes first when two things compete. The lead keeps this file.\n"},
	{"shared-context/DECISIONS.md", "# Decisions\n\nAdd each at the end: the date, what was decided, and why.\n"},
	{"shared-context/GLOSSARY.md", "# Glossary\n\nWords that have a special meaning in this team.\n"},
	{"shared-context/agent-outputs/README.md", outputsReadme},
	{"shared-context/memory/team.jsonl", ""},
	{"shared-context/memory/pinned.jsonl", ""},
}

const ticketsGuide = `# Tickets

A ticket is one file, work/LANE/NNNN-name.md. Its folder is its state.

| Lane | Status line | Meaning |
|---|---|---|
| backlog | queued | Not begun |
| in-progress | in-progress | Its owner is working on it |
| testing | testing | Waiting to be checked by someone else |
| done | done | Checked and finished |

The line "Owner: ROLE" says whose turn it is. Take your lowest number first.
To move a ticket, move its file and change its Status line. Say what you did under Comments.

From a shell:

    rein recipes tickets --team-id {{teamId}}
    rein recipes dispatch --team-id {{teamId}} --request "What is wanted" --yes
    rein recipes take --team-id {{teamId}} --ticket 1 --yes
    rein recipes handoff --team-id {{teamId}} --ticket 1 --yes
    rein recipes complete --team-id {{teamId}} --ticket 1
`

const heartbeatList = `# Heartbeat

- Is there a request in the team's inbox/ that has no ticket?
- Has a ticket stopped moving, and does its owner need something?
- Is the team's notes/status.md still true?
`

const memoryPolicy = `# What to write down, and where

Each turn starts afresh, so what is not in a file is forgotten.

- About one piece of work: its ticket, under Comments.
- A decision that binds others: shared-context/DECISIONS.md.
- A lesson for your own role: your MEMORY.md. Keep it short, and correct what proves wrong.
- What you did today: your memory/YYYY-MM-DD.md.
- A key or a password: nowhere.
`

const qaChecklist = `# Before a ticket is done

- [ ] Each acceptance criterion was tried, and the ticket says how and with what result.
- [ ] Empty, wrong and oversized input was tried too.
- [ ] What worked before still works.
- [ ] Whatever was not checked is named in the ticket.
`

const (
	roleMemory    = "# Memory\n\nLessons that will matter again. Keep it short.\n"
	outputsReadme = "# Outputs\n\nLogs, drafts and findings, named YYYY-MM-DD-topic.md. Add files; do not rewrite old ones.\n"
)
