package library_test

import (
	"strings"
	"testing"

	"rein/internal/step/gate"
)

func TestDigestGetsTheWeeksNotes(t *testing.T) {
	t.Parallel()
	const name = "weekly-digest"
	b := newBench(t, files{
		"top.md": "at the top", "-in box/my plan.MD": "plan", "-in box/wide.txt": "\xff\xfeh\x00\xe9\x00", "other/a.md": "elsewhere",
		"-in box/old.md": "unwanted", "-in box/.trash/b.md": "unwanted", "-in box/c.png": "unwanted", "empty/a.md": "",
	})
	b.sh("touch -t 202001010000 './-in box/old.md'")
	b.values["inputs.inbox"], b.values["inputs.days"] = "", "7"
	b.want(name, "notes", "=== note: top.md\nat the top")
	b.env = append(b.env, "INBOX=other")
	b.want(name, "notes", "=== note: a.md\nelsewhere")
	b.values["inputs.inbox"] = "-in box"
	if notes := b.want(name, "notes", "=== note: my plan.MD\nplan", "hé"); strings.Contains(notes, "unwanted") {
		t.Errorf("got %s", notes)
	}
	b.values["inputs.inbox"] = "empty"
	if notes := b.want(name, "notes", ""); notes != "" {
		t.Errorf("a quiet week has the notes %q", notes)
	}
	b.values["inputs.inbox"] = "absent"
	b.want(name, "notes", "error", "absent", "--input inbox=")
	b.values["inputs.days"] = "a week"
	b.want(name, "notes", "error", "days must be")
}

func TestDigestIsHeldToItsNotes(t *testing.T) {
	t.Parallel()
	b := newBench(t, nil)
	var notes, six string
	for name := range strings.SplitSeq("my plan,b,c,d,e,f", ",") {
		notes, six = notes+"=== note: "+name+".md\n- text\n\n", six+"- `"+name+".md` | x\n"
	}
	b.values["notes.file"] = b.file(notes)
	for digest, fault := range map[string]string{
		"## Needs me\nNothing.\n## Done\n" + six: "",
		"## Needs me\n" + six:                    "room for only 5",
		"## Done\n- `made up.md` | x":            "name of a note",
		"## Done\n" + six + "* `b.md` | again":   "listed twice",
	} {
		status := gate.Failed
		if fault == "" {
			status = gate.Passed
		}
		b.wantGate("weekly-digest", "writer", digest, status, fault)
	}
}
