package team

import (
	"cmp"
	"fmt"

	"rein/internal/team/change"
	"rein/internal/team/recipe"
)

// Reconciler updates an owner's timed jobs to match a request, as part of the change being planned. It writes files
// through set, and makes any other change in set.Last.
type Reconciler func(set *change.Set, request JobRequest) (*JobReport, error)

// Occasion is why jobs are reconciled.
type Occasion string

// The occasions. Only Scaffolded comes with wanted jobs.
const (
	Scaffolded Occasion = "scaffolded" // by scaffold, scaffold-team or add-role
	Migrated   Occasion = "migrated"   // the owner's folder has moved to Dir
	Removed    Occasion = "removed"    // the owner is being removed; its folder is still readable
	Restored   Occasion = "restored"   // the owner is back; set.Read sees its folder
)

// Consent is what the person has agreed to, by cronInstallation or by answering.
type Consent string

// The degrees of consent.
const (
	ConsentOff        Consent = "off"        // do nothing
	ConsentSkipped    Consent = "skipped"    // do nothing, for --no-cron
	ConsentDeclined   Consent = "declined"   // do nothing
	ConsentUnattended Consent = "unattended" // nobody could be asked: install, and enable nothing
	ConsentInstall    Consent = "install"    // install, but not "enable all"
	ConsentEnable     Consent = "enable"     // install, and enable all
)

// Owner is the agent or team that jobs belong to.
type Owner struct {
	Kind string // recipe.KindAgent or recipe.KindTeam
	ID   string
	Dir  string
}

// JobRequest is what an operation wants of an owner's jobs.
type JobRequest struct {
	Occasion    Occasion
	Owner       Owner
	RecipeID    string           // the source recipe; jobs of the owner's other recipes are not concerned
	CopyID      string           // the recipe that the owner's user edits: the copy, or the source for an added role
	Role        string           // that is added; the jobs of the team's other roles are not concerned
	Jobs        []recipe.CronJob // all that the recipe wants, with variables, name and agent filled in; may be empty
	IfInstalled []recipe.CronJob // like Jobs, but each is wanted only if the owner has it now
	Consent     Consent

	Agents           []string // that the recipe makes, or that go with an owner that is removed
	IncludeAmbiguous bool     // Removed: jobs that merely mention the owner go too
}

// JobReport is what became of the jobs.
type JobReport struct {
	OK      bool        `json:"ok"`
	Changed bool        `json:"changed"`
	Note    string      `json:"note,omitempty"`    // why nothing was done, as one of ClawRecipes' codes
	Message string      `json:"message,omitempty"` // for a person
	Desired int         `json:"desiredCount"`      // how many jobs the recipe has
	Results []JobResult `json:"results,omitempty"`
	// Ambiguous lists the jobs that merely mention an owner that is removed.
	Ambiguous []JobResult `json:"ambiguous,omitempty"`
}

// JobResult is what became of one job.
type JobResult struct {
	Action          string `json:"action"`
	Key             string `json:"key"`
	InstalledCronID string `json:"installedCronId"`
	ID              string `json:"id"` // the same as InstalledCronID
	Name            string `json:"name"`
	Enabled         bool   `json:"enabled"`
	Reason          string `json:"reason,omitempty"` // why it is ambiguous
}

// wantJobs builds the request for an owner's jobs, and asks for consent if necessary. Call it before taking the lock,
// so that other processes do not wait for the answer.
func (w *Workspace) wantJobs(owner Owner, recipeID string, jobs []recipe.CronJob, defaultAgent string) JobRequest {
	return JobRequest{
		Occasion: Scaffolded, Owner: owner, RecipeID: recipeID,
		Jobs: fillJobs(owner, recipeID, jobs, defaultAgent), Consent: w.consent(owner, len(jobs)),
	}
}

func fillJobs(owner Owner, recipeID string, jobs []recipe.CronJob, defaultAgent string) (filled []recipe.CronJob) {
	for _, job := range jobs {
		job = job.Fill(map[string]string{"recipeId": recipeID, owner.Kind + "Id": owner.ID})
		job.Name = cmp.Or(job.Name, owner.ID+" • "+recipeID+" • "+job.ID)
		job.AgentID = cmp.Or(job.AgentID, defaultAgent)
		filled = append(filled, job)
	}
	return filled
}

func (w *Workspace) consent(owner Owner, jobs int) Consent {
	switch {
	case w.CronInstallation == CronOff:
		return ConsentOff
	case w.CronInstallation == CronOn:
		return ConsentEnable
	case w.Ask == nil:
		return ConsentUnattended
	case w.DryRun, jobs == 0:
		return ConsentInstall
	case !w.Ask(fmt.Sprintf("Install the timed jobs of %s (%d)?", owner.ID, jobs)):
		return ConsentDeclined
	case w.Ask("Enable them all now? Each run calls a model, which costs money."):
		return ConsentEnable
	default:
		return ConsentInstall
	}
}
