package forge

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"rein/internal/text/plain"
)

// rest makes the calls of GitLab and Gitea. Their libraries require modules whose licence is not permissive.
type rest struct {
	base
	repo string // the repository's path in the API
	size string // the parameter that asks for the largest page
}

// object is the body of a request.
type object = map[string]any

func (c *rest) path(format string, args ...any) string { return c.repo + fmt.Sprintf(format, args...) }

func (c *rest) call(ctx context.Context, method, path string, body any) (_ reply, err error) {
	q := request{method: method, header: http.Header{}}
	if q.needs, _ = ctx.Value(needsKey{}).(needs); q.text == 0 {
		q.header.Set("Accept", "application/json")
	}
	if body != nil {
		q.header.Set("Content-Type", "application/json")
		q.body, _ = json.Marshal(body) // It is plain data.
	}
	if q.address, err = url.Parse(c.root.String() + path); err != nil {
		return reply{}, err
	}
	return c.do(ctx, q)
}

func (c *rest) get(ctx context.Context, path string) (gjson.Result, error) {
	return c.send(ctx, http.MethodGet, path, nil)
}

func (c *rest) send(ctx context.Context, method, path string, body any) (gjson.Result, error) {
	r, err := c.call(ctx, method, path, body)
	return r.json(), err
}

// list returns all the items of a list. The field names it, if the reply is an object.
func (c *rest) list(ctx context.Context, path, field string) (items []gjson.Result, err error) {
	err = c.each(ctx, path, field, func(item gjson.Result) bool {
		items = append(items, item)
		return true
	})
	return items, err
}

// first returns the first item that fits, and reads no page after it.
func (c *rest) first(ctx context.Context, path string, fits func(gjson.Result) bool) (found gjson.Result, err error) {
	err = c.each(ctx, path, "", func(item gjson.Result) bool {
		if fits(item) {
			found = item
		}
		return !found.Exists()
	})
	return found, err
}

var nextLink = plain.Pattern(`<[^>?]*\?([^>]*)>\s*;\s*rel="next"`)

// each visits items while visit returns true. It takes only the query from the link to the next page, since a forge
// behind a proxy may not know its own address.
func (c *rest) each(ctx context.Context, path, field string, visit func(gjson.Result) bool) error {
	path, query, _ := strings.Cut(path, "?")
	query = strings.TrimPrefix(query+"&"+c.size, "&")
	for page, seen, next, last := 1, 0, query, ""; ; page++ {
		r, err := c.call(ctx, http.MethodGet, path+"?"+next, nil)
		if err != nil || r.body == last {
			return err
		}
		items := r.json().Get(cmp.Or(field, "@this")).Array()
		for _, item := range items {
			if !visit(item) {
				return nil
			}
		}
		seen, last = seen+len(items), r.body
		total, _ := strconv.Atoi(r.header.Get("X-Total-Count"))
		switch link := nextLink().FindStringSubmatch(strings.Join(r.header.Values("Link"), ",")); {
		case link != nil:
			next = link[1]
		case r.header.Get("X-Next-Page") != "", len(items) > 0 && seen < total:
			next = query + "&page=" + strconv.Itoa(page+1)
		default:
			return nil
		}
	}
}

func userOf(j gjson.Result) user {
	return user{name: j.Get("[login,username]|0").String(), id: j.Get("id").Int()}
}

func numberOf(j gjson.Result) int { return int(j.Get("[number,iid]|0").Int()) }

func remarkOf(kind string, j gjson.Result) remark {
	return newRemark(kind, j.Get("id").Int(), userOf(j.Get("[user,author]|0")), j.Get("body").String(),
		j.Get("[submitted_at,created_at]|0").Time())
}

func topicOf(j gjson.Result) topic {
	t := topic{by: userOf(j.Get("[user,author]|0")), isPull: j.Get("pull_request").IsObject(), Issue: Issue{
		Number: numberOf(j), URL: j.Get("[html_url,web_url]|0").String(), Title: j.Get("title").String(),
		Body: j.Get("[body,description]|0").String(), Open: j.Get("state").String() != "closed",
	}}
	for _, label := range j.Get("labels").Array() {
		if label.IsObject() {
			label = label.Get("name")
		}
		t.labels = append(t.labels, label.String())
	}
	return t
}

func pullOf(j gjson.Result) PullRequest {
	t, state := topicOf(j), j.Get("state").String()
	return PullRequest{
		Number: t.Number, URL: t.URL, Title: t.Title, Body: t.Body, Updated: j.Get("updated_at").Time(),
		Base: j.Get("base.ref").String(), Head: j.Get("head.sha").String(), Draft: j.Get("draft").Bool(),
	}.finished(state, state == "merged" || j.Get("merged_at").String() != "", "pull")
}

func readAll[T any](items []gjson.Result, read func(gjson.Result) T) (all []T) {
	for _, j := range items {
		all = append(all, read(j))
	}
	return all
}

func (c *rest) issueWith(ctx context.Context, number int, list func() ([]remark, error)) (Issue, error) {
	return c.issue(ctx, number, func() (topic, error) {
		j, err := c.get(ctx, c.path("/issues/%d", number))
		return topicOf(j), err
	}, list)
}

func (c *rest) labelled(ctx context.Context, query, label string) ([]int, error) {
	if labelFilter(label) != nil {
		query += "&labels=" + url.QueryEscape(label)
	}
	issues, err := c.list(ctx, c.repo+"/issues?"+query, "")
	return labelled(readAll(issues, topicOf), label), err
}

func (c *rest) closing(ctx context.Context, path string, read func(gjson.Result) PullRequest,
) (map[int]PullRequest, error) {
	items, err := c.list(ctx, path, "")
	return c.at.closing(readAll(items, read)), err
}

func (c *rest) openAt(ctx context.Context, path string, body object, find func() (PullRequest, error),
	read func(gjson.Result) PullRequest,
) (PullRequest, error) {
	return c.open(ctx, find, func(ctx context.Context) (PullRequest, error) {
		j, err := c.send(ctx, http.MethodPost, path, body)
		if err != nil {
			return PullRequest{}, err
		}
		return read(j), nil
	})
}

func (c *rest) postAt(ctx context.Context, path string, body object, text string, list func() ([]remark, error)) error {
	return c.post(ctx, text, list, func(ctx context.Context) error {
		_, err := c.call(ctx, http.MethodPost, path, body)
		return err
	})
}

func (c *rest) logAt(ctx context.Context, path string, check Check) (string, error) {
	return c.log(ctx, check, func(ctx context.Context) (string, error) {
		r, err := c.call(ctx, http.MethodGet, path, nil)
		return r.body, err
	})
}
