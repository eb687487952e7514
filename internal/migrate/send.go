package migrate

import (
	"context"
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

// Send logs the file's seeds. It keeps no state: the same file makes the same statements, and the
// log passes over those that it has. A refused seed holds up no other channel.
func (f *File) Send(ctx context.Context, operator *client.Operator, progress func(done int)) (result Result, err error) {
	live := make([]client.LiveSeed, 0, seedsAtATime)
	for seeds := range slices.Chunk(f.seeds, seedsAtATime) {
		live = live[:0]
		for i := range seeds {
			live = append(live, seeds[i].live())
		}
		for i, failed := range operator.Import(ctx, live) {
			switch {
			case failed == nil:
				result.Logged++
			case !api.HasCode(failed, api.CodeRefused):
				err = failed
			default:
				if result.Refused++; result.Refused <= maxProblems {
					result.Refusals = append(result.Refusals, fmt.Sprintf("%s %d: %v", f.unit, seeds[i].line, failed))
				}
			}
		}
		if progress(result.Logged + result.Refused); err != nil {
			break
		}
	}
	return result, err
}
