package log

import (
	"slices"
	"testing"

	"github.com/seedlog/seedlog/internal/tree/index"
)

func TestAnAnswerGoesUnprovenRatherThanSwellWithoutBound(t *testing.T) {
	for _, c := range []struct {
		name         string
		chosen, owed []uint64
		proven       bool
		want         []uint64
	}{
		{"a few of another subject", []uint64{9, 3, 3}, []uint64{4, 3}, true, []uint64{3, 4, 9}},
		{"many of its own", Range(0, 5000), Range(0, 5000), true, Range(0, 5000)},
		{"a long channel with the same subject", []uint64{3}, Range(0, 5000), false, []uint64{3}},
	} {
		s := selection{index: &index.Reader{}, indexes: c.chosen}
		s.owe(func(*index.Reader) ([]uint64, error) { return c.owed, nil })
		if s.finish(); (s.index != nil) != c.proven || !slices.Equal(s.indexes, c.want) {
			t.Errorf("%s: %d entries, proven: %v", c.name, len(s.indexes), s.index != nil)
		}
	}
}
