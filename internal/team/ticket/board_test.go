package ticket

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"rein/internal/testkit"
)

func boardOf(t *testing.T, files map[string]string) *Board {
	t.Parallel()
	return &Board{TeamID: "shop", Dir: testkit.Folder(t, files), Now: time.Now}
}

func (b *Board) dispatched(t *testing.T, request string) *Content {
	t.Helper()
	made, err := b.Dispatch(t.Context(), request, "")
	if err != nil {
		t.Fatal(err)
	}
	content, err := b.Read(made.Ticket)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestATitleIsTheFirstThingThatAPersonWrote(t *testing.T) {
	b := boardOf(t, nil)
	for request, want := range map[string]string{
		"## Add a basket\n\nSoon.": "Add a basket", "# Добавить корзину": "Добавить корзину", "### 購物車": "購物車",
		"## Requirements\nA basket": "A basket", "```\npanic: nil\n```": "panic: nil", "Status: 502 at the till": "Status: 502 at the till",
	} {
		if got := b.dispatched(t, request).Title; got != want {
			t.Errorf("%q has the title %q", request, got)
		}
	}
	for text, want := range map[string]string{
		"## Oven\nIt is cold.": "Oven", "\n# Oven\n## Context\nCold": "Oven", "Owner: dev\n\nMend the oven": "Mend the oven",
		"---\nowner: dev\n---\n# Oven": "Oven", "# 7-x\nPriority: high\n## Context\nCold": "Cold",
		"# 7-x\nOwner: dev\n## Context\n## Comments\nSeen.": "7-x", "": "7-x",
	} {
		if got := pageOf(text).title("7-x"); got != want {
			t.Errorf("%q has the title %q", text, got)
		}
	}
}

func TestSearchReadsWhatPeopleWrote(t *testing.T) {
	b := boardOf(t, map[string]string{"work/done/0012-oven.md": "# Heat to 220\n\nOwner: baker\n"})
	b.dispatched(t, "Open the cafe\u0301 "+strings.Repeat("very ", 30)+"early")
	b.dispatched(t, "Добавить КОРЗИНУ\n\nFor 12 loaves, as in #x.")
	all, _ := b.List()
	for query, want := range map[string]string{
		"café": "[13]", "CAFE early": "[13]", "корзину": "[14]", "#12": "[12]", "#0012": "[12]", "12": "[14 12]", "#1": "[]",
		"2": "[]", "220": "[12]", "baker oven": "[12]", "#13 loaves": "[]", "#x": "[14]", "# ": "[13 14 12]",
		"queued": "[]", "requirements": "[]", "written": "[]",
	} {
		found, err := b.Search(t.Context(), all, query)
		numbers := []int{}
		for _, ticket := range found {
			numbers = append(numbers, *ticket.Number)
		}
		if got := fmt.Sprint(numbers); err != nil || got != want {
			t.Errorf("%q found %s, %v; want %s", query, got, err, want)
		}
	}
}

func TestATicketThatLeavesDoneIsNoLongerCompleted(t *testing.T) {
	const body = "\n## Context\nCompleted: by hand\n"
	b := boardOf(t, map[string]string{"work/done/1-a.md": "# A\nStatus: done\nCompleted: 2020\ncompleted: 2021\n" + body})
	if _, err := b.Assign(t.Context(), "1", "dev"); err != nil || !strings.Contains(testkit.Read(t, b.Dir, "work/done/1-a.md"), "2020") {
		t.Fatalf("a new owner took the time away: %v", err)
	}
	if _, err := b.Move(t.Context(), "1", Testing, true); err != nil {
		t.Fatal(err)
	}
	if got := testkit.Read(t, b.Dir, "work/testing/1-a.md"); got != "# A\n\nOwner: dev\nStatus: testing\n"+body {
		t.Errorf("it says %q", got)
	}
}

func TestALaneTellsTwoTicketsOfOneNameApart(t *testing.T) {
	b := boardOf(t, map[string]string{"work/backlog/1-a.md": "# First", "work/testing/1-a.md": "# Second", "work/testing/1-b.md": ""})
	if _, err := b.Move(t.Context(), "testing/1-a", Done, false); err != nil {
		t.Fatal(err)
	}
	if got := testkit.Read(t, b.Dir, "work/done/1-a.md"); !strings.HasPrefix(got, "# Second") {
		t.Errorf("this was moved: %q", got)
	}
	if found, err := b.Find("testing/1-a"); err == nil {
		t.Errorf("a ticket that has left its lane was taken for %s", found.File)
	}
}
