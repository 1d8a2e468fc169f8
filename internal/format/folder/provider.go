package folder

import (
	"cmp"
	"encoding/base64"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/text/diag"
	"rein/internal/text/textfile"
	"rein/internal/text/yamlnode"
)

// ReadProvider reads a provider block, or just a provider's name. A nil node gives nil.
func ReadProvider(n *yamlnode.Node) (*flow.Provider, diag.List) {
	var r reader
	provider := r.provider(n)
	return provider, r.Problems
}

// LoadReplies reads a script for the fake provider, in YAML or JSON: for each step,
// a reply or a list of them.
func LoadReplies(path string) (map[string][]flow.Reply, diag.List) {
	file, err := textfile.Read(path)
	if pos := (diag.Pos{File: path}); errors.Is(err, fs.ErrNotExist) {
		return nil, diag.List{diag.Errorf(pos, "missing_file", "there is no such file").WithHint("give the path of a YAML or JSON file of replies")}
	} else if err != nil {
		return nil, diag.List{diag.Unreadable(pos, path, err)}
	}
	var r reader
	root, problems := yamlnode.Parse(path, file.Text)
	r.add(problems...)
	replies := r.replies(root)
	return replies, r.Problems.Sorted()
}

// ReadReplies reads such a script where it is a part of another file.
func ReadReplies(into *yamlnode.Reader, n *yamlnode.Node) map[string][]flow.Reply {
	var r reader
	replies := r.replies(n)
	into.Problems.Add(r.Problems...)
	return replies
}

func (r *reader) provider(n *yamlnode.Node) *flow.Provider {
	if n == nil {
		return nil
	}
	b := r.shortBlock(n, "provider", "name")
	b.conflict("name", "provider", "they mean the same: keep one")
	p := &flow.Provider{
		Name: r.Text(cmp.Or(b.get("name"), b.get("provider"))), Pos: n.Pos,
		URL: r.Text(b.get("url")), Model: r.Text(b.get("model")), MaxTokens: int64(r.Int(b.get("max_tokens"), 1)),
		Billing: b.choice("billing"), Server: r.Text(b.get("server")), Tool: r.Text(b.get("tool")),
		Replies: r.replies(b.get("replies")), Reply: r.textOrJSON(b.get("reply")),
		File: r.Text(b.get("file")), Default: r.textOrJSON(b.get("default")), Price: r.price(b.get("price")),
		Vendor: b.choice("vendor"), Env: r.programVariables(b.get("env")), State: r.Texts(b.get("state")),
	}
	b.warnUnusedOptions(p.Name)
	for _, replies := range p.Replies { // A run's copy of its flow has neither.
		for i := range replies {
			replies[i].Pos, replies[i].Prompt = diag.Pos{}, ""
		}
	}
	if p.Name == "command" || strings.EqualFold(p.Name, "acp") {
		p.Command = r.commandLine(b.get("command"))
	} else {
		p.Command = r.Texts(b.get("command")) // a text is the program's path, spaces and all
	}
	return p
}

// programVariables takes a map or a list as JSON, in which many programs take their settings.
func (r *reader) programVariables(n *yamlnode.Node) (variables map[string]string) {
	for _, entry := range r.Entries(n) {
		if entry.Key == "" || strings.ContainsAny(entry.Key, "= ") {
			r.add(diag.Errorf(entry.KeyPos, "bad_value", "%q cannot be a variable's name", entry.Key).WithHint("write NAME: value"))
		}
		if variables == nil {
			variables = map[string]string{}
		}
		variables[entry.Key] = r.textOrJSON(entry)
	}
	return variables
}

func (r *reader) price(n *yamlnode.Node) *meter.Rate {
	if n == nil {
		return nil
	}
	if !n.Is(yamlnode.Map) {
		all := ReadMoney(&r.Reader, n)
		return &meter.Rate{Input: all, Output: all, CacheRead: all, CacheWrite: all}
	}
	b := r.namedBlock(n, "price")
	rate := func(key string, usual meter.Money) meter.Money {
		if b.get(key) == nil {
			return usual
		}
		return ReadMoney(&r.Reader, b.get(key))
	}
	input := rate("input", 0)
	return &meter.Rate{
		Input: input, Output: rate("output", 0), CacheRead: rate("cache_read", input),
		CacheWrite: rate("cache_write", min(input+input/4, meter.MaxMoney)),
	}
}

// warnUnusedOptions warns of options that the chosen provider does not read.
func (b block) warnUnusedOptions(name string) {
	options, builtIn := flow.ProviderOptions[strings.ToLower(name)]
	for _, key := range b.sections[0].Keys {
		if n := b.get(key.Name); builtIn && n != nil && key.Name != "name" && key.Name != "provider" && !slices.Contains(options, key.Name) {
			b.r.add(diag.Warnf(n.KeyPos, "no_effect", "%s has no effect on the %s provider", key.Name, name).
				WithHint("its options are %s", strings.Join(options, ", ")))
		}
	}
}

func (r *reader) replies(n *yamlnode.Node) map[string][]flow.Reply {
	if n == nil {
		return nil
	}
	script := map[string][]flow.Reply{}
	for _, entry := range r.Entries(n) {
		if len(entry.Items()) == 0 {
			r.Mismatch(entry, "at least one reply", `write a text, or a list such as [{say: "..."}]`)
		}
		step := withoutMD(entry.Key)
		for _, item := range entry.Items() {
			script[step] = append(script[step], r.reply(item))
		}
	}
	return script
}

func (r *reader) reply(n *yamlnode.Node) flow.Reply {
	b := r.shortBlock(n, "reply", "say")
	reply := flow.Reply{
		Say: r.textOrJSON(b.get("say")), Usage: r.usage(b.get("usage")), Model: r.Text(b.get("model")),
		Delay: r.Duration(b.get("delay")), Error: r.Text(b.get("error")),
		Edits: r.edits(b), Prompt: r.Text(b.get("prompt")), Pos: n.Pos,
	}
	reply.Blank = b.get("say") != nil && reply.Say == ""
	if fails, isBoolean := b.get("error").Boolean(); isBoolean && !fails {
		reply.Error = ""
	}
	return reply
}

// ReadEdits reads the keys of a map that change files, as a reply has them. It leaves any other keys to the caller.
func ReadEdits(into *yamlnode.Reader, n *yamlnode.Node) flow.Edits {
	var r reader
	edits := r.edits(block{r: &r, node: n, sections: []*flow.Section{flow.Language().Block("reply")}})
	into.Problems.Add(r.Problems...)
	return edits
}

func (r *reader) edits(b block) flow.Edits {
	edits := flow.Edits{Patch: r.Text(b.get("patch")), Deletes: r.Texts(b.get("deletes")), Executable: r.Texts(b.get("executable"))}
	if files := r.Entries(b.get("writes")); len(files) > 0 {
		edits.Writes = map[string]string{}
		for _, file := range files {
			edits.Writes[file.Key] = r.textOrJSON(file)
		}
	}
	if files := r.Entries(b.get("binary")); len(files) > 0 {
		edits.Binary = map[string][]byte{}
		for _, file := range files {
			edits.Binary[file.Key] = yamlnode.Parsed(&r.Reader, file, fromBase64, "base64", "write what the base64 command prints for the file")
		}
	}
	return edits
}

func fromBase64(text string) ([]byte, error) {
	return base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
}

func (r *reader) usage(n *yamlnode.Node) *meter.Usage {
	if n == nil {
		return nil
	}
	short := *n
	short.Children = slices.Clone(n.Children)
	for i, entry := range short.Children {
		renamed := *entry
		renamed.Key = shortUsageKey(entry.Key)
		short.Children[i] = &renamed
	}
	b := r.namedBlock(&short, "usage")
	count := func(key string) int64 { return int64(r.Int(b.get(key), 0)) }
	return &meter.Usage{Input: count("input"), Output: count("output"), CacheRead: count("cache_read"), CacheWrite: count("cache_write")}
}

// shortUsageKey also knows the vendors' cache_read_input_tokens and cache_creation_input_tokens.
func shortUsageKey(key string) string {
	key = strings.TrimSuffix(strings.TrimSuffix(key, "_tokens"), "_input")
	if key == "cache_creation" {
		return "cache_write"
	}
	return key
}
