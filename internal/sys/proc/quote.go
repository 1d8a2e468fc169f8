package proc

import "strings"

// Quote returns word as a person would type it at a shell.
func Quote(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%"
	if word != "" && word[0] != '=' && strings.Trim(word, plain) == "" { // zsh expands a leading "="
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
