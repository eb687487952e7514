//go:build unix

// Package crash kills, pauses and starves a real logd under load, and audits the log afterwards.
package crash

import (
	"testing"

	"github.com/seedlog/seedlog/internal/log/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

var must = storetest.Must
