package schedulerun

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rein/internal/engine"
	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/run/record"
	"rein/internal/schedule"
	"rein/internal/team"
	"rein/internal/team/teamrun"
	"rein/internal/team/ticket"
	"rein/internal/text/textfile"
)

const (
	turnCap             = 2 * meter.Dollar // small, so that a whole team can start in the same minute
	longestInstructions = 50_000           // bytes of one file
	mostTicketsNamed    = 20
)

// turn is a recipe's job together with the current state of its agent.
type turn struct {
	schedule.Job
	agent *team.Agent
	tools []flow.Tool
	board *ticket.Board // nil for an agent with no team
}

func turnOf(runs *run.Service, job schedule.Job) (*turn, error) {
	owner := job.Turn.Owner
	if _, err := os.Stat(owner.Dir); errors.Is(err, fs.ErrNotExist) {
		return nil, schedule.Skipf(schedule.Gone, "the folder of the %s %s, %s, is gone", owner.Kind, owner.ID, owner.Dir)
	}
	w, err := teamsOf(runs).Open(teamrun.Options{})
	if err != nil {
		return nil, err
	}
	t := &turn{Job: job}
	madeBy := ""
	if job.Turn.OwnAgent {
		madeBy = job.Turn.Copy
	}
	if t.agent, err = w.Agent(job.Turn.Agent, madeBy); err != nil {
		return nil, err
	}
	t.tools = t.agent.Tools.Grant()
	if home := t.agent.Team; home != nil {
		t.board = home.Board(w.Now)
	}
	return t, nil
}

// fill writes a one-step flow for the turn under dir, and sets start to run it. Texts and paths are passed as the task
// and inputs, so that they are not parsed as templates.
func (t *turn) fill(start *run.Start, dir string) error {
	briefing, err := t.briefing()
	if err != nil {
		return err
	}
	start.Task, start.Inputs = &t.Turn.Message, map[string]string{"briefing": briefing}
	start.Workdir, start.AgentsFolder, start.MaxCost = t.agent.Dir, true, cmp.Or(start.MaxCost, turnCap)

	type object = map[string]any
	step := object{"id": "turn", "ask": "{{ inputs.briefing }}\n\n# Your job now\n\n{{ task }}", "tools": t.tools}
	inputs := object{"briefing": object{"description": "Who the agent is, and its instruction files"}}
	if t.board != nil {
		inputs["team"], step["allow"], start.Inputs["team"] = object{"description": "The team's folder"}, []string{"{{ inputs.team }}"}, t.board.Dir
	}
	document := object{"description": "A timed job of a recipe", "inputs": inputs, "steps": []object{step}}
	if t.Turn.TimeoutSeconds > 0 {
		document["deadline"] = fmt.Sprintf("%ds", t.Turn.TimeoutSeconds)
	}
	text, err := json.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	unique := textfile.Digest([]byte(t.ID))[:16]
	name := []rune(run.NotInAnID().ReplaceAllString(t.ID, "-"))
	start.Flow = filepath.Join(dir, "flows", unique, string(name[:min(len(name), 60)]))
	return textfile.Replace(filepath.Join(start.Flow, "flow.yaml"), text)
}

func (t *turn) briefing() (string, error) {
	parts := []string{fmt.Sprintf("You are %s, and your own folder is %s. This is a timed job: nobody is there to answer questions.", t.agent.Name, t.agent.Dir)}
	for _, path := range t.agent.Instructions() {
		file, err := textfile.Read(path)
		if err != nil {
			return "", err
		}
		text := strings.TrimSpace(file.Text)
		if len(text) > longestInstructions {
			text = strings.ToValidUTF8(text[:longestInstructions], "") + "\n[The rest is in the file.]"
		}
		parts = append(parts, "--- "+filepath.Base(path)+" ---\n"+text)
	}
	if t.board == nil {
		return strings.Join(parts, "\n\n"), nil
	}
	tickets, err := t.ownTickets()
	parts = append(parts, fmt.Sprintf("# Your team\n\nYou are the %s of the team %s, whose folder is %s. Your open tickets there:\n%s",
		t.agent.Role, t.board.TeamID, t.board.Dir, cmp.Or(strings.Join(tickets, "\n"), "None.")))
	if t.movesTickets() {
		parts = append(parts, "To move a ticket without a shell, end your answer with a line such as `TICKET 7: in-progress`. "+
			"The lanes are backlog, in-progress, testing and done.")
	}
	return strings.Join(parts, "\n\n"), err
}

func (t *turn) ownTickets() (lines []string, err error) {
	all, err := t.board.List()
	for _, open := range slices.DeleteFunc(all, func(each ticket.Ticket) bool { return each.Lane == ticket.Done }) {
		content, err := t.board.Read(open)
		if err != nil || !strings.EqualFold(content.Owner, t.agent.Role) {
			continue // an unreadable ticket must not block work on the others
		}
		if len(lines) == mostTicketsNamed {
			return append(lines, "- and more"), nil
		}
		lines = append(lines, fmt.Sprintf("- work/%s/%s: %s", open.Lane, filepath.Base(open.File), content.Title))
	}
	return lines, err
}

// movesTickets reports whether the agent may change the board. With file tools alone
// it can edit a ticket but not rename it, so rein does that for it.
func (t *turn) movesTickets() bool {
	return t.board != nil && (slices.Contains(t.tools, flow.ToolWrite) || slices.Contains(t.tools, flow.ToolEdit))
}

// drive runs the turn, and notifies only once its tickets have moved.
func (t *turn) drive(ctx context.Context, session *run.Session) (*run.Outcome, error) {
	outcome, err := session.DriveQuietly(ctx, nil)
	if err != nil {
		return nil, err
	}
	if outcome.Status == engine.RunOK {
		outcome.Warn(t.moveTickets(context.WithoutCancel(ctx), outcome.Result))
	}
	if outcome.Status != engine.RunOK || t.Turn.Announce {
		session.Notify(ctx, outcome, addressOf(t.Job)...)
	}
	return outcome, nil
}

// addressOf tells the notify command where a recipe's job wants its answer.
func addressOf(job schedule.Job) []string {
	return []string{"REIN_JOB=" + job.ID, "REIN_CHANNEL=" + job.Turn.Channel, "REIN_TO=" + job.Turn.To}
}

func (t *turn) moveTickets(ctx context.Context, answer *record.Text) error {
	if answer == nil || !t.movesTickets() {
		return nil
	}
	text, err := answer.Head(textfile.MaxSize)
	failures := []error{err}
	moves := regexp.MustCompile("(?m)^[ \t*`]*TICKET +([\\w-]+):? +(backlog|in-progress|testing|done)[ \t\r*`.]*$")
	for _, move := range moves.FindAllStringSubmatch(text, -1) {
		if lane := ticket.Lane(move[2]); lane == ticket.InProgress {
			_, err = t.board.Take(ctx, move[1], t.agent.Role)
		} else {
			_, err = t.board.Move(ctx, move[1], lane, lane == ticket.Done)
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}
