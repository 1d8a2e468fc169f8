package secret

import "testing"

func TestBackupsAndVariantsOfAFileOfKeysAreSecretToo(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]bool{
		".env~": true, ".env-prod": true, "api/.env_local": true, "#.env#": true, ".envrc.local": true, "prod.env.bak": true,
		"id_rsa.old": true, "terraform.tfstate.backup": true, ".claude/settings.local.json": true,
		".env-example": false, ".env_sample~": false, ".environment": false, "settings.local.json": false, "main.go.orig": false,
	} {
		if IsFile(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
