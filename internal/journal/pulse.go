package journal

import "fmt"

// Pulse returns a value for detecting changes by polling. It changes when any process writes to the journal, or when a
// process that holds a run dies.
func (s *Store) Pulse() (string, error) {
	var own, others int64
	if err := s.db.QueryRow("SELECT total_changes(), data_version FROM pragma_data_version").Scan(&own, &others); err != nil {
		return "", s.explain("reading", err)
	}
	running, err := s.summaries("WHERE status = 'running'")
	live := 0
	for _, run := range running {
		if s.Live(run.ID) {
			live++
		}
	}
	return fmt.Sprint(own, others, live), err
}
