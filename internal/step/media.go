package step

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"rein/internal/engine"
	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/step/detail"
	"rein/internal/step/media"
	"rein/internal/step/values"
	"rein/internal/sys/awake"
)

// noteTask lets a later launch wait for work that is paid for, and not order it again.
const noteTask = "media task"

// mediaTask is what a vendor was asked for. It has no id until the vendor has answered.
type mediaTask struct {
	Driver string     `json:"driver"`
	Model  string     `json:"model,omitempty"`
	Prompt engine.Ref `json:"prompt"`
	ID     string     `json:"id,omitempty"`
}

// making is one attempt at a media step.
type making struct {
	*job
	driver  media.Driver
	task    mediaTask
	request media.Request
}

func (j *job) mediaDir() string { return filepath.Join(j.Dir, "media") }

func (j *job) makeMedia(ctx context.Context) error {
	m := &making{job: j}
	if err := m.choose(); err != nil {
		return err
	}
	to, err := m.destination(ctx)
	if err != nil {
		return err
	}
	defer to.Root.Close()
	if err := m.prepare(to); err != nil {
		return err
	}
	defer os.Remove(m.request.Dir) // unless a script has left more in it
	made, err := m.obtain(ctx)
	if err != nil {
		return err
	}
	path, err := m.deliver(ctx, made, to)
	if err != nil {
		return err
	}
	delete(j.notes, noteTask)
	if j.result.Output.Text, err = j.store(path); err != nil {
		return err
	}
	j.result.Output.Fields, err = j.Blobs.KeepJSON(map[string]string{flow.FilePath: path, flow.MediaPrompt: m.request.Prompt})
	return err
}

// choose takes up the task of an earlier launch, or else describes a new one.
func (m *making) choose() (err error) {
	asked := *m.step.Media
	if json.Unmarshal([]byte(m.notes[noteTask]), &m.task) != nil {
		if m.task.Prompt, err = m.mediaPrompt(); err != nil {
			return err
		}
	} else if m.task.ID == "" {
		delete(m.notes, noteTask)
		return failf(engine.CauseProvider, "rein was killed while it handed the work to %s, which may have taken it on; "+
			"look in that account, and resume again to send it anew", m.task.Driver)
	}
	asked.Driver.Text, asked.Model = cmp.Or(m.task.Driver, asked.Driver.Text), cmp.Or(m.task.Model, asked.Model)
	if m.driver, m.task.Model, err = m.Media.For(&asked); err != nil {
		return err
	}
	m.task.Driver = m.driver.Info().Slug
	m.detail.Provider, m.detail.Prompt = m.task.Driver, m.task.Prompt
	m.detail.Model = &detail.ModelChoice{ID: m.task.Model, Asked: m.step.Media.Model}
	return nil
}

func (j *job) mediaPrompt() (engine.Ref, error) {
	text, err := j.values.To(values.ForPerson).Render(j.step.Media.Ask)
	if j.step.Media.Ask.Empty() {
		var input engine.Ref
		if input, err = j.input(); err == nil {
			text, err = j.Blobs.Read(input)
		}
	}
	if text = strings.TrimSpace(text); err == nil && text == "" {
		err = errors.New("its prompt is empty; give the step an ask, or put it after a step that has text")
	}
	if err != nil {
		return engine.Ref{}, err
	}
	return j.store(text)
}

// obtain has the file made, and pays for it unless an earlier launch has.
func (m *making) obtain(ctx context.Context) (file string, err error) {
	if m.task.ID != "" {
		m.remark("it waits for %s's task %s, which is already paid for", m.task.Driver, m.task.ID)
		return m.invoke(ctx)
	}
	priced := cmp.Or(m.task.Model, m.task.Driver)
	err = m.paying(ctx, func(funds *meter.Meter) (string, error) {
		held, err := m.reserve(ctx, funds, priced)
		if err != nil {
			return priced, err
		}
		defer held.Release()
		m.request.Billed = func(bill media.Bill) error {
			// Noted first: if rein is killed in between, the engine charges what is held.
			defer held.SettleMedia(bill.USD)
			if m.task.ID = bill.Task; bill.Task == "" {
				return nil
			}
			return m.noteTask(ctx)
		}
		if m.driver.Info().Tasks {
			err = m.noteTask(ctx)
		}
		if err == nil {
			file, err = m.invoke(ctx)
		}
		if m.task.ID == "" {
			delete(m.notes, noteTask)
		}
		return priced, err
	})
	return file, err
}

func (m *making) reserve(ctx context.Context, funds *meter.Meter, model string) (*meter.Reservation, error) {
	if m.task.Driver == media.Fake { // a call all the same, of nothing
		return funds.ReserveExactly(ctx, model, meter.Usage{})
	}
	return funds.ReserveMedia(ctx, model, media.Seconds(m.driver, m.task.Model, m.step.Media.Duration))
}

func (m *making) noteTask(ctx context.Context) error {
	task, _ := json.Marshal(m.task) // plain data
	return m.note(ctx, noteTask, string(task))
}

// invoke calls the driver, and turns its error into what the engine is to do about it.
func (m *making) invoke(ctx context.Context) (string, error) {
	limit := cmp.Or(m.step.Timeout, flow.DefaultTimeout)
	ctx, _, cancel := awake.WithTimeout(ctx, limit, errTimeout)
	defer cancel()
	file, err := m.driver.Invoke(ctx, &m.request)
	fault, known := errors.AsType[*media.Error](err)
	switch timedOut := errors.Is(context.Cause(ctx), errTimeout); {
	case err == nil:
		return file, nil
	case known && fault.TaskOver:
		delete(m.notes, noteTask)
	case timedOut && m.task.ID != "":
		return "", failf(engine.CauseTimeout, "%s's task %s was not done after %s; a retry or a resume goes on waiting for it, at no more cost",
			m.task.Driver, m.task.ID, limit).retried(true)
	case timedOut:
		return "", failf(engine.CauseTimeout, "%s was stopped after %s; give the step a longer timeout", m.task.Driver, limit)
	case !known:
		return "", err
	case fault.Retry:
		why := failf(engine.CauseNoAnswer, "%s", fault.Message).retried(true)
		why.RetryAfter = fault.RetryAfter
		return "", why
	}
	return "", failf(engine.CauseProvider, "%s", fault.Message)
}
