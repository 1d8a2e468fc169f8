//go:build unix

package e2e

import (
	"fmt"
	"testing"
	"time"

	"rein/internal/meter"
	"rein/internal/provider/modeltest"
	"rein/internal/testkit"
)

func TestTheCapHoldsOnALogin(t *testing.T) {
	t.Parallel()
	for _, output := range testkit.Size([]int64{300, 3000, 20_000}, []int64{3000}) {
		server := modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
			time.Sleep(300 * time.Millisecond)
			reply := modeltest.Use("Glob", map[string]any{"pattern": fmt.Sprint(r.Index)})
			reply.Usage = &meter.Usage{Input: int64(len(r.Body) / 4), Output: output}
			return reply
		})
		p := newProject(t, map[string]string{
			"flows/f/flow.yaml": `steps: [{each: "[1, 2, 3, 4, 5, 6]", ask: Look around., tools: [read], model: mid, workers: 6}]`,
		}).with(onALogin(server.ClaudeEnv(t)))
		stopped, bill := p.rein(4, "run", "f", "--max-cost", "0.50"), server.Bill().USD
		if t.Logf("replies of %d tokens: %s billed, %s counted", output, bill, stopped.Spend.USD); bill > 50*cent || bill < 10*cent {
			t.Error("that is over the cap, or far under it")
		}
	}
}

func TestNearlyAllOfACapCanBeUsed(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	server := modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
		reply := modeltest.Use("Glob", map[string]any{"pattern": fmt.Sprint(r.Index)})
		reply.Usage = &meter.Usage{Input: int64(len(r.Body) / 4), Output: 2000}
		return reply
	})
	p := newProject(t, map[string]string{"flows/f/flow.yaml": `steps: [{each: "[1, 2, 3]", ask: Look around., model: high}]`}).with(server.ClaudeEnv(t))
	p.rein(4, "run", "f", "--max-cost", "5")
	bill := server.Bill().USD
	if t.Logf("%s of $5 was billed", bill); bill < 475*cent || bill > 500*cent {
		t.Error("that is over the cap, or under 95% of it")
	}
}

func TestReadingAShortPDFNeedsCents(t *testing.T) {
	t.Parallel()
	const pdf = "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n" +
		"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n"
	server := modeltest.New(t, modeltest.Use("Read", map[string]any{"file_path": "a.pdf"}), modeltest.Say("blank"))
	server.Count.Store(12_000)
	p := newProject(t, map[string]string{
		"a.pdf": pdf, "flows/f/flow.yaml": "steps: [{ask: Read it., tools: [read], model: high}]",
	}).with(server.ClaudeEnv(t))
	if done := p.rein(0, "run", "f", "--max-cost", "0.20"); done.Result != "blank" {
		t.Errorf("got %+v", done)
	}
	wantText(t, server.Requests()[1].Body, "application/pdf")
}
