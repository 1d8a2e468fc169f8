package schedulerun

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"rein/internal/schedule"
	"rein/internal/team"
	"rein/internal/team/change"
	"rein/internal/text/textfile"
)

// installedPrefix distinguishes rein's jobs from another host's in an owner's cron-jobs.json.
const installedPrefix = "rein:"

// recordInFolder updates the owner's cron-jobs.json. Agents can write that file, so the scheduler never relies on it.
func (s *Service) recordInFolder(set *change.Set, owner team.Owner, changes []schedule.Change) (note string, err error) {
	path := filepath.Join(owner.Dir, "notes", "cron-jobs.json")
	document, err := readJobsFile(set, path)
	if err != nil {
		return "", fmt.Errorf("%s cannot be read (%w); repair or remove it", path, err)
	}
	entries, _ := document["entries"].(map[string]any)
	if entries == nil {
		entries = map[string]any{}
	}
	stale := false
	for _, c := range changes {
		result, hash, orphaned := resultOf("", c.Job), specHash(c.Job), c.Job.Orphaned != ""
		old, _ := entries[result.Key].(map[string]any)
		hosts, _ := entries[hostKey(c.Job.Turn)].(map[string]any)
		if id, _ := hosts["installedCronId"].(string); id != "" && !strings.HasPrefix(id, installedPrefix) {
			note = "another host has installed some of these jobs too; disable them there before you enable them here"
		} else if old["installedCronId"] != result.InstalledCronID || old["specHash"] != hash || old["orphaned"] != orphaned {
			maps.DeleteFunc(entries, func(_ string, entry any) bool { // the job has another key when it comes from the copy
				fields, _ := entry.(map[string]any)
				return fields["installedCronId"] == result.InstalledCronID
			})
			stale, entries[result.Key] = true, map[string]any{
				"installedCronId": result.InstalledCronID, "specHash": hash, "updatedAtMs": s.clock.Now().UnixMilli(), "orphaned": orphaned,
			}
		}
	}
	if !stale {
		return note, nil
	}
	document["entries"] = entries
	data, err := json.MarshalIndent(document, "", "  ")
	set.Update(path, append(data, '\n'))
	return note, cmp.Or(err, change.Confine(owner.Dir, path))
}

// hostKey returns the key that another host uses for a job in cron-jobs.json. It does not include the role.
func hostKey(t schedule.Turn) string {
	return fmt.Sprintf("%s:%s:recipe:%s:cron:%s", t.Owner.Kind, t.Owner.ID, t.Recipe, t.Entry)
}

// readJobsFile treats a missing or blank file as a new one.
func readJobsFile(set *change.Set, path string) (map[string]any, error) {
	document := map[string]any{"version": 1}
	if !set.Exists(path) {
		return document, nil
	}
	data, err := set.Read(path)
	if err != nil {
		return nil, err
	}
	file, err := textfile.Decode(path, data)
	if err != nil || strings.TrimSpace(file.Text) == "" {
		return document, err
	}
	var stored map[string]any
	err = json.Unmarshal([]byte(file.Text), &stored)
	maps.Copy(document, stored)
	return document, err
}

func specHash(job *schedule.Job) string {
	var text bytes.Buffer
	encoder, t := json.NewEncoder(&text), job.Turn
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(map[string]string{ // strings always encode
		"agentId": t.Agent, "channel": cmp.Or(t.Channel, "last"), "description": t.Description, "message": t.Message,
		"name": t.Name, "schedule": job.Times[0].Cron, "timezone": job.Times[0].Timezone, "to": t.To,
	})
	return textfile.Digest(bytes.TrimSpace(text.Bytes()))
}
