// Package mediastep does a media step. It pays for each file once, wherever a kill falls.
package mediastep

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/journal/blob"
	"rein/internal/meter"
	"rein/internal/step/detail"
	"rein/internal/step/fail"
	"rein/internal/step/media"
	"rein/internal/step/values"
	"rein/internal/sys/awake"
)

// noteTask lets a later launch wait for work that is paid for, and not order it again.
const noteTask = "media task"

// task is what a vendor was asked for. It has no id until the vendor has answered.
type task struct {
	Driver string       `json:"driver"`
	Model  string       `json:"model,omitempty"`
	Prompt protocol.Ref `json:"prompt"`
	ID     string       `json:"id,omitempty"`
}

// Launch is what a media step needs of its run.
type Launch struct {
	Path    string
	Pass    int
	Step    *flow.Step
	Drivers *media.Registry
	Blobs   *blob.Store
	Values  values.Values
	Detail  *detail.Detail

	RunDir, WorkDir string
	InWorktree      bool
	Env             []string // of a driver that is a script
	Mark            string

	// Notes are the step's own, which it may delete. Note adds one, and returns when that is durable.
	Notes map[string]string
	Note  func(ctx context.Context, key, value string) error
	// Prompt stores what is to be made. Prompted tells those who watch.
	Prompt   func() (protocol.Ref, error)
	Prompted func(text string)
	Remark   func(format string, args ...any)
	// Pay counts some work as one call, and gives it the step's allowance.
	Pay func(ctx context.Context, work func(*meter.Meter) (model string, err error)) error
	// Target places a file in the work folder.
	Target func(ctx context.Context, path string) (root *os.Root, name string, err error)
}

// Dir is where the run in runDir keeps the files that have no path of their own.
func Dir(runDir string) string { return filepath.Join(runDir, "media") }

// making is one attempt at a media step.
type making struct {
	Launch
	driver  media.Driver
	task    task
	request media.Request
}

// Do has the file made and put in its place.
func Do(ctx context.Context, launch Launch) (output protocol.Output, err error) {
	m := &making{Launch: launch}
	if err := m.choose(); err != nil {
		return output, err
	}
	to, err := m.destination(ctx)
	if err != nil {
		return output, err
	}
	defer to.Root.Close()
	if err := m.prepare(to); err != nil {
		return output, err
	}
	defer os.Remove(m.request.Dir) // unless a script has left more in it
	made, err := m.obtain(ctx)
	if err != nil {
		return output, err
	}
	path, err := m.deliver(made, to)
	if err != nil {
		return output, err
	}
	delete(m.Notes, noteTask)
	if output.Text, err = m.Blobs.Keep(path); err != nil {
		return output, err
	}
	output.Fields, err = m.Blobs.KeepJSON(map[string]string{flow.FilePath: path, flow.MediaPrompt: m.request.Prompt})
	return output, err
}

// choose takes up the task of an earlier launch, or else describes a new one.
func (m *making) choose() (err error) {
	asked := *m.Step.Media
	if json.Unmarshal([]byte(m.Notes[noteTask]), &m.task) != nil {
		if m.task.Prompt, err = m.Prompt(); err != nil {
			return err
		}
	} else if m.task.ID == "" {
		delete(m.Notes, noteTask)
		return fail.With(protocol.CauseProvider, "rein was killed while it handed the work to %s, which may have taken it on; "+
			"look in that account, and resume again to send it anew", m.task.Driver)
	}
	asked.Driver.Text, asked.Model = cmp.Or(m.task.Driver, asked.Driver.Text), cmp.Or(m.task.Model, asked.Model)
	if m.driver, m.task.Model, err = m.Drivers.For(&asked); err != nil {
		return err
	}
	m.task.Driver = m.driver.Info().Slug
	m.Detail.Provider, m.Detail.Prompt = m.task.Driver, m.task.Prompt
	m.Detail.Model = &detail.ModelChoice{ID: m.task.Model, Asked: m.Step.Media.Model}
	return nil
}

// obtain has the file made, and pays for it unless an earlier launch has.
func (m *making) obtain(ctx context.Context) (file string, err error) {
	if m.task.ID != "" {
		m.Remark("it waits for %s's task %s, which is already paid for", m.task.Driver, m.task.ID)
		return m.invoke(ctx)
	}
	priced := cmp.Or(m.task.Model, m.task.Driver)
	err = m.Pay(ctx, func(funds *meter.Meter) (string, error) {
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
			delete(m.Notes, noteTask)
		}
		return priced, err
	})
	return file, err
}

func (m *making) reserve(ctx context.Context, funds *meter.Meter, model string) (*meter.Reservation, error) {
	if m.task.Driver == media.Fake { // a call all the same, of nothing
		return funds.ReserveExactly(ctx, model, meter.Usage{})
	}
	return funds.ReserveMedia(ctx, model, media.Seconds(m.driver, m.task.Model, m.Step.Media.Duration))
}

func (m *making) noteTask(ctx context.Context) error {
	noted, _ := json.Marshal(m.task) // plain data
	return m.Note(ctx, noteTask, string(noted))
}

// invoke calls the driver, and turns its error into what the engine is to do about it.
func (m *making) invoke(ctx context.Context) (string, error) {
	limit := cmp.Or(m.Step.Timeout, flow.DefaultTimeout)
	ctx, _, cancel := awake.WithTimeout(ctx, limit, fail.ErrTimeout)
	defer cancel()
	file, err := m.driver.Invoke(ctx, &m.request)
	fault, known := errors.AsType[*media.Error](err)
	switch timedOut := errors.Is(context.Cause(ctx), fail.ErrTimeout); {
	case err == nil:
		return file, nil
	case known && fault.TaskOver:
		delete(m.Notes, noteTask)
	case timedOut && m.task.ID != "":
		return "", fail.With(protocol.CauseTimeout, "%s's task %s was not done after %s; a retry or a resume goes on waiting for it, at no more cost",
			m.task.Driver, m.task.ID, limit).Retried(true)
	case timedOut:
		return "", fail.With(protocol.CauseTimeout, "%s was stopped after %s; give the step a longer timeout", m.task.Driver, limit)
	case !known:
		return "", err
	case fault.Retry:
		why := fail.With(protocol.CauseNoAnswer, "%s", fault.Message).Retried(true)
		why.RetryAfter = fault.RetryAfter
		return "", why
	}
	return "", fail.With(protocol.CauseProvider, "%s", fault.Message)
}
