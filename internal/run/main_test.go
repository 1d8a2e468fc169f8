package run_test

import (
	"os"
	"testing"

	"rein/internal/sys/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}
