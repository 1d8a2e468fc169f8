package secret

import "testing"

func TestIsFile(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]bool{
		".env": true, "api/.env.local": true, "deploy/prod.env": true, "certs/TLS.KEY": true, "id_ed25519": true,
		"prod.auto.tfvars": true, "terraform.tfstate.backup": true, "example.tfvars": false, "db.backup": false,
		".env.example": false, "sample.env": false, "testdata/server.pem": false, "id_ed25519.pub": false, "environment.go": false,
	} {
		if IsFile(name) != want {
			t.Errorf("IsFile(%q) is %v", name, !want)
		}
	}
}
