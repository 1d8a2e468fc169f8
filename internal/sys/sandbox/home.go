package sandbox

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// sharedFolders are those of a home in which many programs each make a folder of their own.
var sharedFolders = []string{".cache", ".config", ".local", ".local/share", ".local/state"}

// LinkEntries makes a folder at dir with a link to each entry of from that leaveOut does not choose.
func LinkEntries(from, dir string, leaveOut func(path string) bool) error {
	return linkEntries(from, dir, ".", leaveOut)
}

// StandInHome makes a home at dir that links to all that the user's has, and returns the variables that lead to it.
// Test runners and tests often add a file to the home folder, which no sandbox can allow without opening the rest.
// What the links lead to stays as open or as hidden as it was. What leaveOut chooses, if it is set, gets no link.
func StandInHome(dir string, env []string, leaveOut func(path string) bool) ([]string, error) {
	p := places{env: env}
	home := p.first("", "HOME")
	if !filepath.IsAbs(home) {
		return nil, nil
	}
	variables := []string{"HOME=" + dir}
	// These tools build everything again if the path of their downloads changes.
	p = p.withGoSettings(in(p.configFolder(runtime.GOOS), "go/env"))
	for _, place := range [][2]string{{"GOPATH", "go"}, {"CARGO_HOME", ".cargo"}, {"RUSTUP_HOME", ".rustup"}} {
		if p.first("", place[0]) == "" {
			variables = append(variables, place[0]+"="+in(home, place[1]))
		}
	}
	return variables, linkEntries(home, dir, ".", leaveOut)
}

func linkEntries(home, standIn, folder string, leaveOut func(path string) bool) error {
	if err := os.Mkdir(filepath.Join(standIn, folder), 0o700); err != nil {
		return err
	}
	entries, _ := os.ReadDir(filepath.Join(home, folder)) // What cannot be listed would be of no use there.
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		var err error
		if slices.Contains(sharedFolders, name) {
			err = linkEntries(home, standIn, name, leaveOut)
		} else if leaveOut == nil || !leaveOut(filepath.Join(home, name)) {
			err = os.Symlink(filepath.Join(home, name), filepath.Join(standIn, name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
