package main

import (
	"strings"

	"github.com/seedlog/seedlog/internal/present/words"
)

const (
	pageWidth      = 100
	checklistWidth = 88
)

// wrapWords breaks text into lines. It keeps runs of spaces, which count in a quoted template.
func wrapWords(text string, width int) (lines []string) {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil
	}
	for word := range strings.SplitSeq(text, " ") {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// labelled sets a paragraph of foreign text beside its label.
func labelled(label, text string) string {
	return label + strings.Join(wrapWords(words.Safe(text), pageWidth-len(label)), "\n"+strings.Repeat(" ", len(label))) + "\n"
}

// wrap breaks foreign text into lines, but never within a command that the reader may want to copy.
func wrap(text string) []string {
	prose, command, hasCommand := strings.Cut(words.Safe(text), ": logcli ")
	if !hasCommand {
		return wrapWords(prose, checklistWidth)
	}
	return append(wrapWords(prose+":", checklistWidth), "  logcli "+command)
}
