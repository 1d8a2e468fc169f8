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
		"PWD=/p", "OLDPWD=/p", "PYTHONPATH=/src/auth:/src/keys:/lib", "GRADLE_OPTS=-Xmx2g -Dorg.gradle.daemon=false",
		"NIX_CONFIG=experimental-features = flakes",
	}
	withheld := []string{
		"GITHUB_TOKEN=t", "AWS_PROFILE=p", "DB_PW=p", "SSH_AUTH_SOCK=/s", "GOOGLE_API_KEY=k", "NODE_AUTH_TOKEN=t",
		"npm_config__authToken=t", "PIP_INDEX_URL=https://u:p@mirror.example", "MAVEN_OPTS=-Dpassword=p", "REIN_TOKEN=t",
		"NIX_CONFIG=access-tokens = github.com=t", `OPENCODE_CONFIG_CONTENT={"options": {"apiKey": "k"}}`,
		"OPENAI_API_KEY2=k", "GEMINI_API_KEYS=a,b", "MAVEN_REPO_PASS=p", "DOTNET_ConnectionStrings__Db=Server=x",
		"DOTNET_DB=Uid=a;Pwd=p", "GRADLE_OPTS=-Dproject.apiKey=k", "PYTEST_ADDOPTS=--api-token t", "CARGO_TOKENS=a,b",
		"NODE_EXTRA=known",
	}
	gotGiven, gotWithheld := Split(slices.Concat(given, withheld), []string{"DATABASE_URL", "APP_*"},
		func(_, value string) bool { return value == "known" })
	if !slices.Equal(gotGiven, given) || !slices.Equal(gotWithheld, withheld) {
		t.Errorf("given %q, and withheld %q", gotGiven, gotWithheld)
	}
}
