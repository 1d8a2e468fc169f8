package team

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rein/internal/sys/paths"
	"rein/internal/team/recipe"
	"rein/internal/text/isotime"
	"rein/internal/text/jsonnode"
	"rein/internal/text/textfile"
)

// ScaffoldTeam makes a team: its shared folders, its ticket board and a folder for each role.
func (w *Workspace) ScaffoldTeam(ctx context.Context, s Scaffold) (*Made, error) {
	t := &Team{ID: s.TeamID, Dir: w.folder(s.TeamID)}
	r, err := w.prepare(s.Recipe, recipe.KindTeam, t.owner())
	if err != nil {
		return nil, err
	}
	if alone := (&Agent{Dir: t.Dir}); !isTeam(t.Dir) && len(alone.Instructions()) > 0 {
		return nil, fmt.Errorf("%s is the folder of the agent %s; choose another --team-id", t.Dir, t.ID)
	}
	var members []*Agent
	for _, spec := range r.Agents {
		members = append(members, t.member(spec, r))
	}
	lead := members[max(0, slices.IndexFunc(members, func(a *Agent) bool { return a.Role == leadRole }))]
	beats := t.heartbeats(r)
	return w.scaffold(ctx, s, r, w.teamJobs(t, r, lead, beats, s.Heartbeat), func(files *writer, made *Made) (err error) {
		if made.RecipeID, err = w.saveCopy(files.set, r, t.owner(), s); err != nil {
			return err
		}
		t.writeShared(files, r, members)
		for _, agent := range members {
			_, beating := beats[agent.Role]
			agent.writeRole(files, r, w.Now(), beating && s.Heartbeat)
			if err := w.enrol(made, agent, agent.Dir, t.owner(), s); err != nil {
				return err
			}
		}
		return t.recordSource(files, r, made.RecipeID, w.Now())
	})
}

const leadRole = "lead"

func (t *Team) owner() Owner { return Owner{recipe.KindTeam, t.ID, t.Dir} }

// teamJobs builds the request for a team's jobs. Heartbeats are installed only if addBeats is set, but existing ones
// are kept either way.
func (w *Workspace) teamJobs(t *Team, r *recipe.Recipe, lead *Agent, beats map[string]recipe.CronJob, addBeats bool) JobRequest {
	var heartbeats []recipe.CronJob
	for _, role := range slices.Sorted(maps.Keys(beats)) {
		heartbeats = append(heartbeats, beats[role])
	}
	if addBeats {
		return w.wantJobs(t.owner(), r.ID, slices.Concat(r.CronJobs, heartbeats), lead.ID)
	}
	request := w.wantJobs(t.owner(), r.ID, r.CronJobs, lead.ID)
	request.IfInstalled = fillJobs(t.owner(), r.ID, heartbeats, lead.ID)
	return request
}

// heartbeats returns a job for each role that enables one. If no role configures a heartbeat, the lead gets one.
func (t *Team) heartbeats(r *recipe.Recipe) map[string]recipe.CronJob {
	silent := !slices.ContainsFunc(r.Agents, func(a recipe.Agent) bool { return a.Heartbeat != nil })
	jobs := map[string]recipe.CronJob{}
	for _, spec := range r.Agents {
		beat := cmp.Or(spec.Heartbeat, &recipe.Heartbeat{Enabled: silent && spec.Role == leadRole})
		job := recipe.CronJob{
			ID: "heartbeat-" + spec.Role, AgentID: t.member(spec, r).ID, Schedule: cmp.Or(beat.Schedule, "*/30 * * * *"), Channel: beat.Channel,
			Message: "Go through HEARTBEAT.md in your folder. If nothing needs attention, reply HEARTBEAT_OK.",
		}
		if spec.Role == leadRole {
			job.Channel = cmp.Or(job.Channel, "last")
		}
		if beat.Enabled && !slices.ContainsFunc(r.CronJobs, func(own recipe.CronJob) bool { return own.ID == job.ID }) {
			jobs[spec.Role] = job
		}
	}
	return jobs
}

// writeShared plans the team's shared files. The recipe's files come first, so that they take precedence over the
// starter files.
func (t *Team) writeShared(files *writer, r *recipe.Recipe, members []*Agent) {
	for _, name := range teamFolders {
		files.mkdir(filepath.Join(t.Dir, name))
	}
	values := map[string]string{"teamId": t.ID, "teamDir": t.Dir}
	for _, file := range r.Files {
		template, found := r.Templates[file.Template]
		if file.Mode == recipe.Overwrite {
			file.Mode = "" // shared files are replaced only if the user asks
		}
		if found && (file.IsShared() || strings.HasPrefix(file.Path, "notes/")) {
			files.write(t.Dir, file.Path, recipe.Render(template, values), file.Mode)
		}
	}
	if template, found := r.Templates["tickets"]; found {
		files.write(t.Dir, "TICKETS.md", recipe.Render(template, values), "")
	}
	for _, agent := range members {
		values["roles"] += fmt.Sprintf("- `%s`: %s, in roles/%[1]s/\n", agent.Role, agent.Name)
	}
	for _, starter := range teamStarters {
		files.write(t.Dir, starter.path, recipe.Render(starter.text, values), "")
	}
	if r.QAChecklist || slices.ContainsFunc(members, func(a *Agent) bool { return a.Role == "test" }) {
		files.write(t.Dir, "notes/QA_CHECKLIST.md", qaChecklist, "")
	}
}

func (a *Agent) writeRole(files *writer, r *recipe.Recipe, now time.Time, heartbeat bool) {
	files.render(a.Dir, r, r.RoleFiles(), a.Role, a.variables())
	files.write(a.Dir, "MEMORY.md", roleMemory, "")
	if day := now.UTC().Format(time.DateOnly); !paths.IsFolder(filepath.Join(a.Dir, "memory")) {
		files.write(a.Dir, "memory/"+day+".md", "# "+day+"\n", "")
	}
	files.write(a.Dir, "agent-outputs/README.md", outputsReadme, "")
	if heartbeat {
		files.write(a.Dir, "HEARTBEAT.md", heartbeatList, "")
	}
}

func (t *Team) recordSource(files *writer, r *recipe.Recipe, copyID string, now time.Time) error {
	return t.record(files, func(doc *jsonnode.Document) {
		if r.ID == copyID && doc.String("recipeCopyId") == copyID {
			return // scaffolding again from the copy keeps the original source
		}
		recipeChanged := doc.String("recipeId") != r.ID
		doc.Set(t.ID, "teamId")
		doc.Set(r.ID, "recipeId")
		doc.Set(r.Name, "recipeName")
		doc.Set(copyID, "recipeCopyId")
		if recipeChanged {
			doc.Set(isotime.Format(now), "scaffoldedAt")
		}
	})
}

// record edits team.json, and preserves its other keys.
func (t *Team) record(files *writer, edit func(*jsonnode.Document)) error {
	path := t.provenancePath()
	if !files.admits(path) {
		return files.err
	}
	file, err := textfile.ReadOrNew(path)
	if err != nil {
		return err
	}
	doc, err := jsonnode.Open(path, file.Text)
	if err != nil {
		return err
	}
	edit(doc)
	files.set.Save(file, doc.Text)
	return doc.Err
}
