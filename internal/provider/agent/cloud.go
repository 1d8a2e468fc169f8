package agent

import (
	"slices"
	"strings"
)

// cloud is a reseller of models. The gateway cannot sign for it, so a program needs the user's credentials for it.
type cloud struct {
	words     []string // any of these in the name of a switch, or of opencode's vendor, means this cloud
	variables []string // globs
	files     func(env Env) []string
}

var clouds = []cloud{
	{[]string{"BEDROCK", "AWS", "MANTLE"}, []string{"AWS_*"}, func(env Env) []string {
		return []string{env.Folder("", ".aws"), env.Get("AWS_SHARED_CREDENTIALS_FILE"), env.Get("AWS_CONFIG_FILE"), env.Get("AWS_WEB_IDENTITY_TOKEN_FILE")}
	}},
	{[]string{"VERTEX", "GOOGLE"}, []string{"GOOGLE_*", "GCLOUD_*", "CLOUDSDK_*", "CLOUD_ML_REGION", "VERTEX_*"}, func(env Env) []string {
		return []string{env.Folder("CLOUDSDK_CONFIG", ".config/gcloud"), env.Get("GOOGLE_APPLICATION_CREDENTIALS")}
	}},
	{[]string{"FOUNDRY", "AZURE"}, []string{"AZURE_*"}, func(env Env) []string {
		return []string{env.Folder("AZURE_CONFIG_DIR", ".azure")}
	}},
}

// useCloud adds what a program needs for the cloud that a name means, and nothing of the others.
func (a *Access) useCloud(name string) {
	for _, c := range clouds {
		if slices.ContainsFunc(c.words, func(word string) bool { return strings.Contains(name, word) }) {
			a.clouds, a.Needs = append(a.clouds, c), slices.Concat(a.Needs, c.variables)
		}
	}
}

// credentials lists the user's files that the program needs in order to call its model.
func (a Access) credentials(env Env) []string {
	files := certificateFiles(env)
	for _, c := range a.clouds {
		files = append(files, c.files(env)...)
	}
	return files
}
