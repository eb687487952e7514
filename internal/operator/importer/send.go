package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
)

const seedsAtATime = 8192

// Result says how far an import has come.
type Result struct {
	Logged   int      `json:"logged"` // by this run or an earlier one
	Refused  int      `json:"refused"`
	Refusals []string `json:"refusals,omitempty"` // the first few
}

var errBehindRefusal = errors.New("its next seed was held back, as the seed before it was refused")

// Send logs the file's seeds. It keeps no state: the same file makes the same statements, and the
// log passes over those that it has. A refused seed holds up no other channel.
//
// Next seeds go last. One that went with a refused seed could take the number that this needs.
func (f *File) Send(ctx context.Context, operator *client.Operator, progress func(done int)) (Result, error) {
	s := sender{File: f, operator: operator, progress: progress, refusedTags: map[string]bool{}}
	firsts := make([]int32, 0, len(f.seeds)-len(f.nexts))
	for place := range int32(len(f.seeds)) {
		if _, isNext := slices.BinarySearch(f.nexts, place); !isNext {
			firsts = append(firsts, place)
		}
	}
	if err := s.send(ctx, firsts); err != nil {
		return s.Result, err
	}
	nexts := make([]int32, 0, len(f.nexts))
	for _, place := range f.nexts {
		if s.refusedTags[f.seeds[place].tag] {
			s.refuse(place, errBehindRefusal)
		} else {
			nexts = append(nexts, place)
		}
	}
	err := s.send(ctx, nexts)
	return s.Result, err
}

type sender struct {
	*File
	Result
	operator    *client.Operator
	progress    func(done int)
	refusedTags map[string]bool
}

func (s *sender) send(ctx context.Context, all []int32) (err error) {
	live := make([]client.LiveSeed, 0, seedsAtATime)
	for places := range slices.Chunk(all, seedsAtATime) {
		live = live[:0]
		for _, place := range places {
			live = append(live, s.seeds[place].live())
		}
		for i, failed := range s.operator.Import(ctx, live) {
			switch {
			case failed == nil:
				s.Logged++
			case api.HasCode(failed, api.CodeRefused), errors.Is(failed, client.ErrSwapped), errors.Is(failed, client.ErrBadTag):
				s.refuse(places[i], failed)
			default:
				err = failed
			}
		}
		s.progress(s.Logged + s.Refused)
		if err != nil {
			break
		}
	}
	return err
}

func (s *sender) refuse(place int32, reason error) {
	s.refusedTags[s.seeds[place].tag] = true
	s.Refused++
	if s.Refused <= maxProblems {
		s.Refusals = append(s.Refusals, fmt.Sprintf("%s %d: %v", s.unit, s.seeds[place].line, reason))
	}
}
