package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"rein/internal/text/plain"
)

// signingPatience is long enough to touch a key, and ends a prompt that nobody is there to answer.
const signingPatience = 20 * time.Second

// signers are the settings that name a program for signing, with git's defaults.
var signers = map[string]string{
	"gpg.program": "gpg", "gpg.openpgp.program": "gpg", "gpg.x509.program": "gpgsm", "gpg.ssh.program": "ssh-keygen",
	"gpg.ssh.defaultkeycommand": "false",
}

var objectID = plain.Pattern(`(?m)^[0-9a-f]{40,64}$`)

// Author makes a commit as the user would in g's checkout: with their identity, and signed or signed off if git is
// set so. It moves no ref. If signing fails, the commit is made without a signature, and unsigned says why.
func (g Runner) Author(ctx context.Context, tree, message string, parents ...string) (commit, unsigned string, err error) {
	settings, err := g.settings(ctx)
	if err != nil {
		return "", "", err
	}
	g.Stdin = cmp.Or(strings.TrimSpace(strings.ReplaceAll(message, "\x00", "")), "Save changes") + "\n"
	if g.isSet(ctx, settings, "format.signoff") {
		identity, err := g.Line(ctx, "var", "GIT_COMMITTER_IDENT")
		if err != nil {
			return "", "", err
		}
		if trailer := "Signed-off-by: " + identity[:strings.LastIndex(identity, ">")+1] + "\n"; !strings.Contains(g.Stdin, trailer) {
			g.Stdin += "\n" + trailer
		}
	}
	args := []string{"commit-tree", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	if g.isSet(ctx, settings, "commit.gpgsign") {
		if commit, err = g.withOwnSigners(settings).sign(ctx, args); err == nil {
			return commit, "", nil
		}
		unsigned = strings.Join(strings.Fields(err.Error()), " ")
	}
	commit, err = g.Line(ctx, append(args, "--no-gpg-sign")...)
	return commit, unsigned, err
}

// isSet reads a boolean of the listed configuration. Git is asked for its value, since it has many spellings.
func (g Runner) isSet(ctx context.Context, settings []scoped, key string) bool {
	if !slices.ContainsFunc(settings, func(s scoped) bool { return s.Key == key }) {
		return false
	}
	value, _ := g.Line(ctx, "config", "--type=bool", "--get", key)
	return value == "true"
}

// withOwnSigners overrides each program that the repository names for signing, since an agent may have named it.
func (g Runner) withOwnSigners(settings []scoped) Runner {
	users := map[string]string{}
	g.Config = slices.Clone(g.Config)
	for _, s := range settings {
		same := strings.Replace(s.Key, ".openpgp.", ".", 1)
		if s.users {
			users[same] = s.Value
		} else if standard, namesProgram := signers[s.Key]; namesProgram {
			g.Config = append(g.Config, Setting{s.Key, cmp.Or(users[same], standard)})
		}
	}
	return g
}

// sign runs with no terminal, so a program that would ask for a passphrase there fails at once.
func (g Runner) sign(ctx context.Context, args []string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, signingPatience, fmt.Errorf("no signature came within %s", signingPatience))
	defer cancel()
	code, said, err := g.With("GPG_TTY=", "SSH_ASKPASS_REQUIRE=never").Supervise(ctx, append(args, "--gpg-sign")...)
	ids := objectID().FindAllString(said, -1)
	if err != nil || code != 0 || len(ids) == 0 {
		return "", cmp.Or(err, errors.New(plain.Clip(said, 300)))
	}
	return ids[len(ids)-1], nil
}
