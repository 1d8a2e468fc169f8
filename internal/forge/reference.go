package forge

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"rein/internal/text/plain"
)

var (
	shortReference = plain.Pattern(`^(?:([\w.-]+(?:/[\w.-]+)+)?([#!]))?(\d{1,9})$`)
	pagePath       = plain.Pattern(`^(.+?)(?:/-)?/(issues|work_items|pulls?|merge_requests)/(\d{1,9})(?:/[a-z].*|/)?$`)
	userPart       = plain.Pattern(`(?s)://.*@`)
	closingPhrase  = plain.Pattern(`(?i)\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|` +
		`implement(?:s|ed)?):?[ \t]+((?:[\w./-]*#|https?://\S+/)\d+)\b`)
)

// IssueNumber reads "123", "#123", "owner/name#123" or the address of an issue of this repository.
func (s *Site) IssueNumber(text string) (int, error) { return s.at.number(text, false) }

// PullNumber is IssueNumber for a pull request.
func (s *Site) PullNumber(text string) (int, error) { return s.at.number(text, true) }

func (at place) number(text string, wantPull bool) (int, error) {
	noun := map[bool]string{false: "an issue", true: "a pull request"}
	text = strings.TrimSpace(text)
	digits, isPull, ours := "", wantPull, true
	if m := shortReference().FindStringSubmatch(text); m != nil {
		digits, isPull, ours = m[3], wantPull || m[2] == "!", m[1] == "" || strings.EqualFold(m[1], at.name)
	} else if u, err := url.Parse(text); err == nil && isWeb(u) {
		u.User, u.RawQuery = nil, ""
		text = u.String()
		if m := pagePath().FindStringSubmatch(u.Path); m != nil {
			digits, isPull = m[3], m[2] != "issues" && m[2] != "work_items"
			ours = at.hasHost(u) && strings.EqualFold(m[1], at.site.Path+"/"+at.name)
		}
	}
	switch number, _ := strconv.Atoi(digits); {
	case number == 0:
		text = userPart().ReplaceAllString(text, "://") // An address that does not parse still has it.
		return 0, fmt.Errorf("%q is neither the number of %s nor its address", text, noun[wantPull])
	case !ours:
		return 0, fmt.Errorf("%s is in another repository than %s/%s, which the remote %s names; run rein in a clone "+
			"of that one, or name its remote in %s", text, at.site, at.name, at.remote.name, remoteVariable)
	case isPull != wantPull:
		return 0, fmt.Errorf("%s is %s, not %s", text, noun[isPull], noun[wantPull])
	default:
		return number, nil
	}
}

func (at place) hasHost(u *url.URL) bool {
	host := publicHost(strings.ToLower(u.Hostname()))
	return u.Port() == at.site.Port() && (host == at.site.Hostname() || isLoopback(host) && isLoopback(at.site.Hostname()))
}

// closing maps each issue to the first of the pull requests that says that it closes it.
func (at place) closing(pulls []PullRequest) map[int]PullRequest {
	closers := map[int]PullRequest{}
	for _, pull := range pulls {
		for _, m := range closingPhrase().FindAllStringSubmatch(pull.Title+"\n"+pull.Body, -1) {
			if number, err := at.number(m[1], false); err == nil && closers[number].Number == 0 {
				closers[number] = pull
			}
		}
	}
	return closers
}
