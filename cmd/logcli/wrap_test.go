package main

import "testing"

func TestLabelledTextCannotSteerATerminal(t *testing.T) {
	if got, want := labelled("note ", "fair\x1b[2J\nsource forged"), `note fair\x1b[2J\nsource forged`+"\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
