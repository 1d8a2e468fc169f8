package providertest

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/provider/modeltest"
	"rein/internal/testkit"
)

// Touching is a model that makes the file which the last prompt names after "make:", and then answers.
func Touching(r modeltest.Request) modeltest.Reply {
	asked := strings.Split(r.Prompt(), "make:")[1:]
	name := strings.Fields(asked[len(asked)-1])[0]
	if !strings.Contains(strings.Join(r.ToolResults, ""), "touched "+name) {
		return modeltest.Shell(r, "touch "+name+"; echo touched "+name)
	}
	// A long answer makes a session that no pipe holds at once.
	answer := []byte("made " + name)
	for i := range 12_000 {
		answer = fmt.Appendf(answer, " %d", i)
	}
	return modeltest.Say(string(answer))
}

func (a Agent) continuesInOtherFolders(t *testing.T) {
	a.Serve(t, flow.Provider{}, modeltest.Choose(t, Touching)).CheckMoves()
}

// CheckMoves holds a rig whose server is Touching to continuing one conversation in two other
// folders at once, and then one of those in a fourth, when the earlier folders are gone.
func (r *Rig) CheckMoves() {
	t := r.t
	t.Helper()
	first := r.Succeed(provider.Request{Prompt: "make:first"})
	folders := map[string]string{"left": testkit.Folder(t, nil), "right": testkit.Folder(t, nil)}
	var forks sync.Map
	var running sync.WaitGroup
	for name, dir := range folders {
		running.Go(func() {
			forks.Store(name, r.Ask(provider.Request{Dir: dir, Continue: first.Conversation, Prompt: "make:" + name}))
		})
	}
	running.Wait()
	CheckFiles(t, r.Dir, map[string]bool{"first": true, "left": false, "right": false})
	for name, dir := range folders {
		if got, _ := forks.Load(name); got.(Outcome).Err != nil {
			t.Fatalf("%s: %v", name, got.(Outcome).Err)
		}
		CheckFiles(t, dir, map[string]bool{"first": false, "left": name == "left", "right": name == "right"})
	}

	left, _ := forks.Load("left")
	last := testkit.Folder(t, nil)
	if err := errors.Join(os.RemoveAll(r.Dir), os.RemoveAll(folders["left"])); err != nil {
		t.Fatal(err)
	}
	r.Succeed(provider.Request{Dir: last, Continue: left.(Outcome).Conversation, Prompt: "make:last"})
	CheckFiles(t, last, map[string]bool{"last": true})
	body, said := r.Last().Body, r.Last().Prompt()
	inOrder := strings.Contains(body, "made first") && strings.Index(body, "made first") < strings.Index(body, "made left")
	if !inOrder || strings.Contains(body, "make:right") || !strings.Contains(said, folders["left"]+" are now in "+last) {
		t.Errorf("the model was told %q, and has its answers in order: %v", said, inOrder)
	}
}
