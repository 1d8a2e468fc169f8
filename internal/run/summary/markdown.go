package summary

import "fmt"

// Markdown is the summary for a terminal or a forge.
func (s *Summary) Markdown() string {
	return fmt.Sprintf("Run `%s` is %s, and cost %s.\n", s.Run, s.Status, s.Spend.Cost())
}
