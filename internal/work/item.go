package work

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"rein/internal/sys/paths"
	"rein/internal/text/frontmatter"
	"rein/internal/text/textfile"
	"rein/internal/work/contract"
)

const (
	itemPrefix   = "work-item-"
	mostItems    = 999
	longestInput = 8 << 10
)

var itemStatuses = []string{contract.Planned, contract.InProgress, contract.InReview, contract.Complete}

// itemID normalises a name such as 7, 007 or work-item-007 to a work item's id.
func itemID(name string) (string, error) {
	digits := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), itemPrefix)
	number, err := strconv.ParseUint(digits, 10, 0)
	if err != nil || len(digits) > 3 {
		return "", Refuse("INVALID_VALUE", "%q is not a work item: give a number of up to three digits, or work-item-NNN", name)
	}
	return fmt.Sprintf("%s%03d", itemPrefix, number), nil
}

// itemIDs lists the work items in order.
func (p *Project) itemIDs() (ids []string) {
	entries, _ := os.ReadDir(p.path(itemsDir)) // with no folder there are none
	for _, entry := range entries {
		if id, err := itemID(entry.Name()); err == nil && strings.EqualFold(id, entry.Name()) {
			ids = append(ids, id)
		}
	}
	return ids
}

// item is a work item as its folder has it.
type item struct {
	document
	contract.Terms
	id, status string
	baseline   Context
	tasks      TaskSet
	faults     []string // of work-item.md
}

func (p *Project) readItem(id string) *item {
	it := &item{id: id, tasks: p.readTasks(id)}
	var err error
	if it.document, err = p.readDocument(itemFile(id, "work-item.md")); err != nil {
		it.faults = []string{explain("work-item.md", err)}
		return it
	}
	it.Terms, it.faults = contract.ParseTerms(it.Body, it.BodyLine)
	if it.Text("work_item") != id {
		it.fault("work_item", "work_item must be "+id)
	}
	if it.status = it.Text("status"); !slices.Contains(itemStatuses, it.status) {
		it.fault("status", "status must be one of "+strings.Join(itemStatuses, ", "))
	}
	var wrong []string
	it.baseline, wrong = contextOf(frontmatter.Value(it.Fields.Get("execution_context")))
	for _, message := range wrong {
		it.fault("execution_context", message)
	}
	return it
}

func (it *item) fault(key, message string) {
	it.faults = append(it.faults, contract.At("work-item.md", it.Line(key), message))
}

func (it *item) counted() bool { return it.Document != nil && it.Fields.Get("task_count") != nil }

// problems is all that is wrong with the item.
func (it *item) problems() []string {
	problems := slices.Concat(it.faults, it.tasks.Errors)
	if it.counted() && (it.tasks.Count == 0 || it.Text("task_count") != strconv.Itoa(it.tasks.Count)) {
		problems = append(problems, contract.At("work-item.md", it.Line("task_count"),
			fmt.Sprintf("task_count must be the number of task files, which is %d", it.tasks.Count)))
	}
	if it.status == contract.InReview || it.status == contract.Complete {
		for _, t := range it.unfinished() {
			problems = append(problems, contract.At(t.File, 0, fmt.Sprintf("it is not done, and the work item is %s", it.status)))
		}
	}
	return problems
}

func (it *item) unfinished() []*contract.Task {
	ordered, _ := contract.InOrder(it.tasks.Tasks) // it.tasks already has these errors
	return slices.DeleteFunc(ordered, func(t *contract.Task) bool { return t.Status == contract.Done })
}

// Created is the answer of CreateItem.
type Created struct {
	Created          bool    `json:"created"`
	WorkItem         string  `json:"work_item"`
	PlanningRequired bool    `json:"planning_required"`
	Context          Context `json:"execution_context"`
	Paths            struct {
		Directory string `json:"directory"`
		WorkItem  string `json:"workItem"`
		Plan      string `json:"plan"`
		Tasks     string `json:"tasks"`
	} `json:"paths"`
	Warnings []string `json:"warnings"`
}

// CreateItem makes a work item from a JSON object of its terms.
func (p *Project) CreateItem(ctx context.Context, input string) (*Created, error) {
	var given struct {
		contract.Terms
		Context json.RawMessage `json:"execution_context"`
	}
	decoder := json.NewDecoder(strings.NewReader(input))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&given); err != nil || decoder.More() || len(input) > longestInput {
		return nil, Refuse("INVALID_INPUT", "--input must be one JSON object with goal, constraints and done_condition: %v",
			cmp.Or(err, errors.New("there is too much of it")))
	}
	baseline, err := p.captureContext(ctx)
	if len(given.Context) > 0 && string(given.Context) != "null" {
		var faults []string
		if baseline, faults = parseContext(given.Context); len(faults) > 0 {
			return nil, Refuse("INVALID_INPUT", "%s", strings.Join(faults, "; "))
		}
	} else if err != nil {
		return nil, err
	}
	return p.create(given.Terms, baseline)
}

func checkTerms(terms contract.Terms) error {
	faults := terms.Faults()
	if len(terms.Goal)+len(terms.Constraints)+len(terms.DoneCondition) > longestInput {
		faults = append(faults, fmt.Sprintf("the terms are longer than %d KiB", longestInput>>10))
	}
	if len(faults) > 0 {
		return Refuse("INVALID_INPUT", "%s", strings.Join(faults, "; "))
	}
	return nil
}

func (p *Project) create(terms contract.Terms, baseline Context) (*Created, error) {
	if err := checkTerms(terms); err != nil {
		return nil, err
	}
	if _, err := p.local(itemsDir); err != nil {
		return nil, err
	}
	if !paths.IsFolder(p.path(itemsDir)) {
		return nil, Refuse("WORK_ITEMS_NOT_FOUND", "there is no %s; `rein work scaffold init --actor flow` makes it", itemsDir)
	}
	if err := p.lockFile(p.path(itemFile(".lock"))); err != nil {
		return nil, Refuse("WORK_ITEM_LOCKED", "%v", err)
	}
	c := &Created{Created: true, PlanningRequired: true, Context: baseline, Warnings: []string{}}
	err := p.locked(func() (err error) {
		c.WorkItem, err = p.writeItem(terms, baseline)
		return err
	})
	if errors.Is(err, errLocked) {
		return nil, Refuse("WORK_ITEM_LOCKED", "%v", err)
	}
	c.Paths.Directory, c.Paths.WorkItem = itemFile(c.WorkItem), itemFile(c.WorkItem, "work-item.md")
	c.Paths.Plan, c.Paths.Tasks = itemFile(c.WorkItem, "plan.md"), itemFile(c.WorkItem, "tasks")
	if len(baseline.Repositories) == 0 {
		c.Warnings = append(c.Warnings, "the project has no git repository, so no task can be committed")
	}
	return c, err
}

// writeItem builds the item in a draft folder and renames it into place, so that it appears complete or not at all.
func (p *Project) writeItem(terms contract.Terms, baseline Context) (id string, err error) {
	highest := 0
	if ids := p.itemIDs(); len(ids) > 0 {
		highest, _ = strconv.Atoi(strings.TrimPrefix(slices.Max(ids), itemPrefix)) // it is three digits
	}
	if highest == mostItems {
		return "", Refuse("WORK_ITEM_LIMIT", "work item %d exists, and there can be none after it", mostItems)
	}
	number := fmt.Sprintf("%03d", highest+1)
	id, draft := itemPrefix+number, p.path(itemFile(".draft"))
	defer os.RemoveAll(draft)
	text, err := frontmatter.New(terms.Markdown(number), field("work_item", id), field("status", contract.Planned), field("execution_context", baseline))
	if err := cmp.Or(err, os.MkdirAll(filepath.Join(draft, "tasks"), 0o755), textfile.Replace(filepath.Join(draft, "work-item.md"), []byte(text))); err != nil {
		return "", writeFailed(err)
	}
	if err = os.Rename(draft, p.path(itemFile(id))); os.IsExist(err) {
		return "", Refuse("WORK_ITEM_COLLISION", "%s is already there", itemFile(id))
	}
	return id, writeFailed(err)
}
