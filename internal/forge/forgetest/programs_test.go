package forgetest

import (
	"testing"

	"rein/internal/forge"
	"rein/internal/testkit"
)

func TestAStoredLoginIsOnlyForItsHost(t *testing.T) {
	t.Parallel()
	home, other, dir := GitLab(t), GitLab(t), testkit.Folder(t, nil)
	other.Publish(other.User("eve"), "app", dir)
	env := home.LogIn(home.User("ann"))
	home.Run(env, "", "config", "set", "--global", "token", "for-the-default-host")
	_, err := forge.Find(t.Context(), forge.Options{Dir: dir, Environ: env})
	is(t, err, forge.ErrLogin)
}
