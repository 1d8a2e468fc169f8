package run

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

// Inputs checks that a run has all that its flow reads, and nothing that it would
// ignore, and returns its inputs with their defaults.
func (s *Prepared) Inputs(start Start) (map[string]string, error) {
	inputs, err := inputsOf(s.Model, start.Inputs)
	return inputs, errors.Join(checkTask(s.Model, start.Task), err, s.checkVariables())
}

// checkStillGiven refuses an edited flow that reads what its run was never given.
func (s *Session) checkStillGiven() error {
	f, frame := s.prepared.Model, s.run.Frame()
	var inputs map[string]any
	if err := s.runner.Blobs.ReadJSON(frame.Inputs, &inputs); err != nil {
		return err
	}
	mistakes := []error{s.prepared.checkVariables()}
	if f.UsesTask() && frame.Task.Len() == 0 {
		mistakes = append(mistakes, fmt.Errorf("%s now needs a task, and this run was given none; start a new run", f.Name))
	}
	for _, input := range f.Inputs {
		if _, given := inputs[input.Name]; !given && input.Default == nil {
			mistakes = append(mistakes, fmt.Errorf("%s: this run was given no input %s; give it a default, or start a new run", input.Pos, input.Name))
		}
	}
	return errors.Join(mistakes...)
}

func checkTask(f *flow.Flow, task *string) error {
	switch needed := f.UsesTask(); {
	case needed && task == nil:
		return fmt.Errorf("%s needs a task; on the command line, give it with --task, --task-file or --issue", f.Name)
	case task != nil && strings.TrimSpace(*task) == "":
		return errors.New("the task is blank; say what is to be done")
	case !needed && task != nil:
		remedy := "add one, or leave the task out"
		if len(f.Inputs) > 0 {
			remedy = fmt.Sprintf("it takes inputs, as in --input %s=VALUE, which `rein show` describes", f.Inputs[0].Name)
		}
		return fmt.Errorf("%s would ignore the task: none of its prompts has {TASK} or {{ task }}; %s", f.Name, remedy)
	default:
		return nil
	}
}

func inputsOf(f *flow.Flow, given map[string]string) (map[string]string, error) {
	inputs := map[string]string{}
	var names []string
	var mistakes []error
	for _, input := range f.Inputs {
		names = append(names, input.Name)
		if value, ok := given[input.Name]; ok {
			inputs[input.Name] = value
		} else if input.Default != nil {
			inputs[input.Name] = *input.Default
		} else {
			mistakes = append(mistakes, fmt.Errorf("%s: %s needs the input %s; on the command line, give it with --input %[3]s=VALUE", input.Pos, f.Name, input.Name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(names, name) {
			mistakes = append(mistakes, fmt.Errorf("%s has no input %q; %s", f.Name, name, inputHint(name, names)))
		}
	}
	return inputs, errors.Join(mistakes...)
}

func inputHint(name string, names []string) string {
	if len(names) == 0 {
		return "it takes none"
	}
	return diag.Choose(name, names)
}

func (s *Prepared) checkVariables() error {
	for _, f := range s.Model.WithSubflows() {
		refs := f.Instructions.Refs()
		for _, step := range f.Steps {
			refs = append(refs, step.Refs()...)
		}
		for _, ref := range refs {
			if ref.Source == flow.FromEnv && s.variable(ref.Name) == "" {
				return fmt.Errorf("%s: the variable %s is not set; set it in the environment or in .env", ref.Pos, ref.Name)
			}
		}
	}
	return nil
}

func (s *Prepared) getenv(name string) string {
	value, _ := s.Settings.Lookup(name)
	return value
}

// StillNeeded lists what start lacks. What it has and should not is an error.
func (s *Prepared) StillNeeded(start Start) ([]string, error) {
	start, err := s.checkForge(start)
	if err != nil {
		return nil, err
	}
	needs, inputs := []string{}, map[string]string{}
	if start.Task == nil && s.Model.UsesTask() {
		needs = append(needs, "--task or --task-file")
	} else if err := checkTask(s.Model, start.Task); err != nil {
		return nil, err
	}
	maps.Copy(inputs, start.Inputs)
	for _, input := range s.Model.Inputs {
		if _, given := inputs[input.Name]; !given && input.Default == nil {
			needs, inputs[input.Name] = append(needs, fmt.Sprintf("--input %s=VALUE", input.Name)), ""
		}
	}
	if len(s.Untrusted) > 0 {
		needs = append(needs, s.TrustCommand())
	}
	if !start.Force && !s.DueOn(time.Now()) {
		needs = append(needs, "--force, on any day but "+s.Model.Day.Text)
	}
	if err := s.checkVariables(); err != nil {
		needs = append(needs, err.Error())
	}
	_, err = inputsOf(s.Model, inputs)
	return needs, err
}
