package step

import (
	"crypto/rand"
	"strings"

	"rein/internal/flow"
	"rein/internal/provider"
)

// placed is the variables that a flow itself puts in a prompt, as pairs of a stand-in and a value. The
// flow's author means the model to have them, so they pass the redaction under names that no text can guess.
type placed []string

func (p *placed) standIn(value any) string {
	name := "<" + rand.Text() + ">"
	*p = append(*p, name, flow.Format(value))
	return name
}

// redactPrompt takes the secrets out of all that the vendor is sent, whatever it was made from.
func (j *job) redactPrompt(request *provider.Request) {
	fill := strings.NewReplacer(j.placed...).Replace
	request.Prompt = fill(j.Secrets.String(request.Prompt))
	for i, m := range request.Seed {
		request.Seed[i].Text = fill(j.Secrets.String(m.Text))
	}
}
