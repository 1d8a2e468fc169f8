package environ

import (
	"slices"
	"testing"
)

func TestAnAgentGetsWhatABuildNeedsAndWhatIsPassed(t *testing.T) {
	t.Parallel()
	given := []string{
		"PATH=/bin", "LC_ALL=C", "npm_config_registry=https://mirror.example", "https_proxy=http://u:p@proxy.example",
		"GIT_AUTHOR_NAME=A", "CLAUDE_CODE_MAX_OUTPUT_TOKENS=9", "DATABASE_URL=postgres://u:p@db", "APP_TOKEN=t",
	}
	withheld := []string{
		"GITHUB_TOKEN=t", "AWS_PROFILE=p", "DB_PW=p", "SSH_AUTH_SOCK=/s", "GOOGLE_API_KEY=k", "NODE_AUTH_TOKEN=t",
		"npm_config__authToken=t", "PIP_INDEX_URL=https://u:p@mirror.example", "MAVEN_OPTS=-Dpassword=p", "REIN_TOKEN=t",
	}
	gotGiven, gotWithheld := Split(slices.Concat(given, withheld), []string{"DATABASE_URL", "APP_*"})
	if !slices.Equal(gotGiven, given) || !slices.Equal(gotWithheld, withheld) {
		t.Errorf("given %q, and withheld %q", gotGiven, gotWithheld)
	}
}
