// Package shell turns a flow's command into an argument list in which every
// reference is data. A value is never written into a script: it becomes a shell
// variable, and the script expands that variable, quoted to suit where it stands.
package shell

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"rein/internal/flow"
	"rein/internal/sys/proc"
	"rein/internal/text/diag"
	"rein/internal/text/limits"
)

// environmentRoom is how many bytes of values are passed in the environment. The rest are read from a file, since Linux
// limits one variable to 128 KiB.
const environmentRoom = 32 << 10

// Prepared is a command that is ready to run. Call Close after it has run.
type Prepared struct {
	Argv []string
	Env  []string // to add to the command's environment

	valuesFile string
}

// Close removes the file that held large values.
func (p *Prepared) Close() error {
	file := p.valuesFile
	if p.valuesFile = ""; file == "" {
		return nil
	}
	return os.Remove(file)
}

// Prepare looks up a command's references and returns it ready to run. A script with no references is passed to the
// shell without being parsed.
func Prepare(cmd flow.Command, lookup flow.Lookup) (*Prepared, error) {
	if len(cmd.Argv) > 0 {
		return prepareArgv(cmd.Argv, lookup)
	}
	if cmd.Script.Empty() {
		return nil, errEmpty(cmd)
	}
	s := newScript(cmd)
	text, p := s.source, &Prepared{}
	if len(s.holes) > 0 {
		var err error
		if text, err = s.rewrite(); err != nil {
			return nil, err
		}
		if err := p.carry(s.values, lookup); err != nil {
			return nil, err
		}
	}
	if p.valuesFile != "" {
		text = ". " + proc.Quote(p.valuesFile) + "; " + text // no newline, so line numbers stay the same
	}
	p.Argv = []string{s.shell, "-c", text}
	return p, nil
}

// Check finds what is wrong with a command before its values are known. Its error is a diag.Problem.
func Check(cmd flow.Command) error {
	if len(cmd.Argv) > 0 && !cmd.Argv[0].Empty() {
		return nil
	}
	if cmd.Script.Empty() {
		return errEmpty(cmd)
	}
	s := newScript(cmd)
	if flow.TooDeep(s.source) {
		return diag.Errorf(cmd.Pos, "too_deep", "the script nests more than %d deep", limits.Nesting).WithHint("move it to a file, and run that")
	}
	if len(s.holes) == 0 && len(grammars(s.shell)) == 0 {
		return nil
	}
	_, err := s.rewrite()
	return err
}

func prepareArgv(argv []flow.Template, lookup flow.Lookup) (*Prepared, error) {
	p := &Prepared{}
	for i, template := range argv {
		arg, err := template.Render(lookup)
		if err != nil {
			return nil, err
		}
		if strings.Contains(arg, "\x00") {
			return nil, errNUL(template.Pos, fmt.Sprintf("word %d of the command", i+1))
		}
		p.Argv = append(p.Argv, arg)
	}
	return p, nil
}

func (p *Prepared) carry(refs []flow.Ref, lookup flow.Lookup) error {
	var large []string
	room := environmentRoom
	for i, ref := range refs {
		value, err := flow.Template{Parts: []flow.Part{{Ref: &ref}}}.Render(lookup)
		switch {
		case err != nil:
			return err
		case strings.Contains(value, "\x00"):
			return errNUL(ref.Pos, "the value of "+spell(ref))
		case len(value) <= room:
			room -= len(value)
			p.Env = append(p.Env, variable(i)+"="+value)
		default: // unset, in case an outer rein has exported the name
			large = append(large, "unset ", variable(i), "; ", variable(i), "=", proc.Quote(value), "\n")
		}
	}
	if len(large) == 0 {
		return nil
	}
	if err := p.store(large); err != nil {
		return fmt.Errorf("storing a command's large values: %w", errors.Join(err, p.Close()))
	}
	return nil
}

func (p *Prepared) store(pieces []string) error {
	file, err := os.CreateTemp("", "rein-values-*")
	if err != nil {
		return err
	}
	p.valuesFile = file.Name()
	for _, piece := range pieces {
		if _, err = file.WriteString(piece); err != nil {
			break
		}
	}
	return errors.Join(err, file.Close())
}

func variable(n int) string { return fmt.Sprintf("REIN_VALUE_%d", n+1) }

func spell(ref flow.Ref) string { return flow.Template{Parts: []flow.Part{{Ref: &ref}}}.String() }

func errEmpty(cmd flow.Command) error {
	return diag.Errorf(cmp.Or(cmd.Pos, cmd.Script.Pos), "empty_command", "the command is empty").
		WithHint("give a shell script or a list of arguments")
}

func errNUL(pos diag.Pos, what string) error {
	return diag.Errorf(pos, "nul_byte", "%s holds a NUL byte, which no argument or shell variable can carry", what).
		WithHint("read it from stdin or from a file instead")
}
