package main

import (
	"testing"

	"github.com/seedlog/seedlog/internal/platform/cli/clitest"
)

func TestHelp(t *testing.T) { clitest.CheckExamples(t, newRoot()) }
