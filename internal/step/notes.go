package step

import "rein/internal/step/prompt"

// notes is the value of a reference to a folder of notes.
func (v values) notes(dir string) (string, error) {
	root, err := v.openFolder()
	if err != nil {
		return "", err
	}
	defer root.Close()
	if v.shown() {
		return prompt.Notes(root, dir, v.job.Secrets)
	}
	return prompt.Notes(root, dir, nil)
}
