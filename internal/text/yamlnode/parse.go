package yamlnode

import (
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"rein/internal/text/diag"
	"rein/internal/text/limits"
	"rein/internal/text/textfile"
)

// Parse reads text, which package textfile has decoded from file. The node is nil if the text does not parse or exceeds
// a limit, and Null if it is empty.
func Parse(file, text string) (*Node, diag.List) {
	text = respellJSON(text)
	documents, err := decode(text)
	if problems := oddSpaces(file, text, err == nil); len(problems) > 0 {
		return nil, problems
	}
	if err != nil {
		return nil, diag.List{syntaxProblem(file, text, err)}
	}
	if len(documents) == 0 {
		return &Node{Pos: diag.Pos{File: file, Line: 1, Column: 1}}, nil
	}
	b := builder{source: newSource(file, text), anchored: map[*yaml.Node]*built{}}
	for _, extra := range documents[1:] {
		b.problems.Add(diag.Errorf(b.pos(extra), "syntax", "the file holds more than one YAML document").
			WithHint("remove the --- line above this one"))
	}
	root := b.build(documents[0], 0)
	if b.refused {
		return nil, b.problems
	}
	return root.node, b.problems
}

// decode returns the documents that are not empty.
func decode(text string) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		if len(document.Content) > 0 && document.Content[0].Tag != "!!null" {
			documents = append(documents, document.Content[0])
		}
	}
}

// builder makes Nodes. An alias shares the children of its anchor, so its expanded size counts towards the limit but is
// never allocated.
type builder struct {
	source   *source
	anchored map[*yaml.Node]*built // nil while the anchor is being built
	size     int                   // bytes so far, had every alias been written out
	refused  bool
	problems diag.List
}

type built struct {
	node         *Node
	size, height int
}

func (b *builder) pos(y *yaml.Node) diag.Pos {
	return diag.Pos{File: b.source.file, Line: y.Line, Column: y.Column}
}

func (b *builder) refuse(problem diag.Problem) {
	if !b.refused {
		b.problems.Add(problem)
	}
	b.refused = true
}

func (b *builder) build(y *yaml.Node, depth int) built {
	result, before := built{node: &Node{Pos: b.pos(y), source: b.source}}, b.size
	if y.Anchor != "" {
		b.anchored[y] = nil
	}
	switch {
	case b.refused || depth > limits.Nesting:
	case y.Kind == yaml.AliasNode:
		b.alias(y, &result)
	case y.Kind == yaml.ScalarNode:
		b.scalar(y, result.node)
	case y.Kind == yaml.SequenceNode:
		b.list(y, &result, depth)
	default:
		b.mapping(y, &result, depth)
	}
	b.size++
	if result.size = b.size - before; y.Anchor != "" {
		b.anchored[y] = new(result)
	}
	if depth+result.height > limits.Nesting {
		b.refuse(tooDeep(b.pos(y)))
	}
	if b.size > textfile.MaxSize {
		b.refuse(diag.Errorf(b.pos(y), "too_large", "with its aliases written out, the file is larger than the limit of 16 MiB").
			WithHint("use fewer aliases inside what is itself aliased"))
	}
	return result
}

func tooDeep(pos diag.Pos) diag.Problem {
	return diag.Errorf(pos, "too_deep", "lists and maps nest deeper than the limit of %d", limits.Nesting).
		WithHint("flatten the structure, or look for brackets that are never closed")
}

func (b *builder) alias(y *yaml.Node, result *built) {
	target := b.anchored[y.Alias]
	if target == nil {
		b.refuse(diag.Errorf(b.pos(y), "syntax", "the alias *%s is inside its own anchor", y.Value).
			WithHint("move it out of the value that it stands for"))
		return
	}
	*result.node, result.height = *target.node, target.height
	b.size += target.size
}

func (b *builder) scalar(y *yaml.Node, n *Node) {
	n.Kind, n.Text = Scalar, y.Value
	b.size += len(y.Value)
	switch {
	case y.Style&yaml.SingleQuotedStyle != 0:
		n.style = singleQuoted
	case y.Style&yaml.DoubleQuotedStyle != 0:
		n.style = doubleQuoted
	case y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		n.style = block
	case y.Tag == "!!null":
		n.Kind = Null
	case y.Style&yaml.TaggedStyle != 0 && y.Tag == "!!str":
		n.style = tagged
	}
	// The library drops a lone "!", which would turn "! grep x" into its opposite.
	if rest := b.source.from(n.Pos); strings.HasPrefix(rest, "!") && !strings.HasPrefix(rest, "!!") {
		b.refuse(diag.Errorf(n.Pos, "syntax", "YAML reads a leading ! as a tag").WithHint("put the whole value in quotes"))
	}
	b.cutShort(n)
}

func (b *builder) list(y *yaml.Node, result *built, depth int) {
	result.node.Kind, result.node.Children, result.height = List, make([]*Node, len(y.Content)), 1
	for i, item := range y.Content {
		child := b.build(item, depth+1)
		result.node.Children[i], result.height = child.node, max(result.height, child.height+1)
	}
}

func (b *builder) mapping(y *yaml.Node, result *built, depth int) {
	n := result.node
	n.Kind, n.Children, result.height = Map, make([]*Node, 0, len(y.Content)/2), 1
	lines := map[string]int{}
	var merged []*Node
	for i := 0; i+1 < len(y.Content) && !b.refused; i += 2 {
		key, value := b.build(y.Content[i], depth+1).node, b.build(y.Content[i+1], depth+1)
		result.height = max(result.height, value.height+1)
		if y.Style&yaml.FlowStyle != 0 {
			b.keyBetweenBraces(key)
		}
		switch first, repeated := lines[key.Text]; {
		case key.Kind == Map || key.Kind == List:
			b.notAKey(n, key)
			return
		case y.Content[i].Tag == "!!merge":
			merged = append(merged, b.merged(value.node)...)
		case repeated:
			b.problems.Add(diag.Errorf(key.Pos, "duplicate_key", "the key %q is given twice", key.Text).
				WithHint("the first is on line %d; keep one, or start a new list item with -", first))
		default:
			lines[key.Text] = key.Pos.Line
			value.node.name(key)
			n.Children = append(n.Children, value.node)
		}
	}
	for _, child := range merged {
		if _, overridden := lines[child.Key]; !overridden {
			lines[child.Key], n.Children = child.KeyPos.Line, append(n.Children, child)
		}
	}
}

func (n *Node) name(key *Node) {
	n.Key, n.KeyPos = key.Text, key.Pos
	if n.Kind == List {
		for _, item := range n.Children {
			item.name(key)
		}
	}
}

// notAKey reports a map or list used as a key, which is how YAML parses an unquoted {{ template }}. It replaces the
// node with the intended text, to avoid follow-on errors.
func (b *builder) notAKey(n, key *Node) {
	n.Kind, n.Children = Scalar, nil
	line, _, _ := strings.Cut(b.source.from(n.Pos), "\n")
	if end := strings.Index(line, "}}"); strings.HasPrefix(line, "{{") && end > 0 {
		n.Text = line[:end+2]
		b.problems.Add(diag.Errorf(n.Pos, "syntax", "YAML reads a value that starts with {{ as a map").WithHint(quoteTemplates))
		return
	}
	b.refuse(diag.Errorf(key.Pos, "syntax", "a list or map cannot be a key").WithHint("put the key in quotes"))
}

// merged lists the entries that a << key supplies, in order of precedence.
func (b *builder) merged(value *Node) []*Node {
	maps := []*Node{value}
	if value.Kind == List {
		maps = value.Children
	}
	var entries []*Node
	for _, m := range maps {
		if m.Kind == Map {
			entries = append(entries, m.Children...)
		} else if !b.refused {
			b.problems.Add(diag.Errorf(m.Pos, "syntax", "<< merges only maps").WithHint("give it the alias of a map, as in <<: *base"))
		}
	}
	return entries
}
