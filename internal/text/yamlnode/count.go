package yamlnode

import "strings"

// CountItems counts the items of the list under a top-level key without parsing,
// so that a list past its limit can be refused in a small part of the time. It
// knows only the usual layouts, and gives zero for any other.
func CountItems(text, key string) int {
	_, after, found := strings.Cut("\n"+text, "\n"+key+":")
	if !found && strings.HasPrefix(strings.TrimSpace(text), "{") {
		_, after, _ = strings.Cut(text, `"`+key+`":`)
	}
	if list, bracketed := strings.CutPrefix(strings.TrimSpace(after), "["); bracketed {
		return countBracketed(list)
	}
	_, lines, _ := strings.Cut(after, "\n")
	return countDashed(lines)
}

func countDashed(lines string) int {
	count, level := 0, -1
	for line := range strings.Lines(lines) {
		content := strings.TrimLeft(line, " ")
		indent := len(line) - len(content)
		switch {
		case strings.TrimSpace(content) == "" || content[0] == '#' || level >= 0 && indent > level:
		case strings.HasPrefix(content, "- ") || content == "-\n":
			count, level = count+1, indent
		default:
			return count
		}
	}
	return count
}

// countBracketed counts the maps in a list whose opening bracket is behind it.
func countBracketed(list string) int {
	count, depth, quoted := 0, 0, false
	for i := 0; i < len(list) && depth >= 0; i++ {
		switch c := list[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '{' || c == '[':
			if depth++; depth == 1 {
				count++
			}
		case c == '}' || c == ']':
			depth--
		}
	}
	return count
}
