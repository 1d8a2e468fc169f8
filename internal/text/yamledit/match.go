package yamledit

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"

	"rein/internal/text/yamlnode"
)

// entry is an item or a pair of the edited collection.
type entry struct {
	old  int // its index in the collection as it was, or isNew
	key  string
	want *value // nil for a merge key, which is copied
}

const isNew = -1

// mostComparisons bounds the search for items that were both moved and changed.
const mostComparisons = 1 << 20

func (e *editor) entries(n *yaml.Node, want *value) []entry {
	if n.Kind == yaml.MappingNode {
		return e.matchPairs(n, want)
	}
	return matchItems(e.of(n).items, want.items)
}

// matchItems pairs each wanted item with an old one: an equal item if there is one, or else the most similar.
func matchItems(old, wanted []*value) []entry {
	entries, taken := make([]entry, len(wanted)), make([]bool, len(old))
	equals := map[string][]int{}
	for i, item := range old {
		equals[item.fingerprint()] = append(equals[item.fingerprint()], i)
	}
	var changed []int
	for j, want := range wanted {
		entries[j] = entry{old: isNew, want: want}
		if same := equals[want.fingerprint()]; len(same) > 0 {
			entries[j].old, taken[same[0]], equals[want.fingerprint()] = same[0], true, same[1:]
		} else {
			changed = append(changed, j)
		}
	}
	for _, c := range candidates(old, wanted, taken, changed) {
		if !taken[c.old] && entries[c.wanted].old == isNew {
			entries[c.wanted].old, taken[c.old] = c.old, true
		}
	}
	return entries
}

type candidate struct{ old, wanted, likeness, distance int }

// candidates lists the pairs that could be one item before and after, the likeliest first.
func candidates(old, wanted []*value, taken []bool, changed []int) (all []candidate) {
	reach := max(1, mostComparisons/(1+len(changed)))
	for _, j := range changed {
		for i := max(0, j-reach); i < min(len(old), j+reach); i++ {
			if taken[i] {
				continue
			}
			if score := likeness(old[i], wanted[j]); score > 0 {
				all = append(all, candidate{i, j, score, max(i-j, j-i)})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Or(b.likeness-a.likeness, a.distance-b.distance) })
	return all
}

// likeness scores how similar two values are. Zero means that one should not be treated as an edit of the other.
func likeness(a, b *value) (score int) {
	if a.kind != yamlnode.Map || b.kind != yamlnode.Map {
		if a.kind == b.kind {
			return 1
		}
		return 0
	}
	shared := 0
	for _, key := range a.keys {
		if b.byKey[key] != nil {
			shared++
		}
		if same := a.byKey[key].equal(b.byKey[key]); same && key == "id" {
			score += 100
		} else if same {
			score += 2
		}
	}
	if shared == len(a.keys) && shared == len(b.keys) {
		score++
	}
	return score
}

// matchPairs keeps a map's pairs in the file's order, and puts a new one after the key that it follows.
func (e *editor) matchPairs(n *yaml.Node, want *value) []entry {
	var kept []entry
	own, inherited := map[string]bool{}, newMap()
	for i := range len(n.Content) / 2 {
		key := n.Content[2*i]
		if isMerge(key) {
			if merged := e.stillMerges(n.Content[2*i+1], want); merged != nil {
				kept = append(kept, entry{old: i})
				inherited.inherit(merged)
			}
		} else if name, found := e.keyNow(n, i, want, own); found {
			kept, own[name] = append(kept, entry{i, name, want.byKey[name]}), true
		}
	}
	var first []entry
	following, last := map[string][]entry{}, (*string)(nil)
	for _, key := range want.keys {
		switch added := (entry{isNew, key, want.byKey[key]}); {
		case own[key]:
			last = &key
		case inherited.byKey[key].equal(added.want):
		case last == nil:
			first = append(first, added)
		default:
			following[*last] = append(following[*last], added)
		}
	}
	for _, pair := range kept {
		if first = append(first, pair); pair.want != nil {
			first = append(first, following[pair.key]...)
		}
	}
	return first
}

// keyNow finds a pair's own key in the edited map, or else a new key that has its value.
func (e *editor) keyNow(n *yaml.Node, pair int, want *value, taken map[string]bool) (key string, found bool) {
	if key := keyName(n.Content[2*pair]); want.byKey[key] != nil {
		return key, true
	}
	for _, key := range want.keys {
		if !taken[key] && e.of(n).byKey[key] == nil && want.byKey[key].equal(e.of(n.Content[2*pair+1])) {
			return key, true
		}
	}
	return "", false
}

// stillMerges returns the entries that a merge key now supplies. It returns nil if the key must be removed, because its
// anchor no longer precedes it or it would restore a deleted key.
func (e *editor) stillMerges(n *yaml.Node, want *value) *value {
	parts, merged := []*yaml.Node{n}, newMap()
	if n.Kind == yaml.SequenceNode {
		parts = n.Content
	}
	for _, part := range parts {
		meaning := e.anchors[part.Value]
		if part.Kind != yaml.AliasNode {
			if meaning = e.of(part); slices.ContainsFunc(part.Content, e.needsVisit) {
				return nil
			}
		}
		if meaning == nil || meaning.kind != yamlnode.Map {
			return nil
		}
		merged.inherit(meaning)
	}
	if slices.ContainsFunc(merged.keys, func(key string) bool { return want.byKey[key] == nil }) {
		return nil
	}
	for _, part := range parts {
		if part.Anchor != "" {
			e.anchors[part.Anchor] = e.of(part)
		}
	}
	return merged
}
