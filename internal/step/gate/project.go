package gate

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"go.yaml.in/yaml/v3"

	"rein/internal/text/textfile"
)

// projectSetting finds a setting in project.yml, and returns it with the file's path.
func projectSetting(dir, section, key string) (setting *yaml.Node, path string, err error) {
	file, err := textfile.Read(filepath.Join(dir, "project.yml"))
	if errors.Is(err, fs.ErrNotExist) {
		file, err = textfile.Read(filepath.Join(dir, "orchestrate", "project.yml"))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, "", fmt.Errorf("there is no project.yml in %s or its orchestrate folder; add one that sets %s.%s", dir, section, key)
	} else if err != nil {
		return nil, "", err
	}
	var sections, settings map[string]yaml.Node
	if err := yaml.Unmarshal([]byte(file.Text), &sections); err != nil {
		return nil, "", fmt.Errorf("reading %s: %w", file.Path, err)
	}
	if node, ok := sections[section]; ok && node.Decode(&settings) == nil {
		if found, ok := settings[key]; ok {
			return &found, file.Path, nil
		}
	}
	return nil, "", fmt.Errorf("%s does not set %s.%s; add it", file.Path, section, key)
}
