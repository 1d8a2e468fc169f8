package secret

import (
	"path"
	"slices"
	"strings"

	"rein/internal/sys/sandbox"
	"rein/internal/text/plain"
)

var (
	secretFiles = []string{
		".env", ".envrc", ".netrc", ".pypirc", ".pgpass", ".dev.vars", ".git-credentials", "credentials.json", "secrets.json",
		"secrets.yaml", "secrets.yml", "secrets.toml", "service-account.json", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519",
	}
	keyExtensions  = []string{".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".tfstate"}
	templateWords  = []string{"example", "sample", "template", "dist", "defaults", "schema"}
	fixtureFolders = []string{"test", "tests", "testdata", "fixtures", "__fixtures__", "spec"}

	envFile      = plain.Pattern(`^#?\.env(rc)?[^a-z]|\.env$`)
	backupEnding = plain.Pattern(`(~|\.(backup|bak|old|orig|save))+$`)
)

// IsFile reports whether a file is of a kind that holds real keys, going by its slash-separated name.
// A template such as .env.example is not, and neither is a key among a test's fixtures.
func IsFile(name string) bool {
	folder, base := path.Split(strings.ToLower(name))
	base = backupEnding().ReplaceAllString(base, "")
	switch {
	case slices.Contains(secretFiles, base), base == "settings.local.json" && path.Base(folder) == ".claude":
		return true
	case envFile().MatchString(base):
		return !hasAny(strings.FieldsFunc(base, func(r rune) bool { return strings.ContainsRune(".-_ ", r) }), templateWords)
	case strings.HasSuffix(base, ".tfvars") || strings.HasSuffix(base, ".tfvars.json"):
		return !hasAny(strings.Split(base, "."), templateWords) && !hasAny(strings.Split(folder, "/"), fixtureFolders)
	default:
		return slices.Contains(keyExtensions, path.Ext(base)) && !hasAny(strings.Split(folder, "/"), fixtureFolders)
	}
}

// IsFileAt is IsFile for a file that is on the disk, at file. A tool's settings, such as .npmrc, count if they hold a
// credential.
func IsFileAt(name, file string) bool { return IsFile(name) || sandbox.IsToolLogin(file) }

func hasAny(words, wanted []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}
