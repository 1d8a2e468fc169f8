//go:build !unix

package view

import (
	"os"
	"time"
)

// A read cannot be given up here when its question is withdrawn, so a run parks instead.
const canAsk = false

func inForeground(*os.File) bool { return true }

func hasInput(*os.File, time.Duration) bool { return false }
