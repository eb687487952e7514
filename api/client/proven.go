package client

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/remote"
)

// An operator signs anew what a frozen log shows, and passes over what it does not. So every answer from there has to
// come with a proof from the index, which the reader then holds it against. That takes no wait, as the index is whole.

type provenKey struct{}

// provenBy returns a context in which these logs count as silent unless they prove their answers complete.
func provenBy(ctx context.Context, logs ...*remote.Log) context.Context {
	return context.WithValue(ctx, provenKey{}, logs)
}

// demandingProofs returns a transport that heeds provenBy.
func demandingProofs(transport remote.Transport) remote.Transport {
	return func(ctx context.Context, address string, body []byte) (remote.Answer, error) {
		logs, _ := ctx.Value(provenKey{}).([]*remote.Log)
		for _, log := range logs {
			listed, _ := log.Policy().Log(log.Origin()) // the reader was made from it
			if strings.HasPrefix(address, listed.URL+"/v1/seeds") || strings.HasPrefix(address, listed.URL+"/v1/operators/") {
				return fetchProven(ctx, transport, address, body, log.Latest().Size)
			}
		}
		return transport(ctx, address, body)
	}
}

// fetchProven demands a proof that reaches a size, since an older one would leave room to hide the entries since.
func fetchProven(ctx context.Context, transport remote.Transport, address string, body []byte, size uint64) (remote.Answer, error) {
	path, rawQuery, _ := strings.Cut(address, "?")
	query, _ := url.ParseQuery(rawQuery) // the reader has encoded it
	query.Set("complete", "true")
	query.Set("covering", strconv.FormatUint(size, 10))
	answer, err := transport(ctx, path+"?"+query.Encode(), body)
	if err != nil || answer.Status != http.StatusOK {
		return answer, err
	}
	if bundle, err := api.ParseBundle(answer.Body); err == nil && (bundle.Index == nil || bundle.Index.Manifest+1 < size) {
		return remote.Answer{}, errors.New("it does not prove that its answer leaves nothing out")
	}
	return answer, nil
}
