package remote

import (
	"context"
	"slices"
	"strings"
)

type provenKey struct{}

// ProvenBy returns a context in which these logs count as silent about seeds and names, unless their index proves that the
// answer leaves out nothing that the reader has seen them hold. It is for an operator, who signs anew what a frozen log
// shows and passes over what it does not. Unlike Thorough it neither waits nor asks for a recent date, as such an index is whole.
func ProvenBy(ctx context.Context, logs ...*Log) context.Context {
	return context.WithValue(ctx, provenKey{}, logs)
}

func (l *Log) mustProve(ctx context.Context, path string) bool {
	logs, _ := ctx.Value(provenKey{}).([]*Log)
	isIndexed := strings.HasPrefix(path, "v1/seeds") || strings.HasPrefix(path, "v1/operators/")
	return isIndexed && slices.ContainsFunc(logs, func(log *Log) bool { return log.Origin() == l.Origin() })
}
