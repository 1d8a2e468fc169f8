package forge

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"testing"
)

func FuzzAddressesAndReferences(f *testing.F) {
	for _, seed := range []string{
		"git@Forge.test:o/n.git", "ssh://git@[::1]:22/o/n", "forge.test/o/n/-/issues/12/a?b#c", "Fixes o/n#7, closes https://forge.test/o/n/issues/8",
		"!3", "diff --git a/a b/a\n+++ \"b/\\303\"\n@@ -1,2 +1 @@\n-a\n+b\n c\n",
	} {
		f.Add(seed)
	}
	const password = "pw-0f3a9c71d2"
	at := place{site: &url.URL{Scheme: "https", Host: "forge.test"}, name: "o/n"}
	f.Fuzz(func(t *testing.T, text string) {
		for _, written := range []string{text, "https://me:" + password + "@" + text} {
			shown := ""
			if u := parseRemote(written); u != nil {
				if shown = (remote{address: u}).shown(); u.Hostname() == "" || u.Hostname()[0] == '-' {
					t.Errorf("%q has the host %q, which ssh must not be given", written, u.Hostname())
				}
			}
			number, err := at.number(written, false)
			if err == nil && (number <= 0 || !strings.Contains(written, strconv.Itoa(number)) && !strings.Contains(written, "%")) {
				t.Errorf("%q is read as issue %d", written, number)
			}
			if shown += fmt.Sprint(err); strings.Contains(shown, password) && !strings.Contains(text, password) {
				t.Errorf("the password shows in %s", shown)
			}
		}
		siteAddresses(text)
		at.closing([]PullRequest{{Number: 1, Body: text}})
		filesOf(text)
	})
}
