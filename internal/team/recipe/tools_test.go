package recipe_test

import (
	"fmt"
	"testing"

	"rein/internal/team/recipe"
)

func TestAToolPolicyBecomesAGrant(t *testing.T) {
	t.Parallel()
	for want, policy := range map[string]*recipe.Tools{
		"[read grep write edit shell browser]": nil,
		"[read grep write edit shell]":         {Profile: "coding", Allow: []string{}},
		"[read grep write edit browser]":       {Profile: "messaging", Allow: []string{"group:fs", "group:web"}},
		"[read grep browser]":                  {Deny: []string{"Exec", "write", "apply_patch"}},
		"[browser]":                            {Allow: []string{"web_*", "read", "cron"}, Deny: []string{"group:fs"}},
		"[read grep edit shell browser]":       {Profile: "full", Allow: []string{}, Deny: []string{"write"}},
		"[]":                                   {Profile: "unheard-of"},
	} {
		if got := fmt.Sprint(policy.Grant()); got != want {
			t.Errorf("%+v: got %s, want %s", policy, got, want)
		}
	}
}

func TestAnEmptyAllowWithNoProfileGrantsNothing(t *testing.T) {
	t.Parallel()
	if got := recipe.Parse("r.md", "---\nid: x\ntools: {allow: []}\n---\n").Tools.Grant(); len(got) > 0 {
		t.Error(got)
	}
}
