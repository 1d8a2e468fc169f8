package blob

import (
	"fmt"
	"slices"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/text/secret"
)

// sighting is a marker in a text, whoever put it there.
type sighting struct {
	at   int
	line string
	cut  Cut // that it stands for; the zero Cut if it is only text
}

// OriginalOfEdit puts the secrets of a stored text into a person's edit of it, for the markers that they left in.
func (s *Store) OriginalOfEdit(edited string, of protocol.Ref) (string, error) {
	if of.Cuts == "" {
		return edited, nil
	}
	stored, err := s.Read(of)
	if err != nil {
		return "", err
	}
	cuts := map[string]map[int]Cut{}
	for cut, err := range s.Cuts(of) {
		if err != nil {
			return "", err
		}
		if cuts[cut.Name] == nil {
			cuts[cut.Name] = map[int]Cut{}
		}
		cuts[cut.Name][int(cut.At)] = cut
	}
	var kept []sighting
	for name, own := range cuts {
		was, now := sightings(stored, name, own), sightings(edited, name, nil)
		if !pair(was, now) {
			return "", fmt.Errorf("%s stood for several texts, and it is no longer clear which is which; "+
				"leave the lines that have it as they were, or write the values out", secret.Marker(name))
		}
		kept = append(kept, slices.DeleteFunc(now, func(m sighting) bool { return m.cut.ID == "" })...)
	}
	slices.SortFunc(kept, func(a, b sighting) int { return a.at - b.at })
	var out strings.Builder
	at := 0
	for _, m := range kept {
		text, err := s.Secret(m.cut)
		if err != nil {
			return "", err
		}
		out.WriteString(edited[at:m.at] + text)
		at = m.at + int(m.cut.Len)
	}
	return out.String() + edited[at:], nil
}

func sightings(text, name string, own map[int]Cut) (all []sighting) {
	marker, start := secret.Marker(name), 0
	for line := range strings.Lines(text) {
		for at := 0; strings.Contains(line[at:], marker); at += len(marker) {
			at += strings.Index(line[at:], marker)
			all = append(all, sighting{start + at, strings.TrimSpace(line), own[start+at]})
		}
		start += len(line)
	}
	return all
}

// pair gives each marker of an edit its cut: by its line where that is unchanged, and else by its order.
func pair(was, now []sighting) bool {
	all := func(list []sighting) (pointers []*sighting) {
		for i := range list {
			pointers = append(pointers, &list[i])
		}
		return pointers
	}
	byLine := func(list []sighting) map[string][]*sighting {
		lines := map[string][]*sighting{}
		for _, m := range all(list) {
			lines[m.line] = append(lines[m.line], m)
		}
		return lines
	}
	old, edited := byLine(was), byLine(now)
	for line, markers := range edited {
		if old[line] != nil && !pairInOrder(old[line], markers) {
			return false
		}
	}
	gone := slices.DeleteFunc(all(was), func(m *sighting) bool { return edited[m.line] != nil })
	added := slices.DeleteFunc(all(now), func(m *sighting) bool { return old[m.line] != nil })
	return len(added) == 0 || len(gone) == len(added) && pairInOrder(gone, added) || isOneText(all(was)) && pairInOrder(all(was), added)
}

func pairInOrder(was, now []*sighting) bool {
	if len(was) != len(now) && !isOneText(was) {
		return false
	}
	for i, m := range now {
		m.cut = was[min(i, len(was)-1)].cut
	}
	return true
}

func isOneText(markers []*sighting) bool {
	return len(markers) > 0 && !slices.ContainsFunc(markers, func(m *sighting) bool { return m.cut.ID != markers[0].cut.ID })
}
