// Package isotime writes times as other tools' files have them, which is JavaScript's way.
package isotime

import "time"

// Format gives a time in UTC, to the millisecond.
func Format(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }
